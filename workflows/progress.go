package workflows

import (
	"math"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/job"
)

// ProgressQuery is answered with a [Progress] by [Migrate] and by its child.
const ProgressQuery = "lakeferry.progress"

// The steps of a run, as [Progress] and job.StepTime name them.
const (
	StepResolve        = "resolve"
	StepWait           = "wait"
	StepPlanSplits     = "plan splits"
	StepRead           = "read"
	StepStoreDirtyRows = "store dirty rows"
	StepCreateTable    = "create table"
	StepPlanWrite      = "plan write"
	StepWrite          = "write"
	StepCommit         = "commit"
	StepCleanUp        = "clean up"
)

// Progress says how far a run has come, counting finished tasks only.
type Progress struct {
	Step string `json:"step,omitempty"`
	// Child is the ID of the workflow to ask instead, once the run holds the table.
	Child string `json:"child,omitempty"`
	// Rows have been read or written in this step.
	Rows int64 `json:"rows,omitempty"`
	// Done and Total measure the step: in bytes for [StepRead], in rows for [StepWrite], else not at all.
	Done  int64 `json:"done,omitempty"`
	Total int64 `json:"total,omitempty"`
}

func (l *load) answerQueries(ctx workflow.Context) error {
	return workflow.SetQueryHandler(ctx, ProgressQuery, func() (Progress, error) {
		p := Progress{Step: l.step, Child: l.child}
		switch s, w := l.Staging, l.Writing; l.step {
		case StepRead:
			p.Rows, p.Done, p.Total = s.RowsRead, s.BytesRead, s.Bytes
		case StepWrite:
			p.Rows = w.RowsInBatches + w.RowsOutdated
			p.Done, p.Total = p.Rows, s.RowsRead-s.RowsRejected-w.RowsSuperseded
		}
		return p, nil
	})
}

// enter makes a step the current one, and returns the function that adds its time to the result.
func (l *load) enter(ctx workflow.Context, name string) (leave func()) {
	l.step = name
	workflow.SetCurrentDetails(ctx, "Step: "+name)
	began := workflow.Now(ctx)
	return func() {
		i := slices.IndexFunc(l.Result.Steps, func(s job.StepTime) bool { return s.Step == name })
		if i < 0 {
			i, l.Result.Steps = len(l.Result.Steps), append(l.Result.Steps, job.StepTime{Step: name})
		}
		seconds := l.Result.Steps[i].Seconds + workflow.Now(ctx).Sub(began).Seconds()
		l.Result.Steps[i].Seconds = math.Round(seconds*1000) / 1000
	}
}
