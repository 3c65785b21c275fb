package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
)

// maxRestarts is how often a run reads its source again before it fails.
const maxRestarts = 3

// loadTable is the child of [Migrate] that holds the table.
func loadTable(ctx workflow.Context, r run) (job.Result, error) {
	return r.holdTable(ctx, func() error {
		for !r.Loaded {
			if err := r.load(ctx); err != nil && !r.goBack(ctx, err) {
				return err
			}
		}
		return r.runServices(ctx)
	})
}

func (r *run) microbatched() bool {
	return r.Run.Job.Destination.Hudi.CommitMode == job.CommitMicrobatch
}

// load takes the source's rows as far as their last commit.
func (r *run) load(ctx workflow.Context) error {
	err := r.planSplits(ctx)
	if err == nil && r.Staging.Plan != "" {
		if r.microbatched() {
			err = r.commitMicrobatches(ctx)
		}
		// A source with no microbatch may still have a table to create, or a clear to publish.
		if err == nil && r.Staging.Microbatches.Done == 0 {
			err = r.commitOnce(ctx)
		}
	}
	if err != nil {
		return err
	}
	if r.Result.Commit != "" {
		r.Services = r.servicesAfterCommit()
	}
	r.Loaded, r.Conflicts, r.Staging, r.Writing = true, 0, nil, nil
	return nil
}

// goBack forgets the steps that a failure has made void, and reports whether to go on.
func (r *run) goBack(ctx workflow.Context, err error) bool {
	switch kind := kindOf(err); {
	case ctx.Err() != nil || r.Services != nil: // a service has had its own tries
		return false
	case kind == failure.WrongGuess && !r.Thorough:
		r.Thorough, r.Staging = true, nil
	case (kind == failure.StartOver || kind == failure.WrongGuess) && r.Restarts < maxRestarts:
		r.Restarts++
		r.Staging = nil
	case kind == failure.Conflict && r.outwaitRival(ctx):
	default:
		return false
	}
	r.Writing = nil
	return true
}
