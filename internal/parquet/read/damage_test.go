package read

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
)

func discard(arrow.RecordBatch) error { return nil }

// readAll returns the number of rows in a file whose arrays are all well formed.
func readAll(t *testing.T, r io.ReaderAt, size int) (rows int64, err error) {
	f, err := Open(r, int64(size), "in.parquet")
	for i := 0; err == nil && i < len(f.RowGroups()); i++ {
		err = f.Read(t.Context(), i, allColumns(f), 0, func(batch arrow.RecordBatch) error {
			for _, column := range batch.Columns() {
				require.NoError(t, array.Validate(column))
			}
			rows += batch.NumRows()
			return nil
		})
	}
	return rows, err
}

func requireBadInput(t *testing.T, err error, part string) {
	t.Helper()
	require.Equal(t, failure.BadInput, failure.KindOf(err), "%v", err)
	require.ErrorContains(t, err, "in.parquet ")
	require.ErrorContains(t, err, part)
}

func TestTruncatedFile(t *testing.T) {
	content := fixture(t, "duckdb")
	for size := range content {
		_, err := readAll(t, bytes.NewReader(content[:size]), size)
		requireBadInput(t, err, "truncated")
	}
	_, err := readAll(t, bytes.NewReader(content[:100]), len(content))
	requireBadInput(t, err, "truncated")
}

func TestADamagedByteNeverPanicsOrLosesRows(t *testing.T) {
	for _, content := range [][]byte{
		fixture(t, "duckdb"),
		write(t, randomBatch(t, "a array<struct<s:string,n:decimal(5,0)>>, b boolean", 20, 0.2)),
	} {
		want := open(t, content).Rows()
		for i := range content {
			for _, flip := range []byte{0x02, 0xFF} {
				content[i] ^= flip
				if rows, err := readAll(t, bytes.NewReader(content), len(content)); err != nil {
					requireBadInput(t, err, "; ")
				} else {
					require.Equal(t, want, rows, "byte %d", i)
				}
				content[i] ^= flip
			}
		}
	}
}

func TestPageChecksum(t *testing.T) {
	content := fixture(t, "spark-int96")
	chunk := open(t, content).footer.RowGroups[0].Columns[0].MetaData
	content[chunk.DataPageOffset+chunk.TotalCompressedSize-1] ^= 1
	_, err := readAll(t, bytes.NewReader(content), len(content))
	requireBadInput(t, err, `column "day": a page fails its checksum`)
}

func TestRowsAreComparedWithTheFooter(t *testing.T) {
	content := write(t, randomBatch(t, "n int, l array<int>", 10, 0.2))
	for change, part := range map[int64]string{1: "fewer rows", -1: "more rows"} {
		f := open(t, content)
		f.footer.RowGroups[0].NumRows += change
		requireBadInput(t, f.Read(t.Context(), 0, []int{0}, 3, discard), part)
		requireBadInput(t, f.Read(t.Context(), 0, []int{1}, 3, discard), part)
	}
}

func TestNestingLimit(t *testing.T) {
	deepest := randomBatch(t, "a "+strings.Repeat("array<", schema.MaxNesting)+"int"+strings.Repeat(">", schema.MaxNesting), 3, 0.6)
	require.NoError(t, compare(t, open(t, write(t, deepest)), deepest, []int{0}, 2))

	tooDeep := arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.ListOf(deepest.Column(0).DataType())}}, nil)
	content := write(t, array.NewRecordBuilder(memory.DefaultAllocator, tooDeep).NewRecordBatch())
	_, err := readAll(t, bytes.NewReader(content), len(content))
	requireBadInput(t, err, `nests column "a" more than 32 deep`)
}

type failingReader struct {
	io.ReaderAt
	healthyCalls int
	err          error
}

func (r *failingReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.healthyCalls--; r.healthyCalls < 0 {
		return 0, r.err
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func TestOthersFailuresPassThrough(t *testing.T) {
	content, broken := fixture(t, "duckdb"), errors.New("connection lost")
	calls := 0
	for ; ; calls++ {
		_, err := readAll(t, &failingReader{bytes.NewReader(content), calls, broken}, len(content))
		if err == nil {
			break
		}
		require.Same(t, broken, err)
	}
	assert.Greater(t, calls, 2)

	f := open(t, content)
	assert.Same(t, broken, f.Read(t.Context(), 0, []int{0}, 0, func(arrow.RecordBatch) error { return broken }))
	assert.PanicsWithValue(t, "a bug", func() {
		_ = f.Read(t.Context(), 0, []int{0}, 0, func(arrow.RecordBatch) error { panic("a bug") })
	})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Equal(t, context.Canceled, f.Read(cancelled, 0, []int{0}, 0, discard))
}
