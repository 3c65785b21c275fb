package avro

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
)

func ddl(t testing.TB, text string) []arrow.Field {
	t.Helper()
	columns, err := schema.Parse(text)
	require.NoError(t, err)
	return columns
}

func newSchema(t testing.TB, text string) *Schema {
	t.Helper()
	s, err := New("t", ddl(t, text))
	require.NoError(t, err)
	return s
}

func oneColumn(declaration string) string {
	return `{"type":"record","name":"r","fields":[{"name":"c","type":` + declaration + `}]}`
}

// foreignSchema has what other writers store and New does not.
const foreignSchema = ` { "fields" : [
  {"name": "id", "type": "long", "doc": "the key"},
  {"name": "name", "type": [{"type": "string", "avro.java.string": "String"}, "null"]},
  {"name": "home", "type": {"type": "record", "name": "address", "fields": [
    {"name": "rent", "type": {"type": "fixed", "name": "money.amount", "size": 20, "logicalType": "decimal", "precision": 9, "scale": 2}}]}},
  {"name": "work", "type": ["null", "address"]},
  {"name": "fees", "type": {"type": "array", "items": ["money.amount", "null"]}},
  {"name": "rates", "type": {"type": "map", "values": {"type": "bytes", "logicalType": "decimal", "precision": 38}}},
  {"name": "hash", "type": [{"type": "fixed", "name": "shop.order.extra", "size": 3}]},
  {"name": "seen", "type": {"type": "long", "logicalType": "local-timestamp-micros"}}
 ], "type": "record", "name": "order", "namespace": "shop" }`

func TestNewNamesTypesAsSparkDoes(t *testing.T) {
	s, err := New("1st-table", ddl(t, "名前 string, a struct<p:array<decimal(10,2)>>, m map<string,date>"))
	require.NoError(t, err)
	const root = "hoodie.__st__table.__st__table_record"
	assert.JSONEq(t, `{"type":"record","name":"__st__table_record","namespace":"hoodie.__st__table","fields":[
		{"name":"名前","type":["null","string"],"default":null},
		{"name":"a","default":null,"type":["null",{"type":"record","name":"a","namespace":"`+root+`","fields":[
			{"name":"p","default":null,"type":["null",{"type":"array","items":
				{"type":"fixed","name":"fixed","namespace":"`+root+`.a.p","size":5,"logicalType":"decimal","precision":10,"scale":2}}]}]}]},
		{"name":"m","default":null,"type":["null",{"type":"map","values":["null",{"type":"int","logicalType":"date"}]}]}]}`, s.String())
	assert.NoError(t, s.CheckWritable())
}

func TestNewRefuses(t *testing.T) {
	number := arrow.PrimitiveTypes.Int32
	for want, columns := range map[string][]arrow.Field{
		"no columns":                    nil,
		`"a\"b" has a name`:             {{Name: `a"b`, Type: number}},
		`"ID" has the same name`:        {{Name: "id", Type: number}, {Name: "ID", Type: number}},
		`"_hoodie_record_key" has the`:  {{Name: "_hoodie_record_key", Type: number}},
		`"s.1" has a name`:              {{Name: "s", Type: arrow.StructOf(arrow.Field{Name: "1", Type: number})}},
		`"s" is not a record with`:      {{Name: "s", Type: arrow.StructOf()}},
		`"m" has type map<int,int>`:     {{Name: "m", Type: arrow.MapOf(number, number)}},
		`"d" has the type decimal(39,0`: {{Name: "d", Type: &arrow.Decimal128Type{Precision: 39}}},
	} {
		_, err := New("t", columns)
		require.ErrorContains(t, err, want)
		assert.Equal(t, failure.BadInput, failure.KindOf(err))
	}
}

func TestDeepestDDLFits(t *testing.T) {
	text := "a " + strings.Repeat("array<", schema.MaxNesting) + "int" + strings.Repeat(">", schema.MaxNesting)
	assert.Equal(t, text, schema.Columns(newSchema(t, text).Fields()).String())
}

func TestDecimalSizeIsTheSmallest(t *testing.T) {
	for precision := range int32(38) {
		bits := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(precision+1)), nil).BitLen() + 1
		assert.Equal(t, (bits+7)/8, decimalSize(precision+1))
	}
}

func TestParseForeignSchema(t *testing.T) {
	s, err := Parse(foreignSchema)
	require.NoError(t, err)
	assert.Equal(t, foreignSchema, s.String())
	amount := &arrow.Decimal128Type{Precision: 9, Scale: 2}
	address := arrow.StructOf(arrow.Field{Name: "rent", Type: amount})
	rates := arrow.MapOf(arrow.BinaryTypes.String, &arrow.Decimal128Type{Precision: 38})
	rates.SetItemNullable(false)
	assert.Equal(t, []arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "name", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "home", Type: address},
		{Name: "work", Type: address, Nullable: true},
		{Name: "fees", Type: arrow.ListOf(amount)},
		{Name: "rates", Type: rates},
		{Name: "hash", Type: arrow.BinaryTypes.Binary},
		{Name: "seen", Type: &arrow.TimestampType{Unit: arrow.Microsecond}},
	}, s.Fields())
	assert.ErrorContains(t, s.CheckWritable(), `"home.rent"`)
}

