// Package archive moves old instants of a Hudi table off its active timeline.
package archive

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

const defaultCompactAfter = 5

// Plan returns the instants that would be archived now, oldest first.
func Plan(ctx context.Context, t *hudi.Table, retention hudi.Retention) ([]timeline.Instant, error) {
	return plan(ctx, t, retention, nil)
}

func plan(ctx context.Context, t *hudi.Table, retention hudi.Retention, zone *time.Location) ([]timeline.Instant, error) {
	writes := t.Timeline.Writes()
	if len(writes) <= retention.ArchiveMax {
		return nil, nil
	}
	// One expired write stays, by which a clean can tell that what came before it has expired too.
	count := min(len(writes)-retention.ArchiveMin, retention.Expired(t, zone)-1)
	if count <= 0 {
		return nil, nil
	}
	end := writes[count].Time
	if savepoints := t.Timeline.Of(timeline.ActionSavepoint); len(savepoints) > 0 {
		end = min(end, savepoints[0].Time)
	}
	if t.Config.Type() == hudi.MergeOnRead {
		end = min(end, countedForCompaction(writes, cmp.Or(retention.CompactAfter, defaultCompactAfter)))
	}
	holder, _, err := t.ProgressHolder(ctx)
	if err != nil {
		return nil, err
	}
	if end, err = beforeUncleaned(ctx, t, min(end, cmp.Or(holder, end))); err != nil || end <= writes[0].Time {
		return nil, err
	}
	return t.Timeline.Select(func(i timeline.Instant) bool {
		return i.Time < end && i.State == timeline.Completed && (i.IsWrite() || i.Action == timeline.ActionClean || i.Action == timeline.ActionRollback)
	}), nil
}

// countedForCompaction returns the time of the oldest write needed to tell that a compaction is due.
func countedForCompaction(writes []timeline.Instant, compactAfter int) string {
	for _, write := range slices.Backward(writes) {
		if write.Action == timeline.ActionDeltaCommit {
			compactAfter--
		}
		if compactAfter <= 0 || write.Action == timeline.ActionCommit {
			return write.Time
		}
	}
	// With no compaction and few delta commits, those are all that counts.
	if first := slices.IndexFunc(writes, func(i timeline.Instant) bool { return i.Action == timeline.ActionDeltaCommit }); first >= 0 {
		return writes[first].Time
	}
	return writes[len(writes)-1].Time
}

// beforeUncleaned moves end back to the first replacecommit whose replaced groups still have files.
// Only the active timeline hides those: archived, it would bring their rows back.
func beforeUncleaned(ctx context.Context, t *hudi.Table, end string) (string, error) {
	var view *hudi.View
	for _, write := range t.Timeline.Writes() {
		if write.Time >= end || write.Action != timeline.ActionReplaceCommit {
			continue
		}
		commit, err := t.Timeline.ReadCommit(ctx, write)
		if err == nil && view == nil {
			view, err = t.View(ctx)
		}
		if err != nil {
			return "", err
		}
		for partition := range commit.Replaced {
			groups, err := view.Groups(ctx, partition)
			if err != nil {
				return "", err
			}
			if slices.ContainsFunc(groups, func(g hudi.Group) bool { return g.Replaced == write.Time && len(slices.Concat(g.Files...)) > 0 }) {
				return write.Time, nil
			}
		}
	}
	return end, nil
}
