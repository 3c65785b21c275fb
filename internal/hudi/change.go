package hudi

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// Every change to a table, be it a write, a plan, a clean or an archive, is published alike and
// needs no lock:
//
//  1. Prepare notes the timeline, chooses an instant and leaves a permit in a folder of its own.
//  2. Files are written into that folder.
//  3. Publish stages the timeline files there too, and then checks that the permit is still there.
//  4. It takes a claim, and then looks for other claims. Of two changes that overlap, each has
//     announced itself before it looks, so at least one sees the other, and waits.
//  5. It lists the timeline, and withdraws if that has changed in a way that matters.
//  6. It moves the files into place, looks once more, and last moves the file that publishes them.
//
// To end a change (claim.settle), anyone removes its permit and then its staged files. Whatever its
// writer does afterwards, it has no file to move. So undoing is safe even if the writer is alive,
// and no timeout has to be long enough to prove it dead.

const (
	permitName = "permit"
	// draftPrefix starts the names of the timeline files that one attempt to publish stages.
	draftPrefix = "draft-"
)

// A Write is one change in the making.
type Write struct {
	Instant timeline.Instant
	// Basis is the writes and plans that it builds on, in a table of this Version.
	Basis   []timeline.Instant
	Version int
	// Folder holds its files until it is published.
	Folder string
}

// Staged returns where a file of this name waits to be published.
func (w Write) Staged(name string) string { return path.Join(w.Folder, name) }

// Open returns the table once the changes now under way have ended or are undone. It refuses one
// that the run may not change.
func (r Run) Open(ctx context.Context) (*Table, error) {
	if _, err := r.Rollback(ctx); err != nil {
		return nil, err
	}
	t, err := Open(ctx, r.Store)
	if err != nil {
		return nil, err
	}
	return t, t.CheckWritable(ctx, r.DropIndexes)
}

// Prepare starts a change of the table. An instant without a time gets the next one.
func (r Run) Prepare(ctx context.Context, t *Table, instant timeline.Instant) (Write, error) {
	if instant.Time == "" {
		restored, err := t.Timeline.RestoredUntil(ctx)
		if err != nil {
			return Write{}, err
		}
		instant.Time = t.Timeline.NextTime(t.Clock(r.Zone), restored)
	}
	w := Write{
		Instant: instant.In(timeline.Requested),
		Basis:   t.Timeline.Select(timeline.Instant.WritesFiles),
		Version: t.Config.Version(),
		Folder:  path.Join(r.Folder(), storage.NewToken()),
	}
	return w, touch(ctx, r.Store, w.Staged(permitName))
}

// A Change is what [Run.Publish] adds to a table.
type Change struct {
	Write
	// States holds the content of the instant's new files. The furthest publishes the change.
	States map[timeline.State][]byte
	// A change without States is published by a file of this Name and Content. The Obsolete files
	// are then removed in order, by another run if this one dies.
	Name     string
	Content  []byte
	Obsolete []string
	// Check fails with a conflict if the table has changed in a way that matters.
	Check func(*Table) error
	// Before and After, if set, run around the publishing. They may add only files that were staged beforehand.
	Before, After func() error

	// files are the base files and logs that Before puts in place.
	files []string
}

// Publish makes a change, all or none. After a conflict nothing is left of it. After a passing
// failure a second call takes up where the first left off, or fails with a conflict.
func (r Run) Publish(ctx context.Context, c Change) error {
	own := claim{Name: c.Instant.Time, Instant: c.Instant, Folder: c.Folder, Files: c.files}
	if _, completes := c.States[timeline.Completed]; !completes || !c.Instant.WritesFiles() {
		own.Name += "-" + path.Base(c.Folder)
	}
	if c.Name != "" {
		own.Obsolete, own.Result, own.Digest = c.Obsolete, c.Name, digest(c.Content)
	}
	err := r.publish(ctx, c, own)
	switch {
	case err == nil:
		if err := removeInOrder(ctx, r.Store, c.Obsolete...); err != nil {
			return err
		}
		if err := own.revoke(ctx, r.Store); err != nil {
			return err
		}
		if held, err := own.held(ctx, r.Store); !held {
			return err
		}
		return own.release(ctx, r.Store)
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrExist):
		err = failure.Conflict.Errorf("the change %s was undone or overtaken by another writer (%w)", c.Instant.Time, err)
	case failure.KindOf(err) == "":
		return err
	}
	if _, settleErr := own.settle(ctx, r.Store); settleErr != nil {
		return settleErr
	}
	return err
}

