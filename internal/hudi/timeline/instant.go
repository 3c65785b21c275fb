package timeline

import (
	"regexp"
	"time"
)

// An Action is what an instant does.
type Action string

// The actions that we act on. Others pass through as they are named.
const (
	ActionCommit        Action = "commit"
	ActionDeltaCommit   Action = "deltacommit"
	ActionReplaceCommit Action = "replacecommit"
	// ActionCompaction completes as a commit.
	ActionCompaction Action = "compaction"
	// ActionClustering completes as a replacecommit, which is also its pending name in table version 6.
	ActionClustering Action = "clustering"
	ActionClean      Action = "clean"
	ActionRollback   Action = "rollback"
	ActionSavepoint  Action = "savepoint"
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
	// Completion is the time at which it completed, from table version 8 on.
	Completion string `json:",omitempty"`
}

// In returns a pending instant in another state.
func (i Instant) In(state State) Instant {
	i.State = state
	if state == Completed && i.Action == ActionCompaction {
		i.Action = ActionCommit
	}
	return i
}

// IsWrite reports whether the instant's completed file is commit metadata.
func (i Instant) IsWrite() bool {
	return i.Action == ActionCommit || i.Action == ActionDeltaCommit || i.Action == ActionReplaceCommit
}

// WritesFiles reports whether the instant is a write, or a plan that completes as one.
func (i Instant) WritesFiles() bool {
	return i.IsWrite() || i.Action == ActionCompaction || i.Action == ActionClustering
}

func (i Instant) fileName() string {
	switch {
	case i.State == Inflight && i.Action == ActionCommit:
		return i.Time + ".inflight"
	case i.State != Completed:
		return i.Time + "." + string(i.Action) + "." + i.State.String()
	case i.Completion != "":
		return i.Time + "_" + i.Completion + "." + string(i.Action)
	}
	return i.Time + "." + string(i.Action)
}

var instantName = regexp.MustCompile(`^(\d+)(?:_(\d+))?\.([a-z]+)(?:\.(requested|inflight))?$`)

func parseInstant(name string) (Instant, bool) {
	parts := instantName.FindStringSubmatch(name)
	if parts == nil {
		return Instant{}, false
	}
	instant := Instant{Time: parts[1], Completion: parts[2], Action: Action(parts[3]), State: Completed}
	switch {
	case parts[3] == "inflight":
		instant.Action, instant.State = ActionCommit, Inflight
	case parts[4] == "inflight":
		instant.State = Inflight
	case parts[4] == "requested":
		instant.State = Requested
	}
	return instant, true
}

const timeLayout = "20060102150405.000"

// FormatTime spells the wall clock of t as an instant's time.
func FormatTime(t time.Time) string {
	text := t.Format(timeLayout)
	return text[:14] + text[15:]
}

// ParseTime returns the wall clock that an instant's time spells, as if it were UTC.
func ParseTime(text string) (time.Time, error) {
	text += "00000000000000000" // old tables have no milliseconds
	return time.Parse(timeLayout, text[:14]+"."+text[14:17])
}
