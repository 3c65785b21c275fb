package hudi

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

const (
	runFolderPrefix = "lakeferry-"
	// abandonedAfter is how long a run's folder may lie unchanged before another run sweeps it.
	// Sweeping a live run's folder is safe: that run starts over.
	abandonedAfter = 24 * time.Hour
	// runKey is the entry of a commit's extra metadata that names the run that made it.
	runKey = "lakeferry.run"
)

// A Run is one writer's work on a table, which need not exist yet. All it makes stays in its own
// folder, where no reader lists, until it commits.
type Run struct {
	Store storage.Store
	ID    string
	// Zone is that of the instant times of a table that does not declare UTC, if it is known.
	Zone *time.Location
	// DropIndexes allows dropping a metadata table that is costly to rebuild.
	DropIndexes bool
	// Patience is how long another run's commit may make no progress before this one undoes it.
	// Zero means five seconds.
	Patience time.Duration
}

// Folder returns the run's folder, relative to the table.
func (r Run) Folder() string { return path.Join(tempFolder, runFolderPrefix+r.ID) }

// Finish undoes what the run has not published and removes its folder, and those of abandoned
// runs. It returns the time of the run's last commit that is not a compaction, if it made one.
func (r Run) Finish(ctx context.Context) (committed string, err error) {
	claims, err := listClaims(ctx, r.Store, "")
	if err != nil {
		return "", err
	}
	for _, claim := range claims {
		if r.owns(claim) {
			if _, err := claim.settle(ctx, r.Store); err != nil {
				return "", err
			}
		}
	}
	if err := r.Store.Remove(ctx, r.Folder()); err != nil {
		return "", err
	}
	if _, err := readConfig(ctx, r.Store); errors.Is(err, fs.ErrNotExist) {
		// A load that failed before it created its table leaves nothing behind.
		return "", errors.Join(r.Store.RemoveIfEmpty(ctx, tempFolder), r.Store.RemoveIfEmpty(ctx, timeline.Folder), r.Store.RemoveIfEmpty(ctx, "."))
	}
	t, err := loadTimeline(ctx, r.Store)
	if err != nil {
		return "", err
	}
	if err := r.sweep(ctx, t); err != nil {
		return "", err
	}
	return r.findCommit(ctx, t)
}

func (r Run) owns(c claim) bool { return path.Dir(c.Folder) == r.Folder() }

// sweep removes the folders of abandoned runs, and the markers that a writer made when it woke
// after its instant had ended.
func (r Run) sweep(ctx context.Context, t *timeline.Timeline) error {
	entries, err := listTemp(ctx, r.Store)
	for _, entry := range entries {
		_, notTime := timeline.ParseTime(entry.Name)
		instant, listed := t.At(entry.Name)
		ended := notTime == nil && entry.IsFolder && (!listed || instant.State == timeline.Completed)
		if (ended || strings.HasPrefix(entry.Name, runFolderPrefix)) && time.Since(entry.Modified) > abandonedAfter {
			err = errors.Join(err, r.Store.Remove(ctx, path.Join(tempFolder, entry.Name)))
		}
	}
	return err
}

func listTemp(ctx context.Context, store storage.Store) ([]storage.Entry, error) {
	entries, err := store.List(ctx, tempFolder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func (r Run) findCommit(ctx context.Context, t *timeline.Timeline) (string, error) {
	for _, write := range slices.Backward(t.Writes()) {
		commit, err := t.ReadCommit(ctx, write)
		if err != nil {
			return "", err
		}
		if commit.Extra[runKey] == r.ID && !commit.Compacted {
			return write.Time, nil
		}
	}
	return "", nil
}

// loadTimeline lists the timeline even of a table whose rows we cannot read.
func loadTimeline(ctx context.Context, store storage.Store) (*timeline.Timeline, error) {
	config, err := readConfig(ctx, store)
	if err != nil {
		return nil, err
	}
	return timeline.Load(ctx, store, config.layout())
}

// Clock returns the time in the timeline's zone. If neither the table nor zone says which that is,
// it takes the westernmost: running behind another writer's clock is mended by following its newest
// instant, but running ahead would make its later commits sort before ours.
func (t *Table) Clock(zone *time.Location) time.Time {
	now := time.Now().UTC()
	switch {
	case t.Config[propTimelineZone] == "UTC":
		return now
	case zone != nil:
		return now.In(zone)
	}
	return now.Add(-12 * time.Hour)
}
