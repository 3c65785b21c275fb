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

	commitTried bool
}

// A match is the outcome of one MatchKeys task.
type match struct {
	Output  step.Token `json:"output"`
	Batches int        `json:"batches"`
	// Written has an entry for each batch that was started.
	Written []step.Token `json:"written"`
}

func (l *load) write(ctx workflow.Context) error {
	s := l.Staging
	if l.Writing == nil {
		var plan step.WritePlan
		if err := l.call(ctx, StepPlanWrite, step.PlanWrite, "Plan the write", step.Gather{Planned: l.planned(), Outputs: s.Outputs}, &plan); err != nil {
			return err
		}
		l.Writing = &writing{WritePlan: plan}
	}
	w := l.Writing
	if err := l.runTasks(ctx, StepWrite, l.nextWriteTask); err != nil {
		return err
	}
	l.Result.DirtyRows = s.DirtyRowsURL
	l.Result.Counts = job.Counts{
		RowsRead:       s.RowsRead,
		RowsWritten:    w.RowsInBatches + w.RowsOutdated,
		RowsSuperseded: w.RowsSuperseded,
		RowsRejected:   s.RowsRejected,
	}
	if err := l.Result.Check(); err != nil {
		return fail(failure.Internal, "nothing was committed, because of a bug in Lakeferry: "+err.Error())
	}
	if w.Tasks == 0 {
		return nil
	}
	return l.commit(ctx)
}

// nextWriteTask matches keys first, which gives the other cores batches to write.
func (l *load) nextWriteTask() *task {
	w := l.Writing
	if len(w.Matches) < w.Tasks {
		return l.nextMatch()
	}
	for part, m := range w.Matches {
		if len(m.Written) < m.Batches {
			return l.nextBatch(part, m)
		}
	}
	return nil
}

func (l *load) nextMatch() *task {
	w := l.Writing
	index, m := len(w.Matches), &match{}
	w.Matches = append(w.Matches, m)
	var matched step.KeysMatched
	return &task{
		activity: step.MatchKeys,
		summary:  fmt.Sprintf("Match the keys of part %d of %d", index+1, w.Tasks),
		input:    step.Task{Planned: l.planned(), From: w.Output, Index: index},
		output:   &matched,
		finish: func() error {
			m.Output, m.Batches = matched.Output, matched.Tasks
			w.RowsSuperseded += matched.RowsSuperseded
			w.RowsOutdated += matched.RowsOutdated
			return nil
		},
	}
}

func (l *load) nextBatch(part int, m *match) *task {
	index := len(m.Written)
	m.Written = append(m.Written, "")
	var written step.BatchWritten
	return &task{
		activity: step.WriteBatch,
		summary:  fmt.Sprintf("Write batch %d of %d of part %d", index+1, m.Batches, part+1),
		input:    step.Task{Planned: l.planned(), From: m.Output, Index: index},
		output:   &written,
		finish: func() error {
			m.Written[index] = written.Output
			l.Writing.RowsInBatches += written.Rows
			return nil
		},
	}
}

func (l *load) commit(ctx workflow.Context) error {
	input := step.Gather{Planned: l.planned(), From: l.Writing.Output}
	for _, m := range l.Writing.Matches {
		input.Outputs = append(input.Outputs, m.Written...)
	}
	l.Writing.commitTried = true
	var committed step.Committed
	err := l.call(ctx, StepCommit, step.Commit, fmt.Sprintf("Commit the rows (%d)", l.Result.RowsWritten), input, &committed)
	l.Result.Commit = committed.Instant
	return err
}
