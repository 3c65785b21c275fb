package render

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
)

func batchOf(t testing.TB, ddl, rows string) arrow.RecordBatch {
	t.Helper()
	columns, err := schema.Parse(ddl)
	require.NoError(t, err)
	batch, _, err := array.RecordFromJSON(memory.NewGoAllocator(), arrow.NewSchema(columns, nil), strings.NewReader(rows))
	require.NoError(t, err)
	return batch
}

// everyType is a slice, as its first row is cut off: a full row, then one of NULLs.
func everyType(t testing.TB) arrow.RecordBatch {
	t.Helper()
	const nested = `"list":[1,null],"m":[{"key":"k\"","value":["x"]},{"key":"j","value":null}],"r":{"n":1,"day":"0001-01-01"}`
	return batchOf(t, "b boolean, i int, l bigint, f float, d double, p decimal(5,2), s string, y binary, day date, "+
		"at timestamp, list array<int>, m map<string,array<string>>, r struct<n:int,day:date>",
		`[{"s":"cut off","list":[9],"m":[{"key":"z","value":[]}],"r":{"n":9}},
		{"b":true,"i":-1,"l":"9007199254740993","f":0.1,"d":1e21,"p":"-0.50","s":"a,\n","y":"/wA=","day":"9999-12-31",
		"at":"1969-12-31T23:59:59.000001Z",`+nested+`}, {}]`).NewSlice(1, 3)
}

