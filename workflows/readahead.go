package workflows

import (
	"go.temporal.io/sdk/workflow"

	"github.com/lakeferry/lakeferry/activities/step"
)

// A readAhead reads the splits that microbatches will soon need.
type readAhead struct {
	run *run
	// ctx outlives a cancel of the reads, which has to be waited for.
	ctx, readCtx workflow.Context
	cancel       workflow.CancelFunc
	// next is the first split not yet looked at.
	next, running int
	draining      bool
	// failed keeps an error until its split's turn, so that what a failed run commits does not depend on timing.
	failed map[int]error
}

func (r *run) newReadAhead(ctx workflow.Context) *readAhead {
	m := &r.Staging.Microbatches
	if m.Read == nil {
		m.Read = map[int]step.SplitRead{}
	}
	a := &readAhead{run: r, next: m.Split, failed: map[int]error{}}
	a.ctx, _ = workflow.NewDisconnectedContext(ctx)
	a.readCtx, a.cancel = workflow.WithCancel(ctx)
	return a
}

// fill starts as many reads as may run now.
func (a *readAhead) fill() {
	s, m, width := a.run.Staging, &a.run.Staging.Microbatches, a.run.Run.Parallelism
	// At a width of 1 this is only the split being committed, so that one task runs at a time.
	end := min(s.Splits, m.Split+2*width-1)
	for ; a.next < end && a.running < width && !a.draining && len(a.failed) == 0 && a.readCtx.Err() == nil; a.next++ {
		index := a.next
		if _, done := m.Read[index]; done {
			continue
		}
		a.running++
		future := a.run.start(a.readCtx, a.run.readTask(index))
		workflow.Go(a.ctx, func(ctx workflow.Context) {
			var read step.SplitRead
			if err := future.Get(ctx, &read); err != nil {
				a.failed[index] = unwrapped(err)
			} else {
				m.Read[index] = read
			}
			a.running--
			a.fill()
		})
	}
}

// await returns a split once it has been read.
func (a *readAhead) await(index int) (step.SplitRead, error) {
	defer a.run.enter(a.ctx, StepRead)()
	a.draining = false
	a.fill()
	read := a.run.Staging.Microbatches.Read
	err := workflow.Await(a.readCtx, func() bool {
		_, done := read[index]
		return done || a.failed[index] != nil
	})
	if err == nil {
		err = a.failed[index]
	}
	return read[index], err
}

// drain lets the running reads end, and starts no more until the next await.
func (a *readAhead) drain() {
	a.draining = true
	_ = workflow.Await(a.ctx, func() bool { return a.running == 0 }) // nothing cancels a.ctx
}

func (a *readAhead) stop() {
	a.cancel()
	a.drain()
}
