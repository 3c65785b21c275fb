package hudi

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/hudi/upsert"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
)

const targetFileSize = 120 << 20

// A writePlan is the output of PlanWrite.
type writePlan struct {
	Shape shape
	Write hudi.Write
	// Tasks each hold a []stagedPartition.
	Tasks []scratch.Ref
}

// matchedKeys is the output of MatchKeys.
type matchedKeys struct {
	Plan scratch.Ref
	// Tasks each list blobs that hold an [index.Work].
	Tasks [][]scratch.Ref
}

// PlanWrite begins the write of what the splits' writers staged.
func (s *Sink) PlanWrite(ctx context.Context, target sink.Target, splits []scratch.Ref) (step.WritePlan, error) {
	partitions, err := s.gatherPartitions(ctx, splits)
	if err != nil || len(partitions) == 0 {
		return step.WritePlan{}, err
	}
	plan, err := s.begin(ctx, target)
	if err != nil {
		return step.WritePlan{}, err
	}
	// Looking at a partition's stored keys costs as much as matching this many staged rows.
	partitionRows := int64(100_000)
	if target.Creates {
		partitionRows = 5_000
	}
	weigh := func(p stagedPartition) int64 { return partitionRows + stage.Count(p.Segments) }
	ref, err := s.Scratch().Write(ctx, func(out *scratch.Writer) (any, error) {
		for _, task := range bundle(partitions, weigh, 100_000, min(4*s.parallelism, step.MaxTasks/4)) {
			ref, err := out.PutValue(task)
			if err != nil {
				return nil, err
			}
			plan.Tasks = append(plan.Tasks, ref)
		}
		return plan, nil
	})
	return step.WritePlan{Output: step.Token(ref.String()), Tasks: len(plan.Tasks)}, err
}

func (s *Sink) gatherPartitions(ctx context.Context, splits []scratch.Ref) ([]stagedPartition, error) {
	byPath := map[string][]stage.Segment{}
	for _, split := range splits {
		staged, err := scratch.Value[[]stagedPartition](ctx, s.Scratch(), split)
		if err != nil {
			return nil, err
		}
		for _, partition := range staged {
			byPath[partition.Path] = append(byPath[partition.Path], partition.Segments...)
		}
		if err := checkPartitionCount(len(byPath)); err != nil {
			return nil, err
		}
	}
	var partitions []stagedPartition
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		partitions = append(partitions, stagedPartition{path, byPath[path]})
	}
	return partitions, nil
}

// begin starts a write, provided that the staged rows still fit the table.
func (s *Sink) begin(ctx context.Context, target sink.Target) (plan writePlan, err error) {
	staged, err := decodeDefinition(target)
	if err != nil {
		return plan, err
	}
	layout, err := staged.Shape.layout()
	if err != nil {
		return plan, err
	}
	if _, plan.Write, err = s.run.Begin(ctx, false); err != nil {
		return plan, err
	}
	// A change after Begin fails the commit, so what is read from here on holds for it.
	table, stored, err := s.open(ctx)
	if err != nil {
		return plan, err
	}
	current, err := s.define(ctx, table, stored, layout.Schema.Fields())
	if plan.Shape = staged.Shape; err == nil && !reflect.DeepEqual(current.Shape, staged.Shape) {
		err = failure.StartOver.Errorf("another writer changed the columns of %s", table)
	}
	return plan, err
}

// resume opens what the tasks of a write work on.
func (s *Sink) resume(ctx context.Context, ref scratch.Ref) (plan writePlan, table *hudi.Table, staged *stage.Reader, err error) {
	if plan, err = scratch.Value[writePlan](ctx, s.Scratch(), ref); err != nil {
		return plan, nil, nil, err
	}
	staged = &stage.Reader{Area: s.Scratch()}
	if staged.Layout, err = plan.Shape.layout(); err == nil {
		table, err = s.run.Resume(ctx, plan.Write)
	}
	return plan, table, staged, err
}

