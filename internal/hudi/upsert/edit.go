package upsert

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
)

// An edit is how a new base file differs from the old one.
type edit struct {
	// changes are in order of row.
	changes []index.Change
	rows    rowSource
	// stored says that rows come from logs, with all meta columns. Otherwise they are keyed and fresh.
	stored bool
	// rowBytes is about the size of a row in memory.
	rowBytes int64
	inserts  index.Selection
}

// A rowSource emits the rows of some changes, which are in order of row, each batch with its changes.
type rowSource func(changes []index.Change, emit func(stage.Batch, []index.Change) error) error

func removes(c index.Change) bool { return c.Remove }

// pickChanges returns the picker of the rows of changes, and the receiver of the batches it picks.
func pickChanges(changes []index.Change, emit func(stage.Batch, []index.Change) error) (stage.Picker, func(stage.Batch) error) {
	rows := make([]int64, len(changes))
	for i, change := range changes {
		rows[i] = change.Row
	}
	return stage.Listed(rows), func(batch stage.Batch) error {
		batchChanges := changes[:len(batch.Picked)]
		changes = changes[len(batch.Picked):]
		return emit(batch, batchChanges)
	}
}

// readChanges is a [rowSource] of some staged columns, or of all if nil.
func (w *Writer) readChanges(ctx context.Context, segments []stage.Segment, columns []int, changes []index.Change,
	emit func(stage.Batch, []index.Change) error,
) error {
	pick, receive := pickChanges(changes, emit)
	return w.Staged.Read(ctx, segments, columns, pick, receive)
}

func (w *Writer) stagedRows(ctx context.Context, segments []stage.Segment) rowSource {
	return func(changes []index.Change, emit func(stage.Batch, []index.Change) error) error {
		return w.readChanges(ctx, segments, nil, changes, emit)
	}
}

// appendRows adds the rows of some of an edit's changes, and then its inserts.
func (w *Writer) appendRows(ctx context.Context, base *basefile.Writer, e edit, changes []index.Change) error {
	add := base.AddFresh
	if e.stored {
		add = base.AddStored
	}
	if changes = slices.DeleteFunc(slices.Clone(changes), removes); len(changes) > 0 {
		if err := e.rows(changes, func(batch stage.Batch, _ []index.Change) error { return add(batch, batch.Picked) }); err != nil {
			return err
		}
	}
	// Segments that go in whole are copied, and only the others decoded.
	partial, first := index.Selection{Segments: e.inserts.Segments, Omit: slices.Clone(e.inserts.Omit)}, 0
	for _, segment := range partial.Segments {
		if rows := int(segment.Rows); partial.Count(first, rows) == rows {
			if err := w.Staged.CopyTo(ctx, base, segment); err != nil {
				return err
			}
			bitutil.SetBitsTo(partial.Omit, int64(first), int64(rows), true)
		}
		first += int(segment.Rows)
	}
	return w.Staged.Read(ctx, partial.Segments, nil, partial.Pick, func(batch stage.Batch) error { return base.AddFresh(batch, batch.Picked) })
}
