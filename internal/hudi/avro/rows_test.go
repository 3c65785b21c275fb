package avro

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/linkedin/goavro/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
)

const everyType = "b boolean, i int, l bigint, f float, d double, s string, y binary, day date, at timestamp, " +
	"small decimal(5,2), large decimal(38,10), list array<struct<n:int,tags:array<string>>>, " +
	"m map<string,map<string,decimal(19,0)>>, r struct<flags:array<boolean>,inner:struct<s:string>>"

// plainCodec is goavro without logical types, whose conversions cannot encode a zero decimal
// and overflow at distant dates.
func plainCodec(t testing.TB, s *Schema) *goavro.Codec {
	t.Helper()
	codec, err := goavro.NewCodec(strings.ReplaceAll(s.String(), `"logicalType"`, `"ignored"`))
	require.NoError(t, err)
	return codec
}

// A generator appends random values to Arrow builders, and returns each as goavro holds it.
type generator struct {
	*rand.Rand
	schema *Schema
}

func (g generator) integer() int64 { return int64(g.Uint64()) >> g.IntN(64) }

func (g generator) text() string { return strings.Repeat("é\x00z", g.IntN(3)*g.IntN(20)) }

func (g generator) value(n *node, builder array.Builder) any {
	if n.nullable && g.IntN(4) == 0 {
		builder.AppendNull()
		return nil
	}
	branch, value := g.plainValue(n, builder)
	if !n.inUnion {
		return value
	}
	for name, named := range g.schema.named {
		if named.dataType == n.dataType && (n.kind == kindStruct || n.size > 0) {
			branch = name
		}
	}
	return goavro.Union(branch, value)
}

func appended[T any](b interface{ Append(T) }, value T) T {
	b.Append(value)
	return value
}

func (g generator) plainValue(n *node, builder array.Builder) (branch string, value any) {
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		return "boolean", appended(b, g.IntN(2) == 0)
	case *array.Int32Builder:
		return "int", appended(b, int32(g.integer()))
	case *array.Date32Builder:
		return "int", int32(appended(b, arrow.Date32(g.integer())))
	case *array.Int64Builder:
		return "long", appended(b, g.integer())
	case *array.TimestampBuilder:
		return "long", int64(appended(b, arrow.Timestamp(g.integer())))
	case *array.Float32Builder:
		return "float", appended(b, float32(g.NormFloat64()))
	case *array.Float64Builder:
		return "double", appended(b, g.NormFloat64())
	case *array.StringBuilder:
		return "string", appended(b, g.text())
	case *array.BinaryBuilder:
		if n.size > 0 {
			return "", appended(b, fmt.Appendf(nil, "%0*d", n.size, g.IntN(10)))
		}
		return "bytes", appended(b, []byte(g.text()))
	case *array.Decimal128Builder:
		digits := []string{"0", "-0"}[g.IntN(2)]
		for range g.Int32N(n.dataType.(*arrow.Decimal128Type).Precision + 1) {
			digits += fmt.Sprint(g.IntN(10))
		}
		number, _ := new(big.Int).SetString(digits, 10)
		b.Append(decimal128.FromBigInt(number))
		size := n.size
		if size == 0 {
			size = 16
		}
		return "bytes", number.Mod(number, new(big.Int).Lsh(big.NewInt(1), uint(8*size))).FillBytes(make([]byte, size))
	case *array.ListBuilder:
		b.Append(true)
		items := []any{}
		for range g.IntN(4) {
			items = append(items, g.value(n.children[0].node, b.ValueBuilder()))
		}
		return "array", items
	case *array.MapBuilder:
		b.Append(true)
		entries := map[string]any{}
		for i := range g.IntN(3) {
			key := appended(b.KeyBuilder().(*array.StringBuilder), fmt.Sprint(i))
			entries[key] = g.value(n.children[0].node, b.ItemBuilder())
		}
		return "map", entries
	}
	b := builder.(*array.StructBuilder)
	b.Append(true)
	members := map[string]any{}
	for i, member := range n.children {
		members[member.name] = g.value(member.node, b.FieldBuilder(i))
	}
	return "", members
}

