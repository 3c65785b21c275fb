package csv

import (
	"fmt"
	"io"

	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

// A Reader reads the rows below a header.
type Reader struct {
	window    *text.Window
	layout    *Layout
	row       row
	unescaped []byte
}

// NewReader returns a reader of a window that is at the start of a row.
func NewReader(window *text.Window, layout *Layout) *Reader {
	return &Reader{window: window, layout: layout}
}

// Next moves to the next row that is not blank, or returns io.EOF. If the row is malformed,
// it returns the reason, and the row has no fields.
func (r *Reader) Next() (record text.Record, malformed string, err error) {
	for {
		rest := r.window.Rest()
		if len(rest) == 0 && r.window.AtEnd() {
			return record, "", io.EOF
		}
		length := r.layout.split(&r.row, rest, r.window.AtEnd())
		switch {
		case length == needsMore:
			if err := r.window.Fill(); err != nil {
				return record, "", err
			}
			continue
		case length == unclosed, r.row.strayText && r.row.breaks > 0:
			// One dirty row would hide the rows that the quote has swallowed.
			return record, "", unclosedQuote(r.window, r.window.Line())
		}
		if record, err = r.window.Take(len(r.row.text), length, r.row.breaks+1); err != nil || !r.row.isBlank() {
			return record, r.malformed(), err
		}
	}
}

func unclosedQuote(window *text.Window, line int64) error {
	return window.Errorf(line, `has a quote that is not closed at the end of a field; close it, or set source.file.csv.escape, `+
		`or set source.file.csv.quote to "" if the file does not quote`)
}

func (r *Reader) malformed() string {
	columns := len(r.layout.Names)
	switch width := r.row.width; {
	case r.row.strayText:
		return "has text after a closing quote; double each quote inside a quoted field, or set source.file.csv.escape"
	case width != r.layout.HeaderWidth && width != r.layout.RowWidth:
		return fmt.Sprintf("has %s where the file has %s; quote any value that holds %q, and leave no field out",
			count(width, "field"), count(columns, "column"), r.layout.Delimiter)
	case width > columns && r.row.used() > columns:
		return fmt.Sprintf("has a value in field %d, which has no column; name it, or quote any value that holds %q",
			r.row.used(), r.layout.Delimiter)
	}
	return ""
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Field returns a value of the current row. It is valid until the next call.
func (r *Reader) Field(i int) (value []byte, quoted bool) {
	f := r.row.fields[i]
	if f.escaped {
		return r.unescape(i), true
	}
	return r.row.text[f.start:f.end], f.quoted
}

func (r *Reader) unescape(i int) []byte {
	r.unescaped = r.layout.unescape(r.unescaped[:0], r.row.content(i))
	return r.unescaped
}
