package read

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/schematest"
)

const everyType = `flag boolean, small int, big bigint, ratio float, wide double, word string, blob binary, day date,
	at timestamp, d4 decimal(4,1), d15 decimal(15,2), d18 decimal(18,0), d30 decimal(30,5), grid array<array<string>>,
	place struct<tags:array<timestamp>,inner:struct<ok:boolean>>, index map<string,array<struct<n:decimal(9,2),m:array<int>>>>`

func randomBatch(t testing.TB, ddl string, rows int, nullShare float64) arrow.RecordBatch {
	fields, err := schema.Parse(ddl)
	require.NoError(t, err)
	return schematest.RandomBatch(rand.New(rand.NewPCG(1, uint64(rows))), fields, rows, nullShare)
}

// write encodes with Arrow's own writer, which shares no code with this reader's decoders.
func write(t testing.TB, batch arrow.RecordBatch, options ...parquet.WriterProperty) []byte {
	var out bytes.Buffer
	w, err := pqarrow.NewFileWriter(batch.Schema(), &out, parquet.NewWriterProperties(options...), pqarrow.DefaultWriterProps())
	require.NoError(t, err)
	require.NoError(t, w.Write(batch))
	require.NoError(t, w.Close())
	return out.Bytes()
}

// compare reads the columns from every row group, and checks the size and content of each batch.
func compare(t *testing.T, f *File, want arrow.RecordBatch, columns []int, batchRows int) error {
	var done int64
	for i, group := range f.RowGroups() {
		end := done + group.Rows
		err := f.Read(t.Context(), i, columns, batchRows, func(got arrow.RecordBatch) error {
			next := min(done+int64(batchRows), end)
			if got.NumRows() != next-done {
				return fmt.Errorf("the batch at row %d has %d rows", done, got.NumRows())
			}
			for place, column := range columns {
				if !array.Equal(array.NewSlice(want.Column(column), done, next), got.Column(place)) {
					return fmt.Errorf("%s differs in the batch at row %d", want.ColumnName(column), done)
				}
			}
			done = next
			return nil
		})
		if err != nil {
			return err
		}
	}
	if done != want.NumRows() {
		return fmt.Errorf("read %d rows", done)
	}
	return nil
}

func TestEveryTypeInEveryEncoding(t *testing.T) {
	plain, encodings := parquet.WithDictionaryDefault(false), parquet.Encodings
	for name, options := range map[string][]parquet.WriterProperty{
		"dictionary": {parquet.WithCompression(compress.Codecs.Zstd)},
		"plain":      {plain, parquet.WithStoreDecimalAsInteger(true), parquet.WithCompression(compress.Codecs.Gzip)},
		"small pages that outgrow the dictionary": {
			parquet.WithDictionaryPageSizeLimit(300), parquet.WithDataPageSize(200), parquet.WithBatchSize(37),
			parquet.WithMaxRowGroupLength(1100), parquet.WithCompression(compress.Codecs.Snappy),
		},
		"version 2": {
			plain, parquet.WithDataPageVersion(parquet.DataPageV2), parquet.WithCompression(compress.Codecs.Lz4Raw),
			parquet.WithEncodingFor("flag", encodings.RLE),
			parquet.WithEncodingFor("small", encodings.DeltaBinaryPacked), parquet.WithEncodingFor("big", encodings.DeltaBinaryPacked),
			parquet.WithEncodingFor("ratio", encodings.ByteStreamSplit), parquet.WithEncodingFor("d15", encodings.ByteStreamSplit),
			parquet.WithEncodingFor("word", encodings.DeltaByteArray), parquet.WithEncodingFor("blob", encodings.DeltaLengthByteArray),
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, nullShare := range []float64{0, 0.001, 0.3, 1} {
				want := randomBatch(t, everyType, step+500, nullShare)
				f := open(t, write(t, want, options...))
				for _, batchRows := range []int{13, 5000} {
					require.NoError(t, compare(t, f, want, allColumns(f), batchRows), "share of NULLs %v", nullShare)
				}
			}
		})
	}
}

func TestDecimalsInByteArrays(t *testing.T) {
	l := &leaf{typ: &arrow.Decimal128Type{Precision: 5}, physical: parquet.Types.ByteArray, width: 16}
	var v values
	_, err := v.appendPlain(l, []byte("\x02\x00\x00\x00\x01\x02"+"\x11\x00\x00\x00"+strings.Repeat("\xff", 16)+"\xfe"), 2)
	require.NoError(t, err)
	assert.Equal(t, []decimal128.Num{decimal128.FromI64(258), decimal128.FromI64(-2)}, arrow.GetData[decimal128.Num](v.data))
	_, err = v.appendPlain(l, []byte("\x11\x00\x00\x00\x00"+strings.Repeat("\xff", 16)), 1)
	assert.ErrorContains(t, err, "larger than its type")
}

func TestConcurrentReadsOfAnyColumns(t *testing.T) {
	want := randomBatch(t, everyType, 300, 0.2)
	f := open(t, write(t, want, parquet.WithCompression(compress.Codecs.Zstd)))
	reversed := allColumns(f)
	slices.Reverse(reversed)
	var group errgroup.Group
	for _, columns := range [][]int{reversed, {15, 0, 15}, {5}, {}} {
		group.Go(func() error { return compare(t, f, want, columns, 1) })
	}
	require.NoError(t, group.Wait())
}

func TestBatchesStaySmallWhenADictionaryExpands(t *testing.T) {
	const rows, length = 2000, 10_000
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{{Name: "s", Type: arrow.BinaryTypes.String}}, nil))
	builder.Field(0).(*array.StringBuilder).AppendValues(slices.Repeat([]string{strings.Repeat("x", length)}, rows), nil)
	f := open(t, write(t, builder.NewRecordBatch()))
	f.footer.RowGroups[0].Columns[0].MetaData.SizeStatistics = nil // as from an older writer

	group := f.RowGroups()[0]
	assert.Less(t, group.Bytes, int64(10*length))
	assert.InEpsilon(t, rows*length, group.DecodedBytes, 0.1)
	var read int64
	require.NoError(t, f.Read(t.Context(), 0, []int{0}, 0, func(batch arrow.RecordBatch) error {
		assert.Less(t, batch.NumRows()*length, int64(4<<20))
		read += batch.NumRows()
		return nil
	}))
	assert.EqualValues(t, rows, read)
}

func BenchmarkFlatColumns(b *testing.B) {
	const rows = 100_000
	batch := randomBatch(b, "id bigint, amount decimal(15,2), day date, word string", rows, 0)
	f := open(b, write(b, batch, parquet.WithCompression(compress.Codecs.Zstd)))
	for b.Loop() {
		require.NoError(b, f.Read(b.Context(), 0, allColumns(f), 0, func(arrow.RecordBatch) error { return nil }))
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
}
