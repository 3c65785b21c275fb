package hudi

import (
	"context"
	"errors"
	"fmt"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/archive"
	"github.com/lakeferry/lakeferry/internal/hudi/clean"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/hudi/upsert"
	"github.com/lakeferry/lakeferry/internal/scratch"
)

// Rollback undoes the unfinished writes of runs that have died.
func (s *Sink) Rollback(ctx context.Context) (step.RolledBack, error) {
	if _, _, err := s.openExisting(ctx); err != nil {
		return step.RolledBack{}, err
	}
	instants, err := s.run.Rollback(ctx)
	return step.RolledBack{Instants: instants}, err
}

// openExisting opens a table that services may change.
func (s *Sink) openExisting(ctx context.Context) (*hudi.Table, Tuning, error) {
	table, err := hudi.Open(ctx, s.run.Store)
	if err == nil {
		err = table.CheckWritable(ctx, s.spec.DropIndexes)
	}
	if err != nil {
		return nil, Tuning{}, err
	}
	tuning, err := s.tuning(table.Config)
	return table, tuning, err
}

// PlanCompaction plans the compaction of all logs that no plan covers. With execute, it also
// divides the oldest pending plan into tasks.
func (s *Sink) PlanCompaction(ctx context.Context, execute bool) (out step.CompactionPlan, err error) {
	if table, _, err := s.openExisting(ctx); err != nil || table.Config.Type() != hudi.MergeOnRead {
		return out, err
	}
	if out.Instant, out.FileGroups, err = s.run.PlanCompaction(ctx); err != nil || !execute {
		return out, err
	}
	table, write, groups, err := s.run.BeginCompaction(ctx)
	if errors.Is(err, hudi.ErrCompactionBusy) {
		return step.CompactionPlan{Notes: []string{fmt.Sprintf("Compaction is left for later: %v.", err)}}, nil
	} else if err != nil || write.Instant.Time == "" {
		return step.CompactionPlan{}, err
	}
	plan := writePlan{Write: write, Operation: compactOperation}
	if plan.Shape, err = s.storedShape(ctx, table); err != nil {
		return out, err
	}
	tasks := bundle(groups, weighSlice, leastBatchBytes, step.MaxTasks)
	out = step.CompactionPlan{Instant: write.Instant.Time, FileGroups: len(groups), Tasks: len(tasks), More: write.Instant.Time != out.Instant}
	out.Output, err = storePlan(ctx, s.Scratch(), plan, tasks)
	return out, err
}

// storedShape returns the shape of the table's rows as they are.
func (s *Sink) storedShape(ctx context.Context, table *hudi.Table) (shape, error) {
	stored, err := s.inspect(ctx, table)
	if err != nil {
		return shape{}, err
	}
	d, err := s.define(ctx, table, stored, nil)
	return d.Shape, err
}

// Compact writes the base files of one task of a compaction.
func (s *Sink) Compact(ctx context.Context, from scratch.Ref, task int, report func(step.Progress)) (step.BatchWritten, error) {
	plan, table, err := s.resume(ctx, from)
	if err != nil {
		return step.BatchWritten{}, err
	}
	groups, err := scratch.Value[[]hudi.Slice](ctx, s.Scratch(), plan.Tasks[task])
	if err != nil {
		return step.BatchWritten{}, err
	}
	return writeFiles(ctx, s, plan, table, groups, report, func(w *upsert.Writer, slice hudi.Slice) (timeline.WriteStat, error) {
		return w.Compact(ctx, slice)
	})
}

// Clean deletes the files that no retained commit needs.
func (s *Sink) Clean(ctx context.Context) (out step.Cleaned, err error) {
	table, tuning, err := s.openExisting(ctx)
	if err != nil {
		return out, err
	}
	if !tuning.MayClean {
		return step.Cleaned{Notes: s.heldBack(table)}, nil
	}
	out.Files, err = clean.Run(ctx, s.run, tuning.Retention)
	return out, err
}

// Archive moves old instants off the active timeline.
func (s *Sink) Archive(ctx context.Context) (out step.Archived, err error) {
	table, tuning, err := s.openExisting(ctx)
	if err != nil {
		return out, err
	}
	if !tuning.MayArchive {
		return step.Archived{Notes: s.heldBack(table)}, nil
	}
	out.Instants, err = archive.Run(ctx, s.run, tuning.Retention)
	return out, err
}

// heldBack says why a table is not cleaned or archived.
func (s *Sink) heldBack(table *hudi.Table) []string {
	if set := s.settings(table.Config); set[setClean] == "false" || set[setArchive] == "false" {
		return []string{"An option (hoodie.clean.automatic or hoodie.archive.automatic) turns off cleaning or archiving."}
	}
	return []string{"Another writer made the table, so it is cleaned and archived only if its retention is stated (retainCommits or retainFor)."}
}