func TestCheckWritable(t *testing.T) {
	for _, declaration := range []string{
		`{"type":"bytes","logicalType":"decimal","precision":4}`,
		`{"type":"array","items":{"type":"fixed","name":"f","size":3,"logicalType":"decimal","precision":4}}`,
		`{"type":"fixed","name":"f","size":3}`,
	} {
		s, err := Parse(oneColumn(declaration))
		require.NoError(t, err)
		assert.ErrorContains(t, s.CheckWritable(), `column "c"`)
	}
}

func TestParseRefusesByColumn(t *testing.T) {
	doubling := `"int"`
	for level := range 30 {
		inner := fmt.Sprintf(`"r%d"`, level-1)
		if level == 0 {
			inner = doubling
		}
		doubling = fmt.Sprintf(`{"type":"record","name":"r%d","fields":[{"name":"a","type":%s},{"name":"b","type":%s}]}`, level, doubling, inner)
	}
	for _, c := range [][2]string{
		{`["int","string"]`, "union"},
		{`["null","int","string"]`, "union"},
		{`["null",["int"]]`, "union"},
		{`[]`, "union"},
		{`"null"`, `"null"`},
		{`{"type":"enum","name":"e","symbols":["A"]}`, `"enum"`},
		{`{"type":"long","logicalType":"time-micros"}`, "time-micros"},
		{`{"type":"long","logicalType":"timestamp-millis"}`, "timestamp-millis"},
		{`["null","r"]`, "recursive"},
		{`"missing"`, `"missing"`},
		{`7`, "no type"},
		{`{"type":"fixed","name":"r","size":1}`, "second time"},
		{`{"type":"fixed","name":"f","size":0}`, "size 0"},
		{`{"type":"fixed","name":"f","size":2,"logicalType":"decimal","precision":9}`, "size 2"},
		{`{"type":"bytes","logicalType":"decimal","precision":50}`, "decimal(50,0)"},
		{strings.Repeat(`{"type":"array","items":`, 40) + `"int"` + strings.Repeat("}", 40), "deeper"},
		{doubling, "nested fields"},
	} {
		_, err := Parse(oneColumn(c[0]))
		require.ErrorContains(t, err, c[1])
		require.ErrorContains(t, err, `column "c`)
		assert.Equal(t, failure.BadInput, failure.KindOf(err))
	}
}

func TestAppendKeepsTheRest(t *testing.T) {
	s, err := Parse(foreignSchema)
	require.NoError(t, err)
	wider, err := s.Append(ddl(t, "extra struct<n:int>"))
	require.NoError(t, err)
	assert.Equal(t, s.Fields(), wider.Fields()[:8])
	assert.Equal(t, ddl(t, "extra struct<n:int>"), wider.Fields()[8:])
	assert.Contains(t, wider.String(), `{"name": "id", "type": "long", "doc": "the key"}`)
	assert.Contains(t, wider.String(), `"name":"extra_"`, "shop.order.extra is taken")
	assert.Equal(t, foreignSchema, s.String())

	_, err = s.Append(ddl(t, "NAME int"))
	assert.ErrorContains(t, err, "same name")
}

func TestMetaColumns(t *testing.T) {
	s := newSchema(t, "id int")
	withMeta, err := Parse(s.WithMeta().WithMeta().String())
	require.NoError(t, err)
	assert.Equal(t, ddl(t, "_hoodie_commit_time string, _hoodie_commit_seqno string, _hoodie_record_key string, "+
		"_hoodie_partition_path string, _hoodie_file_name string, id int"), withMeta.Fields())
	assert.Equal(t, s.String(), withMeta.WithoutMeta().String())

	var datum []byte
	for _, value := range []string{"a", "b", "key", "", "e"} {
		datum = AppendNullableString(datum, []byte(value))
	}
	d := s.WithMeta().Decoder([]int{2, 5})
	require.NoError(t, d.Append(append(datum, 2, 14)))
	batch := d.Batch()
	assert.Equal(t, `["key"] [7]`, fmt.Sprint(batch.Column(0), batch.Column(1)))
}

func FuzzParse(f *testing.F) {
	f.Add(foreignSchema)
	f.Add(newSchema(f, everyType).WithMeta().String())
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			require.Equal(t, failure.BadInput, failure.KindOf(err))
			return
		}
		again, err := Parse(s.WithMeta().String())
		require.NoError(t, err)
		require.Equal(t, s.WithoutMeta().Fields(), again.Fields()[5:])
	})
}
