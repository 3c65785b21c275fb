package pipeline

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
)

// A driver takes one run through the steps, as package step describes and the workflows do.
type driver struct {
	ctx context.Context
	run step.Run
	// schedule runs attempts of one step until it is over. It stands in for Temporal.
	schedule func(name string, attempt attempt) (any, error)
	// onCommit is told of each commit of rows, once result counts it.
	onCommit func(instant string)
	// noServices leaves out those that follow a load.
	noServices bool

	result job.Result
	// cleanedUp is what CleanUp answered, or nil.
	cleanedUp *step.Committed
}

type attempt func(Pipeline) (any, error)

func call[In, Out any](d *driver, name string, method func(Pipeline, context.Context, In) (Out, error), in In) (Out, error) {
	result, err := d.schedule(name, func(p Pipeline) (any, error) { return method(p, d.ctx, in) })
	out, _ := result.(Out)
	return out, err
}

func unreported[Out any](method func(Pipeline, context.Context, step.Task, func(step.Progress)) (Out, error)) func(Pipeline, context.Context, step.Task) (Out, error) {
	return func(p Pipeline, ctx context.Context, in step.Task) (Out, error) {
		return method(p, ctx, in, func(step.Progress) {})
	}
}

// callEach runs n tasks in parallel.
func callEach[Out any](d *driver, name string, method func(Pipeline, context.Context, step.Task) (Out, error), task step.Task, n int) ([]Out, error) {
	outs := make([]Out, n)
	var tasks errgroup.Group
	tasks.SetLimit(d.run.Parallelism)
	for i := range outs {
		tasks.Go(func() (err error) {
			outs[i], err = call(d, name, method, step.Task{Planned: task.Planned, From: task.From, Index: i})
			return err
		})
	}
	return outs, tasks.Wait()
}

// again repeats work for as long as it fails in one of some ways, within reason.
func again(work func() error, kinds ...failure.Kind) (err error) {
	for range 20 {
		if err = work(); !slices.Contains(kinds, failure.KindOf(err)) {
			break
		}
	}
	return err
}

// execute runs the job or, if it has no source, the given services.
func (d *driver) execute(services ...string) error {
	resolved, err := call(d, step.Resolve, Pipeline.Resolve, d.run)
	if err != nil {
		return err
	}
	if d.run.Parallelism = resolved.Parallelism; d.run.Job.Source.File == nil {
		err = d.rollBack()
	} else {
		err = again(func() (err error) {
			services, err = d.load()
			return err
		}, failure.StartOver)
	}
	if err == nil {
		err = d.serve(services)
	}
	last, cleanUpErr := call(d, step.CleanUp, Pipeline.CleanUp, d.run)
	if cleanUpErr == nil {
		d.cleanedUp = &last
	}
	if err != nil {
		return err
	}
	return cleanUpErr
}

// load returns the services that follow it.
func (d *driver) load() (services []string, err error) {
	d.result.Counts = job.Counts{}
	plan, err := call(d, step.PlanSplits, Pipeline.PlanSplits, step.PlanSplitsInput{Run: d.run})
	if err != nil || plan.Plan == "" {
		return nil, err
	}
	planned := step.Planned{Run: d.run, Plan: plan.Plan}
	reads, err := callEach(d, step.ReadSplit, unreported(Pipeline.ReadSplit), step.Task{Planned: planned}, plan.Splits)
	if err != nil {
		return nil, err
	}
	staged := step.Gather{Planned: planned}
	for _, read := range reads {
		staged.Outputs = append(staged.Outputs, read.Output)
		d.result.RowsRead += read.RowsRead
		d.result.RowsRejected += read.RowsRejected
	}
	services = map[string][]string{
		job.CompactionSync:  {job.ServiceCompact, job.ServiceClean, job.ServiceArchive},
		job.CompactionAsync: {planOnly},
		job.CompactionOff:   {job.ServiceClean, job.ServiceArchive},
	}[plan.Compaction]

	done, due := 0, false
	for split, read := range reads {
		for index := 0; index < read.Microbatches && err == nil; index, done = index+1, done+1 {
			if due {
				err = d.serve(services)
			}
			if err == nil {
				due, err = d.commitMicrobatch(step.Microbatch{Planned: planned, Split: split, From: read.Output, Index: index}, done == 0)
			}
		}
	}
	if done == 0 {
		err = again(func() error { return d.commitOnce(staged) }, failure.Conflict)
	}
	if d.result.Commit == "" || d.noServices {
		services = nil
	}
	return services, err
}

