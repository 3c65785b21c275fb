package pipeline

import (
	"context"
	"encoding/json"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/internal/source"
)

// Resolve checks that a job's places can be reached, and names its table.
func (p Pipeline) Resolve(_ context.Context, in step.Run) (step.Resolved, error) {
	r, err := p.open(in)
	if err != nil {
		return step.Resolved{}, err
	}
	if _, err := p.rejects(r); err != nil {
		return step.Resolved{}, err
	}
	return step.Resolved{Table: r.sink.URL(), Parallelism: r.Parallelism}, nil
}

// PlanSplits fits the source to the table and divides it.
func (p Pipeline) PlanSplits(ctx context.Context, in step.PlanSplitsInput) (step.SplitPlan, error) {
	r, err := p.open(in.Run)
	if err != nil {
		return step.SplitPlan{}, err
	}
	plan, err := r.plan(ctx, in.Thorough)
	out := step.SplitPlan{Splits: len(plan.source.Splits), Bytes: plan.bytes(), Notes: plan.notes, Compaction: plan.target.Compaction}
	if err != nil || plan.target.Detail == nil {
		return out, err
	}
	ref, err := r.sink.Scratch().Write(ctx, plan.store)
	out.Plan = step.Token(ref.String())
	return out, err
}

func (p Pipeline) openPlanned(ctx context.Context, in step.Planned) (*run, storedPlan, error) {
	r, err := p.open(in.Run)
	if err != nil {
		return nil, storedPlan{}, err
	}
	plan, err := load[storedPlan](ctx, r, in.Plan)
	return r, plan, err
}

func load[T any](ctx context.Context, r *run, token step.Token) (value T, err error) {
	ref, err := scratch.ParseRef(string(token))
	if err != nil {
		return value, err
	}
	return scratch.Value[T](ctx, r.sink.Scratch(), ref)
}

// A readSplit is the output of ReadSplit.
type readSplit struct {
	// Staged holds what the sink's writer returned.
	Staged scratch.Ref
	// Dirty are blobs of JSON lines.
	Dirty []scratch.Ref
}

// ReadSplit stages the rows of one split, and sets the dirty ones aside.
func (p Pipeline) ReadSplit(ctx context.Context, in step.Task, report func(step.Progress)) (result step.SplitRead, err error) {
	r, plan, err := p.openPlanned(ctx, in.Planned)
	if err != nil {
		return result, err
	}
	var from input
	if err := json.Unmarshal(plan.Source, &from); err != nil {
		return result, err
	}
	split, err := scratch.Value[source.Split](ctx, r.sink.Scratch(), plan.Splits[in.Index])
	if err != nil {
		return result, err
	}
	ref, err := r.sink.Scratch().Write(ctx, func(out *scratch.Writer) (any, error) {
		writer, err := r.sink.NewWriter(plan.Target, out)
		if err != nil {
			return nil, err
		}
		var read readSplit
		err = r.transfer(ctx, from, split, writer, func(batch carried) error {
			result.RowsRead += batch.rows.NumRows()
			report(step.Progress{Rows: result.RowsRead, Bytes: batch.bytesDone})
			if len(batch.dirty) == 0 {
				return nil
			}
			if result.FirstDirtyRow == "" {
				result.FirstDirtyRow = batch.dirty[0].String()
			}
			result.RowsRejected += int64(len(batch.dirty))
			if err := in.Job.Dirty.Check(result.RowsRejected, result.FirstDirtyRow); err != nil {
				return failure.BadInput.Errorf("%w", err)
			}
			ref, err := putDirtyRows(out, batch.dirty)
			read.Dirty = append(read.Dirty, ref)
			return err
		})
		if err != nil {
			return nil, err
		}
		read.Staged, result.Microbatches, err = writer.Finish()
		return read, err
	})
	result.Output, result.Bytes = step.Token(ref.String()), split.Bytes
	return result, err
}

// CreateTable makes the table if it does not exist.
func (p Pipeline) CreateTable(ctx context.Context, in step.Planned) (step.TableCreated, error) {
	r, plan, err := p.openPlanned(ctx, in)
	if err != nil {
		return step.TableCreated{}, err
	}
	created, err := r.sink.CreateTable(ctx, plan.Target)
	return step.TableCreated{Created: created}, err
}

