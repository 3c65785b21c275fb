package logfile

import (
	"encoding/binary"
	"io"

	"github.com/lakeferry/lakeferry/internal/hudi/avro"
)

// defaultBlockSize bounds our buffers, and those of readers that load a block whole.
const defaultBlockSize = 16 << 20

// A Writer writes one log file. Records and deletes gather in separate blocks, which loses the
// order between the two, so a key must not be given to both.
type Writer struct {
	w                io.Writer
	instant, schema  string
	blockSize        int
	records, deletes pending
	// err is the first failure to write. Nothing may follow a torn block.
	err error
}

// pending holds the encoded entries of the next block.
type pending struct {
	data  []byte
	count int
}

// NewWriter returns a writer of the blocks of one instant. It writes nothing if given nothing.
func NewWriter(w io.Writer, instant, schemaWithMeta string) *Writer {
	return &Writer{w: w, instant: instant, schema: schemaWithMeta, blockSize: defaultBlockSize}
}

// Append adds a copy of one record, a binary datum of the writer's schema.
func (w *Writer) Append(datum []byte) error {
	data := w.room(&w.records, 4+len(datum), w.flushRecords)
	w.records.data = append(binary.BigEndian.AppendUint32(data, uint32(len(datum))), datum...)
	w.records.count++
	return w.err
}

// Delete adds an unconditional delete, the only kind that Hudi's releases agree on.
func (w *Writer) Delete(key, partition string) error {
	const overhead = 2*(1+binary.MaxVarintLen32) + 2
	data := w.room(&w.deletes, len(key)+len(partition)+overhead, w.flushDeletes)
	data = avro.AppendNullableString(data, []byte(key))
	data = avro.AppendNullableString(data, []byte(partition))
	w.deletes.data = append(binary.AppendVarint(data, orderingInt), 0)
	w.deletes.count++
	return w.err
}

// room returns p's data with space for size more bytes, after a flush if the block is full.
// It doubles the buffer, where append's smaller steps would copy a block five times over.
func (w *Writer) room(p *pending, size int, flush func()) []byte {
	if len(p.data)+size > w.blockSize {
		flush()
	}
	if needed := len(p.data) + size; needed > cap(p.data) {
		return append(make([]byte, 0, max(needed, min(2*needed, w.blockSize))), p.data...)
	}
	return p.data
}

// Close writes what is buffered. It does not close the underlying writer.
func (w *Writer) Close() error {
	w.flushRecords()
	w.flushDeletes()
	return w.err
}

func (w *Writer) flushRecords() {
	if w.records.count > 0 {
		w.writeBlock(AvroBlock, binary.BigEndian.AppendUint32(nil, uint32(w.records.count)), &w.records, nil)
	}
}

func (w *Writer) flushDeletes() {
	if w.deletes.count > 0 {
		count, endOfArray := binary.AppendVarint(nil, int64(w.deletes.count)), []byte{0}
		size := binary.BigEndian.AppendUint32(nil, uint32(len(count)+len(w.deletes.data)+len(endOfArray)))
		w.writeBlock(DeleteBlock, append(size, count...), &w.deletes, endOfArray)
	}
}

// writeBlock empties entries into a block whose content is its version, before, entries and after.
func (w *Writer) writeBlock(t Type, before []byte, entries *pending, after []byte) {
	be := binary.BigEndian
	head := be.AppendUint64([]byte(magic), 0) // set below
	head = be.AppendUint32(head, formatVersion)
	head = be.AppendUint32(head, uint32(t))
	head = be.AppendUint32(head, 2)
	head = appendHeaderEntry(head, keyInstant, w.instant)
	head = appendHeaderEntry(head, keySchema, w.schema)
	head = be.AppendUint64(head, uint64(4+len(before)+len(entries.data)+len(after)))
	head = append(be.AppendUint32(head, contentVersion), before...)

	tail := be.AppendUint32(after, 0) // an empty footer
	size := uint64(len(head) + len(entries.data) + len(tail) + trailerSize)
	tail = be.AppendUint64(tail, size-trailerSize)
	be.PutUint64(head[len(magic):], size-leadSize)

	for _, part := range [][]byte{head, entries.data, tail} {
		if w.err == nil {
			_, w.err = w.w.Write(part)
		}
	}
	*entries = pending{data: entries.data[:0]}
}

func appendHeaderEntry(dst []byte, key uint32, value string) []byte {
	dst = binary.BigEndian.AppendUint32(dst, key)
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(value))), value...)
}
