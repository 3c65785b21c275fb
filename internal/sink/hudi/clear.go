package hudi

import (
	"context"
	"slices"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
)

// A clearPlan is the output of Clear. The zero value is that of a run that clears nothing.
type clearPlan struct {
	Listed bool
	// Writes are those that had completed when the groups were listed.
	Writes []timeline.Instant
	// Replaced lists file groups by partition. Operation is empty if there are none.
	Replaced  map[string][]string
	Operation string
}

// CheckEmpty says whether the job may go on with no rows to write.
func (s *Sink) CheckEmpty() error {
	if s.spec.Clears() && !s.spec.AllowEmpty {
		return failure.BadInput.Errorf("the source has no rows to load, so the clear would leave none; the table is unchanged, " +
			"so check the source or set destination.hudi.allowEmpty: true")
	}
	return nil
}

// Clear lists the file groups that the run's first commit is to replace. It changes nothing.
func (s *Sink) Clear(ctx context.Context, target sink.Target) (cleared step.Cleared, err error) {
	d, err := decodeDefinition(target)
	if err != nil {
		return cleared, err
	}
	covers, err := s.clearedPartitions(d.Shape)
	if err != nil || covers == nil {
		return cleared, err
	}
	table, err := hudi.Open(ctx, s.run.Store)
	if err != nil {
		return cleared, err
	}
	view, err := table.View(ctx)
	if err != nil {
		return cleared, err
	}
	plan := clearPlan{Listed: true, Writes: table.Timeline.Writes(), Replaced: map[string][]string{}}
	err = view.EachSlice(ctx, func(slice hudi.Slice) error {
		if !covers(slice.Partition) {
			return nil
		}
		plan.Replaced[slice.Partition] = append(plan.Replaced[slice.Partition], slice.FileID)
		if cleared.FileGroups, plan.Operation = cleared.FileGroups+1, overwriteOperation; s.spec.Clear {
			plan.Operation = overwriteTableOperation
		}
		return index.CheckNotClustering(table, slice)
	})
	if err != nil {
		return cleared, err
	}
	ref, err := s.Scratch().Write(ctx, func(*scratch.Writer) (any, error) { return plan, nil })
	cleared.Output = token(ref)
	return cleared, err
}

// checkCurrent fails with a conflict if the table may have gained a file group since the listing.
func (c clearPlan) checkCurrent(table *hudi.Table) error {
	if c.Listed && slices.ContainsFunc(table.Timeline.Writes(), func(write timeline.Instant) bool { return !slices.Contains(c.Writes, write) }) {
		return failure.Conflict.Errorf("another writer changed %s", table)
	}
	return nil
}
