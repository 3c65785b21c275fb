package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

// A Layout is what it takes to read any row of a file.
type Layout struct {
	Dialect
	// Names are the columns' names: clean, and different when folded.
	Names []string
	// A row has one of these two widths. They exceed the columns if lines end with a delimiter.
	HeaderWidth, RowWidth int
}

// Hints are what is known of a file before it is read.
type Hints struct {
	// Dialect has no Delimiter if that is to be found.
	Dialect  Dialect
	NoHeader bool
	// SkipLines is nil if a title above the header is to be found.
	SkipLines *int
	// Names are those that the header is likely to hold or, without one, the columns in order.
	Names []string
	// Tabs says that the file's name promises tabs.
	Tabs bool
}

// Inspect finds a file's layout and moves the window to its first row. The notes say what was
// decided. It returns io.EOF if there is neither a header nor a row.
func Inspect(window *text.Window, hints Hints) (layout *Layout, notes []string, err error) {
	if err := skipPreamble(window, &hints); err != nil {
		return nil, nil, err
	}
	head, err := bestHead(window, hints)
	if err != nil {
		return nil, nil, err
	}
	if head.header > 0 {
		title := head.rows[0]
		notes = append(notes, fmt.Sprintf("%s is taken as the header, and the title above it (%.60q) is skipped; "+
			"set source.file.csv.skipLines to choose another line.", window.Position(head.rows[head.header].line), title.text))
	}
	first := head.rows[head.header]
	layout = &Layout{Dialect: head.dialect, HeaderWidth: first.width, RowWidth: first.width}
	if hints.NoHeader {
		head.nameByPosition(layout, hints.Names)
	} else {
		if !utf8.Valid(first.text) || bytes.IndexByte(first.text, 0) >= 0 {
			return nil, nil, window.Errorf(first.line, "is not UTF-8 text; set source.file.csv.encoding, or source.file.format if the file is not CSV")
		}
		for _, note := range head.nameByHeader(layout) {
			notes = append(notes, window.Position(first.line)+" "+note)
		}
		window.Skip(first.next)
	}
	if len(layout.Names) > schema.MaxColumns || first.width > maxFields {
		return nil, nil, window.Errorf(first.line, "has more than %d columns, which is the limit; split the file", schema.MaxColumns)
	}
	return layout, notes, nil
}

// skipPreamble passes over the stated lines, and the line in which Excel names the delimiter.
func skipPreamble(window *text.Window, hints *Hints) error {
	for i := 0; hints.SkipLines != nil && i < *hints.SkipLines; i++ {
		if _, err := window.NextLine(); err != nil {
			return err
		}
	}
	start, err := window.Peek(len("sep=;\n"))
	if err != nil || text.IndexBreak(start) != len("sep=;") || !bytes.EqualFold(start[:4], []byte("sep=")) {
		return err
	}
	if c := start[4]; hints.Dialect.Delimiter == "" && c != hints.Dialect.Quote && c < utf8.RuneSelf {
		hints.Dialect.Delimiter = string(c)
	}
	_, err = window.NextLine()
	return err
}

func (h *head) nameByPosition(layout *Layout, stated []string) {
	width := usualWidth(h.rows)
	if slices.ContainsFunc(h.rows, func(r headRow) bool { return r.width == len(stated) }) {
		width = len(stated)
	}
	layout.HeaderWidth, layout.RowWidth = width, width
	columns := width
	if len(stated) > 0 {
		columns = max(min(width, len(stated)), usedWidth(h.rows, width))
	}
	for i := range min(columns, maxFields) {
		if i < len(stated) {
			layout.Names = append(layout.Names, stated[i])
		} else {
			layout.Names = append(layout.Names, positionalName(i))
		}
	}
}

// positionalName is Spark's name for a column without one.
func positionalName(i int) string { return fmt.Sprintf("_c%d", i) }

func (h *head) nameByHeader(layout *Layout) (notes []string) {
	header, rows := h.rows[h.header], h.rows[h.header+1:]
	columns := max(header.used(), usedWidth(rows, header.width), 1)
	// Either the header or the rows may end with a delimiter that the other lacks.
	if width := usualWidth(rows); width >= columns && width <= maxFields && usedWidth(rows, width) <= columns {
		layout.RowWidth = width
	}
	taken, repeats := map[string]bool{}, map[string]int{}
	for i := range min(columns, len(header.fields)) {
		given := strings.TrimSpace(string(header.content(i)))
		if header.fields[i].escaped {
			given = string(h.dialect.unescape(nil, []byte(given)))
		}
		if given == "" {
			given = positionalName(i)
		}
		name := schema.CleanName(given)
		for folded := schema.FoldName(given); taken[schema.FoldName(name)]; {
			repeats[folded]++
			name = fmt.Sprintf("%s_%d", schema.CleanName(given), repeats[folded]+1)
		}
		if name != schema.CleanName(given) && len(notes) == 0 {
			notes = append(notes, fmt.Sprintf("repeats the name %q, so field %d is called %s.", given, i+1, name))
		}
		taken[schema.FoldName(name)] = true
		layout.Names = append(layout.Names, name)
	}
	if header.startsWithValue() {
		notes = append(notes, "is taken as the header, but looks like data; if it is, set source.file.csv.header to false.")
	}
	return notes
}
