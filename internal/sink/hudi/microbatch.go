package hudi

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/job"
)

// microbatchFillLimit is the size up to which microbatches fill files. Filling copies the file
// each time, so a higher limit would make a load's cost grow with the square of its size.
const microbatchFillLimit = 256 << 10

// A position says how far a run has come. It is stored in the commit that holds those rows.
type position struct {
	Run string `json:"run"`
	// Input identifies the source's splits, and Row counts those of one that are done.
	Input string `json:"input"`
	Split int    `json:"split"`
	Row   int64  `json:"row"`
	// Instant and Counts are those of the last microbatch.
	Instant string     `json:"instant"`
	Counts  job.Counts `json:"counts"`
}

// CommitMicrobatch publishes one microbatch, unless the table's commits say that this run has.
func (s *Sink) CommitMicrobatch(ctx context.Context, target sink.Target, batch sink.Microbatch) (result step.MicrobatchCommitted, err error) {
	cuts, err := scratch.Value[[]cut](ctx, s.Scratch(), batch.Staged)
	if err != nil {
		return result, err
	}
	cut, key := cuts[batch.Index], hudi.ProgressPrefix+batch.Job
	next := position{Run: s.run.ID, Input: batch.Input, Split: batch.Split, Row: cut.End}
	plan, table, err := s.begin(ctx, target, batch.Cleared)
	if err != nil {
		return result, err
	}
	entries, err := table.Progress(ctx)
	if err != nil {
		return result, err
	}
	var last position
	continues := json.Unmarshal([]byte(entries[key]), &last) == nil && last.Run == next.Run && last.Input == next.Input
	if continues {
		if order := cmp.Or(cmp.Compare(next.Split, last.Split), cmp.Compare(next.Row, last.Row)); order == 0 {
			return step.MicrobatchCommitted{Committed: step.Committed{Instant: last.Instant}, Counts: last.Counts}, nil
		} else if order < 0 {
			return s.passOver(ctx, cut)
		}
	}
	// After a commit of this run's own, the table has the shape that it had then.
	if writes := table.Timeline.Writes(); !continues || writes[len(writes)-1].Time != last.Instant {
		if err := s.checkShape(ctx, table, plan.Shape); err != nil {
			return result, err
		}
	}
	plan.Placement.SmallFileLimit = min(plan.Placement.SmallFileLimit, microbatchFillLimit)
	stats, counts, err := s.writeCut(ctx, plan, table, cut)
	if err != nil {
		return result, err
	}
	// Even with no file, the commit records the position.
	next.Instant, next.Counts = plan.Write.Instant.Time, counts
	entry, err := json.Marshal(next)
	if err != nil {
		return result, err
	}
	if err := s.commit(ctx, plan, stats, map[string]string{key: string(entry)}); err != nil {
		return result, err
	}
	result.Instant, result.Counts = next.Instant, counts
	result.ServicesDue, err = s.servicesDue(table, stats)
	return result, err
}

// passOver counts the rows of a microbatch that was committed before the run started over.
func (s *Sink) passOver(ctx context.Context, cut cut) (result step.MicrobatchCommitted, err error) {
	lanes, err := scratch.Value[[]index.Lane](ctx, s.Scratch(), cut.Lanes)
	for _, lane := range lanes {
		result.RowsRead += stage.Count(lane.Segments)
	}
	result.RowsWritten = result.RowsRead
	return result, err
}

// writeCut does the work of MatchKeys and WriteBatch for one microbatch.
func (s *Sink) writeCut(ctx context.Context, plan writePlan, table *hudi.Table, cut cut) ([]timeline.WriteStat, job.Counts, error) {
	var works []index.Work
	var fates index.Fates
	_, err := s.Scratch().Write(ctx, func(out *scratch.Writer) (_ any, err error) {
		fates, err = s.match(ctx, plan, table, cut.Lanes, out, func(work index.Work) error {
			works = append(works, work)
			return nil
		})
		return fates, err
	})
	if err != nil {
		return nil, job.Counts{}, err
	}
	stats := make([]timeline.WriteStat, len(works))
	group, ctx := errgroup.WithContext(ctx)
	writers := min(len(works), s.parallelism)
	for first := range writers {
		group.Go(func() error {
			writer, err := s.newFileWriter(plan, table)
			writer.Memory, writer.MoreToCome = writer.Memory/writers, true
			for i := first; i < len(works) && err == nil; i += writers {
				stats[i], err = writer.WriteFile(ctx, works[i])
			}
			return err
		})
	}
	err = group.Wait()
	counts := job.Counts{RowsWritten: fates.Outdated, RowsSuperseded: fates.Superseded, RowsDeleted: fates.Deleted}
	for _, stat := range stats {
		counts.RowsWritten += stat.Inserts + stat.Updates
	}
	counts.RowsRead = counts.RowsWritten + counts.RowsSuperseded + counts.RowsDeleted
	return stats, counts, err
}

// servicesDue reports whether a commit of these files leaves enough logs or instants to act on.
func (s *Sink) servicesDue(before *hudi.Table, stats []timeline.WriteStat) (bool, error) {
	tuning, err := s.tuning(before.Config)
	logged := slices.ContainsFunc(stats, func(stat timeline.WriteStat) bool { return stat.LogVersion > 0 })
	compact := logged && tuning.Compaction != job.CompactionOff && before.DeltaCommitsSinceCompaction()+1 >= tuning.CompactAfter
	// Where something holds archiving up, it is tried again only now and then.
	const interval = 10
	excess := len(before.Timeline.Writes()) - tuning.Retention.ArchiveMax
	return compact || tuning.MayArchive && excess >= 0 && excess%interval == 0, err
}
