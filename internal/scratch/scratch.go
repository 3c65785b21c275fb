// Package scratch holds what the steps of one run hand to each other through storage.
//
// Each attempt writes a file of its own under a random name, so a late attempt harms no other.
// Nothing is synced, because most of it is deleted before it would reach the disk. A checksum on
// every blob reveals what a loss of power did to it, and the run then starts over.
package scratch

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// An Area is the folder of one run.
type Area struct {
	Store storage.Store
}

// A Ref locates a blob in an area.
type Ref struct {
	File           uint64
	Offset, Length int64
}

const refFormat = "%x.%d.%d"

func (r Ref) String() string { return fmt.Sprintf(refFormat, r.File, r.Offset, r.Length) }

// ParseRef reverses [Ref.String].
func ParseRef(text string) (r Ref, err error) {
	if _, err := fmt.Sscanf(text, refFormat, &r.File, &r.Offset, &r.Length); err != nil || r.Offset < 0 || r.Length < 0 {
		return r, failure.InvalidJob.Errorf("%q is not the output of an earlier step", text)
	}
	return r, nil
}

func fileName(file uint64) string { return fmt.Sprintf("%016x", file) }

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A Writer adds blobs to one file. They can be read once [Area.Write] has returned.
type Writer struct {
	file storage.Writer
	next Ref
}

// Put adds a blob. It may append to it.
func (w *Writer) Put(blob []byte) (Ref, error) {
	ref := w.next
	ref.Length = int64(len(blob))
	n, err := w.file.Write(binary.LittleEndian.AppendUint32(blob, crc32.Checksum(blob, castagnoli)))
	w.next.Offset += int64(n)
	return ref, err
}

// PutValue adds a Go value as a blob.
func (w *Writer) PutValue(value any) (Ref, error) {
	var blob bytes.Buffer
	if err := gob.NewEncoder(&blob).Encode(value); err != nil {
		return Ref{}, err
	}
	return w.Put(blob.Bytes())
}

// Write runs fill on a new file, stores the value it returns there too, and returns its place.
func (a Area) Write(ctx context.Context, fill func(*Writer) (any, error)) (ref Ref, err error) {
	w := &Writer{next: Ref{File: rand.Uint64()}}
	if w.file, err = a.Store.Create(ctx, fileName(w.next.File)); err != nil {
		return ref, err
	}
	value, err := fill(w)
	if err == nil {
		ref, err = w.PutValue(value)
	}
	if closeErr := w.file.Close(); err == nil {
		err = closeErr
	}
	return ref, err
}

// Get reads a blob into the memory of buffer.
func (a Area) Get(ctx context.Context, ref Ref, buffer []byte) ([]byte, error) {
	lost := func() error {
		return failure.StartOver.Errorf("the staged file %s is gone or damaged", storage.Display(a.Store, fileName(ref.File)))
	}
	file, err := a.Store.Open(ctx, fileName(ref.File))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, lost()
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if ref.Length > file.Size()-ref.Offset-crc32.Size {
		return nil, lost()
	}
	size := ref.Length + crc32.Size
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	if _, err := io.ReadFull(io.NewSectionReader(file, ref.Offset, size), buffer); err != nil {
		return nil, err
	}
	blob := buffer[:ref.Length]
	if crc32.Checksum(blob, castagnoli) != binary.LittleEndian.Uint32(buffer[ref.Length:]) {
		return nil, lost()
	}
	return blob, nil
}

// Value reads what [Writer.PutValue] or [Area.Write] stored.
func Value[T any](ctx context.Context, a Area, ref Ref) (value T, err error) {
	blob, err := a.Get(ctx, ref, nil)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(blob)).Decode(&value)
	}
	return value, err
}
