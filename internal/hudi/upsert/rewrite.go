package upsert

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
)

// largestPatched is the decoded size up to which a row group is patched rather than cut anew.
const largestPatched = 4 * basefile.RowGroupBytes

// rewrite fills base with the rows of old, changed.
//
// Where it can, it patches a row group: rows stay in place, and each column that no change
// alters is copied byte for byte. Elsewhere it leaves out the changed rows, and adds their
// replacements at the end, which takes no memory however many they are.
func (w *Writer) rewrite(ctx context.Context, base *basefile.Writer, old *basefile.Reader, work index.Work) error {
	byPosition := slices.Clone(work.Changes)
	slices.SortFunc(byPosition, func(a, b index.Change) int { return cmp.Compare(a.Position, b.Position) })
	var p *patcher
	if base.Inherit(old) && changedBytes(work) <= int64(w.Memory) {
		var err error
		if p, err = w.newPatcher(ctx, base, old, work); err != nil {
			return err
		}
	}
	var appended []index.Change
	first, done := int32(0), 0
	for rowGroup, group := range old.RowGroups() {
		end, _ := slices.BinarySearchFunc(byPosition, first+int32(group.Rows), func(c index.Change, position int32) int {
			return cmp.Compare(c.Position, position)
		})
		changes := byPosition[done:end]
		var err error
		if p != nil && group.Rows > 0 && group.DecodedBytes <= largestPatched && !slices.ContainsFunc(changes, func(c index.Change) bool { return c.Remove }) {
			err = p.patch(ctx, rowGroup, first, p.replacements[done:end])
		} else {
			appended = append(appended, changes...)
			err = w.copyUnchanged(ctx, base, old, rowGroup, first, changes)
		}
		if err != nil {
			return err
		}
		first, done = first+int32(group.Rows), end
	}
	slices.SortFunc(appended, func(a, b index.Change) int { return cmp.Compare(a.Row, b.Row) })
	return w.addReplacements(ctx, base, work.Segments, appended)
}

// changedBytes estimates the memory that a group's changed rows take as Arrow arrays.
func changedBytes(work index.Work) int64 {
	var size int64
	for _, segment := range work.Segments {
		size += int64(segment.Bytes)
	}
	return (size/stage.Count(work.Segments)*5/4 + 64) * int64(len(work.Changes))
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
