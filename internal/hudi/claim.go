package hudi

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

const claimSuffix = ".lakeferry"

// patience is how long a commit may make no progress before another run undoes it.
const patience = 5 * time.Second

// A claim says which write owns an instant. It is made before the instant's first timeline file and
// removed after its last, so a pending instant without one is another program's.
type claim struct {
	instant string
	// folder is the [Write.Folder].
	folder string
}

func claimPath(instant string) string { return path.Join(tempFolder, instant+claimSuffix) }

func readClaim(ctx context.Context, store storage.Store, instant string) (claim, error) {
	folder, err := storage.ReadFile(ctx, store, claimPath(instant))
	if err == nil && !strings.HasPrefix(path.Clean(string(folder)), path.Join(tempFolder, runFolderPrefix)) {
		err = failure.BadInput.Errorf("%s is damaged; delete it", storage.Display(store, claimPath(instant)))
	}
	return claim{instant, string(folder)}, err
}

func listClaims(ctx context.Context, store storage.Store) ([]claim, error) {
	entries, err := listTemp(ctx, store)
	if err != nil {
		return nil, err
	}
	var claims []claim
	for _, entry := range entries {
		if instant, ok := strings.CutSuffix(entry.Name, claimSuffix); ok {
			if c, err := readClaim(ctx, store, instant); err == nil {
				claims = append(claims, c)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return claims, nil
}

func (c claim) take(ctx context.Context, store storage.Store) error {
	err := storage.Publish(ctx, store, c.folder, claimPath(c.instant), []byte(c.folder))
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	owner, err := readClaim(ctx, store, c.instant)
	if err == nil && owner != c {
		return failure.Conflict.Errorf("another job took the instant %s", c.instant)
	}
	return err
}

// outwaitClaims returns once every commit now under way has ended or, having stalled, is undone.
func (r Run) outwaitClaims(ctx context.Context) error {
	claims, err := listClaims(ctx, r.Store)
	if err != nil {
		return err
	}
	for _, c := range claims {
		if !r.owns(c) {
			if err := c.await(ctx, r.Store); err != nil {
				return err
			}
		}
		if err := c.settle(ctx, r.Store); err != nil {
			return err
		}
	}
	return nil
}

// await returns when the claim is gone or its commit has stalled. Each file that a commit moves
// changes the folder it was staged in.
func (c claim) await(ctx context.Context, store storage.Store) error {
	var lastChange time.Time
	for since := time.Now(); time.Since(since) < patience; {
		staging, err := store.Stat(ctx, c.folder)
		if errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(staging.Modified) > patience {
			return nil
		} else if err != nil {
			return err
		}
		if !staging.Modified.Equal(lastChange) {
			lastChange, since = staging.Modified, time.Now()
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

// settle ends a write for good: it is undone unless it has completed.
func (c claim) settle(ctx context.Context, store storage.Store) error {
	if err := removeInOrder(ctx, store, path.Join(c.folder, permitName), c.folder); err != nil {
		return err
	}
	owner, err := readClaim(ctx, store, c.instant)
	if errors.Is(err, fs.ErrNotExist) || err == nil && owner != c {
		return nil
	} else if err != nil {
		return err
	}
	t, err := timeline.Load(ctx, store)
	if err != nil {
		return err
	}
	for _, instant := range t.Pending() {
		if instant.Time == c.instant && instant.IsWrite() {
			if err := undo(ctx, store, instant); err != nil {
				return err
			}
		}
	}
	return removeInOrder(ctx, store, markerFolder(c.instant), claimPath(c.instant))
}

// undo deletes a pending write's files and then its instant. Left behind, the files would count
// as committed once the timeline starts after them. We never append to a log, so logs go whole.
func undo(ctx context.Context, store storage.Store, instant timeline.Instant) error {
	commit, err := timeline.ReadCommit(ctx, store, instant.In(timeline.Inflight))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var names []string
	for _, stats := range commit.WriteStats {
		for _, stat := range stats {
			names = append(names, stat.Path)
		}
	}
	return removeInOrder(ctx, store, append(names, instant.In(timeline.Inflight).Path(), instant.In(timeline.Requested).Path())...)
}

func removeInOrder(ctx context.Context, store storage.Store, names ...string) error {
	for _, name := range names {
		if err := store.Remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
