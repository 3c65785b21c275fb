// Package index decides the fate of each staged row: it loses to another row, changes a stored
// one, or is new. The outcome is a list of files to write.
package index

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/scratch"
)

// Work describes one file to write.
type Work struct {
	// Slice has no Instant if the file starts a new group.
	Slice    hudi.Slice
	Segments []stage.Segment
	// Omit has, for a new group, a bit set for each row of Segments that is not to go in.
	Omit []byte
	// Changes are for an existing group, in order of row.
	Changes []Change
	// Rewrite says that a log would not do, although the table is merge-on-read.
	Rewrite bool
}

// A Change applies one staged row to a stored row with its key.
type Change struct {
	// Row counts through [Work.Segments].
	Row int64
	// Position is that of the stored row in the base file, or -1 if it is only in logs.
	Position int32
	// Remove deletes the stored row. Otherwise the staged row replaces it.
	Remove bool
}

// Losses counts the staged rows that go into no file.
type Losses struct {
	// Superseded lost to another staged row, and Outdated to a stored one.
	Superseded, Outdated int64
}

// A Matcher matches the staged rows of one partition after another.
type Matcher struct {
	View   *hudi.View
	Staged *stage.Reader
	// Out takes rows that are staged again.
	Out *scratch.Writer
	// Memory bounds what the matcher holds. The rest spills to local disk.
	Memory         int
	TargetFileSize int64
	// Emit takes each file to write.
	Emit func(Work) error
	Losses
}

// Match plans the files for the rows of a partition, whose segments are in source order.
func (m *Matcher) Match(ctx context.Context, partition string, segments []stage.Segment) error {
	ranges, mayRepeat, err := m.surveyKeys(ctx, segments)
	if err != nil {
		return err
	}
	candidates, err := m.findCandidates(ctx, partition, segments, ranges)
	if err != nil {
		return err
	}
	omit := make([]byte, bitutil.BytesForBits(stage.Count(segments)))
	// A load of distinct, new keys is decided by their hashes alone, without reading a row.
	if mayRepeat || len(candidates) > 0 {
		r := m.newRouter(segments, candidates)
		defer r.close()
		if err := m.join(ctx, segments, candidates, omit, r); err != nil {
			return err
		}
		if err := r.emit(ctx); err != nil {
			return err
		}
	}
	return m.emitInserts(partition, segments, omit)
}

// emitInserts divides the rows that are not omitted among new files of even size.
func (m *Matcher) emitInserts(partition string, segments []stage.Segment, omit []byte) error {
	sizes := make([]int64, len(segments))
	var total int64
	first := 0
	for i, segment := range segments {
		if kept := int(segment.Rows) - bitutil.CountSetBits(omit, first, int(segment.Rows)); kept > 0 {
			sizes[i] = 1 + segment.EncodedBytes()*int64(kept)/int64(segment.Rows)
		}
		total, first = total+sizes[i], first+int(segment.Rows)
	}
	if total == 0 {
		return nil
	}
	files := (total + m.TargetFileSize - 1) / m.TargetFileSize
	var work Work
	var done, filled int64
	first = 0
	for i, segment := range segments {
		if rows := int(segment.Rows); sizes[i] > 0 {
			before := int(stage.Count(work.Segments))
			work.Omit = append(work.Omit, make([]byte, int(bitutil.BytesForBits(int64(before+rows)))-len(work.Omit))...)
			bitutil.CopyBitmap(omit, first, rows, work.Omit, before)
			work.Segments = append(work.Segments, segment)
			if done += sizes[i]; done >= total*(filled+1)/files {
				work.Slice.FileGroup = timeline.FileGroup{Partition: partition, FileID: hudi.NewFileID()}
				if err := m.Emit(work); err != nil {
					return err
				}
				work, filled = Work{}, min(filled+1, files-1)
			}
		}
		first += int(segment.Rows)
	}
	return nil
}
