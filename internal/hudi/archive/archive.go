package archive

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

const (
	// batchBytes bounds the timeline files that are held in memory and archived in one step.
	batchBytes = 16 << 20
	// mergeCount is how many files of the archive become one.
	mergeCount = 10
)

// Run archives the instants that [Plan] names, and returns their number.
func Run(ctx context.Context, run hudi.Run, retention hudi.Retention) (instants int, err error) {
	err = hudi.Replan(func() error {
		for {
			t, err := run.Open(ctx)
			if err != nil {
				return err
			}
			old, err := plan(ctx, t, retention, run.Zone)
			batch := firstBatch(t.Timeline, old)
			if err == nil && len(batch) > 0 {
				err = archive(ctx, run, t, batch)
			}
			if errors.Is(err, fs.ErrNotExist) && failure.KindOf(err) == "" {
				return failure.Conflict.Errorf("another writer is archiving %s (%w)", t, err)
			} else if err != nil {
				return err
			}
			if instants += len(batch); len(batch) == len(old) {
				return nil
			}
			retention.ArchiveMax = retention.ArchiveMin
		}
	})
	return instants, err
}

// firstBatch ends with a write, so that each batch reaches further in time than the one before.
func firstBatch(t *timeline.Timeline, instants []timeline.Instant) []timeline.Instant {
	var size int64
	for i, instant := range instants {
		for _, file := range t.Files(instant) {
			size += file.Size
		}
		if size > batchBytes && instant.IsWrite() {
			return instants[:i+1]
		}
	}
	return instants
}

func archive(ctx context.Context, run hudi.Run, t *hudi.Table, instants []timeline.Instant) error {
	// Archiving adds no instant. Its claim has a time that no other change would take now.
	w, err := run.Prepare(ctx, t, timeline.Instant{Time: instants[0].Time, Action: "archive"})
	if err != nil {
		return err
	}
	change := hudi.Change{Write: w, Check: func(now *hudi.Table) error {
		gone := func(i timeline.Instant) bool { listed, _ := now.Timeline.At(i.Time); return listed != i }
		if slices.ContainsFunc(instants, gone) || !slices.Equal(now.Timeline.Of(timeline.ActionSavepoint), t.Timeline.Of(timeline.ActionSavepoint)) {
			return failure.Conflict.Errorf("another writer changed %s", t)
		}
		return nil
	}}
	// Without its completed file an instant would be pending, and with an older one left, uncommitted.
	var completed []string
	for _, instant := range instants {
		for _, file := range t.Timeline.Files(instant) {
			if file.State == timeline.Completed {
				completed = append(completed, t.Timeline.Path(file.Instant))
			} else {
				change.Obsolete = append(change.Obsolete, t.Timeline.Path(file.Instant))
			}
		}
	}
	change.Obsolete = append(change.Obsolete, completed...)
	if t.Timeline.V2 {
		err = addToHistory(ctx, t, instants, &change)
	} else {
		err = addToLog(ctx, t, instants, &change)
	}
	if err != nil {
		return err
	}
	return run.Publish(ctx, change)
}
