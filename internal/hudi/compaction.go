package hudi

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

// ErrCompactionBusy says that another program is executing a compaction, or died doing so.
var ErrCompactionBusy = errors.New("another program has begun the compaction")

// DeltaCommitsSinceCompaction counts the completed delta commits after the newest compaction, planned or completed.
func (t *Table) DeltaCommitsSinceCompaction() (count int) {
	for _, instant := range slices.Backward(t.Timeline.Instants) {
		if instant.Action == timeline.ActionCompaction || instant.Action == timeline.ActionCommit && instant.State == timeline.Completed {
			break
		} else if instant.Action == timeline.ActionDeltaCommit && instant.State == timeline.Completed {
			count++
		}
	}
	return count
}

// PlanCompaction publishes a plan for all slices with logs that no plan covers. The instant is "" if there are none.
func (r Run) PlanCompaction(ctx context.Context) (instant string, groups int, err error) {
	err = Replan(func() error {
		instant, groups, err = r.planCompaction(ctx)
		return err
	})
	return instant, groups, err
}

func (r Run) planCompaction(ctx context.Context) (instant string, groups int, err error) {
	t, err := r.openIdle(ctx)
	if err != nil || t.Config.Type() != MergeOnRead {
		return "", 0, err
	}
	view, err := t.View(ctx)
	if err != nil {
		return "", 0, err
	}
	var operations []timeline.CompactionOperation
	err = view.EachSlice(ctx, func(s Slice) error {
		if len(s.Logs) > 0 && s.Compacting == "" && s.Clustering == "" {
			operations = append(operations, s.compaction())
		}
		return nil
	})
	if err != nil || len(operations) == 0 {
		return "", 0, err
	}
	plan, err := timeline.EncodeCompactionPlan(operations)
	if err != nil {
		return "", 0, err
	}
	w, err := r.Prepare(ctx, t, timeline.Instant{Action: timeline.ActionCompaction})
	if err != nil {
		return "", 0, err
	}
	check := func(now *Table) error {
		if err := w.checkBasis(now); err != nil {
			return err
		}
		return view.checkLogsRemain(ctx, operations)
	}
	if err := r.Publish(ctx, Change{Write: w, States: map[timeline.State][]byte{timeline.Requested: plan}, Check: check}); err != nil {
		return "", 0, err
	}
	return w.Instant.Time, len(operations), nil
}

// checkLogsRemain fails if a planned log is gone. In the first layout a log's name does not tell
// whether it is committed, so the plan may hold one of a write that came and was undone meanwhile.
func (v *View) checkLogsRemain(ctx context.Context, operations []timeline.CompactionOperation) error {
	for _, operation := range operations {
		for _, log := range operation.Logs {
			if v.Timeline.V2 || v.written[operation.Partition][log] > 0 {
				continue
			}
			if _, err := v.Store.Stat(ctx, path.Join(operation.Partition, log)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Slice) compaction() timeline.CompactionOperation {
	const mebibyte = 1 << 20
	operation := timeline.CompactionOperation{FileGroup: s.FileGroup, BaseInstant: s.Instant, BaseFile: s.Base.Name}
	base, logs := float64(s.Base.Size), 0.0
	for _, log := range s.Logs {
		operation.Logs = append(operation.Logs, log.Name)
		logs += float64(log.Size)
	}
	operation.Metrics = map[string]float64{
		"TOTAL_LOG_FILES": float64(len(s.Logs)), "TOTAL_LOG_FILES_SIZE": logs,
		"TOTAL_IO_READ_MB": (base + logs) / mebibyte, "TOTAL_IO_WRITE_MB": base / mebibyte, "TOTAL_IO_MB": (2*base + logs) / mebibyte,
	}
	return operation
}

// BeginCompaction starts to execute the oldest pending plan, and returns slices of exactly its files.
// The write has no instant if there is no plan. It is committed like any other, and conflicts with
// none but another execution of the plan.
func (r Run) BeginCompaction(ctx context.Context) (*Table, Write, []Slice, error) {
	t, err := r.Open(ctx)
	if err != nil {
		return nil, Write{}, nil, err
	}
	plans := t.Timeline.Of(timeline.ActionCompaction)
	if len(plans) == 0 {
		return t, Write{}, nil, nil
	}
	if err := t.checkNotCompacting(ctx, plans[0].Time); err != nil {
		return nil, Write{}, nil, err
	}
	planned, err := t.plannedSlices(ctx, plans[0])
	if err != nil {
		return nil, Write{}, nil, err
	}
	w, err := r.Prepare(ctx, t, plans[0])
	return t, w, planned, err
}

// checkNotCompacting fails if another program has a compaction of this time inflight.
func (t *Table) checkNotCompacting(ctx context.Context, time string) error {
	instant, _ := t.Timeline.At(time)
	if instant.Action != timeline.ActionCompaction || instant.State != timeline.Inflight {
		return nil
	}
	if foreign, err := t.isForeign(ctx, instant); !foreign {
		return err
	}
	return failure.BadInput.Errorf("%w %s of %s; let that program complete it", ErrCompactionBusy, time, t)
}

func (t *Table) plannedSlices(ctx context.Context, plan timeline.Instant) ([]Slice, error) {
	operations, err := t.Timeline.ReadCompactionPlan(ctx, plan)
	if err != nil {
		return nil, err
	}
	view, err := t.View(ctx)
	if err != nil {
		return nil, err
	}
	planned := make([]Slice, len(operations))
	for i, operation := range operations {
		if planned[i], err = view.plannedSlice(ctx, operation); err != nil {
			return nil, err
		}
		planned[i].Compacting = plan.Time
	}
	return planned, nil
}

func (v *View) plannedSlice(ctx context.Context, operation timeline.CompactionOperation) (Slice, error) {
	s := Slice{FileGroup: operation.FileGroup, Instant: operation.BaseInstant}
	if err := v.CheckPartition(s.Partition); err != nil {
		return s, err
	}
	var files []dataFile
	for _, name := range append([]string{operation.BaseFile}, operation.Logs...) {
		if name == "" {
			continue
		}
		// Plans of version 1 hold whole paths.
		file, ok := parseDataFile(File{Name: path.Base(name)})
		if !ok {
			return s, v.Unsupported("compact", "a plan for the file "+name)
		}
		entry, err := v.Store.Stat(ctx, s.Path(file.File))
		if file.Size = entry.Size; errors.Is(err, fs.ErrNotExist) {
			file.Size = missing
		} else if err != nil {
			return s, err
		}
		files = append(files, file)
	}
	slices.SortFunc(files, compareFiles)
	for _, file := range files {
		if file.logVersion == 0 {
			s.Base = file.File
		} else {
			s.Logs = append(s.Logs, file.File)
		}
	}
	return s, v.checkWhole(ctx, s)
}

// CheckPartition refuses a partition path, read from a timeline file, that leads out of the table's data.
func (t *Table) CheckPartition(partition string) error {
	if first, _, _ := strings.Cut(partition, "/"); partition != "" && !fs.ValidPath(partition) || first == timeline.Folder {
		return failure.BadInput.Errorf("the timeline of %s names the partition %q, which is not inside it; restore the timeline from a backup", t, partition)
	}
	return nil
}
