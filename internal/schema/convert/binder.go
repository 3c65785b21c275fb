package convert

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/parse"
)

// A Binder gives batches other columns. It pairs them by folded name and converts them as a
// [Converter] does, fills those that are absent with NULL, and leaves out the rest.
type Binder struct{ members []member }

// NewBinder returns a binder for batches whose columns are from, in that order. Its error names the column.
func NewBinder(from, to []arrow.Field, times *parse.Times, zone *time.Location) (*Binder, error) {
	return newPlanner(times, zone).binder(from, to)
}

// NewCheckingBinder is [NewBinder] for batches from outside, such as a user's Parquet file. At
// any depth, it also finds strings that are not UTF-8, decimals with more digits than their
// type declares, and values of more than [schema.MaxRowBytes].
func NewCheckingBinder(from, to []arrow.Field, times *parse.Times, zone *time.Location) (*Binder, error) {
	p := newPlanner(times, zone)
	p.checking = true
	return p.binder(from, to)
}

func (p planner) binder(from, to []arrow.Field) (*Binder, error) {
	members, err := p.pair(from, to)
	if err != nil {
		return nil, err
	}
	for i := range members {
		members[i].route = (&Converter{members[i].route}).Convert
	}
	return &Binder{members}, nil
}

// Bind converts a batch. Faults are in order of row, at most one for each, and name the whole path.
func (b *Binder) Bind(batch arrow.RecordBatch) (arrow.RecordBatch, []schema.Fault) {
	columns, faults := convertMembers(b.members, batch.Column, int(batch.NumRows()))
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		// A column that passed through keeps its own nullability and element names.
		fields[i] = b.members[i].Field
		fields[i].Type = column.DataType()
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, batch.NumRows()), faults
}
