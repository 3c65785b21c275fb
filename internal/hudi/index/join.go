package index

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/spill"
)

// stagedSource stands in for a candidate's number in the entry of a staged row.
const stagedSource = -1

// An entry is a staged or stored row or delete.
type entry struct {
	merge.Entry
	source int32
	// order grows through the staged rows as they stand in the source.
	order int64
}

// join compares the staged keys with each other and with the stored ones, and tells the router
// of each row that is not a new key.
//
// If the staged keys do not fit in memory, both sides are spilled by hash and joined a bucket at a time.
func (m *Matcher) join(ctx context.Context, r *router) error {
	c := &m.contest
	c.stored, c.router = merge.NewReader(m.View.Table, m.Staged.Layout.Fields), r
	var keyBytes int64
	for _, segment := range r.segments {
		keyBytes += int64(segment.KeyBytes)
	}
	keys := stage.Count(r.segments)
	size := keyBytes + keys*bytesPerKey(len(r.candidates) > 0)
	if size <= int64(m.Memory) {
		c.grow(int(keys), int(keyBytes))
		err := m.eachEntry(ctx, r, c.add)
		c.decide()
		return err
	}

	buckets := spill.New(min(int(3*size/int64(m.Memory))+1, maxBuckets), m.Memory/2)
	defer buckets.Close()
	seed := maphash.MakeSeed()
	var record []byte
	err := m.eachEntry(ctx, r, func(e *entry) {
		record = e.appendTo(record[:0])
		buckets.Add(bucketOf(uint32(maphash.String(seed, e.Key)), buckets.Len()), record)
	})
	for bucket := 0; bucket < buckets.Len() && err == nil; bucket++ {
		err = buckets.Drain(bucket, func(records []byte) error {
			for e := new(entry); len(records) > 0; c.add(e) {
				records = e.cutFrom(records)
			}
			return ctx.Err()
		})
		c.decide()
	}
	return err
}

// eachEntry visits the staged deletes, the other staged rows, and then each candidate's base file and logs.
func (m *Matcher) eachEntry(ctx context.Context, r *router, visit func(*entry)) (err error) {
	if slices.ContainsFunc(r.segments, hasDeletes) {
		err = m.eachStaged(ctx, r.segments, merge.Delete, visit)
	}
	if err == nil {
		err = m.eachStaged(ctx, r.segments, merge.LogRow, visit)
	}
	var e entry
	visitStored := func(stored merge.Entry) {
		e.Entry = stored
		visit(&e)
	}
	for source, c := range r.candidates {
		if e.source = int32(source); err == nil && c.inBase {
			err = basefile.With(ctx, m.View.Store, c.Path(c.Base), func(base *basefile.Reader) error {
				return m.contest.stored.BaseEntries(ctx, base, visitStored)
			})
		}
		if err == nil {
			err = m.contest.stored.LogEntries(ctx, c.Slice, visitStored)
		}
	}
	return err
}

// eachStaged visits the staged entries of one kind.
func (m *Matcher) eachStaged(ctx context.Context, segments []stage.Segment, kind merge.Kind, visit func(*entry)) error {
	reader, e := m.contest.stored, entry{source: stagedSource}
	// Within a lane, rows are in source order. Across lanes, order holds it for the rows to come.
	var order []int64
	unread := segments
	return m.Staged.Read(ctx, segments, reader.KeyColumns(basefile.Keyed(m.Staged.Layout.Fields)), stage.All, func(batch stage.Batch) (err error) {
		for ; m.GlobalKeys && len(order) < int(batch.NumRows()); unread = unread[1:] {
			if order, err = m.Staged.Order(ctx, order, unread[0]); err != nil {
				return err
			}
		}
		reader.Entries(batch, merge.LogRow, int(batch.First), func(staged merge.Entry) {
			if e.Entry, e.order = staged, int64(staged.Position); m.GlobalKeys {
				e.order, order = order[0], order[1:]
			}
			if e.Kind == kind {
				visit(&e)
			}
		})
		return nil
	})
}

func (e *entry) appendTo(dst []byte) []byte {
	dst = append(dst, byte(e.Kind))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(e.source))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(e.Position))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(e.order))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(e.Key)))
	return e.Rank.Append(append(dst, e.Key...))
}

// cutFrom reads the first of some records, whose memory its key then shares, and returns the rest.
func (e *entry) cutFrom(records []byte) []byte {
	e.Kind, e.source = merge.Kind(records[0]), int32(binary.LittleEndian.Uint32(records[1:]))
	e.Position, e.order = int(binary.LittleEndian.Uint64(records[5:])), int64(binary.LittleEndian.Uint64(records[13:]))
	length := binary.LittleEndian.Uint32(records[21:])
	e.Key = unsafe.String(&records[25], length)
	e.Rank, records = merge.CutRank(records[25+length:])
	return records
}
