package convert

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// foreignTypes names the types that DDL cannot spell.
var foreignTypes = map[string]arrow.DataType{
	"null": arrow.Null, "int8": arrow.PrimitiveTypes.Int8, "uint16": arrow.PrimitiveTypes.Uint16,
	"uint32": arrow.PrimitiveTypes.Uint32, "uint64": arrow.PrimitiveTypes.Uint64, "half": arrow.FixedWidthTypes.Float16,
	"millis": arrow.FixedWidthTypes.Timestamp_ms, "nanos": arrow.FixedWidthTypes.Timestamp_ns,
	"wall": &arrow.TimestampType{Unit: arrow.Microsecond}, "time": arrow.FixedWidthTypes.Time64us,
	"uuid": extensions.NewUUIDType(), "fixed": &arrow.FixedSizeBinaryType{ByteWidth: 2},
	"large": arrow.BinaryTypes.LargeString, "wide": &arrow.Decimal256Type{Precision: 50, Scale: 2},
	"duration": arrow.FixedWidthTypes.Duration_s, "nulls": arrow.ListOf(arrow.Null),
	"pairs": arrow.FixedSizeListOf(2, intType), "intmap": arrow.MapOf(intType, bigintType),
}

func columns(t *testing.T, ddl string) []arrow.Field {
	fields, err := schema.Parse(ddl)
	require.NoError(t, err)
	return fields
}

func typeOf(t *testing.T, name string) arrow.DataType {
	if foreign, ok := foreignTypes[name]; ok {
		return foreign
	}
	return columns(t, "c "+name)[0].Type
}

func arrayOf(t *testing.T, typ arrow.DataType, values ...string) arrow.Array {
	text := "[" + strings.Join(values, ",") + "]"
	a, _, err := array.FromJSON(memory.DefaultAllocator, typ, strings.NewReader(text))
	require.NoError(t, err, text)
	return a
}

func convert(t *testing.T, a arrow.Array, to arrow.DataType) (arrow.Array, []schema.Fault) {
	zone, err := time.LoadLocation("America/New_York")
	require.NoError(t, err)
	c, err := New(a.DataType(), to, nil, zone)
	require.NoError(t, err)
	out, faults := c.Convert(a)
	require.NoError(t, array.ValidateFull(out))
	return out, faults
}

