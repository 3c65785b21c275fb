// Package sink holds what every sink hands to the pipeline.
package sink

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/scratch"
)

// DeleteColumn names the boolean column that marks a row as a delete.
const DeleteColumn = "_hoodie_is_deleted"

// A Target is the table that a run's rows are made for. It is stored between steps.
type Target struct {
	// Creates says that the table does not exist yet.
	Creates bool
	// Compaction is the job's mode, or off if the table has no logs to compact.
	Compaction string
	// Settings describe the table to the user.
	Settings []Setting
	// Notes tell the user what was decided for them.
	Notes []string
	// Detail is the sink's own description of the table.
	Detail []byte
}

// A Setting is one property of a table.
type Setting struct{ Name, Value string }

// A Writer takes the rows of one split.
type Writer interface {
	// Columns are those that batches must have.
	Columns() []arrow.Field
	// Write takes the rows of a batch that have no fault. It returns the faults it was given and
	// those it found, as [schema.FirstFaults] does.
	Write(rows arrow.RecordBatch, faults []schema.Fault) ([]schema.Fault, error)
	// Key returns the key of a row of the last batch, or "" if it has none.
	Key(row int) string
	// Finish stores what the sink's later steps need to know of the split.
	Finish() (staged scratch.Ref, microbatches int, err error)
}

// A Microbatch is one of those that a split's [Writer] staged.
type Microbatch struct {
	// Job is the job's name, and Input identifies its splits.
	Job, Input   string
	Split, Index int
	// Staged is what the writer's Finish returned. Cleared is the output of Clear, or zero.
	Staged, Cleared scratch.Ref
}
