package pipeline

import (
	"context"

	"github.com/lakeferry/lakeferry/activities/step"
)

// Rollback undoes the unfinished writes of runs that have died.
func (p Pipeline) Rollback(ctx context.Context, in step.Run) (step.RolledBack, error) {
	return serve(ctx, p, in, Sink.Rollback)
}

// PlanCompaction plans the merging of logs into base files.
func (p Pipeline) PlanCompaction(ctx context.Context, in step.PlanCompactionInput) (step.CompactionPlan, error) {
	return serve(ctx, p, in.Run, func(s Sink, ctx context.Context) (step.CompactionPlan, error) {
		return s.PlanCompaction(ctx, in.Execute)
	})
}

// Compact writes some of a compaction's base files, where no reader sees them yet.
func (p Pipeline) Compact(ctx context.Context, in step.Task, report func(step.Progress)) (step.BatchWritten, error) {
	r, from, err := p.openFrom(in.Run, in.From)
	if err != nil {
		return step.BatchWritten{}, err
	}
	return r.sink.Compact(ctx, from[0], in.Index, report)
}

// CommitCompaction publishes all of a compaction's files at once.
func (p Pipeline) CommitCompaction(ctx context.Context, in step.Gather) (step.Committed, error) {
	return p.Commit(ctx, in)
}

// Clean deletes the files that no retained commit needs.
func (p Pipeline) Clean(ctx context.Context, in step.Run) (step.Cleaned, error) {
	return serve(ctx, p, in, Sink.Clean)
}

// Archive moves old instants off the active timeline.
func (p Pipeline) Archive(ctx context.Context, in step.Run) (step.Archived, error) {
	return serve(ctx, p, in, Sink.Archive)
}

// serve runs a step that takes nothing from earlier ones.
func serve[Out any](ctx context.Context, p Pipeline, in step.Run, service func(Sink, context.Context) (Out, error)) (out Out, err error) {
	r, err := p.open(in)
	if err != nil {
		return out, err
	}
	return service(r.sink, ctx)
}
