package upsert

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

// largestPatched is the decoded size up to which a row group is patched rather than cut anew.
const largestPatched = 4 * basefile.RowGroupBytes

// rewrite writes a base file with the rows of old, which may be nil, edited.
func (w *Writer) rewrite(ctx context.Context, stat *timeline.WriteStat, old *basefile.Reader, e edit) error {
	added := e.inserts.Rows()
	byPosition := slices.Clone(e.changes)
	slices.SortFunc(byPosition, func(a, b index.Change) int { return cmp.Compare(a.Position, b.Position) })
	appended, byPosition := cutBefore(byPosition, 0)
	added += int64(len(appended))
	rows := added
	if old != nil {
		rows += old.Rows()
	}
	return w.createBase(ctx, stat, rows, func(base *basefile.Writer) error {
		if old != nil {
			if added == 0 {
				base.Inherit(old)
			}
			unplaced, err := w.carryOver(ctx, base, old, e, byPosition, added > 0)
			if err != nil {
				return err
			}
			appended = slices.Concat(appended, unplaced)
			slices.SortFunc(appended, func(a, b index.Change) int { return cmp.Compare(a.Row, b.Row) })
		}
		return w.appendRows(ctx, base, e, appended)
	})
}

// cutBefore splits changes, which are in order of position.
func cutBefore(changes []index.Change, position int32) (before, after []index.Change) {
	i, _ := slices.BinarySearchFunc(changes, position, func(c index.Change, position int32) int { return cmp.Compare(c.Position, position) })
	return changes[:i], changes[i:]
}

// carryOver adds the rows of old to base, and returns the changes whose rows are still to be added.
//
// Where it can, it patches a row group: rows stay in place, and each column that no change alters
// is copied byte for byte. Elsewhere it only leaves out the changed rows, which takes no memory
// however many they are.
func (w *Writer) carryOver(ctx context.Context, base *basefile.Writer, old *basefile.Reader, e edit, byPosition []index.Change, grows bool,
) (unplaced []index.Change, err error) {
	var p *patcher
	if (e.rowBytes*5/4+64)*int64(len(e.changes)) <= int64(w.Memory) {
		if p, err = w.newPatcher(ctx, base, old, e); err != nil {
			return nil, err
		}
	}
	first := int32(0)
	for rowGroup, group := range old.RowGroups() {
		var changes []index.Change
		changes, byPosition = cutBefore(byPosition, first+int32(group.Rows))
		// A small row group at the end is joined with the rows that follow it.
		joins := grows && rowGroup == len(old.RowGroups())-1 && group.DecodedBytes < basefile.SmallRowGroupBytes
		if p == nil || joins || group.Rows == 0 || group.DecodedBytes > largestPatched || slices.ContainsFunc(changes, removes) {
			unplaced = append(unplaced, changes...)
			err = w.copyUnchanged(ctx, base, old, rowGroup, first, changes)
		} else {
			err = p.patch(ctx, rowGroup, first)
		}
		if err != nil {
			return nil, err
		}
		first += int32(group.Rows)
	}
	return unplaced, nil
}

// copyUnchanged adds the rows of a row group, which begins at position first, that no change names.
func (w *Writer) copyUnchanged(ctx context.Context, base *basefile.Writer, old *basefile.Reader, rowGroup int, first int32, changes []index.Change) error {
	var kept []int32
	return old.ReadGroup(ctx, rowGroup, w.Staged.Layout.Fields, func(batch arrow.RecordBatch) error {
		kept = kept[:0]
		for row := range int32(batch.NumRows()) {
			if len(changes) > 0 && changes[0].Position == first+row {
				changes = changes[1:]
			} else {
				kept = append(kept, row)
			}
		}
		first += int32(batch.NumRows())
		return base.AddStored(batch, kept)
	})
}
