// Package starter starts Lakeferry jobs on a Temporal cluster, follows them and returns their results.
package starter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	"github.com/google/uuid"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/workflows"
)

// A Run is one execution of a job.
type Run struct {
	client client.Client
	id     string
}

// Start validates a job and starts it. Unless options say otherwise, it runs on the job's task
// queue under an ID made of the job's name and a random part. An ID that is in use is an error.
func Start(ctx context.Context, c client.Client, j job.Job, options client.StartWorkflowOptions) (Run, error) {
	if err := j.Validate(); err != nil {
		return Run{}, err
	}
	return start(ctx, c, workflows.Migrate, j, j, options)
}

// Maintain validates a maintenance and starts it, as [Start] does a job.
func Maintain(ctx context.Context, c client.Client, m job.Maintenance, options client.StartWorkflowOptions) (Run, error) {
	if err := m.Validate(); err != nil {
		return Run{}, err
	}
	return start(ctx, c, workflows.Maintain, m, m.Job(), options)
}

func start(ctx context.Context, c client.Client, workflowType string, input any, j job.Job, options client.StartWorkflowOptions) (Run, error) {
	// The SDK sends the ID in a header, which must be ASCII.
	options.ID = cmp.Or(options.ID, fmt.Sprintf("%.200s-%s", url.PathEscape(j.Name), uuid.NewString()))
	options.TaskQueue = cmp.Or(options.TaskQueue, j.Resources.TaskQueue, job.DefaultTaskQueue)
	options.WorkflowExecutionErrorWhenAlreadyStarted = true
	if _, err := c.ExecuteWorkflow(ctx, options, workflowType, input); err != nil {
		return Run{}, fmt.Errorf("start job %q: %w", j.Name, err)
	}
	return Attach(c, options.ID), nil
}

// Attach returns the latest run with this workflow ID, whoever started it.
func Attach(c client.Client, workflowID string) Run { return Run{c, workflowID} }

// ID returns the run's workflow ID.
func (r Run) ID() string { return r.id }

// Cancel asks the run to stop and clean up. [Run.Result] waits for that; it returns
// [ErrCancelled] or, if the run had already committed rows, a [Failure] that says so or the result.
func (r Run) Cancel(ctx context.Context) error { return r.client.CancelWorkflow(ctx, r.id, "") }

// ErrCancelled is the error of a run that was cancelled before it committed rows.
var ErrCancelled = errors.New("the run was cancelled, and committed nothing")

// The kinds of [Failure] that the job's owner can mend.
const (
	InvalidJob = string(failure.InvalidJob)
	BadInput   = string(failure.BadInput)
)

// A Failure is why a run failed.
type Failure struct {
	// Kind is [InvalidJob], [BadInput] or another of the types that [workflows.Migrate] lists.
	Kind string
	// Field is the job field at fault, such as destination.hudi.primaryKey, if there is one.
	Field   string
	Message string
}

func (f *Failure) Error() string { return f.Message }

// Result waits for the run to end. The error of a run that failed is a *[Failure].
func (r Run) Result(ctx context.Context) (job.Result, error) {
	var result job.Result
	err := r.client.GetWorkflow(ctx, r.id, "").Get(ctx, &result)
	if temporal.IsCanceledError(err) {
		return result, ErrCancelled
	}
	if application, is := errors.AsType[*temporal.ApplicationError](err); is {
		failed := &Failure{Kind: application.Type(), Message: application.Message()}
		_ = application.Details(&failed.Field) // not every failure has a field
		return result, failed
	}
	return result, err
}