func TestValuesArriveExactlyOrNotAtAll(t *testing.T) {
	const uuid = `"00112233-4455-6677-8899-aabbccddeeff"`
	for _, c := range []struct{ from, to, value, want, reason, path string }{
		{from: "int8", to: "int", value: `-128`, want: `-128`},
		{from: "uint32", to: "int", value: `2147483648`, reason: "fit in an int"},
		{from: "uint64", to: "decimal(20,0)", value: `18446744073709551615`, want: `"18446744073709551615"`},
		{from: "uint64", to: "bigint", value: `18446744073709551615`, reason: "bigint"},
		{from: "bigint", to: "int", value: `-2147483648`, want: `-2147483648`},
		{from: "bigint", to: "int", value: `-2147483649`, reason: "fit in an int"},
		{from: "bigint", to: "double", value: `1152921504606846976`, want: `1152921504606846976`},
		{from: "bigint", to: "double", value: `9007199254740993`, reason: "than a double"},
		{from: "int", to: "float", value: `16777217`, reason: "than a float"},
		{from: "decimal(6,3)", to: "decimal(5,2)", value: `"1.234"`, reason: "more than 2 decimal places"},
		{from: "decimal(6,3)", to: "int", value: `"-10.000"`, want: `-10`},
		{from: "decimal(6,3)", to: "double", value: `"100.100"`, want: `100.1`},
		{from: "decimal(6,3)", to: "float", value: `"0.000"`, want: `0`},
		{from: "decimal(6,3)", to: "string", value: `"-0.050"`, want: `"-0.050"`},
		{from: "decimal(38,30)", to: "double", value: `"0.1000000000000000000001"`, reason: "than a double"},
		{from: "wide", to: "decimal(5,1)", value: `"-1.50"`, want: `"-1.5"`},
		{from: "double", to: "float", value: `0.5`, want: `0.5`},
		{from: "double", to: "float", value: `0.1`, reason: "than a float"},
		{from: "double", to: "float", value: `1e300`, reason: "than a float"},
		{from: "double", to: "decimal(5,2)", value: `0.1`, want: `"0.10"`},
		{from: "double", to: "decimal(5,2)", value: `0.30000000000000004`, reason: "decimal places"},
		{from: "double", to: "bigint", value: `1152921504606846976`, want: `1152921504606846976`},
		{from: "double", to: "bigint", value: `9223372036854775808`, reason: "bigint"},
		{from: "double", to: "int", value: `1.5`, reason: "whole"},
		{from: "double", to: "int", value: `"NaN"`, reason: "not a number"},
		{from: "double", to: "string", value: `1e21`, want: `"1e+21"`},
		{from: "float", to: "string", value: `0.1`, want: `"0.1"`},
		{from: "half", to: "float", value: `-1.5`, want: `-1.5`},
		{from: "boolean", to: "string", value: `true`, want: `"true"`},

		{from: "nanos", to: "timestamp", value: `-1000`, want: `-1`},
		{from: "nanos", to: "timestamp", value: `-1001`, reason: "finer than a microsecond"},
		{from: "nanos", to: "string", value: `1`, want: `"1970-01-01T00:00:00.000000001Z"`},
		{from: "millis", to: "timestamp", value: `9223372036854775807`, reason: "too far"},
		{from: "wall", to: "timestamp", value: `"2024-07-01T10:00:00.5"`, want: `"2024-07-01T14:00:00.5Z"`},
		{from: "wall", to: "timestamp", value: `"2024-03-10T02:30:00"`, reason: "does not exist in America/New_York"},
		{from: "wall", to: "timestamp", value: `"2024-11-03T01:30:00"`, want: `"2024-11-03T05:30:00Z"`},
		{from: "wall", to: "string", value: `"2024-07-01T10:00:00"`, want: `"2024-07-01T10:00:00"`},
		{from: "wall", to: "date", value: `"1960-01-01T00:00:00"`, want: `"1960-01-01"`},
		{from: "timestamp", to: "wall", value: `"2024-01-01T15:00:00Z"`, want: `"2024-01-01T10:00:00"`},
		{from: "timestamp", to: "date", value: `"2024-01-01T05:00:00Z"`, want: `"2024-01-01"`},
		{from: "timestamp", to: "date", value: `"2024-01-01T00:00:00Z"`, reason: "midnight"},
		{from: "date", to: "timestamp", value: `"2024-03-10"`, want: `"2024-03-10T05:00:00Z"`},
		{from: "date", to: "wall", value: `"2024-03-10"`, want: `"2024-03-10T00:00:00"`},
		{from: "time", to: "string", value: `3723500000`, want: `"01:02:03.5"`},

		{from: "string", to: "boolean", value: `"yes"`, want: `true`},
		{from: "string", to: "int", value: `"x"`, reason: "not a number"},
		{from: "string", to: "float", value: `"0.1"`, want: `0.1`},
		{from: "string", to: "date", value: `"2024-01-31"`, want: `"2024-01-31"`},
		{from: "string", to: "timestamp", value: `"2024-01-01 10:00"`, want: `"2024-01-01T15:00:00Z"`},
		{from: "string", to: "wall", value: `"2024-01-01T15:00:00Z"`, want: `"2024-01-01T10:00:00"`},
		{from: "large", to: "string", value: `"é"`, want: `"é"`},
		{from: "uuid", to: "string", value: uuid, want: uuid},
		{from: "fixed", to: "binary", value: `"//8="`, want: `"//8="`},
		{from: "binary", to: "string", value: `"//8="`, reason: "not UTF-8"},

		{from: "null", to: "map<string,struct<a:array<int>>>", value: `null`, want: `null`},
		{from: "nulls", to: "array<date>", value: `[null]`, want: `[null]`},
		{from: "pairs", to: "array<int>", value: `[1,2]`, want: `[1,2]`},
		{from: "intmap", to: "map<string,int>", value: `[{"key":1,"value":2}]`, want: `[{"key":"1","value":2}]`},
		{from: "intmap", to: "map<string,int>", value: `[{"key":1,"value":3000000000}]`, reason: "an int"},
		{from: "struct<b:int,A:int>", to: "struct<a:bigint,c:date,b:int>", value: `{"b":1,"A":2}`, want: `{"a":2,"b":1}`},
		{from: "array<array<string>>", to: "array<array<int>>", value: `[[],null,["1",null]]`, want: `[[],null,[1,null]]`},
		{
			from: "array<struct<a:struct<b:array<string>>>>", to: "array<struct<a:struct<b:array<int>>>>",
			value: `[null,{"a":{"b":["1","x","y"]}}]`, reason: "not a number", path: "a.b",
		},
	} {
		t.Run(c.from+" to "+c.to+" "+c.value, func(t *testing.T) {
			from, to, want := typeOf(t, c.from), typeOf(t, c.to), cmp.Or(c.want, "null")
			// A slice shows whether offsets are respected.
			source := array.NewSlice(arrayOf(t, from, c.value, c.value, "null", c.value, c.value), 1, 4)
			got, faults := convert(t, source, to)
			assert.True(t, array.Equal(arrayOf(t, to, want, "null", want), got), "got %v", got)
			empty, _ := convert(t, array.NewSlice(source, 1, 1), to)
			assert.Zero(t, empty.Len())
			if c.reason == "" {
				assert.Empty(t, faults)
				return
			}
			require.Len(t, faults, 2)
			for i, fault := range faults {
				assert.Equal(t, 2*i, fault.Row)
				assert.Equal(t, c.path, fault.Column)
				assert.NotEmpty(t, fault.Value)
				assert.Contains(t, fault.Reason, c.reason)
			}
		})
	}
}

