package hudi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// A write shows on the timeline only while it commits, and needs no lock:
//
//  1. Begin notes the timeline, chooses an instant and leaves a permit in a folder of its own.
//  2. Files are written into that folder.
//  3. Commit stages the completed file there too, and then checks that the permit is still there.
//  4. It claims the instant and adds it to the timeline as pending.
//  5. It lists the timeline, and withdraws if anything else has changed since step 1. Of two writers
//     that overlap, each has announced itself before it looks, so at least one sees the other.
//  6. It moves the files into place, and last the completed file.
//
// To undo a write (claim.settle), anyone removes its permit and then its staged files. Whatever its
// writer does afterwards, it has no completed file to move. So undoing is safe even if the writer
// is alive, and no timeout has to be long enough to prove it dead.

const permitName = "permit"

// A Write is one commit in the making.
type Write struct {
	Instant timeline.Instant
	// Basis is the timeline that the write builds on.
	Basis []timeline.Instant
	// Folder holds the write's files until it commits.
	Folder string
}

// Staged returns where a file of this name waits for the commit.
func (w Write) Staged(name string) string { return path.Join(w.Folder, name) }

func (w Write) claim() claim { return claim{w.Instant.Time, w.Folder} }

// Begin starts a write, once unfinished writes of other runs have ended or are undone.
func (r Run) Begin(ctx context.Context) (Write, error) {
	if err := r.outwaitClaims(ctx); err != nil {
		return Write{}, err
	}
	t, err := Open(ctx, r.Store)
	if err != nil {
		return Write{}, err
	}
	if err := t.CheckIdle(ctx); err != nil {
		return Write{}, err
	}
	w := Write{
		Instant: timeline.Instant{Time: t.Timeline.NextTime(t.clock()), Action: timeline.ActionCommit},
		Basis:   t.Timeline.Instants,
		Folder:  path.Join(r.Folder(), storage.NewToken()),
	}
	if t.Config.Type() == MergeOnRead {
		w.Instant.Action = timeline.ActionDeltaCommit
	}
	return w, touch(ctx, r.Store, w.Staged(permitName))
}

// clock returns the time in the timeline's zone. If the table does not say which that is, it takes
// the westernmost: running behind another writer's clock is mended by following its newest instant,
// but running ahead would make its later commits sort before ours.
func (t *Table) clock() time.Time {
	now := time.Now().UTC()
	if t.Config[propTimelineZone] != "UTC" {
		now = now.Add(-12 * time.Hour)
	}
	return now
}

// CheckIdle refuses a table on which another program has begun a write, since nothing tells
// whether that is still running.
func (t *Table) CheckIdle(ctx context.Context) error {
	for _, instant := range t.Timeline.Pending() {
		if instant.Action == timeline.ActionCompaction || instant.Action == timeline.ActionClean || instant.Action == timeline.ActionSavepoint {
			continue
		}
		claimed, err := storage.Exists(ctx, t.Store, claimPath(instant.Time))
		if err != nil {
			return err
		}
		now, err := timeline.Load(ctx, t.Store)
		if err != nil {
			return err
		}
		if claimed || !slices.Contains(now.Instants, instant) {
			return failure.Conflict.Errorf("another job is committing to %s", t)
		}
		return failure.BadInput.Errorf("%s has an unfinished %s of another writer, %s; run the job again once that writer has completed it or rolled it back",
			t, instant.Action, instant.Time)
	}
	return nil
}

// Resume opens the table that a write builds on. It fails with a conflict if that has changed.
func (r Run) Resume(ctx context.Context, w Write) (*Table, error) {
	t, err := Open(ctx, r.Store)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(t.Timeline.Instants), func(i timeline.Instant) bool {
		return i.In(timeline.Requested) == w.Instant && i.State != timeline.Completed
	})
	if !slices.Equal(others, w.Basis) {
		return nil, failure.Conflict.Errorf("another writer changed %s", t)
	}
	return t, nil
}

// Commit publishes the staged files that stats describe, all or none. A second call after any
// failure but a conflict takes up where the first left off.
func (r Run) Commit(ctx context.Context, w Write, schema string, stats []timeline.WriteStat) error {
	commit := timeline.Commit{
		WriteStats: map[string][]timeline.WriteStat{},
		Extra:      map[string]string{timeline.SchemaKey: schema, runKey: r.ID},
		Operation:  "UPSERT",
	}
	for _, stat := range stats {
		commit.WriteStats[stat.Partition] = append(commit.WriteStats[stat.Partition], stat)
	}
	err := r.publish(ctx, w, commit)
	if err != nil && failure.KindOf(err) == "" && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Whether it has completed, lost a race or been undone by another writer, the write is over.
	// In the last case it may have added timeline files since, which only a new claim lets it remove.
	if err != nil {
		if err := w.claim().take(ctx, r.Store); err != nil && failure.KindOf(err) != failure.Conflict {
			return err
		}
	}
	if err := w.claim().settle(ctx, r.Store); err != nil {
		return err
	}
	if err == nil {
		return nil
	}
	if published, readErr := r.published(ctx, w.Instant); published || readErr != nil {
		return readErr
	}
	if errors.Is(err, fs.ErrNotExist) {
		return failure.Conflict.Errorf("the commit %s was undone by another writer", w.Instant.Time)
	}
	return err
}

// published reports whether an earlier attempt of this run completed the instant.
func (r Run) published(ctx context.Context, instant timeline.Instant) (bool, error) {
	commit, err := timeline.ReadCommit(ctx, r.Store, instant.In(timeline.Completed))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return commit.Extra[runKey] == r.ID, err
}

func (r Run) publish(ctx context.Context, w Write, commit timeline.Commit) error {
	content, err := json.Marshal(commit)
	if err != nil {
		return err
	}
	completed := w.Staged(storage.NewToken())
	if err := storage.WriteFile(ctx, r.Store, completed, content); err != nil {
		return err
	}
	if _, err := r.Store.Stat(ctx, w.Staged(permitName)); err != nil {
		return err
	}
	if err := w.claim().take(ctx, r.Store); err != nil {
		return err
	}
	if err := touch(ctx, r.Store, w.Instant.In(timeline.Requested).Path()); err != nil {
		return err
	}
	// The inflight file lists what to delete if the write must be undone.
	if err := ignoreExisting(storage.Publish(ctx, r.Store, w.Folder, w.Instant.In(timeline.Inflight).Path(), content)); err != nil {
		return err
	}
	t, err := r.Resume(ctx, w)
	if err != nil {
		return err
	}
	if err := t.CheckWritable(ctx, r.DropIndexes); err != nil {
		return err
	}
	if err := t.dropMetadataTable(ctx); err != nil {
		return err
	}
	for partition, stats := range commit.WriteStats {
		if err := r.markPartition(ctx, w, partition); err != nil {
			return err
		}
		for _, stat := range stats {
			if err := r.place(ctx, w, stat); err != nil {
				return err
			}
		}
	}
	return ignoreExisting(r.Store.Move(ctx, completed, w.Instant.In(timeline.Completed).Path()))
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
func (r Run) place(ctx context.Context, w Write, stat timeline.WriteStat) error {
	kind := "MERGE"
	if stat.LogVersion > 0 {
		kind = "APPEND"
	} else if stat.PreviousCommit == timeline.NoPreviousCommit {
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

// touch makes sure that there is a file, empty if it is new.
func touch(ctx context.Context, store storage.Store, name string) error {
	file, err := store.Create(ctx, name)
	if err != nil {
		return ignoreExisting(err)
	}
	return file.Close()
}

func ignoreExisting(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
