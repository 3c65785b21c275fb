package embedded

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
)

const fingerprintMemo = "fingerprint"

// A fate is what becomes of the run that a killed process left.
type fate int

const (
	noEarlierRun fate = iota
	resumed
	cancelled
)

// reviveEarlierRun readies an open run to go on if it does the same work, and otherwise to clean
// up. It comes before the worker starts, so that a run that is out of date does no more work.
func reviveEarlierRun(ctx context.Context, c client.Client, fingerprint string) (fate, error) {
	parent, err := describeOpen(ctx, c, workflowID)
	if parent == nil {
		return noEarlierRun, err
	}
	var recorded string
	memo := parent.GetWorkflowExecutionInfo().GetMemo().GetFields()[fingerprintMemo]
	if err := converter.GetDefaultDataConverter().FromPayload(memo, &recorded); err != nil {
		return noEarlierRun, err
	}
	decided := resumed
	if fingerprint == "" || recorded != fingerprint || parent.GetWorkflowExtendedInfo().GetCancelRequested() {
		decided = cancelled
	}
	for _, pending := range parent.GetPendingChildren() {
		child, err := describeOpen(ctx, c, pending.GetWorkflowId())
		if child != nil {
			err = revive(ctx, c, child, decided)
		}
		if err != nil {
			return noEarlierRun, err
		}
	}
	return decided, revive(ctx, c, parent, decided)
}

// describeOpen returns nil unless the workflow is running.
func describeOpen(ctx context.Context, c client.Client, id string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	description, err := c.DescribeWorkflowExecution(ctx, id, "")
	if description.GetWorkflowExecutionInfo().GetStatus() != enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		return nil, unlessGone(err)
	}
	return description, nil
}

// revive spares a workflow the timeouts by which Temporal would learn that its worker is dead:
// holding the lock, we know.
func revive(ctx context.Context, c client.Client, open *workflowservice.DescribeWorkflowExecutionResponse, decided fate) error {
	execution := open.GetWorkflowExecutionInfo().GetExecution()
	_, err := c.WorkflowService().ResetStickyTaskQueue(ctx, &workflowservice.ResetStickyTaskQueueRequest{
		Namespace: client.DefaultNamespace, Execution: execution,
	})
	if err == nil && decided == cancelled {
		err = c.CancelWorkflow(ctx, execution.GetWorkflowId(), "")
	}
	for _, activity := range open.GetPendingActivities() {
		if err == nil && activity.GetState() != enums.PENDING_ACTIVITY_STATE_SCHEDULED {
			killed := temporal.NewApplicationError("the process was killed", "")
			err = unlessGone(c.CompleteActivityByID(ctx, client.DefaultNamespace,
				execution.GetWorkflowId(), execution.GetRunId(), activity.GetActivityId(), nil, killed))
		}
	}
	return err
}

func unlessGone(err error) error {
	if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
		return nil
	}
	return err
}
