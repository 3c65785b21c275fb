package workflows

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
)

// How often a run goes back to an earlier step before it fails.
const (
	maxRestarts  = 3
	maxConflicts = 20
)

// A load is the whole state of a run, and the input of the workflow that holds the table.
// Each step records its outcome here, so that the workflow can continue as new between any two
// tasks and go on where it was.
type load struct {
	Run    step.Run   `json:"run"`
	Result job.Result `json:"result"`
	// Staging and Writing are nil until planned, and again when they must be planned anew.
	Staging   *staging `json:"staging,omitempty"`
	Writing   *writing `json:"writing,omitempty"`
	Thorough  bool     `json:"thorough,omitempty"`
	Restarts  int      `json:"restarts,omitempty"`
	Conflicts int      `json:"conflicts,omitempty"`

	// For the progress query.
	step  string
	child string
}

func runLoad(ctx workflow.Context, l load) (job.Result, error) {
	if err := l.answerQueries(ctx); err != nil {
		return job.Result{}, err
	}
	err := l.stageAndWrite(ctx)
	for err != nil && ctx.Err() == nil && l.goBack(ctx, err) {
		err = l.stageAndWrite(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		err = ctx.Err()
	case errors.Is(err, errHistoryFull):
		return job.Result{}, workflow.NewContinueAsNewError(ctx, loadType, l)
	}
	return l.cleanUp(ctx, err)
}

func (l *load) stageAndWrite(ctx workflow.Context) error {
	if err := l.stage(ctx); err != nil || l.Staging.Splits == 0 {
		return err
	}
	return l.write(ctx)
}

// goBack forgets the steps that a failure has made void, and reports whether to go on.
func (l *load) goBack(ctx workflow.Context, err error) bool {
	switch kind := kindOf(err); {
	case kind == failure.WrongGuess && !l.Thorough:
		l.Thorough, l.Staging = true, nil
	case (kind == failure.StartOver || kind == failure.WrongGuess) && l.Restarts < maxRestarts:
		l.Restarts++
		l.Staging = nil
	case kind == failure.Conflict && l.Conflicts < maxConflicts:
		l.Conflicts++
		if l.pause(ctx, StepWait, "Wait for another writer", l.conflictPause(ctx)) != nil {
			return false
		}
	default:
		return false
	}
	l.Writing = nil
	return true
}

// conflictPause is random, so that writers who met once do not meet again.
func (l *load) conflictPause(ctx workflow.Context) time.Duration {
	longest := min(100*time.Millisecond<<l.Conflicts, 10*time.Second)
	pause := longest
	// A value that could not be decoded leaves the longest pause.
	_ = workflow.SideEffect(ctx, func(workflow.Context) any { return longest/4 + rand.N(longest*3/4) }).Get(&pause) //workflowcheck:ignore
	return pause
}

// cleanUp runs last, whatever happened, and has the last word on whether the run committed.
func (l *load) cleanUp(ctx workflow.Context, failed error) (job.Result, error) {
	ctx, _ = workflow.NewDisconnectedContext(ctx)
	ctx = workflow.WithScheduleToCloseTimeout(ctx, time.Hour)
	var committed step.Committed
	err := l.call(ctx, StepCleanUp, step.CleanUp, "Remove staged files", l.Run, &committed)
	if committed.Instant != "" {
		l.Result.Commit, failed = committed.Instant, nil
	}
	switch {
	case failed != nil && err != nil && l.Writing != nil && l.Writing.commitTried:
		return job.Result{}, fail(kindOf(failed), fmt.Sprintf(
			"%s; the commit may still have taken effect, so look at the table's timeline", messageOf(failed)))
	case failed != nil:
		return job.Result{}, failed
	case err != nil:
		l.Result.Notes = append(l.Result.Notes, "Staged files are left for a later run to remove: "+messageOf(err))
	}
	return l.Result, nil
}
