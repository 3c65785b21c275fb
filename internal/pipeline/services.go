package pipeline

import (
	"context"
	"errors"

	"github.com/lakeferry/lakeferry/activities/step"
)

var errUnbuilt = errors.New("not built yet")

func (p Pipeline) Rollback(ctx context.Context, in step.Run) (step.RolledBack, error) {
	return step.RolledBack{}, errUnbuilt
}
func (p Pipeline) Clear(ctx context.Context, in step.Planned) (step.Cleared, error) {
	return step.Cleared{}, errUnbuilt
}
func (p Pipeline) CommitMicrobatch(ctx context.Context, in step.Microbatch) (step.MicrobatchCommitted, error) {
	return step.MicrobatchCommitted{}, errUnbuilt
}
func (p Pipeline) PlanCompaction(ctx context.Context, in step.PlanCompactionInput) (step.CompactionPlan, error) {
	return step.CompactionPlan{}, errUnbuilt
}
func (p Pipeline) Compact(ctx context.Context, in step.Task, report func(step.Progress)) (step.BatchWritten, error) {
	return step.BatchWritten{}, errUnbuilt
}
func (p Pipeline) CommitCompaction(ctx context.Context, in step.Gather) (step.Committed, error) {
	return step.Committed{}, errUnbuilt
}
func (p Pipeline) Clean(ctx context.Context, in step.Run) (step.Cleaned, error) {
	return step.Cleaned{}, errUnbuilt
}
func (p Pipeline) Archive(ctx context.Context, in step.Run) (step.Archived, error) {
	return step.Archived{}, errUnbuilt
}
