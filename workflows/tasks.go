package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// A worker sends heartbeats at 0.8 of this, so a shorter one would leave a busy worker no margin.
	heartbeatTimeout = 10 * time.Second
	maxAttempts      = 6
)

// errHistoryFull means that the workflow must continue as new. No task is running.
var errHistoryFull = errors.New("the history is full")

// A task is one activity of a step.
type task struct {
	activity, summary string
	input, output     any
	// finish is called once output is filled.
	finish func() error
}

func (r *run) start(ctx workflow.Context, t *task) workflow.Future {
	options := workflow.GetActivityOptions(ctx)
	options.TaskQueue = r.Run.Job.Resources.TaskQueue
	options.Summary = t.summary
	options.StartToCloseTimeout = 24 * time.Hour
	options.HeartbeatTimeout = heartbeatTimeout
	options.WaitForCancellation = true // or CleanUp would race the tasks it cleans up after
	options.RetryPolicy = &temporal.RetryPolicy{InitialInterval: 200 * time.Millisecond, MaximumAttempts: maxAttempts}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), t.activity, t.input)
}

// call runs a step that is a single activity.
func (r *run) call(ctx workflow.Context, stepName, activity, summary string, input, output any) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	defer r.enter(ctx, stepName)()
	return unwrapped(r.start(ctx, &task{activity: activity, summary: summary, input: input}).Get(ctx, output))
}

// runTasks runs the tasks of a step, as many at once as the run allows. It asks next again after
// each task, since one may lead to more. The first failure cancels the others, and no task is
// running when it returns.
func (r *run) runTasks(ctx workflow.Context, stepName string, next func() *task) error {
	defer r.enter(ctx, stepName)()
	taskCtx, cancel := workflow.WithCancel(ctx)
	defer cancel()
	var (
		selector = workflow.NewSelector(ctx)
		running  int
		full     bool
		failed   error
	)
	for {
		for taskCtx.Err() == nil && !full && running < r.Run.Parallelism {
			t := next()
			if t == nil {
				break
			}
			running++
			selector.AddFuture(r.start(taskCtx, t), func(f workflow.Future) {
				running--
				err := unwrapped(f.Get(ctx, t.output))
				if err == nil {
					err = t.finish()
				}
				if err != nil && failed == nil {
					failed = err
					cancel()
				}
			})
		}
		if running == 0 {
			break
		}
		selector.Select(ctx)
		full = workflow.GetInfo(ctx).GetContinueAsNewSuggested()
	}
	if failed == nil && full {
		return errHistoryFull
	}
	if failed == nil {
		return ctx.Err()
	}
	return failed
}

func (r *run) pause(ctx workflow.Context, stepName, summary string, d time.Duration) error {
	defer r.enter(ctx, stepName)()
	return workflow.NewTimerWithOptions(ctx, d, workflow.TimerOptions{Summary: summary}).Get(ctx, nil)
}
