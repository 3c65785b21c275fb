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

// smallestRowGroup is the size, before encoding, below which a segment is a dump.
const smallestRowGroup = 4 << 20

const hashBytes = int(unsafe.Sizeof(bloom.Hashes{}))

// A Segment is consecutive keyed rows of one lane.
type Segment struct {
	// Keys holds a [basefile.Keys], and Body the rows.
	Keys, Body scratch.Ref
	Dumped     bool
	Rows       int32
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

// Count returns the rows of some segments.
func Count(segments []Segment) (rows int64) {
	for _, segment := range segments {
		rows += int64(segment.Rows)
	}
	return rows
}

// A Writer stages rows.
type Writer struct {
	out          *scratch.Writer
	columns      []*write.Column
	memory, held int
	lanes        []lane
	encoder      *write.Encoder

	touched []int32
	hashes  []bloom.Hashes
	blob    bytes.Buffer
	dump    []byte
}

type lane struct {
	segments []Segment
	rows     *write.Rows // nil while there are none
	keys     basefile.Keys
	held     int
	// picked are the lane's rows in the batch being added.
	picked []int32
}

// NewWriter returns a writer that buffers about this much memory at most.
func NewWriter(out *scratch.Writer, layout *basefile.Layout, memory int) *Writer {
	return &Writer{out: out, columns: basefile.Keyed(layout.Columns), memory: memory, encoder: write.NewEncoder()}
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
	}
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
		held += hashBytes*cap(l.keys.Hashes) + 4*cap(l.picked)
		w.held, l.held = w.held+held-l.held, held
		if used >= basefile.RowGroupBytes {
			if err := w.flush(l); err != nil {
				return err
			}
		}
	}
	if w.held > w.memory {
		return w.flushLargest(w.memory / 2)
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
	segment := Segment{Dumped: used < smallestRowGroup, Rows: int32(l.rows.Count), Bytes: int32(used), KeyBytes: int32(keyBytes)}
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
	} else if body, err = encodeFile(&w.blob, w.encoder, w.columns, l.rows); err != nil {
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
func encodeFile(buffer *bytes.Buffer, encoder *write.Encoder, columns []*write.Column, rows *write.Rows) ([]byte, error) {
	defer encoder.Reset()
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

// Finish stores the remaining rows, and returns the segments of each lane in the order of their rows.
func (w *Writer) Finish() ([][]Segment, error) {
	defer w.encoder.Release()
	if err := w.flushLargest(0); err != nil {
		return nil, err
	}
	segments := make([][]Segment, len(w.lanes))
	for i := range w.lanes {
		segments[i] = w.lanes[i].segments
	}
	return segments, nil
}
