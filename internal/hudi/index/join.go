package index

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/spill"
)

// stagedSource stands in for a candidate's number in the entry of a staged row.
const stagedSource = -1

// join compares the staged keys with each other and with the stored ones. It sets the bit in omit
// of each row that is not a new key, and routes the changes.
//
// If the staged keys do not fit in memory, both sides are spilled by hash and joined a bucket at a time.
func (m *Matcher) join(ctx context.Context, segments []stage.Segment, candidates []candidate, omit []byte, r *router) error {
	stored := merge.NewReader(m.View.Table, m.Staged.Layout.Fields)
	c := contest{stored: stored, omit: omit, losses: &m.Losses}
	var size int64
	for _, segment := range segments {
		size += 2*int64(segment.KeyBytes) + int64(segment.Rows)*c.bytesPerKey(len(candidates) > 0)
	}
	if size <= int64(m.Memory) {
		err := m.eachEntry(ctx, stored, segments, candidates, c.add)
		c.decide(r)
		return err
	}

	buckets := spill.New(min(int(2*size/int64(m.Memory))+1, maxBuckets), m.Memory/2)
	defer buckets.Close()
	seed := maphash.MakeSeed()
	var record []byte
	err := m.eachEntry(ctx, stored, segments, candidates, func(source int, e merge.Entry) {
		record = appendEntry(record[:0], source, e)
		buckets.Add(bucketOf(uint32(maphash.String(seed, e.Key)), buckets.Len()), record)
	})
	for bucket := 0; bucket < buckets.Len() && err == nil; bucket++ {
		err = buckets.Drain(bucket, func(records []byte) error {
			for len(records) > 0 {
				records = cutEntry(records, c.add)
			}
			return ctx.Err()
		})
		c.decide(r)
	}
	return err
}

// eachEntry visits the staged rows in order, and then each candidate's base file and logs.
func (m *Matcher) eachEntry(ctx context.Context, stored *merge.Reader, segments []stage.Segment, candidates []candidate,
	visit func(source int, e merge.Entry),
) error {
	columns := []int{0}
	if name := m.View.Config.Precombine(); name != "" {
		columns = append(columns, schema.Find(basefile.Keyed(m.Staged.Layout.Fields), name))
	}
	err := m.Staged.Read(ctx, segments, columns, stage.All, func(batch stage.Batch) error {
		keys, ranks := batch.Column(0).(*array.String), merge.Ranks(batch, 1)
		for row := range keys.Len() {
			visit(stagedSource, merge.Entry{Key: keys.Value(row), Rank: ranks(row), Position: int(batch.First) + row})
		}
		return nil
	})
	for source, c := range candidates {
		visit := func(e merge.Entry) { visit(source, e) }
		if err == nil && c.inBase {
			err = basefile.With(ctx, m.View.Store, c.Path(c.Base), func(base *basefile.Reader) error {
				return stored.BaseEntries(ctx, base, visit)
			})
		}
		if err == nil {
			err = stored.LogEntries(ctx, c.Slice, visit)
		}
	}
	return err
}

func appendEntry(dst []byte, source int, e merge.Entry) []byte {
	dst = append(dst, byte(e.Kind))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(source))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(e.Position))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(e.Key)))
	return e.Rank.Append(append(dst, e.Key...))
}

// cutEntry visits the first of some records, and returns the rest.
func cutEntry(records []byte, visit func(source int, e merge.Entry)) []byte {
	e := merge.Entry{Kind: merge.Kind(records[0]), Position: int(binary.LittleEndian.Uint64(records[5:]))}
	source, length := int32(binary.LittleEndian.Uint32(records[1:])), binary.LittleEndian.Uint32(records[13:])
	e.Key = unsafe.String(&records[17], length)
	e.Rank, records = merge.CutRank(records[17+length:])
	visit(int(source), e)
	return records
}