func rendered(t testing.TB, format string, batches ...arrow.RecordBatch) string {
	t.Helper()
	var out strings.Builder
	w, err := NewWriter(&out, format, batches[0].Schema().Fields())
	require.NoError(t, err)
	for _, batch := range batches {
		require.NoError(t, w.Write(batch))
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestEveryType(t *testing.T) {
	assert.Equal(t, `{"b":true,"i":-1,"l":9007199254740993,"f":0.1,"d":1e+21,"p":-0.50,"s":"a,\n","y":"/wA=","day":"9999-12-31",`+
		`"at":"1969-12-31T23:59:59.000001Z","list":[1,null],"m":{"k\"":["x"],"j":null},"r":{"n":1,"day":"0001-01-01"}}`+"\n"+
		`{"b":null,"i":null,"l":null,"f":null,"d":null,"p":null,"s":null,"y":null,"day":null,"at":null,"list":null,"m":null,"r":null}`+"\n",
		rendered(t, "jsonl", everyType(t)))
	assert.Equal(t, `b,i,l,f,d,p,s,y,day,at,list,m,r
true,-1,9007199254740993,0.1,1e+21,-0.50,"a,
",/wA=,9999-12-31,1969-12-31T23:59:59.000001Z,"[1,null]","{""k\"""":[""x""],""j"":null}","{""n"":1,""day"":""0001-01-01""}"
,,,,,,,,,,,,
`, rendered(t, "csv", everyType(t)))
	assert.Empty(t, AppendText(nil, everyType(t).Column(0), 1))
}

func TestFloatsThatJSONLacks(t *testing.T) {
	b := array.NewFloat64Builder(memory.NewGoAllocator())
	b.AppendValues([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}, nil)
	column := b.NewArray()
	for row, want := range []string{`"NaN"`, `"Infinity"`, `"-Infinity"`, `-0`} {
		assert.Equal(t, want, string(appendJSON(nil, column, row)))
		assert.Equal(t, strings.Trim(want, `"`), string(AppendText(nil, column, row)))
	}
}

func TestTimestampWithoutZone(t *testing.T) {
	b := array.NewTimestampBuilder(memory.NewGoAllocator(), &arrow.TimestampType{Unit: arrow.Microsecond})
	b.Append(253402300799_999999)
	assert.Equal(t, "9999-12-31T23:59:59.999999", string(AppendText(nil, b.NewArray(), 0)))
}

func TestDecimalsAreExact(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 5000 {
		digits := []string{"0", "-0"}[random.IntN(2)]
		for range random.IntN(39) {
			digits += string("0000123456789"[random.IntN(13)])
		}
		number, _ := new(big.Int).SetString(digits, 10)
		scale := random.IntN(39)
		want := new(big.Rat).SetFrac(number, decimal128.GetScaleMultiplier(scale).BigInt()).FloatString(scale)
		require.Equal(t, want, string(AppendDecimal(nil, decimal128.FromBigInt(number), scale)))
	}
}

func TestStringsAreReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	pieces := []string{`"`, `"`, ",", "\n", "\rx", " ", `\`, "\x00", "é", "\u2028", "=1"}
	want := make([]map[string]string, 500)
	for i := range want {
		want[i] = map[string]string{"a": "", "b": ""}
		for range random.IntN(12) {
			want[i][[]string{"a", "b"}[random.IntN(2)]] += pieces[random.IntN(len(pieces))]
		}
	}
	rows, err := json.Marshal(want)
	require.NoError(t, err)
	batch := batchOf(t, "a string, b string", string(rows))

	records, err := csv.NewReader(strings.NewReader(rendered(t, "csv", batch))).ReadAll()
	require.NoError(t, err)
	require.Len(t, records, len(want)+1)
	for i, row := range want {
		require.Equal(t, []string{row["a"], row["b"]}, records[i+1])
		var got map[string]string
		require.NoError(t, json.Unmarshal(AppendJSONRow(nil, batch, i), &got))
		require.Equal(t, row, got)
	}
}

func TestCSVTellsEmptyFromNull(t *testing.T) {
	assert.Equal(t, "s,y\n\"\",\"\"\n,\n", rendered(t, "csv", batchOf(t, "s string, y binary", `[{"s":"","y":""},{}]`)))
}

func TestTable(t *testing.T) {
	batch := batchOf(t, "name string, n decimal(6,1), note string",
		`[{"name":"日本語","n":"1.5","note":"a\nb\u001b[2J\u202e\u009b"},{"name":"e\u0301","note":"NULL"},{"n":"-1234.5","note":""}]`)
	assert.Equal(t, strings.Join([]string{
		"name          n  note",
		"------  -------  -----------------------",
		`日本語      1.5  a\nb\x1b[2J\u202e\u009b`,
		"e\u0301          NULL  \"NULL\"",
		"NULL    -1234.5",
		"",
	}, "\n"), rendered(t, "table", batch))
	assert.Equal(t, "name  n  note\n----  -  ----\n", rendered(t, "table", batch.NewSlice(0, 0)))
}

func TestTableShowsLateAndLongValuesWhole(t *testing.T) {
	long := strings.Repeat("x", 2*maxWidth)
	lines := strings.Split(rendered(t, "table",
		batchOf(t, "n int, s string", `[`+strings.Repeat(`{"n":1,"s":""},`, sampleRows-1)+`{"n":2,"s":"`+long+`"}]`),
		batchOf(t, "n int, s string", `[{"n":333,"s":"late"}]`)), "\n")
	require.Len(t, lines, sampleRows+4)
	assert.Equal(t, "-  "+strings.Repeat("-", maxWidth), lines[1])
	assert.Equal(t, []string{"1", "2  " + long, "333  late", ""}, lines[sampleRows:])
}

func TestWriteErrorsSurface(t *testing.T) {
	reader, closed := io.Pipe()
	require.NoError(t, reader.Close())
	batch := everyType(t)
	for _, format := range Formats {
		w, err := NewWriter(closed, format, batch.Schema().Fields())
		require.NoError(t, err)
		for i := 0; i < sampleRows && err == nil; i++ {
			err = w.Write(batch)
		}
		require.ErrorIs(t, err, io.ErrClosedPipe, format)
		require.ErrorIs(t, w.Close(), io.ErrClosedPipe, format)
	}
	_, err := NewWriter(io.Discard, "xml", nil)
	assert.ErrorContains(t, err, "table, csv, jsonl")
}

func TestValuesDoNotAllocate(t *testing.T) {
	batch := everyType(t)
	for _, format := range []string{"csv", "jsonl"} {
		w, err := NewWriter(io.Discard, format, batch.Schema().Fields())
		require.NoError(t, err)
		assert.Zero(t, testing.AllocsPerRun(100, func() { err = w.Write(batch) }), format)
		require.NoError(t, err)
	}
}
