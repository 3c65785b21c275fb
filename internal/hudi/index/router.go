package index

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/spill"
)

// maxSharers is how many file groups may each read the same segments for their changes. With
// more, the rows are staged again by group, so that the work grows with rows and not rows × groups.
const maxSharers = 3

// A router gathers what each file group gets of the rows that are matched together.
type router struct {
	*Matcher
	lanes []Lane
	// segments are those of all lanes, and laneStarts the number of each lane's first row in them.
	segments   []stage.Segment
	laneStarts []int64
	candidates []candidate
	sources    map[timeline.FileGroup]int // positions in candidates
	// omit has a bit set for each row that is not an insert.
	omit []byte
	// changes counts those of each candidate, and rewrite says that a log would not do for it.
	changes []int
	rewrite []bool
	sharers int
	// fills holds the inserts for groups that have changes too, by candidate.
	fills map[int]Selection

	// Changes arrive in any order, and wait in spans of segments whose changes fit in memory.
	spans   []span
	bySpan  *spill.Buckets
	byGroup *spill.Buckets
}

type span struct {
	first    int64
	segments []stage.Segment
}

type routed struct {
	Change
	source int32
}

const routedBytes = 17

func (c routed) encode() (record [routedBytes]byte) {
	binary.LittleEndian.PutUint64(record[:], uint64(c.Row))
	binary.LittleEndian.PutUint32(record[8:], uint32(c.Position))
	binary.LittleEndian.PutUint32(record[12:], uint32(c.source))
	if c.Remove {
		record[16] = 1
	}
	return record
}

func drainRouted(buckets *spill.Buckets, i int, visit func(routed)) error {
	return buckets.Drain(i, func(records []byte) error {
		for record := range slices.Chunk(records, routedBytes) {
			visit(routed{source: int32(binary.LittleEndian.Uint32(record[12:])), Change: Change{
				Row: int64(binary.LittleEndian.Uint64(record)), Position: int32(binary.LittleEndian.Uint32(record[8:])), Remove: record[16] == 1,
			}})
		}
		return nil
	})
}

func (m *Matcher) newRouter(lanes []Lane, segments []stage.Segment, candidates []candidate) *router {
	r := &router{
		Matcher: m, lanes: lanes, segments: segments, candidates: candidates, omit: make([]byte, bitutil.BytesForBits(stage.Count(segments))),
		rewrite: make([]bool, len(candidates)), changes: make([]int, len(candidates)), fills: map[int]Selection{},
		sources: map[timeline.FileGroup]int{},
	}
	for source, c := range candidates {
		r.sources[c.FileGroup] = source
	}
	var first int64
	for _, lane := range lanes {
		r.laneStarts, first = append(r.laneStarts, first), first+stage.Count(lane.Segments)
	}
	spanRows := int64(m.Memory / 256)
	first = 0
	for _, segment := range segments {
		if len(r.spans) == 0 || first-r.spans[len(r.spans)-1].first >= spanRows {
			r.spans = append(r.spans, span{first: first})
		}
		last := &r.spans[len(r.spans)-1]
		last.segments, first = append(last.segments, segment), first+int64(segment.Rows)
	}
	r.bySpan, r.byGroup = spill.New(len(r.spans), m.Memory/4), spill.New(len(candidates), m.Memory/4)
	return r
}

func (r *router) close() {
	r.bySpan.Close()
	r.byGroup.Close()
}

// leaveOut notes that a row is not an insert.
func (r *router) leaveOut(row int64) { bitutil.SetBit(r.omit, int(row)) }

// isHome reports whether a row belongs in the partition of a candidate.
func (r *router) isHome(source int32, row int64) bool {
	after, _ := slices.BinarySearch(r.laneStarts, row+1)
	return r.lanes[after-1].Partition == r.candidates[source].Partition
}

func (r *router) add(source int, change Change) {
	if r.changes[source]++; r.changes[source] == 1 {
		r.sharers++
	}
	after, _ := slices.BinarySearchFunc(r.spans, change.Row+1, func(s span, row int64) int { return cmp.Compare(s.first, row) })
	record := routed{change, int32(source)}.encode()
	r.bySpan.Add(after-1, record[:])
}

// emit passes on the work for each changed group.
func (r *router) emit(ctx context.Context) error {
	var again *restager
	if r.sharers > maxSharers {
		again = &restager{Writer: stage.NewWriter(r.Out, r.Staged.Layout, stage.Options{Memory: r.Memory / 2}), counts: make([]int64, len(r.candidates))}
	}
	var changes []routed
	for i, span := range r.spans {
		changes = changes[:0]
		if err := drainRouted(r.bySpan, i, func(c routed) { changes = append(changes, c) }); err != nil {
			return err
		}
		slices.SortFunc(changes, func(a, b routed) int { return cmp.Compare(a.Row, b.Row) })
		if again != nil {
			if err := again.restage(ctx, r.Staged, span, changes); err != nil {
				return err
			}
		}
		for _, change := range changes {
			record := change.encode()
			r.byGroup.Add(int(change.source), record[:])
		}
	}
	var lanes [][]stage.Segment
	if again != nil {
		var err error
		if lanes, err = again.Cut(); err != nil {
			return err
		}
	}
	for source, c := range r.candidates {
		if r.changes[source] == 0 {
			continue
		}
		work := Work{Slice: c.Slice, Changed: r.segments, Inserts: r.fills[source], Log: r.logs() && !r.rewrite[source]}
		if again != nil {
			work.Changed = lanes[source]
		}
		work.Changes = make([]Change, 0, r.changes[source])
		if err := drainRouted(r.byGroup, source, func(c routed) { work.Changes = append(work.Changes, c.Change) }); err != nil {
			return err
		}
		if err := r.emitWork(work); err != nil {
			return err
		}
	}
	return nil
}

func (r *router) emitWork(work Work) error {
	if err := CheckNotClustering(r.View.Table, work.Slice); err != nil {
		return err
	}
	return r.Emit(work)
}

// CheckNotClustering refuses to change a slice whose rows a pending clustering is to copy.
func CheckNotClustering(table *hudi.Table, slice hudi.Slice) error {
	if slice.Clustering == "" {
		return nil
	}
	return failure.BadInput.Errorf("%s has a pending clustering, %s, that covers rows this job would change; run the job again once Spark has executed it",
		table, slice.Clustering)
}

// A restager copies each change's row into the lane of its group.
type restager struct {
	*stage.Writer
	counts []int64
}

// restage renumbers the rows of changes, which are in order of row, to count through their lanes.
func (s *restager) restage(ctx context.Context, staged *stage.Reader, span span, changes []routed) error {
	rows := make([]int64, len(changes))
	for i := range changes {
		rows[i] = changes[i].Row - span.first
	}
	var lanes []int32
	return staged.Read(ctx, span.segments, nil, stage.Listed(rows), func(batch stage.Batch) error {
		batchChanges := changes[:len(batch.Picked)]
		changes, lanes = changes[len(batch.Picked):], lanes[:0]
		for i := range batchChanges {
			change := &batchChanges[i]
			lanes, change.Row = append(lanes, change.source), s.counts[change.source]
			s.counts[change.source]++
		}
		return s.Add(batch.Columns(), batch.Picked, lanes)
	})
}
