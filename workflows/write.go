package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
)

// writing is how far the staged rows have been turned into the files of one commit.
type writing struct {
	step.WritePlan
	// Matches has an entry for each MatchKeys task that was started.
	Matches        []*match `json:"matches"`
	RowsInBatches  int64    `json:"rowsInBatches"`
	RowsOutdated   int64    `json:"rowsOutdated"`
	RowsSuperseded int64    `json:"rowsSuperseded"`
	RowsDeleted    int64    `json:"rowsDeleted"`
}

// A match is the outcome of one MatchKeys task.
type match struct {
	Output  step.Token `json:"output"`
	Batches int        `json:"batches"`
	// Written has an entry for each batch that was started.
	Written []step.Token `json:"written"`
}

// commitOnce reads the whole source, and only then touches the table, so bad input changes nothing.
func (r *run) commitOnce(ctx workflow.Context) error {
	if r.Writing == nil {
		if err := r.runTasks(ctx, StepRead, r.nextSplit); err != nil {
			return err
		}
		if err := r.storeDirtyRows(ctx); err != nil {
			return err
		}
		if err := r.planWrite(ctx); err != nil {
			return err
		}
	}
	w := r.Writing
	if err := r.runTasks(ctx, StepWrite, r.nextWriteTask); err != nil {
		return err
	}
	r.Result.Counts = job.Counts{RowsWritten: w.RowsInBatches + w.RowsOutdated, RowsDeleted: w.RowsDeleted, RowsSuperseded: w.RowsSuperseded}
	if err := r.count("nothing was committed,"); err != nil || w.Output == "" {
		return err
	}
	return r.commit(ctx)
}

// prepareTable takes the steps before a run's first commit, and returns the output of Clear if it ran.
func (r *run) prepareTable(ctx workflow.Context) (step.Token, error) {
	if !r.Staging.TableReady {
		var table step.TableCreated
		if err := r.call(ctx, StepCreateTable, step.CreateTable, "Create the table if it is missing", r.planned(), &table); err != nil {
			return "", err
		}
		r.Result.Created, r.Staging.TableReady = r.Result.Created || table.Created, true
	}
	if err := r.rollBack(ctx); err != nil || !r.Run.Job.Destination.Hudi.Clears() {
		return "", err
	}
	var cleared step.Cleared
	if err := r.call(ctx, StepClear, step.Clear, "List the file groups to replace", r.planned(), &cleared); err != nil {
		return "", err
	}
	r.Result.FileGroupsCleared = cleared.FileGroups
	return cleared.Output, nil
}

func (r *run) planWrite(ctx workflow.Context) error {
	cleared, err := r.prepareTable(ctx)
	if err != nil {
		return err
	}
	var plan step.WritePlan
	input := step.Gather{Planned: r.planned(), From: cleared, Outputs: r.Staging.Outputs}
	if err := r.call(ctx, StepPlanWrite, step.PlanWrite, "Plan the write", input, &plan); err != nil {
		return err
	}
	r.Writing = &writing{WritePlan: plan}
	return nil
}

// nextWriteTask matches keys first, which gives the other cores batches to write.
func (r *run) nextWriteTask() *task {
	w := r.Writing
	if len(w.Matches) < w.Tasks {
		return r.nextMatch()
	}
	for part, m := range w.Matches {
		if len(m.Written) < m.Batches {
			return r.nextBatch(part, m)
		}
	}
	return nil
}

func (r *run) nextMatch() *task {
	w := r.Writing
	index, m := len(w.Matches), &match{}
	w.Matches = append(w.Matches, m)
	var matched step.KeysMatched
	return &task{
		activity: step.MatchKeys,
		summary:  fmt.Sprintf("Match the keys of part %d of %d", index+1, w.Tasks),
		input:    step.Task{Planned: r.planned(), From: w.Output, Index: index},
		output:   &matched,
		finish: func() error {
			m.Output, m.Batches = matched.Output, matched.Tasks
			w.RowsSuperseded += matched.RowsSuperseded
			w.RowsOutdated += matched.RowsOutdated
			w.RowsDeleted += matched.RowsDeleted
			return nil
		},
	}
}

func (r *run) nextBatch(part int, m *match) *task {
	index := len(m.Written)
	m.Written = append(m.Written, "")
	var written step.BatchWritten
	return &task{
		activity: step.WriteBatch,
		summary:  fmt.Sprintf("Write batch %d of %d of part %d", index+1, m.Batches, part+1),
		input:    step.Task{Planned: r.planned(), From: m.Output, Index: index},
		output:   &written,
		finish: func() error {
			m.Written[index] = written.Output
			r.Writing.RowsInBatches += written.Rows
			return nil
		},
	}
}

func (r *run) commit(ctx workflow.Context) error {
	input := step.Gather{Planned: r.planned(), From: r.Writing.Output}
	for _, m := range r.Writing.Matches {
		input.Outputs = append(input.Outputs, m.Written...)
	}
	var committed step.Committed
	err := r.callCommit(ctx, step.Commit, fmt.Sprintf("Commit the rows (%d)", r.Result.RowsWritten), input, &committed)
	r.recordCommit(committed.Instant)
	return err
}

// callCommit runs a step that publishes rows.
func (r *run) callCommit(ctx workflow.Context, activity, summary string, input, output any) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := r.call(ctx, StepCommit, activity, summary, input, output)
	r.commitTried = err != nil && kindOf(err) != failure.Conflict
	return err
}
