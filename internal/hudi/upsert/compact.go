package upsert

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/keytable"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

// Compact writes a base file of a slice's current rows. It does so even if there are none, since
// the old slice would otherwise stay the newest.
func (w *Writer) Compact(ctx context.Context, slice hudi.Slice) (timeline.WriteStat, error) {
	stat, reader := baseStat(slice), merge.NewReader(w.Table, w.Staged.Layout.Fields)
	err := w.withBase(ctx, slice, func(old *basefile.Reader) error {
		changes, err := loggedChanges(ctx, reader, slice, old)
		if err != nil {
			return err
		}
		count(&stat, index.Work{Changes: changes})
		return w.rewrite(ctx, &stat, old, edit{changes: changes, rows: loggedRows(ctx, reader, slice), stored: true, rowBytes: loggedRowBytes(slice, old, changes)})
	})
	return stat, err
}

// loggedChanges returns what a slice's logs do to its base file, which may be nil.
func loggedChanges(ctx context.Context, reader *merge.Reader, slice hudi.Slice, base *basefile.Reader) ([]index.Change, error) {
	winners, err := reader.Winners(ctx, slice)
	if err != nil {
		return nil, err
	}
	changes := make([]index.Change, 0, len(winners.Logged))
	if base != nil {
		err = reader.BaseEntries(ctx, base, func(e merge.Entry) {
			if logged := winners.Against(e); logged != nil {
				changes = append(changes, index.Change{Row: int64(logged.Position), Position: int32(e.Position), Remove: logged.Kind != merge.LogRow})
				logged.Kind = merge.Delete // its row is placed, and a second base row of the key must go
			}
		})
	}
	for _, logged := range winners.Logged {
		if logged.Kind == merge.LogRow {
			changes = append(changes, index.Change{Row: int64(logged.Position), Position: -1})
		}
	}
	slices.SortFunc(changes, func(a, b index.Change) int { return cmp.Compare(a.Row, b.Row) })
	return changes, err
}

func loggedRows(ctx context.Context, reader *merge.Reader, slice hudi.Slice) rowSource {
	return func(changes []index.Change, emit func(stage.Batch, []index.Change) error) error {
		pick, receive := pickChanges(changes, emit)
		var batch stage.Batch
		return reader.LogRows(ctx, slice, func(rows arrow.RecordBatch) (err error) {
			if batch.RecordBatch, batch.Picked = rows, pick(batch.Picked[:0], batch.First, int(rows.NumRows())); len(batch.Picked) > 0 {
				err = receive(batch)
			}
			batch.First += rows.NumRows()
			return err
		})
	}
}

// loggedRowBytes estimates a logged row's size from the logs and, as those may be compressed, the base file.
func loggedRowBytes(slice hudi.Slice, base *basefile.Reader, changes []index.Change) (size int64) {
	if len(changes) == 0 || base == nil {
		return 0
	}
	for _, log := range slice.Logs {
		size += log.Size
	}
	size /= changes[len(changes)-1].Row + 1
	for _, group := range base.RowGroups() {
		size = max(size, group.DecodedBytes/max(1, group.Rows))
	}
	return size
}

// mergeSlice writes a base file of a slice's current rows, edited. It serves where a change
// cannot be logged although the slice has logs.
func (w *Writer) mergeSlice(ctx context.Context, stat *timeline.WriteStat, work index.Work, e edit) error {
	var changed keytable.Table
	err := w.readChanges(ctx, work.Changed, []int{0}, work.Changes, func(batch stage.Batch, _ []index.Change) error {
		for _, row := range batch.Picked {
			changed.Add(batch.Column(0).(*array.String).Value(int(row)))
		}
		return nil
	})
	if err != nil {
		return err
	}
	reader := merge.NewReader(w.Table, w.Staged.Layout.Fields)
	rows, err := reader.Count(ctx, work.Slice)
	if err != nil {
		return err
	}
	return w.createBase(ctx, stat, rows+stat.Updates+stat.Inserts, func(base *basefile.Writer) error {
		err := reader.Snapshot(ctx, work.Slice, func(batch arrow.RecordBatch, rows []int32) error {
			keys := batch.Column(basefile.KeyColumn).(*array.String)
			return base.AddStored(batch, slices.DeleteFunc(rows, func(row int32) bool { return changed.Find(keys.Value(int(row))) >= 0 }))
		})
		if err != nil {
			return err
		}
		return w.appendRows(ctx, base, e, e.changes)
	})
}