func (d *driver) rollBack() error {
	undone, err := call(d, step.Rollback, Pipeline.Rollback, d.run)
	d.result.WritesRolledBack += len(undone.Instants)
	return err
}

// prepareTable returns the output of Clear, if that ran.
func (d *driver) prepareTable(planned step.Planned) (step.Token, error) {
	if _, err := call(d, step.CreateTable, Pipeline.CreateTable, planned); err != nil {
		return "", err
	}
	if err := d.rollBack(); err != nil || !d.run.Job.Destination.Hudi.Clears() {
		return "", err
	}
	cleared, err := call(d, step.Clear, Pipeline.Clear, planned)
	return cleared.Output, err
}

func (d *driver) commitOnce(staged step.Gather) (err error) {
	if staged.From, err = d.prepareTable(staged.Planned); err != nil {
		return err
	}
	plan, err := call(d, step.PlanWrite, Pipeline.PlanWrite, staged)
	if err != nil || plan.Output == "" {
		return err
	}
	matches, err := callEach(d, step.MatchKeys, Pipeline.MatchKeys, step.Task{Planned: staged.Planned, From: plan.Output}, plan.Tasks)
	if err != nil {
		return err
	}
	var counts job.Counts
	written := step.Gather{Planned: staged.Planned, From: plan.Output}
	for _, match := range matches {
		batches, err := callEach(d, step.WriteBatch, unreported(Pipeline.WriteBatch), step.Task{Planned: staged.Planned, From: match.Output}, match.Tasks)
		if err != nil {
			return err
		}
		counts.RowsWritten += match.RowsOutdated
		counts.RowsDeleted += match.RowsDeleted
		counts.RowsSuperseded += match.RowsSuperseded
		for _, batch := range batches {
			written.Outputs = append(written.Outputs, batch.Output)
			counts.RowsWritten += batch.Rows
		}
	}
	committed, err := call(d, step.Commit, Pipeline.Commit, written)
	if err == nil {
		d.count(committed.Instant, counts)
	}
	return err
}

func (d *driver) commitMicrobatch(in step.Microbatch, first bool) (servicesDue bool, err error) {
	err = again(func() (err error) {
		if first {
			if in.Cleared, err = d.prepareTable(in.Planned); err != nil {
				return err
			}
		}
		committed, err := call(d, step.CommitMicrobatch, Pipeline.CommitMicrobatch, in)
		if servicesDue = committed.ServicesDue; err == nil {
			d.count(committed.Instant, committed.Counts)
		}
		return err
	}, failure.Conflict)
	return servicesDue, err
}

func (d *driver) count(instant string, counts job.Counts) {
	d.result.RowsWritten += counts.RowsWritten
	d.result.RowsDeleted += counts.RowsDeleted
	d.result.RowsSuperseded += counts.RowsSuperseded
	d.result.RowsSkipped += counts.RowsSkipped
	if instant > d.result.Commit {
		d.result.Commit = instant
		d.result.Commits++
		d.onCommit(instant)
	}
}

// rowsDone is how many of the source's rows, from the first on, the table has taken in.
func (d *driver) rowsDone() int {
	return int(d.result.RowsWritten + d.result.RowsDeleted + d.result.RowsSuperseded + d.result.RowsSkipped)
}

// planOnly is the service of compaction: async.
const planOnly = "plan"

func (d *driver) serve(services []string) error {
	for _, service := range services {
		if err := again(func() error { return d.runService(service) }, failure.Conflict, failure.StartOver); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) runService(service string) error {
	switch service {
	case job.ServiceClean:
		cleaned, err := call(d, step.Clean, Pipeline.Clean, d.run)
		d.result.FilesCleaned += cleaned.Files
		return err
	case job.ServiceArchive:
		archived, err := call(d, step.Archive, Pipeline.Archive, d.run)
		d.result.InstantsArchived += archived.Instants
		return err
	}
	plan, err := call(d, step.PlanCompaction, Pipeline.PlanCompaction, step.PlanCompactionInput{Run: d.run, Execute: service != planOnly})
	if err != nil || plan.Output == "" {
		return err
	}
	written := step.Gather{Planned: step.Planned{Run: d.run}, From: plan.Output}
	batches, err := callEach(d, step.Compact, unreported(Pipeline.Compact), step.Task{Planned: written.Planned, From: plan.Output}, plan.Tasks)
	if err != nil {
		return err
	}
	for _, batch := range batches {
		written.Outputs = append(written.Outputs, batch.Output)
	}
	if _, err := call(d, step.CommitCompaction, Pipeline.CommitCompaction, written); err != nil {
		return err
	}
	if d.result.Compactions++; plan.More {
		return d.runService(service)
	}
	return nil
}
