package hudi

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// partitionMarker is the file without which readers pass over a folder.
const partitionMarker = ".hoodie_partition_metadata"

// A View finds the files that readers see. As in Hudi, they come from listing folders. What the
// commits say they wrote serves only to notice a file that is lost.
type View struct {
	*Table
	// These hold the time of the instant that replaced a group, or whose pending plan covers it.
	replaced, compacting, clustering map[timeline.FileGroup]string
	// written holds the least size of each file that an active commit wrote, by partition and name.
	written map[string]map[string]int64
	history func() (*timeline.History, error)
}

// View reads what the timeline says about file groups.
func (t *Table) View(ctx context.Context) (*View, error) {
	v := &View{
		Table: t, written: map[string]map[string]int64{},
		replaced: map[timeline.FileGroup]string{}, compacting: map[timeline.FileGroup]string{}, clustering: map[timeline.FileGroup]string{},
		history: sync.OnceValues(func() (*timeline.History, error) { return t.Timeline.ReadHistory(context.WithoutCancel(ctx)) }),
	}
	for _, instant := range t.Timeline.Instants {
		var err error
		if instant.State != timeline.Completed {
			err = v.notePlan(ctx, instant)
		} else if instant.IsWrite() {
			err = v.noteCommit(ctx, instant)
		}
		if err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v *View) notePlan(ctx context.Context, instant timeline.Instant) error {
	if instant.Action == timeline.ActionCompaction {
		operations, err := v.Timeline.ReadCompactionPlan(ctx, instant)
		for _, operation := range operations {
			v.compacting[operation.FileGroup] = instant.Time
		}
		return err
	}
	groups, err := v.Timeline.ReadClusteringPlan(ctx, instant)
	for _, group := range groups {
		v.clustering[group] = instant.Time
	}
	return err
}

func (v *View) noteCommit(ctx context.Context, instant timeline.Instant) error {
	commit, err := v.Timeline.ReadCommit(ctx, instant)
	for partition, fileIDs := range commit.Replaced {
		for _, fileID := range fileIDs {
			v.replaced[timeline.FileGroup{Partition: partition, FileID: fileID}] = instant.Time
		}
	}
	for partition, stats := range commit.WriteStats {
		if v.written[partition] == nil {
			v.written[partition] = map[string]int64{}
		}
		for _, stat := range stats {
			// A log from before an upgrade is named after its slice, and nothing tells whether that was cleaned.
			if name := path.Base(stat.Path); stat.FileSize > 0 && (!v.Timeline.V2 || strings.Contains(name, instant.Time)) {
				v.written[partition][name] = max(v.written[partition][name], stat.FileSize)
			}
		}
	}
	return err
}

func (v *View) list(ctx context.Context, partition string) ([]storage.Entry, error) {
	entries, err := v.Store.List(ctx, path.Join(".", partition))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

// Slices returns the current slices of one partition, in order of file ID.
func (v *View) Slices(ctx context.Context, partition string) ([]Slice, error) {
	entries, err := v.list(ctx, partition)
	if err != nil {
		return nil, err
	}
	return v.slicesAmong(ctx, partition, entries)
}

// Groups returns the file groups of one partition with all their slices, in order of file ID.
func (v *View) Groups(ctx context.Context, partition string) ([]Group, error) {
	entries, err := v.list(ctx, partition)
	if err != nil {
		return nil, err
	}
	return v.groupsAmong(ctx, partition, entries)
}

// SkipAll, returned by a visitor, ends [View.EachSlice] without an error.
var SkipAll = fs.SkipAll

// EachSlice visits the current slices of all partitions, in order of path.
func (v *View) EachSlice(ctx context.Context, visit func(Slice) error) error {
	unseen := maps.Clone(v.written)
	err := v.walk(ctx, "", func(partition string, entries []storage.Entry) error {
		delete(unseen, partition)
		current, err := v.slicesAmong(ctx, partition, entries)
		for _, slice := range current {
			if err := visit(slice); err != nil {
				return err
			}
		}
		return err
	})
	if errors.Is(err, SkipAll) {
		return nil
	} else if err != nil {
		return err
	}
	for _, partition := range slices.Sorted(maps.Keys(unseen)) {
		if current, err := v.Slices(ctx, partition); err != nil {
			return err
		} else if len(current) > 0 {
			return v.lost(ctx, path.Join(partition, partitionMarker), "missing")
		}
	}
	return nil
}

// EachGroup visits the file groups of all partitions, in order of path.
func (v *View) EachGroup(ctx context.Context, visit func(Group)) error {
	return v.walk(ctx, "", func(partition string, entries []storage.Entry) error {
		groups, err := v.groupsAmong(ctx, partition, entries)
		for _, group := range groups {
			visit(group)
		}
		return err
	})
}

func (v *View) walk(ctx context.Context, folder string, visit func(partition string, entries []storage.Entry) error) error {
	entries, err := v.Store.List(ctx, path.Join(".", folder))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e storage.Entry) bool { return strings.HasPrefix(e.Name, partitionMarker) }) {
		return visit(folder, entries)
	}
	for _, entry := range entries {
		if entry.IsFolder && entry.Name != timeline.Folder {
			if err := v.walk(ctx, path.Join(folder, entry.Name), visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *View) slicesAmong(ctx context.Context, partition string, entries []storage.Entry) (current []Slice, err error) {
	groups, err := v.groupsAmong(ctx, partition, entries)
	for _, group := range groups {
		if group.Replaced == "" {
			current = append(current, group.Slices[len(group.Slices)-1])
		}
	}
	return current, err
}

// checkWhole fails if one of a slice's files is missing or shorter than its commit says.
func (v *View) checkWhole(ctx context.Context, s Slice) error {
	for _, file := range s.Files() {
		if file.Size == missing {
			return v.lost(ctx, s.Path(file), "missing")
		} else if file.Size < v.written[s.Partition][file.Name] {
			return v.lost(ctx, s.Path(file), "shorter than its commit says")
		}
	}
	return nil
}

// lost returns the error about a file that the view needs, unless a clean since may have taken it.
func (v *View) lost(ctx context.Context, name, how string) error {
	now, err := loadTimeline(ctx, v.Store)
	if err != nil {
		return err
	}
	for _, clean := range now.Of(timeline.ActionClean) {
		if _, known := v.Timeline.At(clean.Time); !known {
			return failure.Conflict.Errorf("another writer cleaned %s while it was being read", v.Table)
		}
	}
	return failure.BadInput.Errorf("the table's file %s is %s; restore it from a backup", storage.Display(v.Store, name), how)
}
