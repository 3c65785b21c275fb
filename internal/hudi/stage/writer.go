// Package stage keeps incoming rows in storage until it is known which file each belongs in.
//
// Rows are sorted into lanes, such as partitions, and stored in segments. A large segment is a
// finished Parquet row group, which a base file takes over without decoding it. A small one is a
// dump of the buffers, to be joined with others into a row group worth having.
package stage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/klauspost/compress/s2"

	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/bloom"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/scratch"
)

const hashBytes = int(unsafe.Sizeof(bloom.Hashes{}))

// A Segment is consecutive keyed rows of one lane.
type Segment struct {
	// Keys holds a [basefile.Keys], and Body the rows.
	Keys, Body scratch.Ref
	// Order holds each row's number within its split, if [Options.Ordered].
	Order  scratch.Ref
	Dumped bool
	// Deletes counts the Rows that ask for their key to be deleted.
	Rows, Deletes int32
	// Split numbers the source's splits in order. It is left to the caller.
	Split int32
	// Bytes and KeyBytes are the size of the rows, and of their keys, before encoding.
	Bytes, KeyBytes int32
}

// EncodedBytes estimates the space that the rows take in a base file.
func (s Segment) EncodedBytes() int64 {
	const filterBytesPerKey = 3
	size := s.Body.Length
	if s.Dumped {
		size /= 2
	}
	return size + filterBytesPerKey*int64(s.Rows)
}

// RowBytes returns the mean size of a row before encoding.
func RowBytes(segments []Segment) (size int64) {
	for _, segment := range segments {
		size += int64(segment.Bytes)
	}
	return size / max(1, Count(segments))
}

// Count returns the rows of some segments.
func Count(segments []Segment) (rows int64) {
	for _, segment := range segments {
		rows += int64(segment.Rows)
	}
	return rows
}

// Options say how rows are staged.
type Options struct {
	// Memory bounds what is buffered.
	Memory int
	// A segment is stored once its rows reach Largest bytes, and is a dump below Smallest.
	// Zero stands for the sizes of row groups.
	Smallest, Largest int
	// Ordered records the order of rows across lanes.
	Ordered bool
}

// A Writer stages rows.
type Writer struct {
	out          *scratch.Writer
	options      Options
	columns      []*write.Column
	deleteColumn int
	held         int
	added        uint32
	lanes        []lane

	touched []int32
	hashes  []bloom.Hashes
	blob    bytes.Buffer
	dump    []byte
}

type lane struct {
	segments []Segment
	rows     *write.Rows // nil while there are none
	keys     basefile.Keys
	order    []byte
	deletes  int32
	held     int
	// picked are the lane's rows in the batch being added.
	picked []int32
}

// NewWriter returns a writer of keyed rows.
func NewWriter(out *scratch.Writer, layout *basefile.Layout, options Options) *Writer {
	options.Smallest, options.Largest = cmp.Or(options.Smallest, basefile.SmallRowGroupBytes), cmp.Or(options.Largest, basefile.RowGroupBytes)
	return &Writer{
		out: out, options: options, columns: basefile.Keyed(layout.Columns),
		deleteColumn: basefile.DeleteColumn(basefile.Keyed(layout.Fields)),
	}
}

