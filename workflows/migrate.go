package workflows

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/job"
)

// migrate takes the job undecoded, so that a typo fails the run with a message of our own.
func migrate(ctx workflow.Context, text json.RawMessage) (job.Result, error) {
	j, err := job.Parse(text) //workflowcheck:ignore
	if err != nil {
		return job.Result{}, invalid(err)
	}
	return begin(ctx, j, nil)
}

// begin resolves a job and runs it. A job with no source runs only the services given.
func begin(ctx workflow.Context, j job.Job, services *servicing) (job.Result, error) {
	info := workflow.GetInfo(ctx)
	if j.Resources.TaskQueue == "" {
		j.Resources.TaskQueue = info.TaskQueueName
	}
	r := run{
		Run:      step.Run{Job: j.WithDefaults(), ID: info.WorkflowExecution.RunID},
		Result:   job.Result{PlannedTime: plannedTime(ctx)},
		Services: services,
	}
	// A wrong guess cannot be taken back once a microbatch is committed.
	r.Thorough = r.microbatched()
	if err := r.answerQueries(ctx); err != nil {
		return job.Result{}, err
	}
	var resolved step.Resolved
	if err := r.call(ctx, StepResolve, step.Resolve, "Find the table", r.Run, &resolved); err != nil {
		return job.Result{}, err
	}
	r.Run.Parallelism, r.Result.Table = max(1, resolved.Parallelism), resolved.Table
	return awaitTable(ctx, r)
}

func plannedTime(ctx workflow.Context) time.Time {
	scheduled := temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")
	if at, found := workflow.GetTypedSearchAttributes(ctx).GetTime(scheduled); found {
		return at.UTC()
	}
	return workflow.GetInfo(ctx).WorkflowStartTime.UTC()
}

// awaitTable does the run's work in a child named after the table. Temporal allows one open workflow
// for each ID, so jobs on one table take turns. It is a workflow of its own so that a long wait
// can continue as new without resolving the job again.
func awaitTable(ctx workflow.Context, r run) (job.Result, error) {
	if err := r.answerQueries(ctx); err != nil {
		return job.Result{}, err
	}
	childType, summary := loadType, "Load "+markdownText(r.Run.Job.Name)
	if r.maintains() {
		childType, summary = maintainTableType, "Maintain the table"
	}
	childCtx := workflow.WithChildOptions(ctx, workflow.ChildWorkflowOptions{
		WorkflowID:          tableWorkflowID(r.Result.Table),
		TaskQueue:           r.Run.Job.Resources.TaskQueue,
		WorkflowTaskTimeout: workflow.GetInfo(ctx).WorkflowTaskTimeout,
		StaticSummary:       summary,
		// Even if this run is terminated, the child must clean up.
		ParentClosePolicy:   enums.PARENT_CLOSE_POLICY_REQUEST_CANCEL,
		WaitForCancellation: true,
	})
	for pause := time.Second; ctx.Err() == nil; pause = min(2*pause, 15*time.Second) {
		child := workflow.ExecuteChildWorkflow(childCtx, childType, r)
		var started workflow.Execution
		if child.GetChildWorkflowExecution().Get(ctx, &started) == nil {
			r.child = started.ID
		}
		var result job.Result
		err := child.Get(ctx, &result)
		if _, busy := errors.AsType[*temporal.ChildWorkflowExecutionAlreadyStartedError](err); !busy {
			return result, unwrapped(err)
		}
		if err := r.pause(ctx, StepWait, "Wait for another job on the table", pause); err != nil {
			return job.Result{}, err
		}
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return job.Result{}, workflow.NewContinueAsNewError(ctx, awaitTableType, r)
		}
	}
	return job.Result{}, ctx.Err()
}

// tableWorkflowID returns the table's URL. The SDK sends IDs in headers, which must be ASCII,
// and Temporal's SQL stores take 255 characters; a URL that does not fit ends in its digest.
func tableWorkflowID(table string) string {
	const limit = 255
	id := strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, table)
	if id == table && len(id) <= limit {
		return id
	}
	digest := fmt.Sprintf("#%x", sha256.Sum256([]byte(table))) //workflowcheck:ignore
	return id[:min(len(id), limit-len(digest))] + digest
}

// markdownText escapes text for a summary, and cuts it to fit Temporal's 400 bytes.
func markdownText(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if escaped.Len() > 300 {
			return escaped.String() + "…"
		}
		if strings.ContainsRune("\\`*_[]()<>#!|~&:@$", r) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(r)
	}
	return escaped.String()
}
