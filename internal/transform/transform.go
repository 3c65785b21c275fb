// Package transform changes rows between a source and a sink, as a job asks.
package transform

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/scalar"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/job"
)

// A Transform is what happens to every row of one run. It is stored as JSON between steps.
type Transform struct {
	Newline job.Newline
	// ImportTimeField gets ImportTime, whatever the source holds.
	ImportTimeField string
	ImportTime      arrow.Timestamp
	// MarkLive says that the table has a column for deletes and the source has not, so no row is one.
	MarkLive bool
}

// New fits a job to the columns of its source and of its table, which has none if it is new.
func New(j job.Job, source, known []arrow.Field, now time.Time) (Transform, error) {
	t := Transform{
		Newline: j.Newline, ImportTime: arrow.Timestamp(now.UnixMicro()),
		MarkLive: schema.Find(known, sink.DeleteColumn) >= 0 && schema.Find(source, sink.DeleteColumn) < 0,
	}
	name := j.ImportTimeField
	problem := ""
	switch i := schema.Find(known, name); {
	case name == "":
	case len(known) == 0 && schema.CleanName(name) != name:
		problem = fmt.Sprintf("%q cannot name a column; write %s", name, schema.CleanName(name))
	case len(known) == 0 && schema.Find(source, name) >= 0:
		problem = fmt.Sprintf("the source has a column %q already; choose another name for the one the new table gains", name)
	case len(known) == 0:
		t.ImportTimeField = name
	case i < 0:
		problem = fmt.Sprintf("the table has no column %q; name one of its timestamp columns", name)
	case known[i].Type.ID() != arrow.TIMESTAMP:
		problem = fmt.Sprintf("the table's column %q is %s; name a timestamp column", name, schema.TypeName(known[i].Type))
	default:
		t.ImportTimeField = known[i].Name
	}
	if problem != "" {
		return t, failure.InField("importTimeField", "%s", problem)
	}
	return t, nil
}

// A constant is a column that has one value in every row.
type constant struct {
	name  string
	value scalar.Scalar
}

func (t Transform) constants() (constants []constant) {
	if t.ImportTimeField != "" {
		constants = append(constants, constant{t.ImportTimeField, scalar.NewTimestampScalar(t.ImportTime, schema.Timestamp)})
	}
	if t.MarkLive {
		constants = append(constants, constant{sink.DeleteColumn, scalar.NewBooleanScalar(false)})
	}
	return constants
}

// Columns returns the columns that [Transform.Apply] makes of the source's.
func (t Transform) Columns(source []arrow.Field) []arrow.Field {
	columns := slices.Clone(source)
	for _, c := range t.constants() {
		field := arrow.Field{Name: c.name, Type: c.value.DataType(), Nullable: true}
		if i := schema.Find(columns, c.name); i >= 0 {
			columns[i] = field
		} else {
			columns = append(columns, field)
		}
	}
	return columns
}

// Apply returns a batch as the job wants it, and the rows that cannot be made so.
func (t Transform) Apply(batch arrow.RecordBatch) (arrow.RecordBatch, []schema.Fault, error) {
	constants := t.constants()
	joinsLines := t.Newline.Mode == job.NewlineDelete || t.Newline.Mode == job.NewlineReplace
	if !joinsLines && constants == nil {
		return batch, nil, nil
	}
	fields, rows := t.Columns(batch.Schema().Fields()), int(batch.NumRows())
	columns := make([]arrow.Array, len(fields))
	copy(columns, batch.Columns())
	var faults []schema.Fault
	if joinsLines {
		joiner := lineJoiner{replacer: strings.NewReplacer("\r\n", t.Newline.With, "\r", t.Newline.With, "\n", t.Newline.With), with: len(t.Newline.With)}
		for i, column := range batch.Columns() {
			joined, found, err := joiner.column(fields[i].Name, column)
			if err != nil {
				return nil, nil, err
			}
			columns[i], faults = joined, append(faults, found...)
		}
	}
	for _, c := range constants {
		values, err := scalar.MakeArrayFromScalar(c.value, rows, memory.DefaultAllocator)
		if err != nil {
			return nil, nil, err
		}
		columns[schema.Find(fields, c.name)] = values
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(rows)), faults, nil
}
