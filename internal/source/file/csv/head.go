package csv

import (
	"bytes"
	"io"
	"slices"
	"unicode"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

// The layout is judged by the first rows that are not blank, as many as fit both limits.
const headRows, headBytes = 64, 1 << 20

// A head is the start of a file, read in one dialect.
type head struct {
	dialect Dialect
	rows    []headRow
	// header indexes the row below any title.
	header int
	// stop is needsMore or unclosed if the rows end there, on stopLine.
	stop     int
	stopLine int64
}

type headRow struct {
	row
	line int64
	// next is the offset of what follows the row.
	next       int
	afterBlank bool
}

// bestHead reads the start of a file with each likely delimiter, and keeps the reading in which
// the most rows agree with the header. It returns io.EOF if all rows are blank.
func bestHead(window *text.Window, hints Hints) (*head, error) {
	delimiters := []string{",", ";", "\t", "|"}
	if hints.Dialect.Delimiter != "" {
		delimiters = []string{hints.Dialect.Delimiter}
	} else if hints.Tabs {
		delimiters = []string{"\t", ",", ";", "|"}
	}
	expected := map[string]bool{}
	for _, name := range hints.Names {
		expected[schema.FoldName(name)] = true
	}
	for {
		var best *head
		var bestScore []int
		for i, delimiter := range delimiters {
			dialect := hints.Dialect
			dialect.Delimiter = delimiter
			if i > 0 && delimiter[0] == dialect.Quote {
				continue
			}
			h := readHead(window, dialect, hints, expected)
			if score := h.score(hints, expected); best == nil || slices.Compare(score, bestScore) > 0 {
				best, bestScore = h, score
			}
		}
		switch {
		case best.stop == needsMore && (len(best.rows) == 0 || len(window.Rest()) < headBytes):
			if err := window.Fill(); err != nil {
				return nil, err
			}
		case len(best.rows) > 0:
			return best, nil
		case best.stop == unclosed:
			return nil, unclosedQuote(window, best.stopLine)
		default:
			return nil, io.EOF
		}
	}
}

func readHead(window *text.Window, dialect Dialect, hints Hints, expected map[string]bool) *head {
	read := func(spaced bool) *head {
		dialect.Spaced = spaced
		h := &head{dialect: dialect}
		h.readRows(window)
		if !hints.NoHeader && hints.SkipLines == nil {
			h.header = h.findHeader(expected)
		}
		return h
	}
	if dialect.Delimiter != " " && bytes.Contains(window.Rest(), []byte(dialect.Delimiter+" ")) {
		if h := read(true); h.isSpaced() {
			return h
		}
	}
	return read(false)
}

func (h *head) readRows(window *text.Window) {
	rest := window.Rest()
	r := headRow{line: window.Line()}
	for len(h.rows) < headRows && (r.next < len(rest) || !window.AtEnd()) {
		length := h.dialect.split(&r.row, rest[r.next:], window.AtEnd())
		if length < 0 {
			h.stop, h.stopLine = length, r.line
			return
		}
		r.next += length
		blank := r.isBlank()
		if !blank {
			h.rows = append(h.rows, r)
			r.fields = make([]field, 0, len(r.fields))
		}
		r.line += int64(r.breaks) + 1
		r.afterBlank = blank
	}
}

// isSpaced reports whether a space follows every delimiter that comes before unquoted text.
func (h *head) isSpaced() bool {
	spaced := false
	for _, r := range h.rows[h.header:] {
		for _, f := range r.fields[1:] {
			switch {
			case f.quoted:
				spaced = spaced || r.text[f.start-2] == ' '
			case r.text[f.start-1] == ' ':
				spaced = true
			case f.end > f.start:
				return false
			}
		}
	}
	return spaced
}

// score ranks the readings of one file, by its first element that differs.
func (h *head) score(hints Hints, expected map[string]bool) []int {
	if len(h.rows) == 0 {
		return []int{0}
	}
	header := h.rows[h.header]
	familiar := 0
	if !hints.NoHeader {
		familiar = header.matches(expected)
	} else if header.width >= len(hints.Names) && header.used() <= len(hints.Names) {
		familiar = 1
	}
	if header.width == 1 || header.strayText {
		return []int{familiar}
	}
	agreeing := 0
	for _, r := range h.rows[h.header:] {
		if r.width >= header.used() && r.used() <= header.width && !r.strayText {
			agreeing++
		}
	}
	if hints.Tabs && h.dialect.Delimiter == "\t" {
		agreeing += headRows
	}
	return []int{familiar, agreeing, header.width}
}

// findHeader returns the index of the first row, unless that is plainly part of a title.
func (h *head) findHeader(expected map[string]bool) int {
	width := usualWidth(h.rows)
	for i, r := range h.rows {
		matches := r.matches(expected)
		familiar := matches > 1 && 2*matches >= r.filled()
		if !familiar && h.mayBeTitle(i, width) {
			continue
		}
		// Only a row that looks like a header can show that those above it are not one.
		if i > 0 && !familiar {
			valuesBelow := slices.ContainsFunc(h.rows[i+1:], func(below headRow) bool { return below.hasValue() })
			plain := !r.hasValue() && (valuesBelow || width > 2 && h.rows[0].filled() == 1)
			if r.used() > width || r.startsWithValue() || !plain && !r.afterBlank || h.rows[0].matches(expected) > matches {
				return 0
			}
		}
		return i
	}
	return 0
}

// mayBeTitle reports whether a row is too sparse for a header, or is set apart and of another width.
func (h *head) mayBeTitle(i, width int) bool {
	if i+1 == len(h.rows) {
		return false
	}
	filled := h.rows[i].filled()
	return filled < width && (filled <= 2 || 2*filled <= width) && slices.ContainsFunc(h.rows[i+1:], func(r headRow) bool { return r.filled() > filled }) ||
		h.rows[i].width != width && h.rows[i+1].afterBlank
}

// usualWidth returns the most common width of rows; of two, the one that reaches that count last.
func usualWidth(rows []headRow) int {
	counts, usual := map[int]int{}, 0
	for _, r := range rows {
		if counts[r.width]++; counts[r.width] >= counts[usual] {
			usual = r.width
		}
	}
	return usual
}

// usedWidth returns the last field in which some row of this width has a value.
func usedWidth(rows []headRow, width int) int {
	used := 0
	for _, r := range rows {
		if r.width == width {
			used = max(used, r.used())
		}
	}
	return used
}

func (r *row) count(holds func(content []byte) bool) int {
	n := 0
	for i := range r.fields {
		if holds(bytes.TrimSpace(r.content(i))) {
			n++
		}
	}
	return n
}

func (r *row) filled() int { return r.count(func(content []byte) bool { return len(content) > 0 }) }

func (r *row) matches(names map[string]bool) int {
	if len(names) == 0 {
		return 0
	}
	return r.count(func(content []byte) bool { return names[schema.FoldName(string(content))] })
}

func (r *row) hasValue() bool { return r.count(isValue) > 0 }

func (r *row) startsWithValue() bool { return isValue(r.content(0)) }

// isValue reports whether a field looks like a number or date rather than a name.
func isValue(content []byte) bool {
	return !bytes.ContainsFunc(content, unicode.IsLetter) && bytes.ContainsFunc(content, unicode.IsDigit)
}
