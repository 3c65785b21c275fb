package write

import (
	"encoding/binary"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func firstChunk(t *testing.T, content []byte) *metadata.ColumnChunkMetaData {
	chunk, err := openWithArrow(t, content).MetaData().RowGroup(0).ColumnChunk(0)
	require.NoError(t, err)
	return chunk
}

func TestStatistics(t *testing.T) {
	plain := func(value any) []byte {
		encoded, err := binary.Append(nil, binary.LittleEndian, value)
		require.NoError(t, err)
		return encoded
	}
	for _, c := range []struct {
		typ, values     string
		least, greatest []byte
	}{
		{"boolean", `true, false`, []byte{0}, []byte{1}},
		{"boolean", `true`, []byte{1}, []byte{1}},
		{"int", `5, -2147483648, 2147483647, -1`, plain(int32(math.MinInt32)), plain(int32(math.MaxInt32))},
		{"bigint", `-1, 4294967296, -4294967296, 7`, plain(int64(-1 << 32)), plain(int64(1 << 32))},
		{"float", `-1.5, -2.5, -0.5`, plain(float32(-2.5)), plain(float32(-0.5))},
		{"double", `0, "-0"`, plain(math.Copysign(0, -1)), plain(0.0)},
		{"double", `1, "-Inf", "+Inf"`, plain(math.Inf(-1)), plain(math.Inf(1))},
		{"double", `1, "NaN", 2`, nil, nil},
		{"float", `"NaN", 2`, nil, nil},
		{"decimal(4,0)", `"127", "-1", "128", "-129", "-128"`, []byte{0xff, 0x7f}, []byte{0, 0x80}},
		{"string", `"z", "é", "ab", "a"`, []byte("a"), []byte("é")},
		{"string", `"a", "` + strings.Repeat("z", maxBoundBytes+1) + `"`, nil, nil},
		{"int", `null`, nil, nil},
	} {
		for _, copies := range []int{1, 4} { // plain, and with a dictionary
			text := "[" + strings.Repeat(c.values+", ", copies) + "null]"
			values, _, err := array.FromJSON(memory.DefaultAllocator, parse(t, "c "+c.typ)[0].Type, strings.NewReader(text))
			require.NoError(t, err)
			footer := openWithArrow(t, roundTrip(t, batchOf(values))).MetaData()
			stats := footer.RowGroups[0].Columns[0].MetaData.Statistics
			assert.Equal(t, c.least, stats.MinValue, "%s %.40s", c.typ, text)
			assert.Equal(t, c.greatest, stats.MaxValue, "%s %.40s", c.typ, text)
			assert.EqualValues(t, values.NullN(), stats.GetNullCount())
		}
	}
}

func TestStatisticsSpanPages(t *testing.T) {
	values := array.NewInt64Builder(memory.DefaultAllocator)
	for i := range int64(100_000) {
		values.Append((i + 50_000) % 100_000)
	}
	stats, err := firstChunk(t, roundTrip(t, batchOf(values.NewArray()))).Statistics()
	require.NoError(t, err)
	assert.EqualValues(t, 0, stats.(*metadata.Int64Statistics).Min())
	assert.EqualValues(t, 99_999, stats.(*metadata.Int64Statistics).Max())
}
