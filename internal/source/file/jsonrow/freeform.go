package jsonrow

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-faster/jx"

	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

// Inspect moves the window to a file's first value, and reports whether the file is in free
// form: an array, or objects that are not one to a line. It returns io.EOF if there is no row.
func Inspect(window *text.Window) (freeForm bool, err error) {
	first, err := skipSpaces(window)
	if first == '[' && window.AtEnd() && string(bytes.Trim(window.Rest()[1:], spaces)) == "]" {
		err = io.EOF
	}
	if err != nil || first != '{' {
		return first == '[', err
	}
	length, err := valueLength(window)
	if errors.Is(err, text.ErrTooLong) { // or a line with a bracket missing
		length, err = -1, nil
	}
	if err != nil {
		return false, err
	}
	if length < 0 || !jx.Valid(window.Rest()[:length]) {
		return text.IndexBreak(bytes.TrimLeft(window.Rest()[1:], " \t")) == 0, nil
	}
	rest, err := window.Peek(length + 2)
	if err != nil {
		return false, err
	}
	return text.IndexBreak(rest[:length]) >= 0 || bytes.HasPrefix(bytes.TrimLeft(rest[length:], " \t"), []byte("{")), nil
}

// A place says what may come next in a free-form file.
type place int

const (
	topLevel place = iota
	afterBracket
	afterElement
	afterComma
)

// nextValue takes the next value that is at the top level or directly in a top-level array.
func (r *Reader) nextValue() (text.Record, error) {
	for {
		c, err := skipSpaces(r.window)
		if errors.Is(err, io.EOF) && r.place != topLevel {
			err = r.window.Errorf(r.window.Line(), "ends the file before its array is closed; the file is cut short, so copy it again")
		}
		switch {
		case err != nil:
			return text.Record{}, err
		case r.place == topLevel && c == '[':
			r.place = afterBracket
		case (r.place == afterBracket || r.place == afterElement) && c == ']':
			r.place = topLevel
		case r.place == afterElement && c == ',':
			r.place = afterComma
		case r.place == afterComma && c == ']':
			return text.Record{}, r.window.Errorf(r.window.Line(), "closes the array after a comma, which JSON forbids; remove the comma")
		case r.place == afterElement || c == ',' || c == ']' || c == '}':
			return text.Record{}, r.window.Errorf(r.window.Line(), "is not valid JSON (unexpected %q between rows); correct it", c)
		default:
			return r.takeValue()
		}
		r.window.Skip(1)
	}
}

func (r *Reader) takeValue() (text.Record, error) {
	length, err := valueLength(r.window)
	if err != nil {
		return text.Record{}, err
	}
	if length < 0 {
		return text.Record{}, r.window.Errorf(r.window.Line(), "starts a value that is never closed; close it, or copy the file again if it is cut short")
	}
	if r.place != topLevel {
		r.place = afterElement
	}
	return r.window.Take(length, length, text.CountBreaks(r.window.Rest()[:length]))
}

// skipSpaces returns the first other byte without consuming it, or io.EOF.
func skipSpaces(window *text.Window) (byte, error) {
	for {
		rest := window.Rest()
		after := bytes.TrimLeft(rest, spaces)
		if len(after) > 0 {
			window.Skip(len(rest) - len(after))
			return after[0], nil
		}
		if window.AtEnd() {
			return 0, io.EOF
		}
		window.Skip(len(bytes.TrimSuffix(rest, []byte("\r")))) // LF may follow
		if err := window.Fill(); err != nil {
			return 0, err
		}
	}
}

// valueLength returns the length of the value that starts the window, or -1 if it does not end.
func valueLength(window *text.Window) (int, error) {
	for {
		if length := matchBrackets(window.Rest()); length >= 0 || window.AtEnd() {
			return length, nil
		}
		if err := window.Fill(); err != nil {
			return 0, err
		}
	}
}

// matchBrackets finds the end of a value by its brackets and quotes alone, or returns -1.
func matchBrackets(values []byte) int {
	depth := 0
	for i := 0; i < len(values); i++ {
		switch values[i] {
		case '"':
			for i++; i < len(values) && values[i] != '"'; i++ {
				if values[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 {
				return i
			}
			if depth--; depth == 0 {
				return i + 1
			}
		case ',', '\n', '\r':
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}