// Add stages some rows of the keyed columns, each in the lane whose number stands at its place in lanes.
func (w *Writer) Add(keyed []arrow.Array, rows, lanes []int32) error {
	w.touched = w.touched[:0]
	for i, number := range lanes {
		for int(number) >= len(w.lanes) {
			w.lanes = append(w.lanes, lane{})
		}
		l := &w.lanes[number]
		if len(l.picked) == 0 {
			w.touched = append(w.touched, number)
		}
		l.picked = append(l.picked, rows[i])
		if basefile.IsDelete(keyed, w.deleteColumn, int(rows[i])) {
			l.deletes++
		}
		if w.options.Ordered {
			l.order = binary.LittleEndian.AppendUint32(l.order, w.added+uint32(i))
		}
	}
	w.added += uint32(len(lanes))
	keys := keyed[0].(*array.String)
	w.hashes = basefile.HashKeys(w.hashes[:0], keys)
	for _, number := range w.touched {
		l := &w.lanes[number]
		if l.rows == nil {
			l.rows = write.NewRows(w.columns)
		}
		l.rows.Append(keyed, l.picked)
		l.keys.Add(keys, w.hashes, l.picked)
		l.picked = l.picked[:0]
		used, held := l.rows.Size()
		held += hashBytes*cap(l.keys.Hashes) + 4*cap(l.picked) + cap(l.order)
		w.held, l.held = w.held+held-l.held, held
		if used >= w.options.Largest {
			if err := w.flush(l); err != nil {
				return err
			}
		}
	}
	if w.held > w.options.Memory {
		return w.flushLargest(w.options.Memory / 2)
	}
	return nil
}

// flushLargest stores lanes until the rest hold no more than this much memory.
func (w *Writer) flushLargest(remaining int) error {
	var open []*lane
	for i := range w.lanes {
		if w.lanes[i].rows != nil {
			open = append(open, &w.lanes[i])
		}
	}
	slices.SortFunc(open, func(a, b *lane) int { return cmp.Compare(b.held, a.held) })
	for _, l := range open {
		if w.held <= remaining {
			break
		}
		if err := w.flush(l); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) flush(l *lane) (err error) {
	used, _ := l.rows.Size()
	keyBytes, _ := l.rows.Buffers[0].Size()
	segment := Segment{Dumped: used < w.options.Smallest, Rows: int32(l.rows.Count), Deletes: l.deletes, Bytes: int32(used), KeyBytes: int32(keyBytes)}
	if w.options.Ordered {
		if segment.Order, err = w.out.Put(l.order); err != nil {
			return err
		}
	}
	w.blob.Reset()
	if segment.Keys, err = w.out.Put(appendKeys(w.blob.AvailableBuffer(), l.keys)); err != nil {
		return err
	}
	var body []byte
	if segment.Dumped {
		w.dump = l.rows.Dump(w.dump[:0])
		l.rows.Reset()
		w.blob.Grow(s2.MaxEncodedLen(len(w.dump)))
		body = s2.Encode(w.blob.AvailableBuffer(), w.dump)
	} else if body, err = encodeFile(&w.blob, w.columns, l.rows, false); err != nil {
		return err
	}
	if segment.Body, err = w.out.Put(body); err != nil {
		return err
	}
	w.held -= l.held
	*l = lane{segments: append(l.segments, segment)}
	return nil
}

// encodeFile empties rows into a Parquet file in the memory of buffer.
func encodeFile(buffer *bytes.Buffer, columns []*write.Column, rows *write.Rows, hasty bool) ([]byte, error) {
	encoder := write.NewEncoder()
	defer encoder.Release()
	encoder.Hasty = hasty
	buffer.Reset()
	file, count := write.NewFile(buffer, "staged", columns), rows.Count
	if err := file.WriteRowGroup(count, encoder.EncodeRows(nil, rows)); err != nil {
		return nil, err
	}
	err := file.Finish(nil)
	return buffer.Bytes(), err
}

func appendKeys(dst []byte, keys basefile.Keys) []byte {
	dst = slices.Grow(dst, len(keys.Hashes)*hashBytes+len(keys.Range.Min)+len(keys.Range.Max)+16)
	for _, hashes := range keys.Hashes {
		for _, hash := range hashes {
			dst = binary.LittleEndian.AppendUint32(dst, hash)
		}
	}
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(keys.Range.Min)))
	return append(append(dst, keys.Range.Min...), keys.Range.Max...)
}

// Cut stores the buffered rows, and returns each lane's segments since the last cut, in order.
func (w *Writer) Cut() ([][]Segment, error) {
	if err := w.flushLargest(0); err != nil {
		return nil, err
	}
	segments := make([][]Segment, len(w.lanes))
	for i := range w.lanes {
		segments[i], w.lanes[i].segments = w.lanes[i].segments, nil
	}
	return segments, nil
}
