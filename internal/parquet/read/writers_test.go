package read

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
)

func fixture(t *testing.T, name string) []byte {
	content, err := os.ReadFile(filepath.Join("../../../testdata/parquet", name+".parquet"))
	require.NoError(t, err)
	return content
}

func open(t testing.TB, content []byte) *File {
	f, err := Open(bytes.NewReader(content), int64(len(content)), "in.parquet")
	require.NoError(t, err)
	return f
}

func allColumns(f *File) []int {
	columns := make([]int, len(f.Fields()))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// spell returns each column of a small file as its type and its values in JSON.
func spell(t *testing.T, f *File) (map[string]string, []schema.Fault) {
	columns := map[string]string{}
	var all []schema.Fault
	require.NoError(t, f.ReadWithFaults(t.Context(), 0, allColumns(f), 0, func(batch arrow.RecordBatch, faults []schema.Fault) error {
		for i, column := range batch.Columns() {
			require.NoError(t, array.ValidateFull(column))
			text, err := column.MarshalJSON()
			require.NoError(t, err)
			columns[batch.ColumnName(i)] = schema.TypeName(column.DataType()) + " " + strings.ReplaceAll(string(text), "\n", "")
		}
		all = faults
		return nil
	}))
	return columns, all
}

func TestTypesOfOtherWriters(t *testing.T) {
	for name, want := range map[string]map[string]string{
		"pyarrow": {
			"tiny":     `int [-128,null]`,
			"unsigned": `uint64 [18446744073709551615,null]`,
			"half":     `float16 [1.5,null]`,
			"category": `string ["a",null]`,
			"large":    `string ["b",null]`,
			"wide":     `decimal256(50, 1) ["-1234567890123456789012345678901234567890.5",null]`,
			"nothing":  `null [null,null]`,
			"pair":     `array<int> [[1,2],[3,null]]`,
		},
		"duckdb": {
			"small":  `decimal(4,1) ["-1.5",null]`,
			"medium": `decimal(18,1) ["-1.5",null]`,
			"large":  `decimal(38,1) ["-1.5",null]`,
			"choice": `string ["a",null]`,
			"doc":    `string ["{\"a\":1}",null]`,
			"id":     `extension<arrow.uuid> ["00112233-4455-6677-8899-aabbccddeeff",null]`,
			"clock":  `time64[us] ["01:02:03.5",null]`,
			"wall":   `timestamp[us] ["2024-01-31T10:00:00",null]`,
			"nested": `map<int,array<struct<x:int>>> [[{"key":1,"value":[{"x":1},null]}],null]`,
		},
		"spark-legacy-lists": {
			"ints":    `array<int> [[1,2],null]`,
			"lists":   `array<array<int>> [[[1],[2,3]],null]`,
			"structs": `array<struct<a:int>> [[{"a":1},{"a":2}],null]`,
			"boxed":   `array<struct<a:array<int>>> [[{"a":[1,2]}],null]`,
			"maps":    `array<map<string,int>> [[[{"key":"k","value":1}],[{"key":"l","value":2},{"key":"m","value":3}]],null]`,
			"bag":     `array<int> [[1,null],null]`,
			"amount":  `decimal(2,1) ["-1.5",null]`,
		},
	} {
		got, faults := spell(t, open(t, fixture(t, name)))
		assert.Equal(t, want, got, name)
		assert.Empty(t, faults, name)
	}
}

func TestOldTimesReadAsSparkWasGivenThem(t *testing.T) {
	const dates = `date ["0001-01-01","1500-03-01","1582-10-15","1969-12-31","9999-12-31"]`
	times := []string{
		`"0001-01-01T00:00:00Z"`, `"1500-03-01T12:00:00Z"`, `"1582-10-15T00:00:00Z"`,
		`"1969-12-31T23:59:59.999999Z"`, `"9999-12-31T23:59:59.999999Z"`,
	}
	for _, name := range []string{"spark-int96", "spark-julian-int96", "spark-julian-micros"} {
		got, faults := spell(t, open(t, fixture(t, name)))
		assert.Equal(t, map[string]string{
			"day":    dates,
			"at":     "timestamp [" + strings.Join(times, ",") + "]",
			"nested": "array<timestamp> [[" + strings.Join(times, "],[") + "]]",
		}, got, name)
		assert.Empty(t, faults, name)
	}

	got, faults := spell(t, open(t, fixture(t, "spark-julian-paris")))
	assert.Equal(t, dates, got["day"])
	assert.Equal(t, `timestamp [null,null,null,"1969-12-31T22:59:59.999999Z","9999-12-31T22:59:59.999999Z"]`, got["at"])
	require.Len(t, faults, 3)
	assert.Contains(t, faults[2].Reason, "CORRECTED")
}

func TestJulianDays(t *testing.T) {
	// The day before the reform is 4 October. Counting back from there meets every Julian date.
	days := int64(firstGregorianDay)
	for year := 1582; year >= 1; year-- {
		for month := time.December; month >= time.January; month-- {
			for day := time.Date(2000+year%4, month+1, 0, 0, 0, 0, 0, time.UTC).Day(); day >= 1; day-- {
				want := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
				if want.After(time.Date(1582, 10, 4, 0, 0, 0, 0, time.UTC)) {
					continue
				}
				days--
				got, ok := gregorianDay(days)
				if exists := want.Day() == day; ok != exists || ok && got*86400 != want.Unix() {
					require.Failf(t, "wrong day", "%d-%d-%d gave %d, %t", year, month, day, got, ok)
				}
			}
		}
	}
}

func TestNanosecondsOfINT96AreNotDropped(t *testing.T) {
	f := open(t, fixture(t, "pyarrow-int96-nanos"))
	got, faults := spell(t, f)
	assert.Equal(t, `timestamp ["1970-01-01T00:00:00.000001Z",null,null,"1969-12-31T23:59:59.999999Z"]`, got["at"])
	assert.Equal(t, `array<timestamp> [[],[null,null,null],["1970-01-01T00:00:00.000002Z"],["1970-01-01T00:00:00.000003Z",null]]`, got["all"])
	require.Len(t, faults, 3)
	for i, column := range []string{"all", "at", "all"} {
		assert.Equal(t, i+1, faults[i].Row)
		assert.Equal(t, column, faults[i].Column)
	}

	err := f.Read(t.Context(), 0, []int{0}, 2, func(arrow.RecordBatch) error { return nil })
	assert.Equal(t, failure.BadInput, failure.KindOf(err))
	assert.ErrorContains(t, err, `in.parquet row 3, column "at": 1970-01-01T00:00:00.000001001Z is more precise`)
}
