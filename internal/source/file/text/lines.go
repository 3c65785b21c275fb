package text

import (
	"bytes"
	"io"
)

// IndexBreak returns the index of the first CR or LF, or -1.
func IndexBreak(text []byte) int {
	// In blocks, so that the search for the kind a file lacks does not run to its end.
	const blockSize = 1 << 10
	for start := 0; start < len(text); start += blockSize {
		block := text[start:min(start+blockSize, len(text))]
		lf := bytes.IndexByte(block, '\n')
		if lf >= 0 {
			block = block[:lf]
		}
		if cr := bytes.IndexByte(block, '\r'); cr >= 0 {
			return start + cr
		}
		if lf >= 0 {
			return start + lf
		}
	}
	return -1
}

// AfterBreak returns the index after the line end at text[i], or -1 if more text could be part of it.
func AfterBreak(text []byte, i int, atEnd bool) int {
	switch {
	case text[i] == '\n':
	case i+1 < len(text) && text[i+1] == '\n':
		return i + 2
	case i+1 == len(text) && !atEnd:
		return -1
	}
	return i + 1
}

// CountBreaks counts line ends.
func CountBreaks(text []byte) int {
	count := bytes.Count(text, []byte("\n"))
	if bytes.IndexByte(text, '\r') >= 0 {
		count += bytes.Count(text, []byte("\r")) - bytes.Count(text, []byte("\r\n"))
	}
	return count
}

// NextLine takes one line, or returns io.EOF.
func (w *Window) NextLine() (Record, error) {
	for {
		rest := w.Rest()
		if i := IndexBreak(rest); i >= 0 {
			if next := AfterBreak(rest, i, w.atEnd); next >= 0 {
				return w.Take(i, next, 1)
			}
		} else if w.atEnd {
			if len(rest) == 0 {
				return Record{}, io.EOF
			}
			return w.Take(len(rest), len(rest), 0)
		}
		if err := w.Fill(); err != nil {
			return Record{}, err
		}
	}
}

// A Boundary returns the first index, no less than least, that follows a record's line end, or
// -1 if the text shows none. The text starts with a record, and least is positive.
type Boundary func(text []byte, least int) int

// LineBoundary is the [Boundary] of records that are lines.
func LineBoundary(text []byte, least int) int {
	if i := IndexBreak(text[least-1:]); i >= 0 {
		return AfterBreak(text, least-1+i, false)
	}
	return -1
}

// SkipRecords consumes whole records until Offset is no less than offset, or to the end of the
// text. It is much faster than parsing them.
func (w *Window) SkipRecords(offset int64, boundary Boundary) error {
	for w.Offset() < offset {
		// Aiming a little short of the end nearly always finds a boundary.
		rest, end := w.Rest(), -1
		if len(rest) > 0 {
			if end = boundary(rest, int(min(offset-w.Offset(), int64(len(rest)-len(rest)/16)))); end < 0 {
				end = boundary(rest, 1)
			}
		}
		switch {
		case end >= 0:
			w.Skip(end)
		case w.atEnd:
			w.Skip(len(rest))
			return nil
		default:
			if err := w.Discard(); err != nil {
				return err
			}
			if err := w.Fill(); err != nil {
				return err
			}
		}
	}
	return nil
}
