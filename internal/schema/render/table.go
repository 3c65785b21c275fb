package render

import (
	"bufio"
	"bytes"
	"strconv"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/rivo/uniseg"
)

const (
	// Widths come from the first rows, up to either limit.
	sampleRows, sampleBytes = 1000, 4 << 20
	// maxWidth keeps one long value from padding every row. A wider value is shown whole, and
	// pushes the rest of its own row to the right.
	maxWidth  = 80
	columnGap = 2
	null      = "NULL"
)

// A tableWriter aligns rows for a terminal.
type tableWriter struct {
	out        *bufio.Writer
	header     []string
	widths     []int
	alignRight []bool
	// sample holds the rows that wait for the widths to be settled.
	sample     [][]string
	sampleSize int
	settled    bool
	buffer     []byte
}

func newTableWriter(out *bufio.Writer, columns []arrow.Field) *tableWriter {
	w := &tableWriter{out: out}
	for _, column := range columns {
		name, id := Printable(column.Name), column.Type.ID()
		w.header = append(w.header, name)
		w.widths = append(w.widths, uniseg.StringWidth(name))
		w.alignRight = append(w.alignRight, arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id))
	}
	return w
}

func (w *tableWriter) Write(rows arrow.RecordBatch) error {
	for row := range int(rows.NumRows()) {
		cells := make([]string, len(w.header))
		for i := range cells {
			cells[i] = w.cell(rows.Column(i), row)
		}
		if err := w.add(cells); err != nil {
			return err
		}
	}
	return nil
}

func (w *tableWriter) cell(column arrow.Array, row int) string {
	if column.IsNull(row) {
		return null
	}
	if w.buffer = AppendText(w.buffer[:0], column, row); string(w.buffer) == null {
		return strconv.Quote(null)
	}
	return Printable(string(w.buffer))
}

func (w *tableWriter) add(cells []string) error {
	if w.settled {
		return w.writeLine(cells)
	}
	for i, cell := range cells {
		w.widths[i] = max(w.widths[i], min(uniseg.StringWidth(cell), maxWidth))
		w.sampleSize += len(cell)
	}
	if w.sample = append(w.sample, cells); len(w.sample) < sampleRows && w.sampleSize < sampleBytes {
		return nil
	}
	return w.settle()
}

// settle writes the header and the sample.
func (w *tableWriter) settle() error {
	rule := make([]string, len(w.widths))
	for i, width := range w.widths {
		rule[i] = strings.Repeat("-", width)
	}
	lines := append([][]string{w.header, rule}, w.sample...)
	w.settled, w.sample = true, nil
	for _, cells := range lines {
		if err := w.writeLine(cells); err != nil {
			return err
		}
	}
	return nil
}

func (w *tableWriter) writeLine(cells []string) error {
	line := w.buffer[:0]
	for i, cell := range cells {
		before, after := 0, max(w.widths[i]-uniseg.StringWidth(cell), 0)
		if w.alignRight[i] {
			before, after = after, before
		}
		line = append(appendRepeated(line, ' ', before), cell...)
		line = appendRepeated(line, ' ', after+columnGap)
	}
	w.buffer = append(bytes.TrimRight(line, " "), '\n')
	_, err := w.out.Write(w.buffer)
	return err
}

func (w *tableWriter) Close() error {
	if !w.settled {
		if err := w.settle(); err != nil {
			return err
		}
	}
	return w.out.Flush()
}

// steersTerminal reports whether r could move the cursor, start a command or reorder the line.
func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || (r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}

// Printable spells the characters that a terminal would act on as Go does: \n, \x1b, \u202e.
func Printable(text string) string {
	if !strings.ContainsFunc(text, steersTerminal) {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if steersTerminal(r) {
			escaped.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
