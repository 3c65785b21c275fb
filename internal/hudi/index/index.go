// Package index decides the fate of each staged row: it loses to another row, changes a stored
// one, or is new. The outcome is a list of files to write.
package index

import (
	"context"
	"slices"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/scratch"
)

// A Lane is the staged rows of one partition or, under a bucket index, of one of its buckets.
type Lane struct {
	Partition string
	Bucket    int
	// Segments are in source order.
	Segments []stage.Segment
}

// Work describes one file to write.
type Work struct {
	// Slice has no Instant if the file starts a new group.
	Slice hudi.Slice
	// Changes are in order of row, and take their rows from Changed.
	Changes []Change
	Changed []stage.Segment
	Inserts Selection
	// Log says that the file is a log, not a base file.
	Log bool
}

// A Change applies one row to a stored row with its key.
type Change struct {
	// Row counts through [Work.Changed].
	Row int64
	// Position is that of the stored row in the base file, or -1 if it is only in logs.
	Position int32
	// Remove deletes the stored row. Otherwise the other replaces it.
	Remove bool
}

// Fates counts the staged rows that go into no file.
type Fates struct {
	// Superseded lost to another staged row, and Outdated to a stored one.
	Superseded, Outdated, Deleted int64
}

// Options say how rows are placed.
type Options struct {
	// GlobalKeys makes a key unique in the table, not only in its partition.
	GlobalKeys bool
	Bucketed   bool
	// Replaced lists, by partition, the groups that the write hides.
	Replaced map[string][]string
	// Files below SmallFileLimit are filled to TargetFileSize before new ones are begun.
	TargetFileSize, SmallFileLimit int64
	// Memory bounds what is held. The rest spills to local disk.
	Memory int
}

// A Matcher plans the files of a write.
type Matcher struct {
	Options
	View   *hudi.View
	Staged *stage.Reader
	// Out takes rows that are staged again.
	Out *scratch.Writer
	// Emit takes each file to write.
	Emit func(Work) error
	Fates

	contest contest
	// listed holds the slices of partitions.
	listed map[string][]hudi.Slice
}

// Match plans the files for some lanes. With GlobalKeys they must be all there are.
func (m *Matcher) Match(ctx context.Context, lanes []Lane) error {
	m.listed = map[string][]hudi.Slice{}
	if m.GlobalKeys {
		var stored []hudi.Slice
		err := m.View.EachSlice(ctx, func(slice hudi.Slice) error {
			if !m.replaces(slice) {
				stored, m.listed[slice.Partition] = append(stored, slice), append(m.listed[slice.Partition], slice)
			}
			return nil
		})
		if err != nil {
			return err
		}
		return m.match(ctx, lanes, stored)
	}
	for i, lane := range lanes {
		if _, known := m.listed[lane.Partition]; !known {
			stored, err := m.View.Slices(ctx, lane.Partition)
			if err != nil {
				return err
			}
			m.listed[lane.Partition] = slices.DeleteFunc(stored, m.replaces)
		}
		if err := m.match(ctx, lanes[i:i+1], m.homes(lane)); err != nil {
			return err
		}
	}
	return nil
}

func (m *Matcher) replaces(slice hudi.Slice) bool {
	return slices.Contains(m.Replaced[slice.Partition], slice.FileID)
}

// homes returns the slices in which a lane's rows may be stored.
func (m *Matcher) homes(lane Lane) []hudi.Slice {
	return slices.DeleteFunc(slices.Clone(m.listed[lane.Partition]), func(slice hudi.Slice) bool {
		bucket, _ := keygen.BucketOfFileID(slice.FileID)
		return m.Bucketed && bucket != lane.Bucket
	})
}

// logs reports whether changes can go to logs. Hudi expects none in a commit that replaces groups.
func (m *Matcher) logs() bool {
	return m.View.Config.Type() == hudi.MergeOnRead && len(m.Replaced) == 0
}

// match plans the files for lanes whose keys may meet each other, and those of the stored slices.
func (m *Matcher) match(ctx context.Context, lanes []Lane, stored []hudi.Slice) error {
	var segments []stage.Segment
	for _, lane := range lanes {
		segments = append(segments, lane.Segments...)
	}
	staged, err := m.surveyKeys(ctx, segments)
	if err != nil {
		return err
	}
	candidates, err := m.findCandidates(ctx, stored, staged)
	if err != nil {
		return err
	}
	r := m.newRouter(lanes, segments, candidates)
	defer r.close()
	// A load of distinct, new keys is decided by their hashes alone, without reading a row.
	if staged.mayRepeat || len(candidates) > 0 || slices.ContainsFunc(segments, hasDeletes) {
		if err := m.join(ctx, r); err != nil {
			return err
		}
	}
	for i, lane := range lanes {
		if err := r.placeInserts(lane, int(r.laneStarts[i])); err != nil {
			return err
		}
	}
	return r.emit(ctx)
}

func hasDeletes(segment stage.Segment) bool { return segment.Deletes > 0 }
