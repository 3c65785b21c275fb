// Package clean deletes the files of a Hudi table that no retained commit reads.
package clean

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

const (
	// savepointsKey is the entry of a clean's extra metadata that lists the savepoints it respected.
	savepointsKey = "savepointed_timestamps"
	// sweptFile holds the time before which a search of all partitions found nothing to delete. Such
	// a search leaves no instant, and would otherwise be repeated after every commit.
	sweptFile = ".hoodie/.aux/lakeferry.swept"
)

// Garbage is what a clean would delete.
type Garbage struct {
	// Files are by partition. Count and Bytes sum them.
	Files map[string][]hudi.File
	Count int
	Bytes int64
	// Earliest is the oldest write that stays readable. It has no time if all do.
	Earliest timeline.Instant

	// searchedAll says that every partition was listed.
	searchedAll bool
	// passesReplace says that a replacecommit has expired since the last clean.
	passesReplace bool
}

// Plan returns what a clean would delete now.
func Plan(ctx context.Context, t *hudi.Table, retention hudi.Retention) (Garbage, error) {
	return plan(ctx, t, retention, nil)
}

func plan(ctx context.Context, t *hudi.Table, retention hudi.Retention, zone *time.Location) (Garbage, error) {
	g := Garbage{Files: map[string][]hudi.File{}}
	last, err := t.Timeline.LastClean(ctx)
	writes, expired := t.Timeline.Writes(), retention.Expired(t, zone)
	if err != nil || expired == 0 {
		return g, err
	}
	// What an earlier clean took does not come back with a longer retention.
	for expired < len(writes)-1 && writes[expired].Time < last.Earliest {
		expired++
	}
	g.Earliest = writes[expired]
	g.passesReplace = slices.ContainsFunc(writes[:expired], func(i timeline.Instant) bool {
		return i.Action == timeline.ActionReplaceCommit && i.Time >= last.Earliest
	})
	saved, ok, err := readSavepoints(ctx, t)
	if !ok {
		return Garbage{}, err
	}
	view, err := t.View(ctx)
	if err != nil {
		return g, err
	}
	since, err := coveredUntil(ctx, t, last)
	if err != nil {
		return g, err
	}
	if g.searchedAll = since < writes[0].Time; g.searchedAll {
		err := view.EachGroup(ctx, func(group hudi.Group) { g.add(group, saved) })
		return g, err
	}
	partitions, err := changedPartitions(ctx, t, slices.DeleteFunc(writes[:expired], func(i timeline.Instant) bool { return i.Time < since }))
	if err != nil {
		return g, err
	}
	for _, partition := range partitions {
		groups, err := view.Groups(ctx, partition)
		if err != nil {
			return g, err
		}
		for _, group := range groups {
			g.add(group, saved)
		}
	}
	return g, nil
}

// add takes the slices of a group that were superseded or replaced before the earliest retained write.
func (g *Garbage) add(group hudi.Group, saved savepoints) {
	for i, slice := range group.Slices {
		superseded := i+1 < len(group.Slices) && group.Slices[i+1].Instant < g.Earliest.Time
		replaced := group.Replaced != "" && group.Replaced < g.Earliest.Time
		if !superseded && !replaced || saved.keeps(group, i) {
			continue
		}
		for _, file := range group.Files[i] {
			g.Files[slice.Partition] = append(g.Files[slice.Partition], file)
			g.Count, g.Bytes = g.Count+1, g.Bytes+file.Size
		}
	}
}

// savepoints holds the times of a table's savepoints, and the names of the files they list.
type savepoints struct {
	times []string
	files map[string]bool
}

// readSavepoints knows nothing while a savepoint is being made.
func readSavepoints(ctx context.Context, t *hudi.Table) (s savepoints, known bool, err error) {
	s.files = map[string]bool{}
	for _, savepoint := range t.Timeline.Of(timeline.ActionSavepoint) {
		if savepoint.State != timeline.Completed {
			return s, false, nil
		}
		names, err := t.Timeline.ReadSavepoint(ctx, savepoint)
		if err != nil {
			return s, false, err
		}
		s.times = append(s.times, savepoint.Time)
		for _, name := range names {
			s.files[name] = true
		}
	}
	return s, true, nil
}

// keeps reports whether a savepoint lists a file of a slice, or is of a time when that was current.
// Savepoints list no slice that has only logs.
func (s savepoints) keeps(group hudi.Group, i int) bool {
	end := group.Replaced
	if i+1 < len(group.Slices) {
		end = group.Slices[i+1].Instant
	}
	return slices.ContainsFunc(s.times, func(time string) bool { return group.Slices[i].Instant <= time && time < end }) ||
		slices.ContainsFunc(group.Files[i], func(f hudi.File) bool { return s.files[f.Name] })
}

func savepointTimes(t *hudi.Table) string {
	var times []string
	for _, savepoint := range t.Timeline.Of(timeline.ActionSavepoint) {
		times = append(times, savepoint.Time)
	}
	return strings.Join(times, ",")
}

// coveredUntil returns the time before which writes have left nothing to delete, or "".
func coveredUntil(ctx context.Context, t *hudi.Table, last timeline.Cleaned) (string, error) {
	if last.Extra[savepointsKey] != "" && last.Extra[savepointsKey] != savepointTimes(t) {
		return "", nil // a savepoint that is gone may have kept files anywhere
	}
	swept, err := storage.ReadFile(ctx, t.Store, sweptFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if _, active := t.Timeline.At(string(swept)); active {
		return max(last.Earliest, string(swept)), nil
	}
	return last.Earliest, nil
}

// changedPartitions returns those in which writes superseded or replaced a slice.
func changedPartitions(ctx context.Context, t *hudi.Table, writes []timeline.Instant) ([]string, error) {
	changed := map[string]bool{}
	for _, write := range writes {
		commit, err := t.Timeline.ReadCommit(ctx, write)
		if err != nil {
			return nil, err
		}
		for partition := range commit.Replaced {
			changed[partition] = true
		}
		for partition, stats := range commit.WriteStats {
			if commit.Compacted || slices.ContainsFunc(stats, func(s timeline.WriteStat) bool {
				return s.LogVersion == 0 && s.PreviousCommit != timeline.NoPreviousCommit
			}) {
				changed[partition] = true
			}
		}
	}
	for partition := range changed {
		if err := t.CheckPartition(partition); err != nil {
			return nil, err
		}
	}
	return slices.Sorted(maps.Keys(changed)), nil
}