func TestRescalingAgreesWithBigNumbers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	randomType := func() *arrow.Decimal128Type {
		precision := 1 + random.Int32N(38)
		return &arrow.Decimal128Type{Precision: precision, Scale: random.Int32N(precision + 1)}
	}
	power := func(n int32) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
	for range 3000 {
		from, to := randomType(), randomType()
		digits := big.NewInt(int64(random.Uint64()) >> random.IntN(64))
		digits.Rem(digits.Mul(digits, power(random.Int32N(30))), power(from.Precision))
		builder := array.NewDecimal128Builder(memory.DefaultAllocator, from)
		builder.Append(decimal128.FromBigInt(digits))
		c, err := New(from, to, nil, nil)
		require.NoError(t, err)
		got, faults := c.Convert(builder.NewArray())

		want := new(big.Rat).SetFrac(new(big.Int).Mul(digits, power(to.Scale)), power(from.Scale))
		fits := want.IsInt() && want.Num().CmpAbs(power(to.Precision)) < 0
		require.Equal(t, fits, len(faults) == 0, "%v from %v to %v", digits, from, to)
		if fits {
			require.Equal(t, want.Num().String(), got.(*array.Decimal128).Value(0).BigInt().String())
		}
	}
}

func TestHalfFloats(t *testing.T) {
	for bits, want := range map[uint16]float64{0x0001: 0x1p-24, 0x83FF: -1023 * 0x1p-24, 0x7BFF: 65504, 0xFC00: math.Inf(-1)} {
		assert.Equal(t, want, halfToFloat(bits))
	}
	assert.True(t, math.IsNaN(halfToFloat(0x7E00)))
}

func TestTheSameTypePassesThrough(t *testing.T) {
	from := arrow.ListOfField(arrow.Field{Name: "array", Type: arrow.StructOf(arrow.Field{Name: "m", Type: typeOf(t, "map<string,int>")})})
	source := arrayOf(t, from, `[{"m":[{"key":"k","value":1}]}]`, "null")
	got, _ := convert(t, source, typeOf(t, "array<struct<m:map<string,int>>>"))
	assert.Same(t, source, got)
}

func TestWhatLiesBelowANullIsNoFault(t *testing.T) {
	for _, c := range [][3]string{{"array<string>", "array<int>", `["x"]`}, {"struct<a:string>", "struct<a:int>", `{"a":"x"}`}} {
		source := arrayOf(t, typeOf(t, c[0]), c[2], c[2]).Data()
		buffers := append([]*memory.Buffer{memory.NewBufferBytes([]byte{0b10})}, source.Buffers()[1:]...)
		firstHidden := array.MakeFromData(array.NewData(source.DataType(), 2, buffers, source.Children(), 1, 0))
		got, faults := convert(t, firstHidden, typeOf(t, c[1]))
		require.Len(t, faults, 1)
		assert.Equal(t, 1, faults[0].Row)
		assert.Equal(t, 2, got.NullN())
	}
}

