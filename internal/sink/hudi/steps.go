package hudi

import (
	"context"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/hudi/upsert"
	"github.com/lakeferry/lakeferry/internal/scratch"
)

// matchedKeys is the output of MatchKeys.
type matchedKeys struct {
	Plan scratch.Ref
	// Tasks each list blobs that hold an [index.Work].
	Tasks [][]scratch.Ref
}

// resume returns a stored plan, and the table that it builds on.
func (s *Sink) resume(ctx context.Context, ref scratch.Ref) (plan writePlan, table *hudi.Table, err error) {
	if plan, err = scratch.Value[writePlan](ctx, s.Scratch(), ref); err == nil {
		table, err = s.run.Resume(ctx, plan.Write)
	}
	return plan, table, err
}

func (s *Sink) newFileWriter(plan writePlan, table *hudi.Table) (*upsert.Writer, error) {
	layout, err := plan.Shape.layout()
	return &upsert.Writer{Table: table, Write: plan.Write, Staged: &stage.Reader{Area: s.Scratch(), Layout: layout}, Memory: s.memory}, err
}

// MatchKeys plans the files for the lanes of one task of a write plan.
func (s *Sink) MatchKeys(ctx context.Context, from scratch.Ref, task int) (step.KeysMatched, error) {
	plan, table, err := s.resume(ctx, from)
	if err != nil {
		return step.KeysMatched{}, err
	}
	matched := matchedKeys{Plan: from}
	var fates index.Fates
	ref, err := s.Scratch().Write(ctx, func(out *scratch.Writer) (any, error) {
		var files []scratch.Ref
		weights := map[scratch.Ref]int64{}
		fates, err = s.match(ctx, plan, table, plan.Tasks[task], out, func(work index.Work) error {
			ref, err := out.PutValue(work)
			files, weights[ref] = append(files, ref), weighFile(work)
			return err
		})
		matched.Tasks = bundle(files, func(file scratch.Ref) int64 { return weights[file] }, leastBatchBytes, step.MaxTasks/len(plan.Tasks))
		return matched, err
	})
	return step.KeysMatched{
		Output: token(ref), Tasks: len(matched.Tasks), RowsSuperseded: fates.Superseded, RowsOutdated: fates.Outdated, RowsDeleted: fates.Deleted,
	}, err
}

// match emits the files for the lanes that a blob holds.
func (s *Sink) match(ctx context.Context, plan writePlan, table *hudi.Table, blob scratch.Ref, out *scratch.Writer, emit func(index.Work) error,
) (index.Fates, error) {
	lanes, err := scratch.Value[[]index.Lane](ctx, s.Scratch(), blob)
	if err != nil {
		return index.Fates{}, err
	}
	matcher := index.Matcher{Options: plan.Placement, Staged: &stage.Reader{Area: s.Scratch()}, Out: out, Emit: emit}
	if matcher.Staged.Layout, err = plan.Shape.layout(); err != nil {
		return index.Fates{}, err
	}
	if matcher.View, err = table.View(ctx); err == nil {
		err = matcher.Match(ctx, lanes)
	}
	return matcher.Fates, err
}

// leastBatchBytes is the least work that is worth a task of its own.
const leastBatchBytes = 16 << 20

// weighSlice estimates the work of writing a slice's next base file, in bytes.
func weighSlice(slice hudi.Slice) int64 {
	const overhead = 100 << 10
	weight := overhead + slice.Base.Size
	for _, log := range slice.Logs {
		weight += log.Size
	}
	return weight
}

func weighFile(work index.Work) int64 {
	if work.Log {
		work.Slice = hudi.Slice{}
	}
	weight := weighSlice(work.Slice) + int64(len(work.Changes))*stage.RowBytes(work.Changed)
	for _, segment := range work.Inserts.Segments {
		weight += segment.EncodedBytes()
	}
	return weight
}

// WriteBatch writes the files of one task of MatchKeys, and reports its rows as it goes.
func (s *Sink) WriteBatch(ctx context.Context, from scratch.Ref, task int, report func(step.Progress)) (step.BatchWritten, error) {
	matched, err := scratch.Value[matchedKeys](ctx, s.Scratch(), from)
	if err != nil {
		return step.BatchWritten{}, err
	}
	plan, table, err := s.resume(ctx, matched.Plan)
	if err != nil {
		return step.BatchWritten{}, err
	}
	return writeFiles(ctx, s, plan, table, matched.Tasks[task], report, func(w *upsert.Writer, file scratch.Ref) (timeline.WriteStat, error) {
		work, err := scratch.Value[index.Work](ctx, s.Scratch(), file)
		if err != nil {
			return timeline.WriteStat{}, err
		}
		return w.WriteFile(ctx, work)
	})
}

// writeFiles writes a file for each item, and stores their descriptions for the commit.
func writeFiles[T any](ctx context.Context, s *Sink, plan writePlan, table *hudi.Table, items []T, report func(step.Progress),
	write func(*upsert.Writer, T) (timeline.WriteStat, error),
) (written step.BatchWritten, err error) {
	writer, err := s.newFileWriter(plan, table)
	if err != nil {
		return written, err
	}
	stats := make([]timeline.WriteStat, len(items))
	for i, item := range items {
		if stats[i], err = write(writer, item); err != nil {
			return written, err
		}
		written.Rows += stats[i].Inserts + stats[i].Updates
		report(step.Progress{Rows: written.Rows})
	}
	ref, err := s.Scratch().Write(ctx, func(*scratch.Writer) (any, error) { return stats, nil })
	written.Output = token(ref)
	return written, err
}

// Commit publishes the files of all batches of a write or a compaction, and returns the instant.
// It does nothing for a write that changes nothing.
func (s *Sink) Commit(ctx context.Context, from scratch.Ref, batches []scratch.Ref) (string, error) {
	plan, err := scratch.Value[writePlan](ctx, s.Scratch(), from)
	if err != nil || len(batches) == 0 && plan.Operation == upsertOperation {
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
	return plan.Write.Instant.Time, s.commit(ctx, plan, stats, nil)
}
