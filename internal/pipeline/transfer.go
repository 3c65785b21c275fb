package pipeline

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/internal/source"
)

// carried is a batch that the sink has taken, but for its dirty rows.
type carried struct {
	// rows have the table's columns, and include the dirty ones.
	rows      arrow.RecordBatch
	dirty     []dirtyRow
	bytesDone int64
}

// transfer hands the rows of a split to a writer. Runs and checks share it, so that they agree.
func (r *run) transfer(ctx context.Context, from input, split source.Split, to sink.Writer, after func(carried) error) error {
	binder, err := r.newBinder(from, to)
	if err != nil {
		return err
	}
	return r.source.Read(ctx, from.Plan, split, func(batch source.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows, transformFaults, err := from.Transform.Apply(batch.Rows)
		if err != nil {
			return err
		}
		rows, faults := binder.Bind(rows)
		faults, err = to.Write(rows, schema.FirstFaults(slices.Concat(batch.Faults, transformFaults, faults)))
		if err != nil {
			return err
		}
		dirty := make([]dirtyRow, len(faults))
		for i, fault := range faults {
			dirty[i] = newDirtyRow(batch, fault, to.Key(fault.Row))
		}
		return after(carried{rows: rows, dirty: dirty, bytesDone: batch.BytesDone})
	})
}
