package write

import (
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/stretchr/testify/assert"
)

func TestEveryCodecIsReadBack(t *testing.T) {
	random, values := rand.New(rand.NewPCG(1, 2)), array.NewInt64Builder(memory.DefaultAllocator)
	for range pageBytes/8 + 100 {
		values.Append(random.Int64N(1 << 30))
	}
	batch := batchOf(values.NewArray())
	want := spellRows(batch, allRows(batch))
	for codec, stored := range map[Codec]compress.Compression{
		"": compress.Codecs.Zstd, Snappy: compress.Codecs.Snappy, Gzip: compress.Codecs.Gzip, Uncompressed: compress.Codecs.Uncompressed,
	} {
		columns := NewColumns(batch.Schema().Fields(), ThreeLevelLists)
		columns[0].SetCodec(codec)
		rows := NewRows(columns)
		rows.Append(batch.Columns(), allRows(batch))
		content := fileOf(t, newEncoder(t), columns, rows)
		assert.Equal(t, stored, firstChunk(t, content).Compression())
		requireRows(t, want, ownRows(t, content))
		requireRows(t, want, arrowRows(t, content))
	}
}
