package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

// A field is the place of a value in its row, without its quotes.
type field struct {
	start, end      int32
	quoted, escaped bool
}

// A row is one record taken apart.
type row struct {
	text []byte
	// fields stops short of width in a row with far too many.
	fields []field
	width  int
	// breaks counts the line ends inside quotes.
	breaks int
	// strayText says that text follows a closing quote.
	strayText bool
}

// What split returns in place of a length.
const (
	needsMore = -1
	unclosed  = -2
)

const maxFields = schema.MaxColumns + 1 // and one after a trailing delimiter

// split takes apart the first row of some text, and returns its length with its line end.
func (d *Dialect) split(r *row, rows []byte, atEnd bool) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	delimiter, quote := d.Delimiter[0], d.Quote
	delimiters := ones * uint64(delimiter)
	fields := r.fields[:0]
	r.width, r.breaks, r.strayText = 0, 0, false
	for at := 0; ; {
		f := field{start: int32(at)}
		if at < len(rows) && rows[at] == quote && quote != 0 {
			end, escaped := d.closingQuote(rows, at+1)
			if end < 0 {
				if atEnd {
					return unclosed
				}
				return needsMore
			}
			r.breaks += text.CountBreaks(rows[at:end])
			f = field{start: int32(at + 1), end: int32(end), quoted: true, escaped: escaped}
			at = end + 1
		}

		// Find the delimiter or line end, eight bytes at a time. The lowest bit of found marks
		// the first byte that is the delimiter's first, or a control character up to CR.
		atDelimiter := false
		for at < len(rows) {
			if at+8 <= len(rows) {
				word := binary.LittleEndian.Uint64(rows[at:])
				other := word ^ delimiters
				found := ((other-ones)&^other | (word-ones*('\r'+1))&^word) & highs
				if found == 0 {
					at += 8
					continue
				}
				at += bits.TrailingZeros64(found) / 8
			}
			c := rows[at]
			atDelimiter = c == delimiter && (len(d.Delimiter) == 1 || bytes.HasPrefix(rows[at:], []byte(d.Delimiter)))
			if atDelimiter || c == '\n' || c == '\r' {
				break
			}
			at++
		}

		if !f.quoted {
			f.end = int32(at)
		} else if after := rows[f.end+1 : at]; len(after) > 0 && len(bytes.TrimSpace(after)) > 0 {
			r.strayText = true
		}
		if r.width++; len(fields) < maxFields {
			fields = append(fields, f)
		}
		if atDelimiter {
			at += len(d.Delimiter)
			if d.Spaced && at < len(rows) && rows[at] == ' ' {
				at++
			}
			continue
		}
		r.text, r.fields = rows[:at], fields
		switch {
		case at < len(rows):
			return max(text.AfterBreak(rows, at, atEnd), needsMore)
		case atEnd:
			return at
		}
		return needsMore
	}
}

func (r *row) content(i int) []byte { return r.text[r.fields[i].start:r.fields[i].end] }

func (r *row) isEmpty(i int) bool { return len(bytes.TrimSpace(r.content(i))) == 0 }

// isBlank reports whether the row has only delimiters and spaces. A lone "" is a value.
func (r *row) isBlank() bool {
	if len(r.text) > 0 && r.fields[0].end > r.fields[0].start && r.text[r.fields[0].start]-'!' <= '~'-'!' {
		return false
	}
	return r.used() == 0 && !r.strayText && (r.width > 1 || !r.fields[0].quoted)
}

// used returns the width without the empty fields at the end.
func (r *row) used() int {
	used := r.width
	for used > 0 && used <= len(r.fields) && r.isEmpty(used-1) {
		used--
	}
	return used
}
