package workflows

import (
	"math"
	"slices"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/job"
)

// ProgressQuery is answered with a [Progress] by [Migrate], [Maintain] and their children.
const ProgressQuery = "lakeferry.progress"

// The steps of a run, as [Progress] and job.StepTime name them.
const (
	StepResolve          = "resolve"
	StepWait             = "wait"
	StepPlanSplits       = "plan splits"
	StepRead             = "read"
	StepStoreDirtyRows   = "store dirty rows"
	StepCreateTable      = "create table"
	StepRollBack         = "roll back"
	StepClear            = "clear"
	StepPlanWrite        = "plan write"
	StepWrite            = "write"
	StepCommit           = "commit"
	StepPlanCompaction   = "plan compaction"
	StepCompact          = "compact"
	StepCommitCompaction = "commit compaction"
	StepClean            = "clean"
	StepArchive          = "archive"
	StepCleanUp          = "clean up"
)

// StepMicrobatches is what [Progress] shows for the reads and commits of microbatches, which overlap.
const StepMicrobatches = "microbatches"

// Progress says how far a run has come, counting finished tasks only.
type Progress struct {
	Step string `json:"step,omitempty"`
	// Child is the ID of the workflow to ask instead, once the run holds the table.
	Child string `json:"child,omitempty"`
	// Rows have been read or written in this step.
	Rows int64 `json:"rows,omitempty"`
	// Done and Total measure the step: in bytes for [StepRead] and [StepMicrobatches], in rows for
	// [StepWrite], in tasks for [StepCompact], else not at all.
	Done  int64 `json:"done,omitempty"`
	Total int64 `json:"total,omitempty"`
}

func (r *run) answerQueries(ctx workflow.Context) error {
	return workflow.SetQueryHandler(ctx, ProgressQuery, func() (Progress, error) {
		p := Progress{Step: r.step, Child: r.child}
		switch s, w := r.Staging, r.Writing; {
		case s != nil && r.microbatched() && (r.step == StepRead || r.step == StepCommit):
			m := s.Microbatches
			p.Step, p.Rows, p.Done, p.Total = StepMicrobatches, m.Rows, m.Bytes, s.Bytes
			if read := m.Read[m.Split]; read.Microbatches > 0 {
				p.Done += read.Bytes * int64(m.Index) / int64(read.Microbatches)
			}
		case s != nil && r.step == StepRead:
			p.Rows, p.Done, p.Total = s.RowsRead, s.BytesRead, s.Bytes
		case w != nil && r.step == StepWrite:
			p.Rows = w.RowsInBatches + w.RowsOutdated
			p.Done, p.Total = p.Rows, s.RowsRead-s.RowsRejected-w.RowsSuperseded-w.RowsDeleted
		case r.step == StepCompact && r.Services.Compaction != nil:
			c := r.Services.Compaction
			p.Rows, p.Done, p.Total = c.Rows, int64(c.TasksDone), int64(c.Tasks)
		}
		return p, nil
	})
}

// enter makes a step the current one, and returns the function that adds its time to the result.
func (r *run) enter(ctx workflow.Context, name string) (leave func()) {
	r.step = name
	workflow.SetCurrentDetails(ctx, "Step: "+name)
	began := workflow.Now(ctx)
	return func() {
		i := slices.IndexFunc(r.Result.Steps, func(s job.StepTime) bool { return s.Step == name })
		if i < 0 {
			i, r.Result.Steps = len(r.Result.Steps), append(r.Result.Steps, job.StepTime{Step: name})
		}
		seconds := r.Result.Steps[i].Seconds + workflow.Now(ctx).Sub(began).Seconds()
		r.Result.Steps[i].Seconds = math.Round(seconds*1000) / 1000
	}
}
