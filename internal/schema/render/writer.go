package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Formats lists what [NewWriter] accepts.
var Formats = []string{"table", "csv", "jsonl"}

// A Writer writes rows as text.
type Writer interface {
	// Write keeps no reference to rows.
	Write(rows arrow.RecordBatch) error
	// Close writes what is buffered. It does not close the underlying writer.
	Close() error
}

// NewWriter returns a writer of rows with these columns in one of the [Formats].
func NewWriter(w io.Writer, format string, columns []arrow.Field) (Writer, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	switch format {
	case "table":
		return newTableWriter(out, columns), nil
	case "csv":
		_, err := out.Write(append(appendCSVHeader(nil, columns), '\n'))
		return &lineWriter{out: out, appendRow: appendCSVRow}, err
	case "jsonl":
		return &lineWriter{out: out, appendRow: AppendJSONRow}, nil
	}
	return nil, fmt.Errorf("%q is not a format; use one of %s", format, strings.Join(Formats, ", "))
}

// A lineWriter writes a format in which each row stands alone.
type lineWriter struct {
	out       *bufio.Writer
	appendRow func(dst []byte, rows arrow.RecordBatch, row int) []byte
	line      []byte
}

func (w *lineWriter) Write(rows arrow.RecordBatch) error {
	for row := range int(rows.NumRows()) {
		w.line = append(w.appendRow(w.line[:0], rows, row), '\n')
		if _, err := w.out.Write(w.line); err != nil {
			return err
		}
	}
	return nil
}

func (w *lineWriter) Close() error { return w.out.Flush() }
