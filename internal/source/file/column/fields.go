package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/parse"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
)

// Fields are the columns of a struct or a batch. Each takes at most one value for a row.
type Fields struct {
	Columns []*Column
	Index   *jsonrow.Index

	names       []string
	rows, width int
}

func newFields(fields []arrow.Field, shared *shared) *Fields {
	f := &Fields{names: schema.Names(fields)}
	f.Index = jsonrow.NewIndex(f.names)
	for _, field := range fields {
		c := newColumn(field.Type, shared)
		f.Columns = append(f.Columns, c)
		f.width += c.width
	}
	return f
}

// IsSet reports whether a field has a value since the last row ended.
func (f *Fields) IsSet(field int) bool { return f.Columns[field].length > f.rows }

// SetJSON gives a field its value for the current row.
func (f *Fields) SetJSON(field int, value jsonrow.Value) *Misfit {
	if f.IsSet(field) {
		return NewMisfit(value, "is the second value of this name in one object, counting any letter case; remove or rename one").In(f.names[field])
	}
	if misfit := f.Columns[field].appendJSON(value); misfit != nil {
		return misfit.In(f.names[field])
	}
	return nil
}

// endRows makes NULL what each field lacks of so many more rows.
func (f *Fields) endRows(n int) {
	f.rows += n
	for _, c := range f.Columns {
		for c.length < f.rows {
			c.appendNull()
		}
	}
}

func (f *Fields) reset() {
	f.rows = 0
	for _, c := range f.Columns {
		c.reset()
	}
}

// A batch ends at so many rows, or so many bytes besides its strings.
const maxRows, maxBytes = 8192, 4 << 20

// A Batch collects rows.
type Batch struct {
	*Fields
	schema *arrow.Schema
	shared shared
}

// NewBatch returns an empty batch.
func NewBatch(fields []arrow.Field, times *parse.Times) *Batch {
	b := &Batch{schema: arrow.NewSchema(fields, nil), shared: shared{times: times}}
	b.Fields = newFields(fields, &b.shared)
	return b
}

// Len returns the number of rows that have ended.
func (b *Batch) Len() int { return b.rows }

// EndRows ends n rows, with NULL in the columns that have no values for them, and reports
// whether the batch is full.
func (b *Batch) EndRows(n int) (full bool) {
	b.endRows(n)
	b.shared.rowStart = b.shared.itemBytes
	return b.rows >= maxRows || b.rows*b.width+b.shared.itemBytes >= maxBytes
}

// Rows returns the rows, which are valid until Reset.
func (b *Batch) Rows() arrow.RecordBatch {
	arrays := make([]arrow.Array, len(b.Columns))
	for i, c := range b.Columns {
		arrays[i] = array.MakeFromData(c.data())
	}
	return array.NewRecordBatch(b.schema, arrays, int64(b.rows))
}

// Reset empties the batch.
func (b *Batch) Reset() {
	b.shared.itemBytes, b.shared.rowStart = 0, 0
	b.reset()
}
