package write

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema/schematest"
)

func TestRandomRowsComeBack(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			lists := ListLayout(seed % 2)
			fields := randomFields(random, 4, 3, lists)
			columns := NewColumns(fields, lists)
			groups := []*Rows{NewRows(columns), NewRows(columns)}
			var want []string
			for _, group := range groups {
				for range 1 + random.IntN(4) {
					// Arrays come sliced, and rows are picked in any order.
					batch := schematest.RandomBatch(random, fields, 80, []float64{0, 0.02, 0.5, 1}[random.IntN(4)]).NewSlice(random.Int64N(11), 80)
					picked := allRows(batch)
					random.Shuffle(len(picked), func(i, j int) { picked[i], picked[j] = picked[j], picked[i] })
					picked = picked[:1+random.IntN(len(picked))]
					want = append(want, spellRows(batch, picked)...)
					if random.IntN(2) == 0 {
						group.Append(batch.Columns(), picked)
						continue
					}
					dumped := NewRows(columns)
					dumped.Append(batch.Columns(), picked)
					group.Load(dumped.Dump(nil))
				}
			}
			e := newEncoder(t)
			e.Hasty = random.IntN(4) == 0
			content := fileOf(t, e, columns, groups...)
			requireRows(t, want, ownRows(t, content))
			// Arrow refuses a two-level list that directly holds a list or a map.
			if lists == ThreeLevelLists || !slices.ContainsFunc(columns, hasRepeatedCollection) {
				requireRows(t, want, arrowRows(t, content))
			}
		})
	}
}

func hasRepeatedCollection(c *Column) bool {
	for _, element := range c.elements {
		if element.Name == "array" && element.IsSetLogicalType() && (element.LogicalType.IsSetLIST() || element.LogicalType.IsSetMAP()) {
			return true
		}
	}
	return false
}

func TestRunsOfNullsOfEveryLength(t *testing.T) {
	values := array.NewInt32Builder(memory.DefaultAllocator)
	for run := range 100 {
		values.AppendNulls(run)
		for range run {
			values.Append(int32(run))
		}
	}
	roundTrip(t, batchOf(values.NewArray()))
}

func TestDecimalsOfEveryWidth(t *testing.T) {
	for precision := int32(1); precision <= 38; precision++ {
		greatest := decimal128.GetMaxValue(precision)
		numbers := []decimal128.Num{{}, decimal128.FromI64(-1), decimal128.FromI64(1), greatest, greatest.Negate()}
		for _, copies := range []int{1, 4} { // plain, and with a dictionary
			values := array.NewDecimal128Builder(memory.DefaultAllocator, &arrow.Decimal128Type{Precision: precision, Scale: precision / 2})
			values.AppendValues(slices.Repeat(numbers, copies), nil)
			assert.Equal(t, copies > 1, firstChunk(t, roundTrip(t, batchOf(values.NewArray()))).HasDictionaryPage())
		}
	}
}

func TestDictionariesStayWithinTheirLimits(t *testing.T) {
	for _, c := range []struct {
		name                     string
		distinct, copies, length int
		indexed                  bool
	}{
		{"one value", 1, 100, 0, true},
		{"indexes of one byte", 256, 40, 7, true},
		{"indexes of nine bits", 257, 40, 8, true},
		{"the most entries", maxDictionaryEntries, 3, 5, true},
		{"one entry too many", maxDictionaryEntries + 1, 3, 5, false},
		{"too many bytes", 600, 3, 2000, false},
		{"no repeats", 5000, 1, 5, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			values := array.NewStringBuilder(memory.DefaultAllocator)
			for i := range c.distinct * c.copies {
				values.Append(fmt.Sprintf("%0*d", c.length, i/c.copies))
			}
			assert.Equal(t, c.indexed, firstChunk(t, roundTrip(t, batchOf(values.NewArray()))).HasDictionaryPage())
		})
	}
}

func TestDictionariesTellSimilarValuesApart(t *testing.T) {
	values := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	for i := range 200 {
		values.Append(make([]byte, i%20))
	}
	assert.True(t, firstChunk(t, roundTrip(t, batchOf(values.NewArray()))).HasDictionaryPage())
}

func TestChunksOfManyPages(t *testing.T) {
	for _, c := range []struct {
		ddl       string
		rows      int
		nullShare float64
	}{
		{"c double", 70_000, 0},
		{"c binary", 20_000, 0.1},
		{"c boolean", pageBytes + 5000, 0.3},
		{"c int", pageBytes + 5000, 1},
		{"c array<struct<b:binary,n:bigint>>", 15_000, 0.1},
	} {
		t.Run(c.ddl, func(t *testing.T) {
			fields := parse(t, c.ddl)
			batch := schematest.RandomBatch(rand.New(rand.NewPCG(1, 1)), fields, c.rows, c.nullShare)
			content := roundTrip(t, batch)
			pages, err := openWithArrow(t, content).RowGroup(0).GetColumnPageReader(0)
			require.NoError(t, err)
			count := 0
			for pages.Next() {
				if _, isData := pages.Page().(file.DataPage); isData {
					count++
				}
			}
			assert.Greater(t, count, 1)

			columns := NewColumns(fields, ThreeLevelLists)
			dumped, loaded := NewRows(columns), NewRows(columns)
			dumped.Append(batch.Columns(), allRows(batch))
			loaded.Load(dumped.Dump(nil))
			requireRows(t, ownRows(t, content), ownRows(t, fileOf(t, newEncoder(t), columns, loaded)))
		})
	}
}

func TestAValueLargerThanAPage(t *testing.T) {
	values := array.NewStringBuilder(memory.DefaultAllocator)
	values.AppendValues([]string{"", strings.Repeat("x", 3*pageBytes), "y"}, nil)
	roundTrip(t, batchOf(values.NewArray()))
}

func TestConstantChunks(t *testing.T) {
	for _, nullable := range []bool{true, false} {
		columns := NewColumns([]arrow.Field{{Name: "c", Type: arrow.BinaryTypes.String, Nullable: nullable}}, TwoLevelLists)
		var content bytes.Buffer
		f, e := NewFile(&content, "test", columns), newEncoder(t)
		require.NoError(t, f.WriteRowGroup(1000, []Chunk{e.Constant(columns[0], "same", 1000)}))
		require.NoError(t, f.WriteRowGroup(1, []Chunk{e.Constant(columns[0], "", 1)}))
		require.NoError(t, f.Finish(map[string]string{"key": "value"}))
		want := append(slices.Repeat([]string{"same "}, 1000), " ")
		requireRows(t, want, ownRows(t, content.Bytes()))
		requireRows(t, want, arrowRows(t, content.Bytes()))
		assert.Equal(t, new("value"), openWithArrow(t, content.Bytes()).MetaData().KeyValueMetadata().FindValue("key"))
	}
}

type brokenWriter struct{ err error }

func (w brokenWriter) Write([]byte) (int, error) { return 0, w.err }

func TestAFailedWriteIsReported(t *testing.T) {
	broken := errors.New("broken")
	f := NewFile(brokenWriter{broken}, "test", nil)
	require.ErrorIs(t, f.WriteRowGroup(0, nil), broken)
	require.ErrorIs(t, f.Finish(nil), broken)
}
