// Package timeline reads and names the instants of a Hudi table.
package timeline

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/lakeferry/lakeferry/internal/storage"
)

// Folder holds the timeline, relative to the table.
const Folder = ".hoodie"

// An Action is what an instant does.
type Action string

// The actions that change rows or files. Others, such as clean, pass through as they are named.
const (
	ActionCommit        Action = "commit"
	ActionDeltaCommit   Action = "deltacommit"
	ActionReplaceCommit Action = "replacecommit"
	ActionCompaction    Action = "compaction"
	ActionClean         Action = "clean"
	ActionSavepoint     Action = "savepoint"
)

// A State is how far an instant has come.
type State int

// The states, in order.
const (
	Requested State = iota
	Inflight
	Completed
)

func (s State) String() string { return [...]string{"requested", "inflight", "completed"}[s] }

// An Instant is one action on the table. Times are digits, compared as text.
type Instant struct {
	Time   string
	Action Action
	State  State
}

// In returns the same instant in another state.
func (i Instant) In(state State) Instant {
	i.State = state
	return i
}

// Path returns the name of the instant's file, relative to the table.
func (i Instant) Path() string {
	name := i.Time + "." + string(i.Action)
	switch {
	case i.State == Inflight && i.Action == ActionCommit:
		name = i.Time + ".inflight"
	case i.State != Completed:
		name += "." + i.State.String()
	}
	return path.Join(Folder, name)
}

// IsWrite reports whether the instant's completed file is commit metadata.
func (i Instant) IsWrite() bool {
	return i.Action == ActionCommit || i.Action == ActionDeltaCommit || i.Action == ActionReplaceCommit
}

var instantName = regexp.MustCompile(`^(\d+)\.([a-z]+)(?:\.(requested|inflight))?$`)

func parseInstant(name string) (Instant, bool) {
	parts := instantName.FindStringSubmatch(name)
	if parts == nil {
		return Instant{}, false
	}
	instant := Instant{Time: parts[1], Action: Action(parts[2]), State: Completed}
	switch {
	case parts[2] == "inflight":
		instant.Action, instant.State = ActionCommit, Inflight
	case parts[3] == "inflight":
		instant.State = Inflight
	case parts[3] == "requested":
		instant.State = Requested
	}
	return instant, true
}

// A Timeline is the active instants of a table at one moment.
type Timeline struct {
	// Instants are in order of time, each in the furthest state it has reached.
	Instants []Instant
	// completed holds the time of each write, and whether it has completed.
	completed  map[string]bool
	firstWrite string
}

// Load lists the timeline of the table at the root of store.
func Load(ctx context.Context, store storage.Store) (*Timeline, error) {
	entries, err := store.List(ctx, Folder)
	if err != nil {
		return nil, err
	}
	// A compaction completes as a commit, so only a savepoint shares its time with another instant.
	type identity struct {
		time      string
		savepoint bool
	}
	furthest := map[identity]Instant{}
	for _, entry := range entries {
		if instant, ok := parseInstant(entry.Name); ok {
			id := identity{instant.Time, instant.Action == ActionSavepoint}
			if earlier, seen := furthest[id]; !seen || earlier.State < instant.State {
				furthest[id] = instant
			}
		}
	}
	t := &Timeline{completed: map[string]bool{}}
	t.Instants = slices.SortedFunc(maps.Values(furthest), func(a, b Instant) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Action, b.Action))
	})
	for _, instant := range t.Instants {
		if instant.IsWrite() || instant.Action == ActionCompaction {
			t.completed[instant.Time] = instant.State == Completed
			if instant.State == Completed && t.firstWrite == "" {
				t.firstWrite = instant.Time
			}
		}
	}
	return t, nil
}

// Committed reports whether readers see the files written at a time. As in Hudi, whatever is
// older than the active timeline counts as committed, since only completed instants are archived.
func (t *Timeline) Committed(time string) bool {
	completed, listed := t.completed[time]
	return completed || !listed && time < t.firstWrite
}

// Writes returns the completed writes, oldest first.
func (t *Timeline) Writes() []Instant {
	return slices.DeleteFunc(slices.Clone(t.Instants), func(i Instant) bool { return !i.IsWrite() || i.State != Completed })
}

// Pending returns the instants that have not completed, oldest first.
func (t *Timeline) Pending() []Instant {
	return slices.DeleteFunc(slices.Clone(t.Instants), func(i Instant) bool { return i.State == Completed })
}

// NextTime returns the time for a new instant: the wall clock of now, or just after the newest
// instant if that is later.
func (t *Timeline) NextTime(now time.Time) string {
	next := formatTime(now)
	if len(t.Instants) > 0 {
		if newest := t.Instants[len(t.Instants)-1].Time; newest >= next {
			if at, err := ParseTime(newest); err == nil {
				next = formatTime(at.Add(time.Millisecond))
			}
		}
	}
	return next
}

const timeLayout = "20060102150405.000"

func formatTime(t time.Time) string {
	text := t.Format(timeLayout)
	return text[:14] + text[15:]
}

// ParseTime returns the wall clock that an instant's time spells, as if it were UTC.
func ParseTime(text string) (time.Time, error) {
	text += "00000000000000000" // old tables have no milliseconds
	return time.Parse(timeLayout, text[:14]+"."+text[14:17])
}
