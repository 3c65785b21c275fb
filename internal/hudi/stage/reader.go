package stage

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/klauspost/compress/s2"

	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/bloom"
	"github.com/lakeferry/lakeferry/internal/parquet/read"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/scratch"
)

// A Reader reads segments. What one call returns is valid until the next of the same method.
type Reader struct {
	Area   scratch.Area
	Layout *basefile.Layout

	keys, body, dump []byte
	hashes           []bloom.Hashes
	joined           bytes.Buffer
	// last is what Keys returned last, since one file after another is asked about the same keys.
	last    basefile.Keys
	lastRef scratch.Ref
}

// Keys returns the hashes and range of a segment's keys.
func (r *Reader) Keys(ctx context.Context, segment Segment) (keys basefile.Keys, err error) {
	if segment.Keys == r.lastRef {
		return r.last, nil
	}
	if r.keys, err = r.Area.Get(ctx, segment.Keys, r.keys); err != nil {
		return keys, err
	}
	blob := r.keys
	r.hashes = slices.Grow(r.hashes[:0], int(segment.Rows))[:segment.Rows]
	for i := range r.hashes {
		for j := range r.hashes[i] {
			r.hashes[i][j] = binary.LittleEndian.Uint32(blob[4*j:])
		}
		blob = blob[hashBytes:]
	}
	split := 4 + binary.LittleEndian.Uint32(blob)
	keys.Hashes, keys.Range.Min, keys.Range.Max = r.hashes, string(blob[4:split]), string(blob[split:])
	r.last, r.lastRef = keys, segment.Keys
	return keys, nil
}

// Order appends, for each row of an ordered segment, a number that grows through the whole source.
func (r *Reader) Order(ctx context.Context, dst []int64, segment Segment) ([]int64, error) {
	blob, err := r.Area.Get(ctx, segment.Order, nil)
	for number := range slices.Chunk(blob, 4) {
		dst = append(dst, int64(segment.Split)<<32|int64(binary.LittleEndian.Uint32(number)))
	}
	return dst, err
}

// content returns a segment's Parquet file or dump.
func (r *Reader) content(ctx context.Context, segment Segment) (_ []byte, err error) {
	if r.body, err = r.Area.Get(ctx, segment.Body, r.body); err != nil || !segment.Dumped {
		return r.body, err
	}
	r.dump, err = s2.Decode(r.dump[:cap(r.dump)], r.body)
	return r.dump, err
}

// CopyTo adds all rows of a segment to a base file, without decoding them.
func (r *Reader) CopyTo(ctx context.Context, w *basefile.Writer, segment Segment) error {
	keys, err := r.Keys(ctx, segment)
	if err != nil {
		return err
	}
	content, err := r.content(ctx, segment)
	if err != nil {
		return err
	}
	if segment.Dumped {
		return w.AddDump(content, keys)
	}
	return w.AddEncoded(content, keys)
}

// A Picker appends the wanted rows among n that begin at first, counting from there. The rows of
// a list of segments are numbered straight through.
type Picker func(dst []int32, first int64, n int) []int32

// All picks every row.
func All(dst []int32, _ int64, n int) []int32 {
	for row := range int32(n) {
		dst = append(dst, row)
	}
	return dst
}

// Listed picks the rows of a sorted list, each as often as it is listed.
func Listed(rows []int64) Picker {
	return func(dst []int32, first int64, n int) []int32 {
		start, _ := slices.BinarySearch(rows, first)
		for _, row := range rows[start:] {
			if row >= first+int64(n) {
				break
			}
			dst = append(dst, int32(row-first))
		}
		return dst
	}
}

// A Batch is valid only during the call that gets it.
type Batch struct {
	arrow.RecordBatch
	// First is the number of its first row.
	First  int64
	Picked []int32
}

// Read emits, in order, the batches that hold picked rows. columns are positions among the keyed
// columns, or nil for all.
func (r *Reader) Read(ctx context.Context, segments []Segment, columns []int, pick Picker, emit func(Batch) error) error {
	layout := basefile.Keyed(r.Layout.Columns)
	if columns == nil {
		for i := range layout {
			columns = append(columns, i)
		}
	}
	var picked []int32
	decode := func(content []byte, columns []int, first int64) error {
		file, err := read.Open(bytes.NewReader(content), int64(len(content)), "a staged file")
		if err != nil {
			return err
		}
		return file.Read(ctx, 0, columns, 0, func(rows arrow.RecordBatch) error {
			batch := Batch{rows, first, pick(picked[:0], first, int(rows.NumRows()))}
			if picked, first = batch.Picked, first+rows.NumRows(); len(picked) == 0 {
				return nil
			}
			return emit(batch)
		})
	}
	// Consecutive dumps are joined, and go through Parquet so that one decoder serves both kinds.
	dumps, next := write.NewRows(layout), int64(0)
	decodeDumps := func() error {
		if dumps.Count == 0 {
			return nil
		}
		first := next - int64(dumps.Count)
		content, order, err := r.encodeHastily(dumps, layout, columns)
		if err != nil {
			return err
		}
		return decode(content, order, first)
	}
	for _, segment := range segments {
		picked = pick(picked[:0], next, int(segment.Rows))
		wanted := len(picked) > 0
		if used, _ := dumps.Size(); !wanted || !segment.Dumped || used >= basefile.SmallRowGroupBytes {
			if err := decodeDumps(); err != nil {
				return err
			}
		}
		if wanted {
			content, err := r.content(ctx, segment)
			if err != nil {
				return err
			}
			if segment.Dumped {
				dumps.Load(content)
			} else if err := decode(content, columns, next); err != nil {
				return err
			}
		}
		next += int64(segment.Rows)
	}
	return decodeDumps()
}

// encodeHastily empties rows into a file of some of their columns, and returns those positions in it.
func (r *Reader) encodeHastily(rows *write.Rows, layout []*write.Column, columns []int) (content []byte, order []int, err error) {
	defer rows.Reset()
	subset := &write.Rows{Count: rows.Count}
	var laidOut []*write.Column
	for i, column := range columns {
		subset.Buffers, laidOut, order = append(subset.Buffers, rows.Buffers[column]), append(laidOut, layout[column]), append(order, i)
	}
	content, err = encodeFile(&r.joined, laidOut, subset, true)
	return content, order, err
}
