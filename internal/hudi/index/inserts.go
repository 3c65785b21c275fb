package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

// mostFileRows keeps files of very narrow rows below their target size, since a file's Bloom
// filter must fit in its footer, and its keys in memory.
const mostFileRows = 5_000_000

// A Selection is some of the rows of some segments.
type Selection struct {
	Segments []stage.Segment
	// Omit has a bit set for each row that is not selected.
	Omit []byte
}

// Rows returns the number of selected rows.
func (s Selection) Rows() int64 { return int64(s.Count(0, int(stage.Count(s.Segments)))) }

// Count returns how many are selected of n rows that begin at first.
func (s Selection) Count(first, n int) int {
	if n == 0 {
		return 0
	}
	return n - bitutil.CountSetBits(s.Omit, first, n)
}

// Pick is the [stage.Picker] of the selected rows.
func (s Selection) Pick(dst []int32, first int64, n int) []int32 {
	if s.Count(int(first), n) == 0 {
		return dst
	}
	for row := range n {
		if bitutil.BitIsNotSet(s.Omit, int(first)+row) {
			dst = append(dst, int32(row))
		}
	}
	return dst
}

// A supply hands out a lane's inserts by size.
type supply struct {
	// The first of the Segments begins at row first of Omit, and taken of its rows are gone.
	Selection
	first, taken int
	// rows is how many there were at first, and left is about the encoded size of the rest.
	rows, left int64
}

func newSupply(segments []stage.Segment, omit []byte, first int) *supply {
	s := &supply{Selection: Selection{segments, omit}, first: first}
	for _, segment := range segments {
		rows := s.Count(first, int(segment.Rows))
		s.rows, s.left = s.rows+int64(rows), s.left+encodedBytes(segment, rows)
		first += int(segment.Rows)
	}
	return s
}

func encodedBytes(segment stage.Segment, rows int) int64 {
	return (segment.EncodedBytes()*int64(rows) + int64(segment.Rows) - 1) / int64(segment.Rows)
}

// everything is a size that no supply has.
const everything = math.MaxInt64 / 2

// take returns rows of about this size. It cuts a segment, which must then be decoded, only if
// taking it whole would go well beyond.
func (s *supply) take(size int64) (part Selection) {
	slack, partRows := size/16, 0
	for size > 0 && len(s.Segments) > 0 {
		segment := s.Segments[0]
		rows, end := int(segment.Rows), int(segment.Rows)
		selected := s.Count(s.first+s.taken, rows-s.taken)
		if encodedBytes(segment, selected)-slack > size {
			wanted := max(1, int(size*int64(rows)/segment.EncodedBytes()))
			for end, selected = s.taken, 0; selected < wanted; end++ {
				selected += s.Count(s.first+end, 1)
			}
			size = 0
		}
		if selected > 0 {
			part.Segments = append(part.Segments, segment)
			part.Omit = append(part.Omit, make([]byte, int(bitutil.BytesForBits(int64(partRows+rows)))-len(part.Omit))...)
			bitutil.SetBitsTo(part.Omit, int64(partRows), int64(rows), true)
			bitutil.CopyBitmap(s.Omit, s.first+s.taken, end-s.taken, part.Omit, partRows+s.taken)
			partRows, size, s.left = partRows+rows, size-encodedBytes(segment, selected), s.left-encodedBytes(segment, selected)
		}
		if s.taken = end; end == rows {
			s.Segments, s.first, s.taken = s.Segments[1:], s.first+rows, 0
		}
	}
	return part
}

// placeInserts gives the inserts of a lane, which begins at row first, to its bucket's group, or
// else to small files and then to new ones of even size.
func (r *router) placeInserts(lane Lane, first int) error {
	inserts := newSupply(lane.Segments, r.omit, first)
	homes := r.homes(lane)
	if r.Bucketed {
		if len(homes) == 0 {
			homes = append(homes, newSlice(lane, keygen.BucketFileID(lane.Bucket, hudi.NewFileID())))
		}
		return r.fill(homes[0], inserts.take(everything), r.logs() && homes[0].Instant != "")
	}
	if inserts.left == 0 {
		return nil
	}
	target := min(r.TargetFileSize, inserts.left/inserts.rows*mostFileRows)
	for _, slice := range r.smallFiles(homes, int64(float64(r.SmallFileLimit)/float64(r.TargetFileSize)*float64(target))) {
		if err := r.fill(slice, inserts.take(target-slice.Base.Size), false); err != nil {
			return err
		}
	}
	for len(inserts.Segments) > 0 {
		size := int64(everything)
		if files := (inserts.left + target - 1) / target; files > 1 {
			size = inserts.left / files
		}
		if err := r.fill(newSlice(lane, hudi.NewFileID()), inserts.take(size), false); err != nil {
			return err
		}
	}
	return nil
}

func newSlice(lane Lane, fileID string) hudi.Slice {
	return hudi.Slice{FileGroup: timeline.FileGroup{Partition: lane.Partition, FileID: fileID}}
}

// smallFiles returns the slices to fill, the cheapest first: those that are rewritten anyway, then
// the smallest. On a merge-on-read table, filling must not turn a log into a rewrite.
func (r *router) smallFiles(homes []hudi.Slice, limit int64) []hudi.Slice {
	mergeOnRead := r.View.Config.Type() == hudi.MergeOnRead
	small := slices.DeleteFunc(homes, func(s hudi.Slice) bool {
		return s.Base.Size >= limit || len(s.Logs) > 0 || s.Compacting != "" || s.Clustering != "" || mergeOnRead && r.changedSource(s) >= 0
	})
	cost := func(s hudi.Slice) int64 {
		if r.changedSource(s) >= 0 {
			return 0
		}
		return s.Base.Size
	}
	slices.SortStableFunc(small, func(a, b hudi.Slice) int { return cmp.Compare(cost(a), cost(b)) })
	return small
}

// changedSource returns a slice's number among the candidates if it has changes, or else -1.
func (r *router) changedSource(slice hudi.Slice) int {
	if source, found := r.sources[slice.FileGroup]; found && r.changes[source] > 0 {
		return source
	}
	return -1
}

// fill gives inserts to a group, with its changes if it has any.
func (r *router) fill(slice hudi.Slice, inserts Selection, log bool) error {
	if source := r.changedSource(slice); source >= 0 {
		r.fills[source] = inserts
	} else if len(inserts.Segments) > 0 {
		return r.emitWork(Work{Slice: slice, Inserts: inserts, Log: log})
	}
	return nil
}
