package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
)

// microbatching is how far the splits have been committed.
type microbatching struct {
	// Split and Index name the next microbatch. Done and Rows count those before it, and Bytes the splits before it.
	Split int   `json:"split"`
	Index int   `json:"index"`
	Done  int   `json:"done"`
	Bytes int64 `json:"bytes"`
	Rows  int64 `json:"rows"`
	// Read holds the splits from Split on that have been read.
	Read        map[int]step.SplitRead `json:"read,omitempty"`
	ServicesDue bool                   `json:"servicesDue,omitempty"`
}

// commitMicrobatches commits the microbatches in source order, while later splits are read.
// No task is running when it returns.
func (r *run) commitMicrobatches(ctx workflow.Context) error {
	s, m := r.Staging, &r.Staging.Microbatches
	reads := r.newReadAhead(ctx)
	defer reads.stop()
	for m.Split < s.Splits {
		if r.Services != nil {
			reads.drain() // a compaction's tasks take all the memory that the reads may
			if err := r.runServices(ctx); err != nil {
				return err
			}
		}
		read, err := reads.await(m.Split)
		if err == nil && len(s.Outputs) == m.Split {
			err = r.admit(ctx, read)
		}
		switch {
		case err != nil:
		case m.Index == read.Microbatches:
			delete(m.Read, m.Split)
			m.Split, m.Index, m.Bytes = m.Split+1, 0, m.Bytes+read.Bytes
		case m.ServicesDue:
			r.Services, m.ServicesDue = r.servicesAfterCommit(), false
		default:
			err = r.commitMicrobatch(ctx, read)
			if err == nil && workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
				reads.drain()
				return errHistoryFull
			}
		}
		if err != nil {
			return err
		}
	}
	if m.Done == 0 {
		return nil
	}
	return r.count("rows may be missing")
}

// admit counts the next split in order. Its dirty rows are stored before any of its others is committed.
func (r *run) admit(ctx workflow.Context, read step.SplitRead) error {
	s := r.Staging
	s.Outputs = append(s.Outputs, "")
	if err := s.add(len(s.Outputs)-1, read, r.Run.Job.Dirty); err != nil {
		return err
	}
	return r.storeDirtyRows(ctx)
}

func (r *run) commitMicrobatch(ctx workflow.Context, read step.SplitRead) (err error) {
	m := &r.Staging.Microbatches
	summary := fmt.Sprintf("Commit microbatch %d of %d of split %d", m.Index+1, read.Microbatches, m.Split+1)
	var committed step.MicrobatchCommitted
	for {
		input := step.Microbatch{Planned: r.planned(), Split: m.Split, From: read.Output, Index: m.Index}
		if m.Done == 0 {
			input.Cleared, err = r.prepareTable(ctx)
		}
		if err == nil {
			err = r.callCommit(ctx, step.CommitMicrobatch, summary, input, &committed)
		}
		if err == nil {
			break
		}
		if kindOf(err) != failure.Conflict || !r.outwaitRival(ctx) {
			return err
		}
		err = nil
	}
	r.recordCommit(committed.Instant)
	m.Index, m.Done, m.ServicesDue, r.Conflicts = m.Index+1, m.Done+1, committed.ServicesDue, 0
	total := &r.Result.Counts
	total.RowsWritten += committed.RowsWritten
	total.RowsDeleted += committed.RowsDeleted
	total.RowsSuperseded += committed.RowsSuperseded
	total.RowsSkipped += committed.RowsSkipped
	m.Rows = total.RowsWritten + total.RowsDeleted + total.RowsSuperseded + total.RowsSkipped
	r.RowsCommitted = max(r.RowsCommitted, m.Rows)
	return nil
}