func (r Run) publish(ctx context.Context, c Change, own claim) error {
	attempt := draftPrefix + storage.NewToken()
	draft := func(state timeline.State) string { return c.Staged(attempt + state.String()) }
	contents, last := c.States, timeline.Requested
	if c.Name != "" {
		contents = map[timeline.State][]byte{last: c.Content}
	}
	for state, content := range contents {
		last = max(last, state)
		if err := stage(ctx, r.Store, draft(state), content); err != nil {
			return err
		}
	}
	if _, err := r.Store.Stat(ctx, c.Staged(permitName)); err != nil {
		return err
	}
	resumed, err := r.acquire(ctx, own)
	if err == nil && resumed {
		err = r.dropOtherDrafts(ctx, c.Write, attempt)
	}
	if err != nil {
		return err
	}
	t, err := r.look(ctx, c)
	if err != nil {
		return err
	}
	// Pending files that were there before the claim are another program's, and not ours to undo.
	if instant, _ := t.Timeline.At(own.Name); !resumed && instant.State == timeline.Inflight {
		if err := r.Store.Remove(ctx, claimPath(own.Name)); err != nil {
			return err
		}
		return failure.Conflict.Errorf("another program has begun the %s %s of %s", instant.Action, instant.Time, t)
	}
	for state := range last {
		if _, ok := contents[state]; ok {
			if err := ignoreExisting(r.Store.Move(ctx, draft(state), t.Timeline.Path(c.Instant.In(state)))); err != nil {
				return err
			}
		}
	}
	if c.Before != nil {
		if err := c.Before(); err != nil {
			return err
		}
		// Spark knows nothing of claims, and rolls back the pending writes that it finds.
		if t, err = r.look(ctx, c); err != nil {
			return err
		}
		if instant, _ := t.Timeline.At(c.Instant.Time); c.Name == "" && instant != c.Instant.In(timeline.Inflight) {
			return failure.Conflict.Errorf("another writer rolled back the commit %s", c.Instant.Time)
		}
	}
	if c.Name != "" {
		err = r.Store.Move(ctx, draft(last), c.Name)
	} else {
		instant := c.Instant.In(last)
		if last == timeline.Completed && t.Timeline.V2 {
			instant.Completion = t.Timeline.NextTime(t.Clock(r.Zone), instant.Time)
		}
		if err = r.Store.Move(ctx, draft(last), t.Timeline.Path(instant)); last == timeline.Inflight {
			err = ignoreExisting(err)
		}
	}
	if err != nil || c.After == nil {
		return err
	}
	return c.After()
}

// dropOtherDrafts stops earlier attempts that may still be running, which would complete the
// instant a second time under another completion time.
func (r Run) dropOtherDrafts(ctx context.Context, w Write, attempt string) error {
	entries, err := r.Store.List(ctx, w.Folder)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name, draftPrefix) && !strings.HasPrefix(entry.Name, attempt) {
			err = errors.Join(err, r.Store.Remove(ctx, w.Staged(entry.Name)))
		}
	}
	return err
}

// look opens the table, makes sure that the change may go ahead, and drops the metadata table.
func (r Run) look(ctx context.Context, c Change) (*Table, error) {
	t, err := r.reopen(ctx, c.Write)
	if err != nil {
		return nil, err
	}
	if err := c.Check(t); err != nil {
		return nil, err
	}
	if err := t.CheckWritable(ctx, r.DropIndexes); err != nil {
		return nil, err
	}
	for _, instant := range t.Timeline.Pending() {
		if instant.Action == "restore" || instant.Action == "indexing" {
			return nil, t.unfinished(instant)
		}
	}
	if t.Config.HasMetadataTable() {
		// A writer that is at work would go on adding to it.
		if err := t.checkIdle(ctx, c.Instant.Time); err != nil {
			return nil, err
		}
	}
	return t, t.dropMetadataTable(ctx)
}

func (r Run) reopen(ctx context.Context, w Write) (*Table, error) {
	t, err := Open(ctx, r.Store)
	if err == nil && t.Config.Version() != w.Version {
		return nil, failure.Conflict.Errorf("another writer changed %s from version %d to %d", t, w.Version, t.Config.Version())
	}
	return t, err
}

// Replan calls attempt until it ends in something other than a conflict, a few times at most.
// It is for changes that cost little to plan.
func Replan(attempt func() error) (err error) {
	const attempts = 5
	for range attempts {
		if err = attempt(); failure.KindOf(err) != failure.Conflict {
			break
		}
	}
	return err
}

// stage writes a new file. An empty one has nothing to sync.
func stage(ctx context.Context, store storage.Store, name string, content []byte) error {
	if len(content) == 0 {
		return touch(ctx, store, name)
	}
	return storage.WriteFile(ctx, store, name, content)
}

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
