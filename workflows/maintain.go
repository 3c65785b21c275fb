package workflows

import (
	"encoding/json"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/job"
)

func maintain(ctx workflow.Context, text json.RawMessage) (job.Result, error) {
	m, err := job.ParseMaintenance(text) //workflowcheck:ignore
	if err != nil {
		return job.Result{}, invalid(err)
	}
	return begin(ctx, m.Job(), &servicing{Left: m.ServicesInOrder()})
}

// maintainTable is the child of [Maintain] that holds the table.
func maintainTable(ctx workflow.Context, r run) (job.Result, error) {
	return r.holdTable(ctx, func() error {
		if !r.RolledBack {
			if err := r.rollBack(ctx); err != nil {
				return err
			}
			r.RolledBack = true
		}
		return r.runServices(ctx)
	})
}
