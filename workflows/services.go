package workflows

import (
	"fmt"

	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
)

// servicePlanOnly is a compaction that is planned, and left for someone else to execute.
const servicePlanOnly = "plan compaction"

// servicing is how far one round of table services has come.
type servicing struct {
	// Left lists the services that are not done, the current one first.
	Left []string `json:"left"`
	// Compaction is nil until planned, and again when it must be planned anew.
	Compaction *compacting `json:"compaction,omitempty"`
}

type compacting struct {
	step.CompactionPlan
	// Written has an entry for each task that was started.
	Written   []step.Token `json:"written"`
	TasksDone int          `json:"tasksDone"`
	Rows      int64        `json:"rows"`
}

// servicesAfterCommit returns the round that follows a commit of rows.
func (r *run) servicesAfterCommit() *servicing {
	switch r.Staging.Compaction {
	case job.CompactionSync:
		return &servicing{Left: []string{job.ServiceCompact, job.ServiceClean, job.ServiceArchive}}
	case job.CompactionAsync:
		return &servicing{Left: []string{servicePlanOnly}}
	}
	return &servicing{Left: []string{job.ServiceClean, job.ServiceArchive}}
}

// runServices ends the round that is under way, if there is one. A failure leaves it in place.
func (r *run) runServices(ctx workflow.Context) error {
	for s := r.Services; s != nil && len(s.Left) > 0; {
		err := r.runService(ctx, s.Left[0])
		switch kind := kindOf(err); {
		case err == nil:
			s.Left, r.Conflicts = s.Left[1:], 0
		case (kind == failure.Conflict || kind == failure.StartOver) && r.outwaitRival(ctx):
			s.Compaction = nil
		default:
			return err
		}
	}
	r.Services = nil
	return nil
}

func (r *run) runService(ctx workflow.Context, service string) (err error) {
	switch service {
	case job.ServiceCompact:
		for more := true; more && err == nil; {
			more, err = r.compact(ctx)
		}
	case servicePlanOnly:
		var plan step.CompactionPlan
		if plan, err = r.planCompaction(ctx, false); plan.Instant != "" {
			r.Result.CompactionPlanned = plan.Instant
		}
	case job.ServiceClean:
		var cleaned step.Cleaned
		err = r.call(ctx, StepClean, step.Clean, "Delete the files that no retained commit needs", r.Run, &cleaned)
		r.Result.FilesCleaned += cleaned.Files
		r.note(cleaned.Notes...)
	case job.ServiceArchive:
		var archived step.Archived
		err = r.call(ctx, StepArchive, step.Archive, "Archive old instants", r.Run, &archived)
		r.Result.InstantsArchived += archived.Instants
		r.note(archived.Notes...)
	}
	return err
}

func (r *run) planCompaction(ctx workflow.Context, execute bool) (plan step.CompactionPlan, err error) {
	input := step.PlanCompactionInput{Run: r.Run, Execute: execute}
	err = r.call(ctx, StepPlanCompaction, step.PlanCompaction, "Plan the compaction", input, &plan)
	r.note(plan.Notes...)
	return plan, err
}

// compact executes one plan, and reports whether another waits.
func (r *run) compact(ctx workflow.Context) (more bool, err error) {
	s := r.Services
	if s.Compaction == nil {
		plan, err := r.planCompaction(ctx, true)
		if err != nil || plan.Output == "" {
			return false, err
		}
		s.Compaction = &compacting{CompactionPlan: plan}
	}
	c := s.Compaction
	if err := r.runTasks(ctx, StepCompact, r.nextCompactTask); err != nil {
		return false, err
	}
	input := step.Gather{Planned: step.Planned{Run: r.Run}, From: c.Output, Outputs: c.Written}
	summary := fmt.Sprintf("Commit the compacted file groups (%d)", c.FileGroups)
	if err := r.call(ctx, StepCommitCompaction, step.CommitCompaction, summary, input, nil); err != nil {
		return false, err
	}
	r.Result.Compactions++
	r.Result.FileGroupsCompacted += c.FileGroups
	s.Compaction = nil
	return c.More, nil
}

func (r *run) nextCompactTask() *task {
	c := r.Services.Compaction
	index := len(c.Written)
	if index == c.Tasks {
		return nil
	}
	c.Written = append(c.Written, "")
	var written step.BatchWritten
	return &task{
		activity: step.Compact,
		summary:  fmt.Sprintf("Compact part %d of %d", index+1, c.Tasks),
		input:    step.Task{Planned: step.Planned{Run: r.Run}, From: c.Output, Index: index},
		output:   &written,
		finish: func() error {
			c.Written[index] = written.Output
			c.TasksDone++
			c.Rows += written.Rows
			return nil
		},
	}
}
