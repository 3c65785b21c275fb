package clean

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// Run completes pending cleans, whoever planned them, and then deletes what the retention does not
// keep. It returns the number of files deleted.
func Run(ctx context.Context, run hudi.Run, retention hudi.Retention) (files int, err error) {
	err = hudi.Replan(func() error {
		for {
			t, err := run.Open(ctx)
			if err != nil {
				return err
			}
			pending := t.Timeline.Select(func(i timeline.Instant) bool {
				return i.Action == timeline.ActionClean && i.State != timeline.Completed
			})
			if len(pending) == 0 {
				deleted, err := cleanAnew(ctx, run, t, retention)
				files += deleted
				return err
			}
			plan, err := t.Timeline.ReadCleanPlan(ctx, pending[0])
			if err != nil {
				return err
			}
			deleted, err := execute(ctx, run, t, pending[0], plan)
			if files += deleted; err != nil {
				return err
			}
		}
	})
	return files, err
}

func cleanAnew(ctx context.Context, run hudi.Run, t *hudi.Table, retention hudi.Retention) (int, error) {
	garbage, err := plan(ctx, t, retention, run.Zone)
	if err != nil {
		return 0, err
	}
	// Spark archives no replacecommit until a clean has passed it, even one that replaced nothing.
	if garbage.Count == 0 && !garbage.passesReplace {
		if garbage.searchedAll && savepointTimes(t) == "" {
			return 0, noteSwept(ctx, run, garbage.Earliest.Time)
		}
		return 0, nil
	}
	writes := t.Timeline.Writes()
	plan := timeline.CleanPlan{
		Earliest:   &timeline.RetainedInstant{Time: garbage.Earliest.Time, Action: garbage.Earliest.Action, State: "COMPLETED"},
		LastCommit: writes[len(writes)-1].Time, Policy: "KEEP_LATEST_COMMITS", Version: 2,
		Files: map[string][]timeline.CleanFile{}, Names: map[string][]string{}, Partitions: []string{}, Extra: map[string]string{},
	}
	if times := savepointTimes(t); times != "" {
		plan.Extra[savepointsKey] = times
	}
	for partition, files := range garbage.Files {
		for _, file := range files {
			plan.Files[partition] = append(plan.Files[partition], timeline.CleanFile{URL: t.Store.URL(path.Join(partition, file.Name))})
		}
	}
	return execute(ctx, run, t, timeline.Instant{Action: timeline.ActionClean}, plan)
}

func noteSwept(ctx context.Context, run hudi.Run, earliest string) error {
	if err := run.Store.Remove(ctx, sweptFile); err != nil {
		return err
	}
	if err := storage.WriteFile(ctx, run.Store, sweptFile, []byte(earliest)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// execute takes a clean to inflight, deletes its files and completes it. A new one has no time yet.
// The deleting needs no claim: nothing makes a planned file needed again, however late it goes.
func execute(ctx context.Context, run hudi.Run, t *hudi.Table, instant timeline.Instant, plan timeline.CleanPlan) (int, error) {
	started := time.Now()
	doomed, err := doomedFiles(t, plan)
	if err != nil {
		return 0, err
	}
	if instant, err = start(ctx, run, t, instant, plan); err != nil {
		return 0, err
	}
	count := 0
	for partition, names := range doomed {
		for _, name := range names {
			if err := run.Store.Remove(ctx, path.Join(partition, name)); err != nil {
				return 0, err
			}
			count++
		}
	}
	result, err := plan.EncodeResult(instant.Time, doomed, time.Since(started))
	if err != nil {
		return 0, err
	}
	w, err := run.Prepare(ctx, t, instant)
	if err != nil {
		return 0, err
	}
	err = run.Publish(ctx, hudi.Change{Write: w, States: map[timeline.State][]byte{timeline.Completed: result}, Check: stillPending(instant)})
	if err != nil {
		return 0, err
	}
	return count, nil
}

func start(ctx context.Context, run hudi.Run, t *hudi.Table, instant timeline.Instant, plan timeline.CleanPlan) (timeline.Instant, error) {
	content, err := plan.Encode()
	if err != nil {
		return instant, err
	}
	w, err := run.Prepare(ctx, t, instant)
	if err != nil {
		return instant, err
	}
	change := hudi.Change{Write: w, States: map[timeline.State][]byte{timeline.Inflight: content}, Check: stillPending(instant)}
	if instant.Time == "" {
		change.States[timeline.Requested] = content
		change.Check = func(now *hudi.Table) error {
			// Later writes only add to the garbage.
			_, taken := now.Timeline.At(w.Instant.Time)
			_, retained := now.Timeline.At(plan.EarliestTime())
			cleans := now.Timeline.Of(timeline.ActionClean)
			overtaken := len(cleans) > 0 && !slices.Contains(t.Timeline.Instants, cleans[len(cleans)-1])
			if taken || !retained || overtaken || savepointTimes(now) != savepointTimes(t) {
				return failure.Conflict.Errorf("another writer changed %s", t)
			}
			return nil
		}
	}
	return w.Instant, run.Publish(ctx, change)
}

func stillPending(instant timeline.Instant) func(*hudi.Table) error {
	return func(t *hudi.Table) error {
		if now, _ := t.Timeline.At(instant.Time); now.Action != timeline.ActionClean || now.State == timeline.Completed {
			return failure.Conflict.Errorf("another writer completed the clean %s of %s", instant.Time, t)
		}
		return nil
	}
}

// doomedFiles returns the bare names of a plan's files, by partition. The plan's own paths may be
// those of another mount, or of a table that this one was copied from.
func doomedFiles(t *hudi.Table, plan timeline.CleanPlan) (map[string][]string, error) {
	doomed := map[string][]string{}
	add := func(partition, url string) {
		if name := path.Base(url); hudi.IsDataFile(name) {
			doomed[partition] = append(doomed[partition], name)
		}
	}
	for partition, files := range plan.Files {
		for _, file := range files {
			if !file.Bootstrap {
				add(partition, file.URL)
			}
		}
	}
	for partition, names := range plan.Names {
		for _, name := range names {
			add(partition, name)
		}
	}
	for partition := range doomed {
		if err := t.CheckPartition(partition); err != nil {
			return nil, err
		}
	}
	return doomed, nil
}
