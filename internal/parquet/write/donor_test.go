package write

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema/schematest"
)

func openDonor(t *testing.T, content []byte) *Donor {
	d, err := OpenDonor(bytes.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	return d
}

// requireCopies copies a file's columns in reverse order, but encodes one anew.
func requireCopies(t *testing.T, batch arrow.RecordBatch, content []byte) {
	fields, arrays := batch.Schema().Fields(), slices.Clone(batch.Columns())
	slices.Reverse(fields)
	slices.Reverse(arrays)
	d, e := openDonor(t, content), newEncoder(t)
	columns := NewColumns(fields, d.Lists())
	var chunks []Chunk
	for i, column := range columns {
		require.True(t, d.Has(column), fields[i])
		if i == 1 {
			buffer := column.NewBuffer()
			buffer.Append(arrays[i], allRows(batch))
			chunks = e.Encode(chunks, buffer)
			continue
		}
		var err error
		chunks, err = e.Copy(chunks, d, 0, column)
		require.NoError(t, err)
	}
	var copied bytes.Buffer
	f := NewFile(&copied, "test", columns)
	require.NoError(t, f.WriteRowGroup(int(batch.NumRows()), chunks))
	require.NoError(t, f.Finish(nil))
	want := spellRows(array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, batch.NumRows()), allRows(batch))
	requireRows(t, want, ownRows(t, copied.Bytes()))
	requireRows(t, want, arrowRows(t, copied.Bytes()))
}

func TestCopyFromOurOwnFiles(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		batch := schematest.RandomBatch(random, randomFields(random, 5, 2, ThreeLevelLists), 200, 0.2)
		requireCopies(t, batch, roundTrip(t, batch))
	}
}

func TestCopyFromAnotherWriter(t *testing.T) {
	fields := parse(t, "a double, b array<string>, c string, d decimal(30,2), e struct<x:date,y:double>, f timestamp")
	batch := schematest.RandomBatch(rand.New(rand.NewPCG(1, 2)), fields, 500, 0.2)
	for _, dictionary := range []bool{true, false} {
		var content bytes.Buffer
		w, err := pqarrow.NewFileWriter(batch.Schema(), &content, parquet.NewWriterProperties(parquet.WithDictionaryDefault(dictionary),
			parquet.WithCompression(compress.Codecs.Gzip), parquet.WithPageIndexEnabled(true)), pqarrow.DefaultWriterProps())
		require.NoError(t, err)
		require.NoError(t, w.Write(batch))
		require.NoError(t, w.Close())
		requireCopies(t, batch, content.Bytes())
	}
}

func TestADonorHasOnlyColumnsStoredAlike(t *testing.T) {
	fields := parse(t, "n int, d decimal(9,2), s struct<a:int>, l array<int>, at timestamp, b binary")
	d := openDonor(t, roundTrip(t, schematest.RandomBatch(rand.New(rand.NewPCG(1, 3)), fields, 3, 0)))
	others := parse(t, "n bigint, d decimal(9,3), s struct<a:int,b:int>, l array<int>, at bigint, b string, absent int")
	others = append(others, parse(t, "n date, d decimal(10,2), s struct<b:int>")...)
	others = append(others, arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Int32},
		arrow.Field{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Microsecond}, Nullable: true})
	for i, column := range NewColumns(others, TwoLevelLists) {
		assert.False(t, d.Has(column), others[i])
	}
}

func TestADonorInTheLegacyCalendarHasNothing(t *testing.T) {
	columns := NewColumns(parse(t, "day date"), TwoLevelLists)
	var content bytes.Buffer
	require.NoError(t, NewFile(&content, "test", columns).Finish(map[string]string{"org.apache.spark.legacyDateTime": ""}))
	assert.False(t, openDonor(t, content.Bytes()).Has(columns[0]))
}

func TestATruncatedDonorIsAnError(t *testing.T) {
	values := array.NewStringBuilder(memory.DefaultAllocator)
	values.Append("value")
	content := roundTrip(t, batchOf(values.NewArray()))
	for size := range content {
		_, err := OpenDonor(bytes.NewReader(content[:size]), int64(size))
		assert.Error(t, err, "%d bytes", size)
	}
}
