package hudi

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// partitionMarker is the file without which readers pass over a folder.
const partitionMarker = ".hoodie_partition_metadata"

// A Slice is the current version of a file group.
type Slice struct {
	timeline.FileGroup
	// Instant is that of Base, or of the first log if there is none.
	Instant string
	// Base has no name if the group has only logs.
	Base File
	// Logs are in the order they are read. They may hold blocks that were never committed.
	Logs []File
	// LogInstant goes into the name of a new log. It is that of a pending compaction, if one covers
	// the group: a log named after the base file would vanish when the compaction completes.
	LogInstant     string
	NextLogVersion int
}

// Path returns the name of one of the slice's files, relative to the table.
func (s Slice) Path(file File) string { return path.Join(s.Partition, file.Name) }

// A View finds the files that readers see. As in Hudi, they come from listing folders, not from
// what the commits say they wrote.
type View struct {
	*Table
	replaced   map[timeline.FileGroup]bool
	compacting map[timeline.FileGroup]string
}

// View reads what the timeline says about file groups.
func (t *Table) View(ctx context.Context) (*View, error) {
	v := &View{Table: t, replaced: map[timeline.FileGroup]bool{}, compacting: map[timeline.FileGroup]string{}}
	for _, instant := range t.Timeline.Instants {
		switch {
		case instant.Action == timeline.ActionCompaction:
			groups, err := timeline.ReadCompactionPlan(ctx, t.Store, instant)
			if err != nil {
				return nil, err
			}
			for _, group := range groups {
				v.compacting[group] = instant.Time
			}
		case instant.Action == timeline.ActionReplaceCommit && instant.State == timeline.Completed:
			commit, err := timeline.ReadCommit(ctx, t.Store, instant)
			if err != nil {
				return nil, err
			}
			for partition, fileIDs := range commit.Replaced {
				for _, fileID := range fileIDs {
					v.replaced[timeline.FileGroup{Partition: partition, FileID: fileID}] = true
				}
			}
		}
	}
	return v, nil
}

// Slices returns the slices of one partition, in order of file ID.
func (v *View) Slices(ctx context.Context, partition string) ([]Slice, error) {
	entries, err := v.Store.List(ctx, path.Join(".", partition))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return v.slicesAmong(partition, entries), err
}

// SkipAll, returned by a visitor, ends [View.EachSlice] without an error.
var SkipAll = fs.SkipAll

// EachSlice visits the slices of all partitions, in order of path.
func (v *View) EachSlice(ctx context.Context, visit func(Slice) error) error {
	if err := v.walk(ctx, "", visit); !errors.Is(err, SkipAll) {
		return err
	}
	return nil
}

func (v *View) walk(ctx context.Context, folder string, visit func(Slice) error) error {
	entries, err := v.Store.List(ctx, path.Join(".", folder))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e storage.Entry) bool { return strings.HasPrefix(e.Name, partitionMarker) }) {
		for _, slice := range v.slicesAmong(folder, entries) {
			if err := visit(slice); err != nil {
				return err
			}
		}
		return nil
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

func (v *View) slicesAmong(partition string, entries []storage.Entry) []Slice {
	groups := map[string][]dataFile{}
	for _, entry := range entries {
		if file, ok := parseDataFile(File{entry.Name, entry.Size}); ok {
			groups[file.fileID] = append(groups[file.fileID], file)
		}
	}
	var current []Slice
	for _, fileID := range slices.Sorted(maps.Keys(groups)) {
		group := timeline.FileGroup{Partition: partition, FileID: fileID}
		if slice := v.newestSlice(group, groups[fileID]); slice.Instant != "" && !v.replaced[group] {
			current = append(current, slice)
		}
	}
	return current
}

func (v *View) newestSlice(group timeline.FileGroup, files []dataFile) Slice {
	slices.SortFunc(files, func(a, b dataFile) int {
		return cmp.Or(cmp.Compare(a.instant, b.instant), cmp.Compare(a.logVersion, b.logVersion), cmp.Compare(a.Name, b.Name))
	})
	s := Slice{FileGroup: group, NextLogVersion: 1}
	for _, file := range files {
		if v.Timeline.Committed(file.instant) {
			s.Instant = file.instant
		}
	}
	s.LogInstant = max(s.Instant, v.compacting[group])
	for _, file := range files {
		switch {
		case file.logVersion == 0 && file.instant == s.Instant:
			s.Base = file.File
		case file.logVersion > 0 && (file.instant == s.Instant || file.instant == s.LogInstant):
			s.Logs = append(s.Logs, file.File)
			if file.instant == s.LogInstant {
				s.NextLogVersion = file.logVersion + 1
			}
		}
	}
	return s
}
