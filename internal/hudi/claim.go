package hudi

import (
	"cmp"
	"context"
	"crypto/sha256"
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

const (
	claimSuffix     = ".lakeferry"
	defaultPatience = 5 * time.Second
	pollInterval    = 10 * time.Millisecond
)

// A claim announces a change and holds all that another run needs to end it. It is made before the
// change's first timeline file and removed after its last, so a pending write without one is
// another program's.
type claim struct {
	// Name is the instant's time if the claim owns the instant's pending files. Any other claim has
	// a name of its own, so that its writer cannot release another's, however late.
	Name    string
	Instant timeline.Instant
	// Folder is the [Write.Folder].
	Folder string
	// Files are the base files and logs that go unless the instant completes.
	Files []string `json:",omitempty"`
	// Obsolete files go once the file Result has the content of this Digest.
	Obsolete       []string `json:",omitempty"`
	Result, Digest string   `json:",omitempty"`
}

func claimPath(name string) string { return path.Join(tempFolder, name+claimSuffix) }

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func readClaim(ctx context.Context, store storage.Store, name string) (c claim, err error) {
	content, err := storage.ReadFile(ctx, store, claimPath(name))
	if err != nil {
		return c, err
	}
	outside := func(name string) bool { return !fs.ValidPath(name) || name == "." }
	if json.Unmarshal(content, &c) != nil || c.Name != name || !strings.HasPrefix(c.Folder, path.Join(tempFolder, runFolderPrefix)) ||
		slices.ContainsFunc(slices.Concat(c.Files, c.Obsolete, []string{c.Folder}), outside) {
		return c, failure.BadInput.Errorf("%s is damaged; delete it", storage.Display(store, claimPath(name)))
	}
	return c, nil
}

// listClaims returns the claims in order of time, but for that of one name.
func listClaims(ctx context.Context, store storage.Store, except string) ([]claim, error) {
	entries, err := listTemp(ctx, store)
	if err != nil {
		return nil, err
	}
	var claims []claim
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name, claimSuffix); ok && name != except {
			if c, err := readClaim(ctx, store, name); err == nil {
				claims = append(claims, c)
			} else if !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return claims, nil
}

// held reports whether the claim is in the table.
func (c claim) held(ctx context.Context, store storage.Store) (bool, error) {
	owner, err := readClaim(ctx, store, c.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && owner.Folder == c.Folder, err
}

// acquire returns once c is held and every other change has ended or must wait for it. It reports
// whether an earlier attempt had taken the claim.
func (r Run) acquire(ctx context.Context, c claim) (resumed bool, err error) {
	for {
		if resumed, err = r.take(ctx, c); err != nil {
			return false, err
		}
		rivals, err := listClaims(ctx, r.Store, c.Name)
		if err != nil {
			return false, err
		}
		// Of two that see each other the later steps back, unless it may have files in place already.
		yields := !resumed && slices.ContainsFunc(rivals, func(rival claim) bool { return rival.Name < c.Name })
		if yields {
			if err := r.Store.Remove(ctx, claimPath(c.Name)); err != nil {
				return false, err
			}
		}
		if _, err := r.outwait(ctx, rivals...); err != nil || !yields {
			return resumed, err
		}
	}
}

// take puts the claim in the table, once any other of its name has ended.
func (r Run) take(ctx context.Context, c claim) (resumed bool, err error) {
	content, err := json.Marshal(c)
	for err == nil {
		if err := storage.Publish(ctx, r.Store, c.Folder, claimPath(c.Name), content); !errors.Is(err, fs.ErrExist) {
			return false, err
		}
		var owner claim
		switch owner, err = readClaim(ctx, r.Store, c.Name); {
		case errors.Is(err, fs.ErrNotExist):
			err = ctx.Err()
		case err != nil:
		case owner.Folder == c.Folder:
			return true, nil
		default:
			_, err = r.outwait(ctx, owner)
		}
	}
	return false, err
}

// Rollback returns once every change now under way has ended or, having stalled, is undone.
// It returns the times of the instants that it undid.
func (r Run) Rollback(ctx context.Context) (instants []string, err error) {
	claims, err := listClaims(ctx, r.Store, "")
	if err != nil {
		return nil, err
	}
	return r.outwait(ctx, claims...)
}

func (r Run) outwait(ctx context.Context, claims ...claim) (undone []string, err error) {
	for _, c := range claims {
		stalled, err := r.await(ctx, c)
		if err != nil {
			return nil, err
		} else if !stalled {
			continue
		}
		if wasPending, err := c.settle(ctx, r.Store); err != nil {
			return nil, err
		} else if wasPending {
			undone = append(undone, c.Instant.Time)
		}
	}
	return undone, nil
}

// await returns when the claim is gone or its change has stalled. Each file that a change moves
// alters the folder it was staged in. A run makes one change at a time, so its own have stalled.
func (r Run) await(ctx context.Context, c claim) (stalled bool, err error) {
	patience := cmp.Or(r.Patience, defaultPatience)
	var lastChange time.Time
	for since := time.Now(); !r.owns(c) && time.Since(since) < patience; {
		if held, err := c.held(ctx, r.Store); !held {
			return false, err
		}
		staging, err := r.Store.Stat(ctx, c.Folder)
		if errors.Is(err, fs.ErrNotExist) || err == nil && time.Since(staging.Modified) > patience {
			break
		} else if err != nil {
			return false, err
		}
		if !staging.Modified.Equal(lastChange) {
			lastChange, since = staging.Modified, time.Now()
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	return true, nil
}

// settle ends a change for good: it is finished if it was published, and else undone. It reports
// whether it took an instant off the timeline, or a compaction back to its plan.
func (c claim) settle(ctx context.Context, store storage.Store) (undone bool, err error) {
	if err := c.revoke(ctx, store); err != nil {
		return false, err
	}
	stored, err := readClaim(ctx, store, c.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, c.removeLateMarkers(ctx, store)
	} else if err != nil || stored.Folder != c.Folder {
		return false, err
	}
	if c = stored; c.Result != "" {
		content, err := storage.ReadFile(ctx, store, c.Result)
		if err == nil && digest(content) == c.Digest {
			err = removeInOrder(ctx, store, c.Obsolete...)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	} else if c.Name == c.Instant.Time {
		if undone, err = c.undo(ctx, store); err != nil {
			return false, err
		}
	}
	return undone, c.release(ctx, store)
}

// removeLateMarkers removes the markers of a writer that woke after it was undone, unless the
// instant is pending again and they may be another's.
func (c claim) removeLateMarkers(ctx context.Context, store storage.Store) error {
	if len(c.Files) == 0 {
		return nil
	}
	t, err := loadTimeline(ctx, store)
	if err != nil {
		return err
	}
	if instant, _ := t.At(c.Instant.Time); instant.State == timeline.Inflight {
		return nil
	}
	return store.Remove(ctx, markerFolder(c.Instant.Time))
}

// revoke leaves the change's writer nothing to publish.
func (c claim) revoke(ctx context.Context, store storage.Store) error {
	return removeInOrder(ctx, store, path.Join(c.Folder, permitName), c.Folder)
}

func (c claim) release(ctx context.Context, store storage.Store) error {
	if len(c.Files) > 0 {
		if err := store.Remove(ctx, markerFolder(c.Instant.Time)); err != nil {
			return err
		}
	}
	return store.Remove(ctx, claimPath(c.Name))
}

// undo deletes the files that no commit names, and then the pending instant. Left behind, the files
// would count as committed once the timeline starts after them. We never append to a log, so logs go whole.
func (c claim) undo(ctx context.Context, store storage.Store) (undone bool, err error) {
	t, err := loadTimeline(ctx, store)
	if err != nil {
		return false, err
	}
	instant, listed := t.At(c.Instant.Time)
	names := slices.Clone(c.Files)
	switch {
	case !listed && t.Committed(c.Instant.Time):
		return false, nil // it may have been archived
	case instant.IsWrite() && instant.State == timeline.Completed:
		commit, err := t.ReadCommit(ctx, instant)
		if err != nil {
			return false, err
		}
		committed := map[string]bool{}
		for _, name := range filesOf(commit) {
			committed[name] = true
		}
		names = slices.DeleteFunc(names, func(name string) bool { return committed[name] })
	case instant.Action != c.Instant.Action:
	case instant.Action != timeline.ActionCompaction:
		undone, names = true, append(names, t.Path(instant.In(timeline.Inflight)), t.Path(instant.In(timeline.Requested)))
	case instant.State == timeline.Inflight:
		undone, names = true, append(names, t.Path(instant))
	}
	return undone, removeInOrder(ctx, store, names...)
}

func removeInOrder(ctx context.Context, store storage.Store, names ...string) error {
	for _, name := range names {
		if err := store.Remove(ctx, name); err != nil {
			return err
		}
	}
	return nil
}
