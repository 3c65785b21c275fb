// Package text moves a bounded window over a stream of records and keeps count of its lines.
// A line ends with LF, CRLF or CR.
package text

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// ErrTooLong is wrapped by the error for a record beyond [schema.MaxRowBytes].
var ErrTooLong = fmt.Errorf("starts a row of more than %d MiB, which is the limit", schema.MaxRowBytes>>20)

const (
	// A read is small enough to be still in the processor's cache when it is parsed.
	minRead, maxRead = 16 << 10, 256 << 10
	// capacity is how much a window holds before it discards what was consumed.
	capacity = 2 << 20
)

// A Window holds the text that is about to be parsed, and that of the latest records.
type Window struct {
	// BeforeDiscard, if set, is the last chance to use the records taken so far.
	BeforeDiscard func() error

	name      string
	reader    io.Reader
	buffer    []byte
	consumed  int
	discarded int64
	line      int64
	atEnd     bool
}

// A Record is the place of one row in a window, without its line end.
type Record struct {
	Start, End int
	Line       int64
}

// NewWindow returns a window on text that starts at a line of the named file.
func NewWindow(reader io.Reader, name string, line int64) *Window {
	return &Window{reader: reader, name: name, line: line}
}

// Rest returns the text that is read but not consumed.
func (w *Window) Rest() []byte { return w.buffer[w.consumed:] }

// AtEnd reports whether nothing follows Rest.
func (w *Window) AtEnd() bool { return w.atEnd }

// Offset returns the number of bytes consumed.
func (w *Window) Offset() int64 { return w.discarded + int64(w.consumed) }

// Line returns the line on which Rest starts.
func (w *Window) Line() int64 { return w.line }

// Text returns a record that has not been discarded.
func (w *Window) Text(r Record) []byte { return w.buffer[r.Start:r.End] }

// Position names a line for the user.
func (w *Window) Position(line int64) string { return fmt.Sprintf("%s line %d", w.name, line) }

// Errorf returns a BadInput error that completes a sentence about a line.
func (w *Window) Errorf(line int64, format string, args ...any) error {
	return failure.BadInput.Errorf("%s %w", w.Position(line), fmt.Errorf(format, args...))
}

// Skip consumes n bytes.
func (w *Window) Skip(n int) {
	w.line += int64(CountBreaks(w.Rest()[:n]))
	w.consumed += n
}

// Take consumes n bytes with so many line ends, of which the first length bytes are a record.
func (w *Window) Take(length, n, breaks int) (Record, error) {
	if length > schema.MaxRowBytes {
		return Record{}, w.tooLong()
	}
	record := Record{Start: w.consumed, End: w.consumed + length, Line: w.line}
	w.consumed += n
	w.line += int64(breaks)
	return record, nil
}

func (w *Window) tooLong() error {
	return w.Errorf(w.line, "%w; shorten it, or look there for a quote that is not closed", ErrTooLong)
}

// Full reports whether enough is consumed that it is time to Discard.
func (w *Window) Full() bool { return w.consumed >= capacity }

// Discard forgets the consumed text.
func (w *Window) Discard() error {
	if w.BeforeDiscard != nil {
		if err := w.BeforeDiscard(); err != nil {
			return err
		}
	}
	w.discarded += int64(w.consumed)
	w.buffer, w.consumed = w.buffer[:copy(w.buffer, w.Rest())], 0
	return nil
}

// Fill lengthens Rest, which holds no whole record, or finds the end of the text.
func (w *Window) Fill() error {
	if len(w.Rest()) > schema.MaxRowBytes+len("\r\n") {
		return w.tooLong()
	}
	if len(w.buffer) >= capacity && w.consumed > 0 {
		if err := w.Discard(); err != nil {
			return err
		}
	}
	// A long record is parsed again after each read, so reads grow with it.
	size := max(int(min(max(w.Offset(), minRead), maxRead)), len(w.Rest())/2)
	size = min(size, schema.MaxRowBytes+minRead-len(w.Rest()))
	length := len(w.buffer)
	if cap(w.buffer)-length < size {
		more := size
		if length >= 4*minRead { // no small file, so spare it many more copies
			more = max(size, capacity+maxRead-length)
		}
		w.buffer = slices.Grow(w.buffer, more)
	}
	for room := w.buffer[length : length+size]; len(room) > 0 && !w.atEnd; {
		n, err := w.reader.Read(room)
		room, w.buffer = room[n:], w.buffer[:len(w.buffer)+n]
		if w.atEnd = errors.Is(err, io.EOF); err != nil && !w.atEnd {
			return err
		}
	}
	return nil
}

// Peek returns Rest once it has n bytes or all that remain.
func (w *Window) Peek(n int) ([]byte, error) {
	for len(w.Rest()) < n && !w.atEnd {
		if err := w.Fill(); err != nil {
			return nil, err
		}
	}
	return w.Rest(), nil
}
