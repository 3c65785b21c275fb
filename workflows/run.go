package workflows

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/job"
)

// maxConflicts is how often one commit or service is tried again after meeting another writer.
const maxConflicts = 20

// A run is the whole state of a load or a maintenance, and the input of the workflow that holds
// the table. Each step records its outcome here, so that the workflow can continue as new between
// any two tasks and go on where it was.
type run struct {
	Run    step.Run   `json:"run"`
	Result job.Result `json:"result"`
	// Staging and Writing are nil until planned, and again when they must be planned anew.
	Staging *staging `json:"staging,omitempty"`
	Writing *writing `json:"writing,omitempty"`
	// Services is nil unless a round of them is under way.
	Services *servicing `json:"services,omitempty"`
	// Loaded says that no row is left to commit, so that no failure may lead back to the source.
	Loaded bool `json:"loaded,omitempty"`
	// RowsCommitted counts the rows of committed microbatches. Unlike the result's counts, it outlives a restart.
	RowsCommitted int64 `json:"rowsCommitted,omitempty"`
	// RolledBack says that a maintenance has taken its first step.
	RolledBack bool `json:"rolledBack,omitempty"`
	Thorough   bool `json:"thorough,omitempty"`
	Restarts   int  `json:"restarts,omitempty"`
	Conflicts  int  `json:"conflicts,omitempty"`

	// commitTried says that a commit of rows has failed, and so may have taken effect.
	commitTried bool
	// For the progress query.
	step  string
	child string
}

func (r *run) maintains() bool { return r.Run.Job.Source == job.Source{} }

// holdTable does a run's work, or as much as fits in one history, and then cleans up.
func (r *run) holdTable(ctx workflow.Context, work func() error) (job.Result, error) {
	if err := r.answerQueries(ctx); err != nil {
		return job.Result{}, err
	}
	failed := work()
	switch {
	case failed != nil && ctx.Err() != nil:
		failed = ctx.Err()
	case errors.Is(failed, errHistoryFull):
		return job.Result{}, workflow.NewContinueAsNewError(ctx, workflow.GetInfo(ctx).WorkflowType.Name, r)
	}
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithScheduleToCloseTimeout(ctx, time.Hour)
	var last step.Committed
	err := r.call(ctx, StepCleanUp, step.CleanUp, "Remove staged files", r.Run, &last)
	if failed != nil {
		failed = r.explain(failed, last.Instant, err == nil)
	}
	if failed != nil {
		return job.Result{}, failed
	}
	if err != nil {
		r.note("Staged files are left for a later run to remove: " + messageOf(err))
	}
	return r.Result, nil
}

func (r *run) rollBack(ctx workflow.Context) error {
	var undone step.RolledBack
	err := r.call(ctx, StepRollBack, step.Rollback, "Undo dead writes", r.Run, &undone)
	r.Result.WritesRolledBack += len(undone.Instants)
	return err
}

// outwaitRival pauses after a conflict, and reports whether to try again. The pause is random,
// so that writers who met once do not meet again.
func (r *run) outwaitRival(ctx workflow.Context) bool {
	if r.Conflicts == maxConflicts || ctx.Err() != nil {
		return false
	}
	r.Conflicts++
	longest := min(100*time.Millisecond<<r.Conflicts, 10*time.Second)
	pause := longest
	// A value that could not be decoded leaves the longest pause.
	_ = workflow.SideEffect(ctx, func(workflow.Context) any { return longest/4 + rand.N(longest*3/4) }).Get(&pause) //workflowcheck:ignore
	return r.pause(ctx, StepWait, "Wait for another writer", pause) == nil
}

// note adds each note once, however often its step runs.
func (r *run) note(notes ...string) {
	const most = 100 // notes that name an instant differ in every round of services
	for _, note := range notes {
		if len(r.Result.Notes) < most && !slices.Contains(r.Result.Notes, note) {
			r.Result.Notes = append(r.Result.Notes, note)
		}
	}
}