func randomRows(s *Schema, seed uint64, count int) (arrow.RecordBatch, []any) {
	g := generator{rand.New(rand.NewPCG(seed, 0)), s}
	b := array.NewStructBuilder(memory.NewGoAllocator(), arrow.StructOf(s.Fields()...))
	rows := make([]any, count)
	for i := range rows {
		_, rows[i] = g.plainValue(&node{children: s.columns}, b)
	}
	return array.RecordFromStructArray(b.NewStructArray(), nil), rows
}

func testSchemas(t testing.TB) []*Schema {
	t.Helper()
	foreign, err := Parse(foreignSchema)
	require.NoError(t, err)
	return []*Schema{newSchema(t, everyType), foreign}
}

func allColumns(s *Schema) []int {
	columns := make([]int, len(s.columns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

func TestGoavroReadsWhatWeEncode(t *testing.T) {
	for _, s := range testSchemas(t) {
		codec := plainCodec(t, s)
		batch, want := randomRows(s, 1, 300)
		for _, start := range []int{0, 13, 299, 300} {
			e := s.Encoder(batch.NewSlice(int64(start), 300).Columns())
			for row := start; row < 300; row++ {
				got, rest, err := codec.NativeFromBinary(e.Append(nil, row-start))
				require.NoError(t, err)
				require.Empty(t, rest)
				require.Equal(t, want[row], got)
			}
		}
	}
}

func TestWeDecodeWhatGoavroWrites(t *testing.T) {
	for _, s := range testSchemas(t) {
		codec := plainCodec(t, s)
		d := s.Decoder(allColumns(s))
		for seed := range uint64(3) {
			_, want := randomRows(s, seed, 100)
			for _, row := range want {
				datum, err := codec.BinaryFromNative(nil, row)
				require.NoError(t, err)
				require.NoError(t, d.Append(datum))
			}
			// goavro writes maps in any order, so the rows are compared in its form.
			batch := d.Batch()
			require.EqualValues(t, len(want), batch.NumRows())
			e := s.Encoder(batch.Columns())
			for row := range want {
				got, _, err := codec.NativeFromBinary(e.Append(nil, row))
				require.NoError(t, err)
				require.Equal(t, want[row], got)
			}
		}
	}
}

func TestProjection(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for _, s := range testSchemas(t) {
		batch, _ := randomRows(s, 2, 50)
		e := s.Encoder(batch.Columns())
		for range 50 {
			columns := make([]int, random.IntN(5))
			for i := range columns {
				columns[i] = random.IntN(len(s.columns))
			}
			d := s.Decoder(columns)
			for row := range 50 {
				require.NoError(t, d.Append(e.Append(nil, row)))
			}
			got := d.Batch()
			require.EqualValues(t, 50, got.NumRows())
			for i, column := range columns {
				require.True(t, array.Equal(batch.Column(column), got.Column(i)), s.columns[column].name)
			}
		}
	}
}

func TestDecodeOtherSpellings(t *testing.T) {
	for _, c := range [][3]string{
		{`{"type":"array","items":"int"}`, "\x03\x04\x02\x04\x02\x06\x00", "[[1 2 3]]"},
		{`{"type":"bytes","logicalType":"decimal","precision":3}`, "\x02\xff", "[-1]"},
	} {
		s, err := Parse(oneColumn(c[0]))
		require.NoError(t, err)
		d := s.Decoder([]int{0})
		require.NoError(t, d.Append([]byte(c[1])))
		got, err := d.Batch().Column(0).MarshalJSON()
		require.NoError(t, err)
		assert.Equal(t, c[2], strings.NewReplacer(",", " ", `"`, "", "\n", "").Replace(string(got)))
	}
}

func TestDecodeRefusesDamage(t *testing.T) {
	long := func(n int64) string { return string(binary.AppendVarint(nil, n)) }
	const decimal = `{"type":"bytes","logicalType":"decimal","precision":2}`
	for _, c := range [][3]string{
		{`"boolean"`, "\x02", "not a boolean"},
		{`"int"`, long(1 << 31), "too large"},
		{`"int"`, "\x00\x00", "1 bytes follow"},
		{`"long"`, strings.Repeat("\xff", 11), "64 bits"},
		{`"string"`, "\x02\xff", "UTF-8"},
		{`"string"`, long(-1), "ends"},
		{`"bytes"`, long(1 << 60), "ends"},
		{`["null","int"]`, "\x04", "no branch 2"},
		{`["int"]`, "\x02", "no branch 1"},
		{`{"type":"array","items":"int"}`, long(1<<60) + "\x00", "ends"},
		{`{"type":"array","items":"int"}`, long(math.MinInt64) + "\x00\x00", "ends"},
		{decimal, "\x00", "no digits"},
		{decimal, "\x02\x64", "more than 2 digits"},
		{decimal, long(16) + "\x80" + strings.Repeat("\x00", 15), "more than 2 digits"},
		{decimal, long(17) + "\x01" + strings.Repeat("\x00", 16), "more than 2 digits"},
	} {
		s, err := Parse(oneColumn(c[0]))
		require.NoError(t, err)
		err = s.Decoder([]int{0}).Append([]byte(c[1]))
		require.ErrorContains(t, err, c[2])
		require.ErrorContains(t, err, `column "c"`)
		assert.Equal(t, failure.BadInput, failure.KindOf(err))
	}
}

func TestCutRowLeavesEarlierRowsWhole(t *testing.T) {
	for _, s := range testSchemas(t) {
		batch, _ := randomRows(s, 3, 10)
		e, d := s.Encoder(batch.Columns()), s.Decoder(allColumns(s))
		for row := range 10 {
			datum := e.Append(nil, row)
			for cut := range datum {
				require.NoError(t, d.Append(datum))
				require.Error(t, d.Append(datum[:cut]))
				require.Error(t, d.Append(datum))
				require.True(t, array.RecordEqual(batch.NewSlice(int64(row), int64(row+1)), d.Batch()))
			}
		}
	}
}

func TestNullInRequiredPlaceIsNotWrittenAsZero(t *testing.T) {
	column, _, err := array.FromJSON(memory.NewGoAllocator(), arrow.ListOf(arrow.PrimitiveTypes.Int32), strings.NewReader("[[1],[null]]"))
	require.NoError(t, err)
	e := newSchema(t, "a array<int>").Encoder([]arrow.Array{column})
	assert.Equal(t, []byte{2, 2, 2, 0}, e.Append(nil, 0))
	assert.Panics(t, func() { e.Append(nil, 1) })
}

func TestRowsDoNotAllocate(t *testing.T) {
	s := newSchema(t, everyType)
	batch, _ := randomRows(s, 4, 100)
	e, d := s.Encoder(batch.Columns()), s.Decoder(allColumns(s))
	datum, row := make([]byte, 0, 1<<16), 0
	assert.Zero(t, testing.AllocsPerRun(5000, func() {
		row++
		if err := d.Append(e.Append(datum, row%100)); err != nil {
			t.Fatal(err)
		}
	}))
}

func FuzzDecoder(f *testing.F) {
	s := newSchema(f, everyType)
	batch, _ := randomRows(s, 5, 8)
	for row := range 8 {
		f.Add(s.Encoder(batch.Columns()).Append(nil, row))
	}
	f.Fuzz(func(t *testing.T, datum []byte) {
		all, last := s.Decoder(allColumns(s)), s.Decoder([]int{len(s.columns) - 1})
		err, skipErr := all.Append(datum), last.Append(datum)
		got := all.Batch()
		if err != nil {
			require.Zero(t, got.NumRows())
			return
		}
		require.NoError(t, skipErr)
		require.True(t, array.Equal(got.Column(len(s.columns)-1), last.Batch().Column(0)))
	})
}

func BenchmarkRow(b *testing.B) {
	s := newSchema(b, "a bigint, b bigint, c bigint, d int, e decimal(15,2), f decimal(15,2), g decimal(15,2), "+
		"h decimal(15,2), i string, j string, k date, l date, m date, n string, o string, p string")
	batch, _ := randomRows(s, 6, 1)
	e := s.Encoder(batch.Columns())
	datum := e.Append(nil, 0)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			datum = e.Append(datum[:0], 0)
		}
	})
	b.Run("decode", func(b *testing.B) {
		d := s.Decoder(allColumns(s))
		for row := 1; b.Loop(); row++ {
			if err := d.Append(datum); err != nil {
				b.Fatal(err)
			}
			if row%8192 == 0 {
				d.Batch()
			}
		}
	})
}
