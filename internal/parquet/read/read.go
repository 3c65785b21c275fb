package read

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// Read emits the given top-level columns of a row group in batches of exactly batchRows rows,
// but for the last. If batchRows is not positive, it chooses a size of about 2 MiB. A batch is
// valid only until emit returns. A value that [File.ReadWithFaults] would report is an error.
func (f *File) Read(ctx context.Context, rowGroup int, columns []int, batchRows int, emit func(arrow.RecordBatch) error) error {
	var done int64
	return f.ReadWithFaults(ctx, rowGroup, columns, batchRows, func(batch arrow.RecordBatch, faults []schema.Fault) error {
		if len(faults) == 0 {
			done += batch.NumRows()
			return emit(batch)
		}
		fault := faults[0]
		for _, earlier := range f.footer.RowGroups[:rowGroup] {
			done += earlier.NumRows
		}
		return failure.BadInput.Errorf("%s row %d, column %q: %s %s",
			f.name, done+int64(fault.Row)+1, fault.Column, fault.Value, fault.Reason)
	})
}

// ReadWithFaults is [File.Read] for callers that can set rows aside. A value that has no exact
// Arrow form is NULL and has a fault: an INT96 with nanoseconds, or an old time in a legacy
// calendar. Faults are in order of row, at most one for each, and name columns as stored.
func (f *File) ReadWithFaults(ctx context.Context, rowGroup int, columns []int, batchRows int,
	emit func(arrow.RecordBatch, []schema.Fault) error,
) error {
	left := f.footer.RowGroups[rowGroup].NumRows
	if left == 0 {
		return nil
	}
	if batchRows <= 0 {
		batchRows = f.defaultBatchRows(rowGroup, columns)
	}
	r := readers.Get().(*batchReader)
	defer r.recycle()
	if err := f.guard(func() error { return r.start(f, rowGroup, columns) }); err != nil {
		return err
	}
	for left > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := min(left, int64(batchRows))
		left -= rows
		var batch arrow.RecordBatch
		var faults []schema.Fault
		err := f.guard(func() (err error) {
			batch, faults, err = r.next(int(rows), left == 0)
			return err
		})
		if err == nil {
			err = emit(batch, faults)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A batchReader reads some columns of a row group in step.
type batchReader struct {
	schema  *arrow.Schema
	columns []*assembler
	// chunks has a reader for each leaf of the columns, in order, and perhaps some to spare.
	chunks []*chunkReader
}

// readers keeps buffers from one Read for the next, which mostly has the same columns.
var readers = sync.Pool{New: func() any { return new(batchReader) }}

func (r *batchReader) recycle() {
	r.schema, r.columns = nil, nil
	for _, chunk := range r.chunks {
		chunk.pages.file = nil
	}
	readers.Put(r)
}

func (r *batchReader) start(f *File, rowGroup int, columns []int) error {
	nodes := make([]*node, len(columns))
	used := 0
	for i, column := range columns {
		nodes[i] = f.columns[column]
		first := used
		for _, l := range nodes[i].leaves {
			if used == len(r.chunks) {
				r.chunks = append(r.chunks, new(chunkReader))
			}
			if err := r.chunks[used].start(f, rowGroup, l); err != nil {
				return err
			}
			used++
		}
		r.columns = append(r.columns, newAssembler(nodes[i], r.chunks[first:]))
	}
	r.schema = arrow.NewSchema(fieldsOf(nodes), nil)
	return nil
}

func (r *batchReader) next(rows int, last bool) (arrow.RecordBatch, []schema.Fault, error) {
	arrays := make([]arrow.Array, len(r.columns))
	var faults []schema.Fault
	chunks := r.chunks
	for i, column := range r.columns {
		err := recovered(func() error {
			for _, chunk := range chunks[:len(column.leaves)] {
				if err := chunk.readRows(rows); err != nil {
					return err
				}
				if last && !chunk.exhausted() {
					return errors.New("it has more rows than the footer counts")
				}
			}
			data, err := column.assemble(rows, &faults)
			if err == nil {
				arrays[i] = array.MakeFromData(data)
			}
			return err
		})
		if err != nil {
			return nil, nil, fmt.Errorf("column %q: %w", column.name, err)
		}
		chunks = chunks[len(column.leaves):]
	}
	return array.NewRecordBatch(r.schema, arrays, int64(rows)), schema.FirstFaults(faults), nil
}
