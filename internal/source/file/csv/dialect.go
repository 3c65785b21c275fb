// Package csv finds the layout of a delimited file and splits its rows into fields.
//
// A quote opens a quoted field only at the start of a field; anywhere else it is text.
package csv

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
	"github.com/lakeferry/lakeferry/job"
)

// A Dialect says how fields are written.
type Dialect struct {
	Delimiter string
	// Quote and Escape are zero if there is none. A doubled quote always stands for one.
	Quote, Escape byte
	// Spaced says that one space after a delimiter is not part of the field.
	Spaced bool
}

// DialectOf returns what a job states of the dialect. The delimiter may be left to [Inspect].
func DialectOf(spec job.CSV) (Dialect, error) {
	d := Dialect{Delimiter: spec.Delimiter}
	if d.Delimiter == `\t` { // YAML expands it only between double quotes
		d.Delimiter = "\t"
	}
	quote := `"`
	if spec.Quote != nil {
		quote = *spec.Quote
	}
	var err error
	if d.Quote, err = oneCharacter("quote", quote); err != nil {
		return d, err
	}
	if spec.Escape != quote {
		if d.Escape, err = oneCharacter("escape", spec.Escape); err != nil {
			return d, err
		}
	}
	switch {
	case d.Escape != 0 && d.Quote == 0:
		return d, failure.InField("source.file.csv.escape", "it works only inside quotes, which are turned off; remove it, or state a quote")
	case strings.ContainsAny(d.Delimiter, "\r\n"+quote):
		return d, failure.InField("source.file.csv.delimiter", "%q holds a line break or the quote; use another", d.Delimiter)
	}
	return d, nil
}

func oneCharacter(field, value string) (byte, error) {
	if value == "" {
		return 0, nil
	}
	if len(value) > 1 || value[0] <= ' ' {
		return 0, failure.InField("source.file.csv."+field, "%q is not one visible ASCII character", value)
	}
	return value[0], nil
}

// closingQuote returns the index of the quote that ends a field whose content starts at from,
// or -1, and whether the content needs unescaping.
func (d *Dialect) closingQuote(row []byte, from int) (index int, escaped bool) {
	for {
		length := bytes.IndexByte(row[from:], d.Quote)
		if length < 0 {
			return -1, escaped
		}
		index = from + length
		escapes := 0
		if d.Escape != 0 {
			escaped = true
			for escapes < length && row[index-1-escapes] == d.Escape {
				escapes++
			}
		}
		switch {
		case escapes%2 == 1:
			from = index + 1
		case index+1 < len(row) && row[index+1] == d.Quote:
			from, escaped = index+2, true
		default:
			return index, escaped
		}
	}
}

// unescape appends the value that a quoted field's content stands for.
func (d *Dialect) unescape(value, content []byte) []byte {
	special := func(c byte) bool { return c == d.Quote || c == d.Escape && c != 0 }
	for i := 0; i < len(content); i++ {
		if special(content[i]) && i+1 < len(content) && special(content[i+1]) {
			i++
		}
		value = append(value, content[i])
	}
	return value
}

// Boundary returns a function that finds the ends of rows by looking only at quotes. It returns
// nil for a delimiter like ||, whose place cannot be told by looking back from a quote.
func (d *Dialect) Boundary() text.Boundary {
	switch {
	case d.Quote == 0:
		return text.LineBoundary
	case utf8.RuneCountInString(d.Delimiter) > 1:
		return nil
	}
	return d.boundary
}

func (d *Dialect) boundary(rows []byte, least int) int {
	for from := 0; ; { // from is outside quotes
		quote := len(rows)
		if i := bytes.IndexByte(rows[from:], d.Quote); i >= 0 {
			quote = from + i
		}
		if start := max(from, least-1); start < quote {
			if i := text.IndexBreak(rows[start:quote]); i >= 0 {
				return text.AfterBreak(rows, start+i, false)
			}
		}
		if quote == len(rows) {
			return -1
		}
		if d.startsField(rows[:quote]) {
			if quote, _ = d.closingQuote(rows, quote+1); quote < 0 {
				return -1
			}
		}
		from = quote + 1
	}
}

// startsField reports whether a field starts after some unquoted text.
func (d *Dialect) startsField(before []byte) bool {
	end := len(before)
	if end == 0 || before[end-1] == '\n' || before[end-1] == '\r' {
		return true
	}
	if d.Spaced && before[end-1] == ' ' {
		end--
	}
	if len(d.Delimiter) == 1 {
		return end > 0 && before[end-1] == d.Delimiter[0]
	}
	return bytes.HasSuffix(before[:end], []byte(d.Delimiter))
}