// Clear lists what the run's first commit is to replace.
func (p Pipeline) Clear(ctx context.Context, in step.Planned) (step.Cleared, error) {
	r, plan, err := p.openPlanned(ctx, in)
	if err != nil {
		return step.Cleared{}, err
	}
	return r.sink.Clear(ctx, plan.Target)
}

// PlanWrite begins the write of all staged rows.
func (p Pipeline) PlanWrite(ctx context.Context, in step.Gather) (step.WritePlan, error) {
	r, plan, err := p.openPlanned(ctx, in.Planned)
	if err != nil {
		return step.WritePlan{}, err
	}
	staged := make([]scratch.Ref, len(in.Outputs))
	for i, output := range in.Outputs {
		read, err := load[readSplit](ctx, r, output)
		if err != nil {
			return step.WritePlan{}, err
		}
		staged[i] = read.Staged
	}
	cleared, err := parseIfAny(in.From)
	if err != nil {
		return step.WritePlan{}, err
	}
	return r.sink.PlanWrite(ctx, plan.Target, staged, cleared)
}

// parseIfAny returns the zero ref for the output of a step that did not run.
func parseIfAny(output step.Token) (scratch.Ref, error) {
	if output == "" {
		return scratch.Ref{}, nil
	}
	return scratch.ParseRef(string(output))
}

// CommitMicrobatch writes and publishes the next rows of the source.
func (p Pipeline) CommitMicrobatch(ctx context.Context, in step.Microbatch) (result step.MicrobatchCommitted, err error) {
	r, plan, err := p.openPlanned(ctx, in.Planned)
	if err != nil {
		return result, err
	}
	read, err := load[readSplit](ctx, r, in.From)
	if err != nil {
		return result, err
	}
	batch := sink.Microbatch{Job: r.Job.Name, Input: plan.Input, Split: in.Split, Index: in.Index, Staged: read.Staged}
	if batch.Cleared, err = parseIfAny(in.Cleared); err != nil {
		return result, err
	}
	return r.sink.CommitMicrobatch(ctx, plan.Target, batch)
}

// openFrom opens a run, and finds the outputs of its earlier steps.
func (p Pipeline) openFrom(in step.Run, outputs ...step.Token) (r *run, refs []scratch.Ref, err error) {
	refs = make([]scratch.Ref, len(outputs))
	for i, output := range outputs {
		if refs[i], err = scratch.ParseRef(string(output)); err != nil {
			return nil, nil, err
		}
	}
	r, err = p.open(in)
	return r, refs, err
}

// MatchKeys decides what becomes of the staged rows of some partitions.
func (p Pipeline) MatchKeys(ctx context.Context, in step.Task) (step.KeysMatched, error) {
	r, from, err := p.openFrom(in.Run, in.From)
	if err != nil {
		return step.KeysMatched{}, err
	}
	return r.sink.MatchKeys(ctx, from[0], in.Index)
}

// WriteBatch writes some of the table's files, where no reader sees them yet.
func (p Pipeline) WriteBatch(ctx context.Context, in step.Task, report func(step.Progress)) (step.BatchWritten, error) {
	r, from, err := p.openFrom(in.Run, in.From)
	if err != nil {
		return step.BatchWritten{}, err
	}
	return r.sink.WriteBatch(ctx, from[0], in.Index, report)
}

// Commit publishes all batches at once.
func (p Pipeline) Commit(ctx context.Context, in step.Gather) (step.Committed, error) {
	r, refs, err := p.openFrom(in.Run, append([]step.Token{in.From}, in.Outputs...)...)
	if err != nil {
		return step.Committed{}, err
	}
	instant, err := r.sink.Commit(ctx, refs[0], refs[1:])
	return step.Committed{Instant: instant}, err
}

// CleanUp undoes what the run has not published, and removes what it staged.
func (p Pipeline) CleanUp(ctx context.Context, in step.Run) (step.Committed, error) {
	r, err := p.open(in)
	if err != nil {
		return step.Committed{}, err
	}
	instant, err := r.sink.CleanUp(ctx)
	return step.Committed{Instant: instant}, err
}