// MatchKeys plans the files for the partitions of one task of a write plan.
func (s *Sink) MatchKeys(ctx context.Context, from scratch.Ref, task int) (step.KeysMatched, error) {
	plan, table, staged, err := s.resume(ctx, from)
	if err != nil {
		return step.KeysMatched{}, err
	}
	partitions, err := scratch.Value[[]stagedPartition](ctx, s.Scratch(), plan.Tasks[task])
	if err != nil {
		return step.KeysMatched{}, err
	}
	matcher := index.Matcher{Staged: staged, Memory: s.memory, TargetFileSize: targetFileSize}
	if matcher.View, err = table.View(ctx); err != nil {
		return step.KeysMatched{}, err
	}
	matched := matchedKeys{Plan: from}
	ref, err := s.Scratch().Write(ctx, func(out *scratch.Writer) (any, error) {
		var files []scratch.Ref
		weights := map[scratch.Ref]int64{}
		matcher.Out, matcher.Emit = out, func(work index.Work) error {
			ref, err := out.PutValue(work)
			files, weights[ref] = append(files, ref), weighFile(work)
			return err
		}
		for _, partition := range partitions {
			if err := matcher.Match(ctx, partition.Path, partition.Segments); err != nil {
				return nil, err
			}
		}
		matched.Tasks = bundle(files, func(file scratch.Ref) int64 { return weights[file] }, 16<<20, step.MaxTasks/len(plan.Tasks))
		return matched, nil
	})
	return step.KeysMatched{
		Output: step.Token(ref.String()), Tasks: len(matched.Tasks), RowsSuperseded: matcher.Superseded, RowsOutdated: matcher.Outdated,
	}, err
}

// weighFile estimates the work of writing a file, in bytes.
func weighFile(work index.Work) int64 {
	const overhead = 100 << 10
	weight := overhead + work.Slice.Base.Size
	for _, segment := range work.Segments {
		weight += segment.EncodedBytes()
	}
	return weight
}

// WriteBatch writes the files of one task of MatchKeys, and reports its rows as it goes.
func (s *Sink) WriteBatch(ctx context.Context, from scratch.Ref, task int, report func(step.Progress)) (written step.BatchWritten, err error) {
	matched, err := scratch.Value[matchedKeys](ctx, s.Scratch(), from)
	if err != nil {
		return written, err
	}
	plan, table, staged, err := s.resume(ctx, matched.Plan)
	if err != nil {
		return written, err
	}
	writer := upsert.Writer{Table: table, Write: plan.Write, Staged: staged, Memory: s.memory}
	var stats []timeline.WriteStat
	for _, file := range matched.Tasks[task] {
		work, err := scratch.Value[index.Work](ctx, s.Scratch(), file)
		if err != nil {
			return written, err
		}
		stat, err := writer.WriteFile(ctx, work)
		if err != nil {
			return written, err
		}
		stats, written.Rows = append(stats, stat), written.Rows+stat.Inserts+stat.Updates
		report(step.Progress{Rows: written.Rows})
	}
	ref, err := s.Scratch().Write(ctx, func(*scratch.Writer) (any, error) { return stats, nil })
	written.Output = step.Token(ref.String())
	return written, err
}

// Commit publishes the files of all batches, and returns the instant. With no files it does nothing.
func (s *Sink) Commit(ctx context.Context, from scratch.Ref, batches []scratch.Ref) (string, error) {
	plan, err := scratch.Value[writePlan](ctx, s.Scratch(), from)
	if err != nil || len(batches) == 0 {
		return "", err
	}
	var stats []timeline.WriteStat
	for _, batch := range batches {
		written, err := scratch.Value[[]timeline.WriteStat](ctx, s.Scratch(), batch)
		if err != nil {
			return "", err
		}
		stats = append(stats, written...)
	}
	commit := timeline.Commit{WriteStats: map[string][]timeline.WriteStat{}, Extra: map[string]string{timeline.SchemaKey: plan.Shape.Schema}, Operation: "UPSERT"}
	for _, stat := range stats {
		commit.WriteStats[stat.Partition] = append(commit.WriteStats[stat.Partition], stat)
	}
	return plan.Write.Instant.Time, s.run.Commit(ctx, plan.Write, commit)
}
