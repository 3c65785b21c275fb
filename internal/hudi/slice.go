package hudi

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// A Slice is one version of a file group.
type Slice struct {
	timeline.FileGroup
	// Instant is that of Base, or of the first log if there is none.
	Instant string
	// Base has no name if the slice has only logs.
	Base File
	// Logs are in the order they are read. They may hold blocks that were never committed.
	Logs []File
	// Compacting and Clustering are the times of the pending plans that cover the group, or "".
	Compacting, Clustering string
}

// Path returns the name of one of the slice's files, relative to the table.
func (s Slice) Path(file File) string { return path.Join(s.Partition, file.Name) }

// Files returns the base file, if there is one, and the logs.
func (s Slice) Files() []File {
	if s.Base.Name == "" {
		return s.Logs
	}
	return append([]File{s.Base}, s.Logs...)
}

// A Group is what storage holds of a file group.
type Group struct {
	// Slices are the committed versions, oldest first. There is at least one.
	Slices []Slice
	// Files are those of each slice, and any others of the same instant, that are still there.
	Files [][]File
	// Replaced is the time of the replacecommit that hides the group, or "".
	Replaced string
}

// missing is the size of a file that a commit wrote and the listing lacks.
const missing = -1

func compareFiles(a, b dataFile) int {
	return cmp.Or(cmp.Compare(a.instant, b.instant), cmp.Compare(a.logVersion, b.logVersion), cmp.Compare(a.Name, b.Name))
}

// groupsAmong sorts a partition's files into slices. It fails if a current slice is not whole.
func (v *View) groupsAmong(ctx context.Context, partition string, entries []storage.Entry) ([]Group, error) {
	sizes := make(map[string]int64, len(entries))
	for name := range v.written[partition] {
		sizes[name] = missing
	}
	for _, entry := range entries {
		sizes[entry.Name] = entry.Size
	}
	byID := map[string][]dataFile{}
	for name, size := range sizes {
		if file, ok := parseDataFile(File{name, size}); ok {
			byID[file.fileID] = append(byID[file.fileID], file)
		}
	}
	var groups []Group
	for _, fileID := range slices.Sorted(maps.Keys(byID)) {
		group, err := v.group(ctx, timeline.FileGroup{Partition: partition, FileID: fileID}, byID[fileID])
		if err != nil {
			return nil, err
		} else if len(group.Slices) == 0 {
			continue
		}
		if group.Replaced == "" {
			if err := v.checkWhole(ctx, group.Slices[len(group.Slices)-1]); err != nil {
				return nil, err
			}
		}
		groups = append(groups, group)
	}
	return groups, nil
}

func (v *View) group(ctx context.Context, id timeline.FileGroup, files []dataFile) (Group, error) {
	g := Group{Replaced: v.replaced[id]}
	// In the first layout, logs written under a pending compaction bear its instant.
	files = slices.DeleteFunc(files, func(f dataFile) bool {
		return !v.Timeline.Committed(f.instant) && (f.logVersion == 0 || f.instant != v.compacting[id])
	})
	slices.SortFunc(files, compareFiles)
	for i, file := range files {
		opens := file.logVersion == 0 || !v.Timeline.V2 && file.instant != v.compacting[id]
		if i == 0 || opens && file.instant != g.Slices[len(g.Slices)-1].Instant {
			g.Slices = append(g.Slices, Slice{FileGroup: id, Instant: file.instant, Compacting: v.compacting[id], Clustering: v.clustering[id]})
		}
	}
	g.Files = make([][]File, len(g.Slices))
	for _, file := range files {
		at, err := v.sliceOf(ctx, g.Slices, file)
		if err != nil {
			return g, err
		}
		if s := &g.Slices[at]; file.logVersion > 0 {
			s.Logs = append(s.Logs, file.File)
		} else if v.written[id.Partition][s.Base.Name] == 0 { // a failed attempt may have left a second one
			s.Base = file.File
		}
		if file.Size != missing {
			g.Files[at] = append(g.Files[at], file.File)
		}
	}
	// Slices of which nothing is left are of no interest, and a first log may have joined a later slice.
	for i := len(g.Slices) - 2; i >= 0; i-- {
		if len(g.Files[i]) == 0 {
			g.Slices, g.Files = slices.Delete(g.Slices, i, i+1), slices.Delete(g.Files, i, i+1)
		}
	}
	return g, nil
}

// sliceOf returns the index of a file's slice. In the second layout, a log belongs to the newest
// slice that had begun when its write completed.
func (v *View) sliceOf(ctx context.Context, all []Slice, file dataFile) (int, error) {
	newestAt := func(time string) int {
		at, exact := slices.BinarySearchFunc(all, time, func(s Slice, time string) int { return cmp.Compare(s.Instant, time) })
		if exact {
			return at
		}
		return at - 1
	}
	at := newestAt(file.instant)
	hasBase := all[at].Instant == file.instant && all[at].Base.Name != ""
	if !v.Timeline.V2 || file.logVersion == 0 || hasBase || at == len(all)-1 {
		return at, nil
	}
	if write, active := v.Timeline.At(file.instant); active {
		return newestAt(max(file.instant, write.Completion)), nil
	}
	history, err := v.history()
	if err != nil {
		return 0, err
	}
	completion, err := history.Completion(ctx, file.instant)
	return newestAt(max(file.instant, completion)), err
}
