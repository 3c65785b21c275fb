// Package basefile reads and writes Hudi's Parquet base files.
package basefile

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
)

// Positions of Hudi's meta columns, which come before the table's own.
const (
	CommitTimeColumn = iota
	SequenceColumn
	KeyColumn
	PartitionColumn
	FileNameColumn
	MetaColumns
)

// Sizes of a row group before it is encoded: a full one, and one too small to be worth keeping apart.
const (
	RowGroupBytes      = 32 << 20
	SmallRowGroupBytes = 4 << 20
)

// A Layout is the columns of a table's base files.
type Layout struct {
	// Schema is without the meta columns; Fields and Columns are with them.
	Schema   *avro.Schema
	Fields   []arrow.Field
	Columns  []*write.Column
	withMeta string
}

// NewLayout lays out a table's schema.
func NewLayout(schema *avro.Schema, lists write.ListLayout) *Layout {
	withMeta := schema.WithMeta()
	return &Layout{Schema: schema, Fields: withMeta.Fields(), Columns: write.NewColumns(withMeta.Fields(), lists), withMeta: withMeta.String()}
}

// Keyed picks, from something for each column, the key's and those of the table's own columns.
// Rows have this shape until they are given to a file, which supplies the other meta columns.
func Keyed[T any](columns []T) []T {
	return slices.Concat(columns[KeyColumn:KeyColumn+1], columns[MetaColumns:])
}

// WithoutMeta returns the table's own columns of stored rows.
func WithoutMeta(stored arrow.RecordBatch) arrow.RecordBatch {
	return array.NewRecordBatch(arrow.NewSchema(stored.Schema().Fields()[MetaColumns:], nil), stored.Columns()[MetaColumns:], stored.NumRows())
}

// DeleteColumn returns the position of the column that makes a row a delete of its key, or -1.
func DeleteColumn(fields []arrow.Field) int {
	return slices.IndexFunc(fields, func(f arrow.Field) bool {
		return f.Type.ID() == arrow.BOOL && strings.EqualFold(f.Name, "_hoodie_is_deleted")
	})
}

// IsDelete reports whether a row is a delete, given the [DeleteColumn].
func IsDelete(columns []arrow.Array, deleteColumn, row int) bool {
	return deleteColumn >= 0 && columns[deleteColumn].IsValid(row) && columns[deleteColumn].(*array.Boolean).Value(row)
}

// OneString returns an array of one value.
func OneString(value string) arrow.Array {
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	builder.Append(value)
	return builder.NewArray()
}

// Sequence returns the _hoodie_commit_seqno of every row that an instant writes. Nothing in Hudi
// needs it to differ between rows, and a constant costs neither time nor space.
func Sequence(instant string) string { return instant + "_0_0" }
