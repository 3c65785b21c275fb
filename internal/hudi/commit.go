package hudi

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// concurrentMoves lets a file system sync many moves at once.
const concurrentMoves = 16

// Begin starts a write, a replacecommit if replace is set, once unfinished changes of other runs
// have ended or are undone. The table is the one that the write builds on.
func (r Run) Begin(ctx context.Context, replace bool) (*Table, Write, error) {
	t, err := r.openIdle(ctx)
	if err != nil {
		return nil, Write{}, err
	}
	action := timeline.ActionCommit
	if replace {
		action = timeline.ActionReplaceCommit
	} else if t.Config.Type() == MergeOnRead {
		action = timeline.ActionDeltaCommit
	}
	w, err := r.Prepare(ctx, t, timeline.Instant{Action: action})
	return t, w, err
}

func (r Run) openIdle(ctx context.Context) (t *Table, err error) {
	err = Replan(func() error {
		if t, err = r.Open(ctx); err != nil {
			return err
		}
		return t.CheckIdle(ctx)
	})
	return t, err
}

// CheckIdle refuses a table on which another program has begun a write, since nothing tells
// whether that is still running.
func (t *Table) CheckIdle(ctx context.Context) error { return t.checkIdle(ctx, "") }

func (t *Table) checkIdle(ctx context.Context, except string) error {
	for _, instant := range t.Timeline.Pending() {
		if instant.Time == except || instant.Action == timeline.ActionCompaction || instant.Action == timeline.ActionClean || instant.Action == timeline.ActionSavepoint {
			continue
		}
		if groups, err := t.Timeline.ReadClusteringPlan(ctx, instant); len(groups) > 0 {
			continue
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if foreign, err := t.isForeign(ctx, instant); err != nil {
			return err
		} else if foreign {
			return t.unfinished(instant)
		}
		return failure.Conflict.Errorf("another job is committing to %s", t)
	}
	return nil
}

// isForeign reports whether a pending instant is another program's: it has no claim, and has not ended since.
func (t *Table) isForeign(ctx context.Context, instant timeline.Instant) (bool, error) {
	if claimed, err := storage.Exists(ctx, t.Store, claimPath(instant.Time)); claimed || err != nil {
		return false, err
	}
	now, err := loadTimeline(ctx, t.Store)
	return err == nil && slices.Contains(now.Instants, instant), err
}

func (t *Table) unfinished(instant timeline.Instant) error {
	return failure.BadInput.Errorf("%s has an unfinished %s of another writer, %s; run the job again once that writer has completed it or rolled it back",
		t, instant.Action, instant.Time)
}

// Resume opens the table that a write builds on. It fails with a conflict if that has changed.
func (r Run) Resume(ctx context.Context, w Write) (*Table, error) {
	t, err := r.reopen(ctx, w)
	if err != nil {
		return nil, err
	}
	return t, w.check(t)
}

func (w Write) check(t *Table) error {
	if w.Instant.Action != timeline.ActionCompaction {
		return w.checkBasis(t)
	}
	// A compaction reads only the files of its plan, which no other change touches.
	if instant, _ := t.Timeline.At(w.Instant.Time); instant.Action != timeline.ActionCompaction {
		return failure.Conflict.Errorf("another writer completed or dropped the compaction %s of %s", w.Instant.Time, t)
	}
	return nil
}

// checkBasis fails if the instant is taken, or a write or plan has come, completed or gone. Cleans
// and archiving change no current slice.
func (w Write) checkBasis(t *Table) error {
	now := t.Timeline.Select(func(i timeline.Instant) bool {
		if i.Time == w.Instant.Time {
			return i.State == timeline.Completed || i.Action != w.Instant.Action
		}
		return i.WritesFiles()
	})
	basis := w.Basis
	for len(basis) > len(now) && len(now) > 0 && basis[0].State == timeline.Completed {
		basis = basis[1:] // archived
	}
	same := func(a, b timeline.Instant) bool {
		return a.Time == b.Time && a.Action == b.Action && (a.State == timeline.Completed) == (b.State == timeline.Completed)
	}
	if !slices.EqualFunc(basis, now, same) {
		return failure.Conflict.Errorf("another writer changed %s", t)
	}
	return nil
}

// Commit publishes the staged files of a commit, all or none. It adds the run's ID and the progress
// entries that the commit does not set. A second call after any failure but a conflict takes up
// where the first left off.
func (r Run) Commit(ctx context.Context, w Write, commit timeline.Commit) error {
	err := r.commit(ctx, w, commit)
	if failure.KindOf(err) == "" {
		return err
	}
	// Whether an earlier attempt completed it, it lost a race or another writer undid it, the write is over.
	if _, err := (claim{Name: w.Instant.Time, Instant: w.Instant, Folder: w.Folder}).settle(ctx, r.Store); err != nil {
		return err
	}
	if published, readErr := r.published(ctx, w, commit); published || readErr != nil {
		return readErr
	}
	return err
}

func (r Run) commit(ctx context.Context, w Write, commit timeline.Commit) error {
	t, err := r.Resume(ctx, w)
	if err != nil {
		return err
	}
	if err := t.checkNotCompacting(ctx, w.Instant.Time); err != nil {
		return err
	}
	extra, err := t.Progress(ctx)
	if err != nil {
		return err
	}
	maps.Copy(extra, commit.Extra)
	extra[runKey], commit.Extra = r.ID, extra

	states := map[timeline.State][]byte{timeline.Inflight: nil}
	if states[timeline.Completed], err = t.Timeline.EncodeCommit(w.Instant.Action, commit); err != nil {
		return err
	}
	if w.Instant.Action == timeline.ActionReplaceCommit {
		if states[timeline.Requested], err = timeline.EncodeReplaceRequest(); err != nil {
			return err
		}
	} else if w.Instant.Action != timeline.ActionCompaction {
		states[timeline.Requested] = nil
	}
	return r.Publish(ctx, Change{
		Write: w, States: states, Check: w.check, files: filesOf(commit),
		Before: func() error { return r.placeAll(ctx, w, commit, t.Timeline.V2) },
	})
}

func filesOf(commit timeline.Commit) (names []string) {
	for _, stats := range commit.WriteStats {
		for _, stat := range stats {
			names = append(names, stat.Path)
		}
	}
	return names
}

// published reports whether an earlier attempt completed the write.
func (r Run) published(ctx context.Context, w Write, commit timeline.Commit) (bool, error) {
	t, err := loadTimeline(ctx, r.Store)
	if err != nil || !t.Committed(w.Instant.Time) {
		return false, err
	}
	files := filesOf(commit)
	if instant, listed := t.At(w.Instant.Time); listed && instant.IsWrite() {
		stored, err := t.ReadCommit(ctx, instant)
		return stored.Extra[runKey] == r.ID && (len(files) == 0 || slices.Contains(filesOf(stored), files[0])), err
	}
	// The instant would be archived by now, but no other write has files of these names.
	for _, name := range files {
		if exists, err := storage.Exists(ctx, r.Store, name); exists || err != nil {
			return exists, err
		}
	}
	return false, nil
}

func (r Run) placeAll(ctx context.Context, w Write, commit timeline.Commit, v2 bool) error {
	var group errgroup.Group
	group.SetLimit(concurrentMoves)
	for partition := range commit.WriteStats {
		group.Go(func() error { return r.markPartition(ctx, w, partition) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, stats := range commit.WriteStats {
		for _, stat := range stats {
			group.Go(func() error { return r.place(ctx, w, stat, v2) })
		}
	}
	return group.Wait()
}

func (r Run) markPartition(ctx context.Context, w Write, partition string) error {
	name := path.Join(partition, partitionMarker)
	if exists, err := storage.Exists(ctx, r.Store, name); exists || err != nil {
		return err
	}
	depth := 0
	if partition != "" {
		depth = strings.Count(partition, "/") + 1
	}
	content := fmt.Appendf(nil, "commitTime=%s\npartitionDepth=%d\n", w.Instant.Time, depth)
	return ignoreExisting(storage.Publish(ctx, r.Store, w.Folder, name, content))
}

// place moves a staged file into its partition, after the marker by which Spark would roll it back.
func (r Run) place(ctx context.Context, w Write, stat timeline.WriteStat, v2 bool) error {
	kind := "MERGE"
	if stat.LogVersion > 0 && !v2 {
		kind = "APPEND"
	} else if stat.LogVersion > 0 || stat.PreviousCommit == timeline.NoPreviousCommit {
		kind = "CREATE"
	}
	if err := touch(ctx, r.Store, path.Join(markerFolder(w.Instant.Time), stat.Path+".marker."+kind)); err != nil {
		return err
	}
	err := r.Store.Move(ctx, w.Staged(path.Base(stat.Path)), stat.Path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = r.Store.Stat(ctx, stat.Path) // an earlier attempt may have moved it
	}
	return ignoreExisting(err)
}

func markerFolder(instant string) string { return path.Join(tempFolder, instant) }
