// Package pipeline carries rows from a source to a sink, one step at a time.
package pipeline

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/job"
)

// A Pipeline runs the steps of any job whose places its links can reach.
type Pipeline struct {
	Links link.Set
}

var errUnbuilt = errors.New("not built yet")

func (p Pipeline) Resolve(ctx context.Context, in step.Run) (step.Resolved, error) {
	return step.Resolved{}, errUnbuilt
}
func (p Pipeline) PlanSplits(ctx context.Context, in step.PlanSplitsInput) (step.SplitPlan, error) {
	return step.SplitPlan{}, errUnbuilt
}
func (p Pipeline) ReadSplit(ctx context.Context, in step.Task, report func(step.Progress)) (step.SplitRead, error) {
	return step.SplitRead{}, errUnbuilt
}
func (p Pipeline) StoreDirtyRows(ctx context.Context, in step.Gather) (step.DirtyRowsStored, error) {
	return step.DirtyRowsStored{}, errUnbuilt
}
func (p Pipeline) CreateTable(ctx context.Context, in step.Planned) (step.TableCreated, error) {
	return step.TableCreated{}, errUnbuilt
}
func (p Pipeline) PlanWrite(ctx context.Context, in step.Gather) (step.WritePlan, error) {
	return step.WritePlan{}, errUnbuilt
}
func (p Pipeline) MatchKeys(ctx context.Context, in step.Task) (step.KeysMatched, error) {
	return step.KeysMatched{}, errUnbuilt
}
func (p Pipeline) WriteBatch(ctx context.Context, in step.Task, report func(step.Progress)) (step.BatchWritten, error) {
	return step.BatchWritten{}, errUnbuilt
}
func (p Pipeline) Commit(ctx context.Context, in step.Gather) (step.Committed, error) {
	return step.Committed{}, errUnbuilt
}
func (p Pipeline) CleanUp(ctx context.Context, in step.Run) (step.Committed, error) {
	return step.Committed{}, errUnbuilt
}

// Fingerprint identifies the work that a job resolves to: it changes when the job or its input files do.
func (p Pipeline) Fingerprint(ctx context.Context, j job.Job) (string, error) { return "", errUnbuilt }

// A Report is what a run would do, found without changing anything.
type Report struct {
	Table string
	// Creates says that the table does not exist yet.
	Creates bool
	// Settings describe the table, as it is or would be created: type, key and so on.
	Settings []Setting
	Columns  []ColumnMapping
	// Sample is the first few rows, as the table would hold them.
	Sample                 arrow.RecordBatch
	Splits                 int
	Bytes, Rows, DirtyRows int64
	// FirstDirtyRows describes the first few of DirtyRows.
	FirstDirtyRows []string
	Notes          []string
}

// A Setting is one property of a table.
type Setting struct{ Name, Value string }

// A ColumnMapping says where one column of the table gets its values.
type ColumnMapping struct {
	Name, Type string
	// SourceType is empty if the source lacks the column.
	SourceType string
	// Added says that an existing table gains the column.
	Added bool
}

// Check reads the whole source as a run would, and writes nothing.
func (p Pipeline) Check(ctx context.Context, j job.Job) (Report, error) { return Report{}, errUnbuilt }
