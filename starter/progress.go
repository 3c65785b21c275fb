package starter

import (
	"context"
	"time"

	"go.temporal.io/sdk/converter"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/workflows"
)

// Progress says how far a run has come, counting what its running tasks have reported.
type Progress struct {
	// Step is one of the Step constants of package workflows, or empty between two workflows.
	Step string
	// Rows have been read or written in this step.
	Rows int64
	// Done is how much of the step's Total is done. Total is 0 if the step has no measure.
	Done, Total int64
	// Retrying is the error of a task that is being tried again, if there is one.
	Retrying string
}

// Progress asks the run how far it has come. That needs a live worker.
func (r Run) Progress(ctx context.Context) (Progress, error) {
	id := r.id
	finished, err := r.query(ctx, id)
	if err == nil && finished.Child != "" {
		id = finished.Child
		finished, err = r.query(ctx, id)
	}
	if err != nil {
		return Progress{}, err
	}
	description, err := r.client.DescribeWorkflowExecution(ctx, id, "")
	if err != nil {
		return Progress{}, err
	}
	p := Progress{Step: finished.Step, Rows: finished.Rows, Done: finished.Done, Total: finished.Total}
	for _, pending := range description.GetPendingActivities() {
		if message := pending.GetLastFailure().GetMessage(); message != "" {
			p.Retrying = message
		}
		var running step.Progress
		// Details that a host's codec has encrypted leave only the finished tasks counted.
		_ = converter.GetDefaultDataConverter().FromPayloads(pending.GetHeartbeatDetails(), &running)
		switch activity := pending.GetActivityType().GetName(); {
		case p.Step == workflows.StepRead && activity == step.ReadSplit:
			p.Rows, p.Done = p.Rows+running.Rows, p.Done+running.Bytes
		case p.Step == workflows.StepWrite && activity == step.WriteBatch:
			p.Rows, p.Done = p.Rows+running.Rows, p.Done+running.Rows
		case p.Step == workflows.StepCompact && activity == step.Compact:
			p.Rows += running.Rows
		}
	}
	return p, nil
}

func (r Run) query(ctx context.Context, workflowID string) (workflows.Progress, error) {
	var progress workflows.Progress
	answer, err := r.client.QueryWorkflow(ctx, workflowID, "", workflows.ProgressQuery)
	if err == nil {
		err = answer.Get(&progress)
	}
	return progress, err
}

// Watch is like [Run.Result], and meanwhile calls show with the run's progress at each interval.
// Progress that cannot be had is passed over. Show is not called once Watch has returned.
func (r Run) Watch(ctx context.Context, interval time.Duration, show func(Progress)) (job.Result, error) {
	watching, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(interval); ; {
			select {
			case <-tick:
				if progress, err := r.Progress(watching); err == nil && progress.Step != "" {
					show(progress)
				}
			case <-watching.Done():
				return
			}
		}
	}()
	defer func() { stop(); <-stopped }()
	return r.Result(ctx)
}
