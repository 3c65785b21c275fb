package file

import (
	"bytes"
	"cmp"
	"slices"
	"unicode/utf8"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/column"
	"github.com/lakeferry/lakeferry/internal/source/file/csv"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

// A csvReader reads one piece of a CSV file.
type csvReader struct {
	*reader
	rows     *csv.Reader
	encoding string
	// misfits has, for each row of a block, the first reason why it is dirty.
	misfits []*column.Misfit
}

func (r *reader) readCSV(window *text.Window, p piece) error {
	layout := r.detail.Layouts[p.Layout]
	c := csvReader{reader: r, rows: csv.NewReader(window, layout), encoding: p.Encoding}
	if slices.ContainsFunc(r.batch.Columns, (*column.Column).IsNested) {
		c.rows.OneAtATime() // a short row may need much memory
	}
	columns := nameSetOf(schema.Names(r.columns))
	var targets []int
	for _, name := range layout.Names {
		targets = append(targets, columns.find(name))
	}
	for {
		if err := c.rows.Next(); err != nil {
			return r.unlessEnd(err)
		}
		c.misfits = append(c.misfits[:0], make([]*column.Misfit, len(c.rows.Records))...)
		for row, reason := range c.rows.Malformed {
			if reason != "" {
				c.misfits[row] = &column.Misfit{Reason: reason}
			}
		}
		allText := c.isText(c.rows.Text())
		for field, target := range targets {
			if target >= 0 {
				if err := c.convert(field, target, allText); err != nil {
					return err
				}
			}
		}
		if err := r.endRows(c.rows.Records, c.misfits); err != nil {
			return err
		}
	}
}

// convert appends one field of each row of the block to a column.
func (c *csvReader) convert(field, target int, allText bool) error {
	to := c.batch.Columns[target]
	values := c.rows.Column(field, c.spec.CSV.NullValue, to.IsText())
	for row := 0; row < len(values) && c.guesses[target] != nil; row++ {
		if value := values[row]; string(value) != c.spec.CSV.NullValue && c.guesses[target].AddText(value, c.times) {
			if err := c.checkGuess(target, c.rows.Records[row].Line, value); err != nil {
				return err
			}
		}
	}
	report := func(row int, misfit *column.Misfit) {
		if c.misfits[row] == nil {
			c.misfits[row] = misfit.In(c.columns[target].Name)
		}
	}
	if !allText && (!to.IsBinary() || c.encoding != "") {
		for row, value := range values {
			if !c.isText(value) {
				values[row] = nil
				report(row, column.NewMisfit(value, "is not valid "+cmp.Or(c.encoding, "UTF-8")+"; set source.file.csv.encoding to the file's encoding"))
			}
		}
	}
	to.AppendTexts(values, report)
	return nil
}

func (c *csvReader) isText(value []byte) bool {
	if c.encoding == "" {
		return utf8.Valid(value)
	}
	// A decoder puts U+FFFD in place of the bytes that it cannot read.
	return !bytes.Contains(value, []byte("\uFFFD"))
}
