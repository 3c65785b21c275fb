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

const ones, highs = 0x0101010101010101, 0x8080808080808080

// stops sets the high bit of each of eight bytes that is the delimiter's first byte, repeated in
// delimiters, or a control character up to CR.
func stops(word, delimiters uint64) uint64 {
	other := word ^ delimiters
	return ^((((other | highs) - ones) | other) & (((word | highs) - ones*('\r'+1)) | word)) & highs
}

// stopBits has a bit for each stop in 32 bytes.
func stopBits(block *[32]byte, delimiters uint64) uint32 {
	const gather = 0x0002040810204081 // moves the eight high bits into the top byte
	return uint32(stops(binary.LittleEndian.Uint64(block[0:]), delimiters)*gather>>56 |
		stops(binary.LittleEndian.Uint64(block[8:]), delimiters)*gather>>56<<8 |
		stops(binary.LittleEndian.Uint64(block[16:]), delimiters)*gather>>56<<16 |
		stops(binary.LittleEndian.Uint64(block[24:]), delimiters)*gather>>56<<24)
}

// splitPlain appends the fields from some index on that are unquoted and end with a delimiter
// of one byte, as long as fields has room. It returns where the next field starts.
func splitPlain(fields []field, rows []byte, start int, delimiter, quote byte) ([]field, int) {
	count, room := len(fields), fields[:cap(fields)]
	for at := start; at+32 < len(rows) && rows[start] != quote; at += 32 {
		for found := stopBits((*[32]byte)(rows[at:]), ones*uint64(delimiter)); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros32(found)
			if rows[end] != delimiter || rows[start] == quote || count >= len(room) {
				return room[:count], start
			}
			room[count] = field{start: int32(start), end: int32(end)}
			count, start = count+1, end+1
		}
	}
	return room[:count], start
}

// split takes apart the first row of some text, and returns its length with its line end.
func (d *Dialect) split(r *row, rows []byte, atEnd bool) int {
	delimiter, quote := d.Delimiter[0], d.Quote
	fields, dropped := r.fields[:0], 0
	r.breaks, r.strayText = 0, false
	for at := 0; ; {
		if len(d.Delimiter) == 1 && !d.Spaced && dropped == 0 {
			fields, at = splitPlain(fields, rows, at, delimiter, quote)
		}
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

		atDelimiter := false
		for at < len(rows) {
			if at+8 < len(rows) {
				at += bits.TrailingZeros64(stops(binary.LittleEndian.Uint64(rows[at:]), ones*uint64(delimiter))) >> 3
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
		if len(fields) < maxFields {
			fields = append(fields, f)
		} else {
			dropped++
		}
		if atDelimiter {
			at += len(d.Delimiter)
			if d.Spaced && at < len(rows) && rows[at] == ' ' {
				at++
			}
			continue
		}
		r.text, r.fields, r.width = rows[:at], fields, len(fields)+dropped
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
