// Package source holds what every source hands to the pipeline: a plan of splits, and batches of rows.
package source

import (
	"encoding/json"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A Request tells a source what its plan must fit.
type Request struct {
	// Known are the destination's columns, if it exists. Unless the job states a schema, a source
	// column that matches one takes its name and type.
	Known []arrow.Field
	// Thorough infers the other types from every row, not from a sample.
	Thorough bool
	// Parallelism is how many splits will be read at once.
	Parallelism int
	MaxSplits   int
}

// A Plan says what a source holds. It is stored as JSON between steps.
type Plan struct {
	// Columns are those of every batch. Their names are clean and differ when folded.
	Columns schema.Columns
	// Detail is what else the source needs to read a split, such as which types rest on a sample.
	// Reading fails with failure.WrongGuess at the first value or field that would have changed those.
	Detail json.RawMessage
	// Gaps lists each column that a file lacks, once. It reads as NULL there.
	Gaps []Gap
	// Splits are in source order: of two rows with one key, the later wins a tie.
	Splits []Split
	// Notes tell the user what was decided for them, in a few sentences at most.
	Notes []string
}

// A Gap is a column that some of the input lacks.
type Gap struct {
	Column string
	// Where names the first file without it.
	Where string
}

// A Split is a part of the source that can be read on its own, any number of times.
type Split struct {
	// Bytes measures the work, for progress.
	Bytes int64
	// Detail is the source's own description of the part.
	Detail json.RawMessage
}

// A Batch is some consecutive rows of a split. It is valid only until the call that receives it
// returns, so that a source can reuse its memory.
type Batch struct {
	// Rows includes the dirty rows, with NULL for each value that could not be read.
	Rows arrow.RecordBatch
	// Faults are in order of row, at most one for each.
	Faults []schema.Fault
	Origin Origin
	// BytesDone is how much of [Split.Bytes] has been read.
	BytesDone int64
}

// An Origin says where the rows of a batch came from.
type Origin interface {
	// Position names a row for the user: "/data/orders.csv line 12", "/data/a.parquet row 7".
	Position(row int) string
	// Text returns a row as the source spelled it, or "" if the source is not text.
	Text(row int) string
}