func TestTypesThatNeverConvert(t *testing.T) {
	for _, c := range [][3]string{
		{"struct<a:int>", "int", "struct<a:int> cannot become int"},
		{"array<int>", "string", "cannot become"},
		{"string", "array<int>", "cannot become"},
		{"bigint", "timestamp", "cannot become"},
		{"boolean", "int", "cannot become"},
		{"struct<a:array<date>>", "struct<a:array<int>>", `in "a", date cannot become int`},
		{"struct<a:int,b:int>", "struct<a:int>", `the field "b" has no place`},
	} {
		_, err := New(typeOf(t, c[0]), typeOf(t, c[1]), nil, nil)
		assert.ErrorContains(t, err, c[2])
	}
}

func batchOf(fields []arrow.Field, arrays ...arrow.Array) arrow.RecordBatch {
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(arrays[0].Len()))
}

func TestBinder(t *testing.T) {
	from := columns(t, "extra int, Place struct<zip:string>, ID bigint")
	to := columns(t, "id int, absent array<date>, place struct<zip:int>")
	binder, err := NewBinder(from, to, nil, nil)
	require.NoError(t, err)
	got, faults := binder.Bind(batchOf(from,
		arrayOf(t, from[0].Type, "1", "2", "3"),
		arrayOf(t, from[1].Type, `{"zip":"x"}`, `{"zip":"7"}`, `{"zip":"y"}`),
		arrayOf(t, from[2].Type, "1", "2", "3000000000")))

	rows, err := got.MarshalJSON()
	require.NoError(t, err)
	assert.JSONEq(t, `[{"id":1,"absent":null,"place":null}, {"id":2,"absent":null,"place":{"zip":7}},
		{"id":null,"absent":null,"place":null}]`, string(rows))
	assert.Equal(t, to, got.Schema().Fields())
	for i := range faults {
		faults[i].Reason = ""
	}
	assert.Equal(t, []schema.Fault{{Row: 0, Column: "place.zip", Value: "x"}, {Row: 2, Column: "id", Value: "3000000000"}}, faults)

	_, err = NewBinder(append(from, arrow.Field{Name: "id", Type: intType}), to, nil, nil)
	assert.EqualError(t, err, `"ID" and "id" count as the same name`)
}

func TestCheckingBinder(t *testing.T) {
	fields := columns(t, "s string, nested array<struct<s:string>>, d decimal(3,0)")
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	// The halves of é make valid text when joined.
	builder.Field(0).(*array.StringBuilder).AppendValues([]string{"\xff", "é", "\xc3", "\xa9", "", ""}, nil)
	lists := builder.Field(1).(*array.ListBuilder)
	for _, text := range []string{"", "é", "", "", "a\xff", ""} {
		lists.Append(true)
		structs := lists.ValueBuilder().(*array.StructBuilder)
		structs.Append(true)
		structs.FieldBuilder(0).(*array.StringBuilder).Append(text)
	}
	builder.Field(2).(*array.Decimal128Builder).AppendValues(
		append(slices.Repeat([]decimal128.Num{decimal128.FromI64(-999)}, 5), decimal128.FromI64(-1000)), nil)
	batch := builder.NewRecordBatch().NewSlice(1, 6)

	binder, err := NewCheckingBinder(fields, fields, nil, nil)
	require.NoError(t, err)
	got, faults := binder.Bind(batch)
	var places []string
	for i, fault := range faults {
		assert.Equal(t, i+1, fault.Row)
		places = append(places, fault.Column+" "+fault.Value)
	}
	assert.Equal(t, []string{`s \xc3`, `s \xa9`, `nested.s a\xff`, "d -1000"}, places)
	assert.True(t, array.Equal(arrayOf(t, stringType, `"é"`, "null", "null", `""`, `""`), got.Column(0)), "got %v", got.Column(0))

	clean := batch.NewSlice(0, 1)
	got, faults = binder.Bind(clean)
	assert.Empty(t, faults)
	for i, column := range clean.Columns() {
		assert.Same(t, column, got.Column(i))
	}
}
