// Package timeline reads, names and encodes the instants of a Hudi table.
package timeline

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"time"

	"github.com/lakeferry/lakeferry/internal/storage"
)

// Folder holds all of a table but its rows, relative to the table.
const Folder = ".hoodie"

// A Layout says where and how a table keeps its timeline. Folders are relative to the table.
type Layout struct {
	Active, History string
	// V2 is the layout of table versions 8 and 9: completion times, commits in Avro, history in Parquet.
	V2 bool
}

// A Timeline is the active instants of a table at one moment.
type Timeline struct {
	Layout
	// Instants are in order of time, each in the furthest state it has reached.
	Instants []Instant

	store storage.Store
	url   string
	files map[identity][]File
	// writes holds the instants that write files, by time.
	writes     map[string]Instant
	firstWrite string
}

// A File is one state of an instant.
type File struct {
	Instant
	Size     int64
	Modified time.Time
}

// A compaction completes as a commit, so only a savepoint shares its time with another instant.
type identity struct {
	time      string
	savepoint bool
}

func (i Instant) identity() identity { return identity{i.Time, i.Action == ActionSavepoint} }

// Load lists the timeline of the table at the root of store.
func Load(ctx context.Context, store storage.Store, layout Layout) (*Timeline, error) {
	for vanished := (Instant{}); ; {
		t, err := list(ctx, store, layout)
		if err != nil {
			return nil, err
		}
		// A listing made while instants are archived can have gaps, which would read as writes that
		// never completed. The oldest go first, so there is no gap if the oldest is still there.
		oldest := slices.IndexFunc(t.Instants, Instant.WritesFiles)
		if oldest < 0 || t.Instants[oldest] == vanished {
			return t, nil
		}
		vanished = t.Instants[oldest]
		if exists, err := storage.Exists(ctx, store, t.Path(vanished)); exists || err != nil {
			return t, err
		}
	}
}

func list(ctx context.Context, store storage.Store, layout Layout) (*Timeline, error) {
	entries, err := store.List(ctx, layout.Active)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	t := &Timeline{Layout: layout, store: store, url: store.URL("."), files: map[identity][]File{}}
	for _, entry := range entries {
		if instant, ok := parseInstant(entry.Name); ok && !entry.IsFolder {
			t.files[instant.identity()] = append(t.files[instant.identity()], File{instant, entry.Size, entry.Modified})
		}
	}
	for _, files := range t.files {
		slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(a.State, b.State) })
		t.Instants = append(t.Instants, files[len(files)-1].Instant)
	}
	slices.SortFunc(t.Instants, func(a, b Instant) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Action, b.Action))
	})
	t.index()
	return t, nil
}

func (t *Timeline) index() {
	t.writes, t.firstWrite = map[string]Instant{}, ""
	for _, instant := range t.Instants {
		if instant.WritesFiles() {
			t.writes[instant.Time] = instant
			if instant.State == Completed && t.firstWrite == "" {
				t.firstWrite = instant.Time
			}
		}
	}
}

// Until returns the timeline without the instants after a time.
func (t *Timeline) Until(time string) *Timeline {
	earlier := *t
	earlier.Instants = t.Select(func(i Instant) bool { return i.Time <= time })
	earlier.index()
	return &earlier
}

// Path returns the name of an instant's file, relative to the table.
func (t *Timeline) Path(i Instant) string { return path.Join(t.Active, i.fileName()) }

// Files returns the files of an instant, in order of state.
func (t *Timeline) Files(i Instant) []File { return t.files[i.identity()] }

// At returns the instant of a time, other than a savepoint.
func (t *Timeline) At(time string) (Instant, bool) {
	files := t.files[identity{time: time}]
	if len(files) == 0 {
		return Instant{}, false
	}
	return files[len(files)-1].Instant, true
}

// Committed reports whether readers see the files written at a time. As in Hudi, whatever is
// older than the active timeline counts as committed, since only completed instants are archived.
func (t *Timeline) Committed(time string) bool {
	write, listed := t.writes[time]
	return write.State == Completed || !listed && time < t.firstWrite
}

// Select returns the instants that pass a test, oldest first.
func (t *Timeline) Select(test func(Instant) bool) []Instant {
	return slices.DeleteFunc(slices.Clone(t.Instants), func(i Instant) bool { return !test(i) })
}

// Writes returns the completed writes, oldest first.
func (t *Timeline) Writes() []Instant {
	return t.Select(func(i Instant) bool { return i.IsWrite() && i.State == Completed })
}

// Pending returns the instants that have not completed, oldest first.
func (t *Timeline) Pending() []Instant {
	return t.Select(func(i Instant) bool { return i.State != Completed })
}

// Of returns the instants of one action, oldest first.
func (t *Timeline) Of(action Action) []Instant {
	return t.Select(func(i Instant) bool { return i.Action == action })
}

// NextTime returns the time for a new instant or completion: the wall clock of now, or just after
// the newest time on the timeline and among others if that is later.
func (t *Timeline) NextTime(now time.Time, others ...string) string {
	newest := ""
	for _, other := range others {
		newest = max(newest, other)
	}
	for _, instant := range t.Instants {
		newest = max(newest, instant.Time, instant.Completion)
	}
	next := FormatTime(now)
	if at, err := ParseTime(newest); err == nil && newest >= next {
		return FormatTime(at.Add(time.Millisecond))
	}
	return next
}
