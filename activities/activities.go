// Package activities turns each step of the pipeline into a Temporal activity: it sends
// heartbeats while the step runs, and tells Temporal whether an error is worth a retry.
//
// Hosts register the activities through package worker, and call them by the names in package step.
package activities

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/pipeline"
)

// A Registry is a worker or a test environment.
type Registry interface {
	RegisterActivityWithOptions(activity any, options activity.RegisterOptions)
}

// Register adds every Lakeferry activity.
func Register(r Registry, p pipeline.Pipeline) {
	register(r, step.Resolve, p.Resolve)
	register(r, step.PlanSplits, p.PlanSplits)
	registerReporting(r, step.ReadSplit, p.ReadSplit)
	register(r, step.StoreDirtyRows, p.StoreDirtyRows)
	register(r, step.CreateTable, p.CreateTable)
	register(r, step.Rollback, p.Rollback)
	register(r, step.Clear, p.Clear)
	register(r, step.PlanWrite, p.PlanWrite)
	register(r, step.MatchKeys, p.MatchKeys)
	registerReporting(r, step.WriteBatch, p.WriteBatch)
	register(r, step.Commit, p.Commit)
	register(r, step.CommitMicrobatch, p.CommitMicrobatch)
	register(r, step.PlanCompaction, p.PlanCompaction)
	registerReporting(r, step.Compact, p.Compact)
	register(r, step.CommitCompaction, p.CommitCompaction)
	register(r, step.Clean, p.Clean)
	register(r, step.Archive, p.Archive)
	register(r, step.CleanUp, p.CleanUp)
}

func register[In, Out any](r Registry, name string, run func(context.Context, In) (Out, error)) {
	registerReporting(r, name, func(ctx context.Context, in In, _ func(step.Progress)) (Out, error) { return run(ctx, in) })
}

func registerReporting[In, Out any](r Registry, name string, run func(context.Context, In, func(step.Progress)) (Out, error)) {
	r.RegisterActivityWithOptions(func(ctx context.Context, in In) (out Out, err error) {
		report, stop := keepAlive(ctx)
		defer stop()
		defer func() {
			if panicked := recover(); panicked != nil {
				stack := string(debug.Stack())
				activity.GetLogger(ctx).Error("Step panicked.", "panic", panicked, "stack", stack)
				message := fmt.Sprintf("%s met a bug in Lakeferry: %v", name, panicked)
				err = temporal.NewNonRetryableApplicationError(message, string(failure.Internal), errors.New(stack))
			}
		}()
		out, err = run(ctx, in, report)
		return out, classify(ctx, err)
	}, activity.RegisterOptions{Name: name})
}

// beatInterval is how soon the first heartbeat goes out, so a short step sends none. The worker
// decides how many of the later ones reach the server.
const beatInterval = 200 * time.Millisecond

// keepAlive sends heartbeats that carry the last progress reported, until it is stopped.
func keepAlive(ctx context.Context) (report func(step.Progress), stop func()) {
	var latest atomic.Pointer[step.Progress]
	latest.Store(&step.Progress{})
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		// This goes on after a cancel, so that the workflow waits until the step has really ended.
		for beat := time.Tick(beatInterval); ; {
			select {
			case <-beat:
				activity.RecordHeartbeat(ctx, latest.Load())
			case <-stopping:
				return
			}
		}
	}()
	return func(p step.Progress) { latest.Store(&p) }, func() { close(stopping); <-stopped }
}

// classify is the one place where an error's kind becomes its type in Temporal.
func classify(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err() // whatever an interrupted step says, the input is not to blame
	}
	if failed, sorted := errors.AsType[*failure.Error](err); sorted {
		return temporal.NewNonRetryableApplicationError(err.Error(), string(failed.Kind), nil, failed.Field)
	}
	return temporal.NewApplicationError(err.Error(), "")
}
