package csv

import (
	"fmt"
	"io"
	"slices"

	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

// A Reader reads the rows below a header, a block at a time. Converting a block column by column
// is much faster than row by row, as long as it fits the processor's nearest cache.
type Reader struct {
	// Records are the rows of the current block, which follow each other in the window.
	Records []text.Record
	// Malformed has for each row the reason why it has no values, or "".
	Malformed []string

	window  *text.Window
	layout  *Layout
	maxRows int
	row     row
	// fields has a field for each row and column.
	fields    []field
	values    [][]byte
	unescaped []byte
}

// NewReader returns a reader of a window that is at the start of a row.
func NewReader(window *text.Window, layout *Layout) *Reader {
	const blockFields = 2048
	return &Reader{window: window, layout: layout, maxRows: max(blockFields/len(layout.Names), 16)}
}

// OneAtATime makes each row a block.
func (r *Reader) OneAtATime() { r.maxRows = 1 }

// Next moves to the next block of rows that are not blank, or returns io.EOF.
func (r *Reader) Next() error {
	r.Records, r.Malformed, r.fields = r.Records[:0], r.Malformed[:0], r.fields[:0]
	for len(r.Records) < r.maxRows {
		rest, length := r.window.Rest(), needsMore
		if len(rest) > 0 {
			length = r.layout.split(&r.row, rest, r.window.AtEnd())
		}
		var err error
		switch {
		case length == needsMore && len(r.Records) > 0:
			return nil // filling the window could move them
		case length == needsMore && r.window.AtEnd():
			return io.EOF
		case length == needsMore:
			err = r.window.Fill()
		case length == unclosed, r.row.strayText && r.row.breaks > 0:
			// One dirty row would hide the rows that the quote has swallowed.
			return unclosedQuote(r.window, r.window.Line())
		default:
			err = r.takeRow(length)
		}
		if err != nil || r.window.Full() && len(r.Records) > 0 {
			return err
		}
	}
	return nil
}

func (r *Reader) takeRow(length int) error {
	record, err := r.window.Take(len(r.row.text), length, r.row.breaks+1)
	if err != nil || r.row.isBlank() {
		return err
	}
	malformed, columns := r.malformed(), len(r.layout.Names)
	r.Records, r.Malformed = append(r.Records, record), append(r.Malformed, malformed)
	if malformed == "" {
		r.fields = append(r.fields, r.row.fields[:columns]...)
	} else {
		r.fields = append(r.fields, make([]field, columns)...)
	}
	return nil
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

// Text returns the whole block as the file spells it.
func (r *Reader) Text() []byte {
	return r.window.Text(text.Record{Start: r.Records[0].Start, End: r.Records[len(r.Records)-1].End})
}

// Column returns one value of each row, valid until the next call. A value that is empty or
// nullValue is nil, unless it is quoted and the column is text.
func (r *Reader) Column(index int, nullValue string, isText bool) [][]byte {
	block, records, fields, columns := r.Text(), r.Records, r.fields[index:], len(r.layout.Names)
	values := slices.Grow(r.values[:0], len(records))[:len(records)]
	r.values, r.unescaped = values, r.unescaped[:0]
	// The first loop has no calls, so that it runs in registers.
	special, first := false, records[0].Start
	for i := range records {
		f, row := &fields[i*columns], records[i].Start-first
		values[i] = block[row+int(f.start) : row+int(f.end)]
		special = special || f.escaped || f.start == f.end
	}
	for i := 0; i < len(values) && (special || nullValue != ""); i++ {
		f := &fields[i*columns]
		if f.escaped && f.start < f.end {
			start := len(r.unescaped)
			r.unescaped = r.layout.unescape(r.unescaped, values[i])
			values[i] = r.unescaped[start:]
		}
		if (f.start == f.end || string(values[i]) == nullValue) && (!f.quoted || !isText) {
			values[i] = nil
		}
	}
	return values
}
