package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
)

// staging is how far the source has been read into the table's storage.
type staging struct {
	step.SplitPlan
	// Outputs has an entry for each split that was started or, with microbatches, whose turn has come.
	Outputs         []step.Token `json:"outputs"`
	BytesRead       int64        `json:"bytesRead"`
	RowsRead        int64        `json:"rowsRead"`
	RowsRejected    int64        `json:"rowsRejected"`
	FirstDirtyRow   string       `json:"firstDirtyRow,omitempty"`
	FirstDirtySplit int          `json:"firstDirtySplit,omitempty"`
	// RowsStored is how many of RowsRejected the run's file of dirty rows holds.
	RowsStored   int64         `json:"rowsStored,omitempty"`
	TableReady   bool          `json:"tableReady,omitempty"`
	Microbatches microbatching `json:"microbatches,omitzero"`
}

func (r *run) planned() step.Planned { return step.Planned{Run: r.Run, Plan: r.Staging.Plan} }

func (r *run) planSplits(ctx workflow.Context) error {
	if r.Staging != nil {
		return nil
	}
	summary := "Find the columns and split the source"
	if r.Thorough {
		summary = "Infer the columns from every row and split the source"
	}
	var plan step.SplitPlan
	if err := r.call(ctx, StepPlanSplits, step.PlanSplits, summary, step.PlanSplitsInput{Run: r.Run, Thorough: r.Thorough}, &plan); err != nil {
		return err
	}
	r.Staging, r.Result.Notes, r.Result.Counts, r.Result.DirtyRows = &staging{SplitPlan: plan}, plan.Notes, job.Counts{}, ""
	return nil
}

func (r *run) readTask(index int) *task {
	return &task{
		activity: step.ReadSplit,
		summary:  fmt.Sprintf("Read split %d of %d", index+1, r.Staging.Splits),
		input:    step.Task{Planned: r.planned(), Index: index},
	}
}

func (r *run) nextSplit() *task {
	s := r.Staging
	index := len(s.Outputs)
	if index == s.Splits {
		return nil
	}
	s.Outputs = append(s.Outputs, "")
	var read step.SplitRead
	t := r.readTask(index)
	t.output, t.finish = &read, func() error { return s.add(index, read, r.Run.Job.Dirty) }
	return t
}

// storeDirtyRows brings the run's file of dirty rows up to date.
func (r *run) storeDirtyRows(ctx workflow.Context) error {
	s := r.Staging
	if s.RowsStored == s.RowsRejected {
		return nil
	}
	var stored step.DirtyRowsStored
	summary := fmt.Sprintf("Store the dirty rows (%d)", s.RowsRejected)
	if err := r.call(ctx, StepStoreDirtyRows, step.StoreDirtyRows, summary, step.Gather{Planned: r.planned(), Outputs: s.Outputs}, &stored); err != nil {
		return err
	}
	s.RowsStored, r.Result.DirtyRows = s.RowsRejected, stored.URL
	return nil
}

// count completes the result's counts, and fails unless they add up. state says what is in the table then.
func (r *run) count(state string) error {
	r.Result.RowsRead, r.Result.RowsRejected = r.Staging.RowsRead, r.Staging.RowsRejected
	if err := r.Result.Check(); err != nil {
		return fail(failure.Internal, state+" because of a bug in Lakeferry: "+err.Error())
	}
	return nil
}

func (s *staging) add(index int, read step.SplitRead, dirty job.Dirty) error {
	if read.RowsRejected > 0 && (s.RowsRejected == 0 || index < s.FirstDirtySplit) {
		s.FirstDirtyRow, s.FirstDirtySplit = read.FirstDirtyRow, index
	}
	s.Outputs[index] = read.Output
	s.BytesRead += read.Bytes
	s.RowsRead += read.RowsRead
	s.RowsRejected += read.RowsRejected
	if err := dirty.Check(s.RowsRejected, s.FirstDirtyRow); err != nil {
		return fail(failure.BadInput, err.Error())
	}
	return nil
}
