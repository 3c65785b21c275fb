package file

import (
	"bytes"
	"unicode/utf8"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/column"
	"github.com/lakeferry/lakeferry/internal/source/file/csv"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

// A binding pairs a field of a file with the column that it fills.
type binding struct {
	field, index int
	column       *column.Column
}

// readCSV collects rows until there is an error, which is io.EOF at the end.
func (r *reader) readCSV(window *text.Window, p piece) error {
	layout := r.detail.Layouts[p.Layout]
	columns := nameSetOf(schema.Names(r.columns))
	var bindings []binding
	for field, name := range layout.Names {
		if index := columns.find(name); index >= 0 {
			bindings = append(bindings, binding{field, index, r.batch.Columns[index]})
		}
	}
	folders := r.bindFolders(p.Name, r.columns)
	isText, notText := utf8.Valid, "is not valid UTF-8; set source.file.csv.encoding to the file's encoding"
	if p.Encoding != "" {
		// A decoder puts U+FFFD in place of the bytes that it cannot read.
		isText = func(value []byte) bool { return !bytes.ContainsRune(value, utf8.RuneError) }
		notText = "is not valid " + p.Encoding + "; set source.file.csv.encoding to the file's encoding"
	}
	nullValue := r.spec.CSV.NullValue

	for rows := csv.NewReader(window, layout); ; {
		record, malformed, err := rows.Next()
		if err != nil {
			return err
		}
		if malformed != "" {
			if err := r.endRow(record, nil, &column.Misfit{Reason: malformed}); err != nil {
				return err
			}
			continue
		}
		var first *column.Misfit
		allText := isText(window.Text(record))
		for _, b := range bindings {
			value, quoted := rows.Field(b.field)
			if len(value) == 0 || string(value) == nullValue {
				if !quoted || !b.column.IsText() {
					b.column.AppendNull()
					continue
				}
			} else if guess := r.guesses[b.index]; guess != nil && guess.AddText(value, r.times) {
				if err := r.checkGuess(b.index, record.Line, value); err != nil {
					return err
				}
			}
			var misfit *column.Misfit
			if allText || isText(value) || b.column.IsBinary() && p.Encoding == "" {
				misfit = b.column.AppendText(value)
			} else {
				b.column.AppendNull()
				misfit = column.NewMisfit(value, notText)
			}
			if misfit != nil && first == nil {
				first = misfit.In(r.columns[b.index].Name)
			}
		}
		if err := r.endRow(record, folders, first); err != nil {
			return err
		}
	}
}
