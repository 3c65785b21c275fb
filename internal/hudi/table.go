// Package hudi opens, lists and commits to Apache Hudi tables of versions 6, 8 and 9. Its subpackages hold
// the file formats and the work on rows. None of them knows of jobs.
package hudi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// tempFolder is where no reader lists.
const tempFolder = ".hoodie/.temp"

// ErrNoTable says that a location holds no table.
var ErrNoTable = errors.New("there is no Hudi table")

// A Table is a Hudi table as it stood when it was opened.
type Table struct {
	Store    storage.Store
	Config   Config
	Timeline *timeline.Timeline
}

// Open reads the properties and timeline of the table at the root of store.
func Open(ctx context.Context, store storage.Store) (*Table, error) {
	config, err := readConfig(ctx, store)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, failure.BadInput.Errorf("%w at %s", ErrNoTable, storage.Display(store, "."))
	} else if err != nil {
		return nil, err
	}
	t := &Table{Store: store, Config: config}
	if feature := config.unreadable(); feature != "" {
		return nil, t.Unsupported("read", feature)
	}
	t.Timeline, err = timeline.Load(ctx, store, config.layout())
	return t, err
}

func (c Config) layout() timeline.Layout {
	active, history, v2 := c.TimelineLayout()
	return timeline.Layout{Active: active, History: history, V2: v2}
}

// AsOf returns the table as it stood at an instant's time, unless the files or instants of that time may be gone.
func (t *Table) AsOf(ctx context.Context, instant string) (*Table, error) {
	cleaned, err := t.Timeline.LastClean(ctx)
	if err != nil {
		return nil, err
	}
	writes := t.Timeline.Writes()
	if len(writes) == 0 {
		return nil, failure.BadInput.Errorf("%s has no commit yet", t)
	}
	saved := slices.ContainsFunc(t.Timeline.Of(timeline.ActionSavepoint), func(i timeline.Instant) bool {
		return i.Time == instant && i.State == timeline.Completed
	})
	if earliest := max(writes[0].Time, cleaned.Earliest); instant < writes[0].Time || instant < earliest && !saved {
		return nil, failure.BadInput.Errorf("%s cannot be read as of %s, since it keeps nothing older than the commit %s; choose that time or a later one", t, instant, earliest)
	}
	return &Table{Store: t.Store, Config: t.Config, Timeline: t.Timeline.Until(instant)}, nil
}

// Create makes an empty table, unless there is one. It reports whether it did.
func Create(ctx context.Context, store storage.Store, config Config) (bool, error) {
	if _, err := readConfig(ctx, store); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	layout := config.layout()
	for _, folder := range []string{tempFolder, ".hoodie/.schema", ".hoodie/.aux/.bootstrap/.partitions", ".hoodie/.aux/.bootstrap/.fileids", layout.Active, layout.History} {
		if err := store.MakeFolder(ctx, folder); err != nil {
			return false, err
		}
	}
	content, err := config.encode()
	if err != nil {
		return false, err
	}
	drafts := Run{ID: storage.NewToken()}.Folder() // which a later run sweeps, should this one die
	err = storage.Publish(ctx, store, drafts, configFile, content)
	return err == nil, cmp.Or(ignoreExisting(err), store.Remove(ctx, drafts))
}

// CheckVacant refuses a location for a new table if it holds files, which readers could take for the table's.
func CheckVacant(ctx context.Context, store storage.Store) error {
	entries, err := store.List(ctx, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name, ".") && entry.Name != "lost+found" {
			if _, err := readConfig(ctx, store); err == nil {
				return nil // another writer has just made the table
			}
			return failure.BadInput.Errorf("%s is not a Hudi table but holds %q; give the new table an empty folder", storage.Display(store, "."), entry.Name)
		}
	}
	return err
}

// Schema returns the table's columns, without the meta columns, or nil if none are recorded yet.
func (t *Table) Schema(ctx context.Context) (*avro.Schema, error) {
	text := t.Config[propCreateSchema]
	for _, instant := range slices.Backward(t.Timeline.Writes()) {
		commit, err := t.Timeline.ReadCommit(ctx, instant)
		if err != nil {
			return nil, err
		}
		if stored := commit.Extra[timeline.SchemaKey]; strings.HasPrefix(stored, "{") {
			text = stored
			break
		}
	}
	if text == "" {
		return nil, nil
	}
	schema, err := avro.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t, err)
	}
	return schema.WithoutMeta(), nil
}

func (t *Table) String() string { return "the table at " + storage.Display(t.Store, ".") }
