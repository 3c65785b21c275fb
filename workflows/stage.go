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
	// Outputs has an entry for each split that was started.
	Outputs         []step.Token `json:"outputs"`
	BytesRead       int64        `json:"bytesRead"`
	RowsRead        int64        `json:"rowsRead"`
	RowsRejected    int64        `json:"rowsRejected"`
	FirstDirtyRow   string       `json:"firstDirtyRow,omitempty"`
	FirstDirtySplit int          `json:"firstDirtySplit,omitempty"`
	DirtyRowsURL    string       `json:"dirtyRowsURL,omitempty"`
	TableReady      bool         `json:"tableReady,omitempty"`
}

func (l *load) planned() step.Planned { return step.Planned{Run: l.Run, Plan: l.Staging.Plan} }

// stage reads the whole source, and only then creates the table, so bad input changes nothing.
func (l *load) stage(ctx workflow.Context) error {
	if l.Staging == nil {
		summary := "Find the columns and split the source"
		if l.Thorough {
			summary = "Infer the columns from every row and split the source"
		}
		var plan step.SplitPlan
		if err := l.call(ctx, StepPlanSplits, step.PlanSplits, summary, step.PlanSplitsInput{Run: l.Run, Thorough: l.Thorough}, &plan); err != nil {
			return err
		}
		l.Staging, l.Result.Notes = &staging{SplitPlan: plan}, plan.Notes
	}
	s := l.Staging
	if s.Splits == 0 || s.TableReady {
		return nil
	}
	if err := l.runTasks(ctx, StepRead, l.nextSplit); err != nil {
		return err
	}
	if s.RowsRejected > 0 {
		var stored step.DirtyRowsStored
		summary := fmt.Sprintf("Store the dirty rows (%d)", s.RowsRejected)
		if err := l.call(ctx, StepStoreDirtyRows, step.StoreDirtyRows, summary, step.Gather{Planned: l.planned(), Outputs: s.Outputs}, &stored); err != nil {
			return err
		}
		s.DirtyRowsURL = stored.URL
	}
	var table step.TableCreated
	if err := l.call(ctx, StepCreateTable, step.CreateTable, "Create the table if it is missing", l.planned(), &table); err != nil {
		return err
	}
	l.Result.Created = l.Result.Created || table.Created
	s.TableReady = true
	return nil
}

func (l *load) nextSplit() *task {
	s := l.Staging
	index := len(s.Outputs)
	if index == s.Splits {
		return nil
	}
	s.Outputs = append(s.Outputs, "")
	var read step.SplitRead
	return &task{
		activity: step.ReadSplit,
		summary:  fmt.Sprintf("Read split %d of %d", index+1, s.Splits),
		input:    step.Task{Planned: l.planned(), Index: index},
		output:   &read,
		finish:   func() error { return s.add(index, read, l.Run.Job.Dirty) },
	}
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
