package hudi

import (
	"slices"
	"time"

	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

// Retention says how much of a table's past is kept.
type Retention struct {
	// The table stays readable as of its last Commits writes, and of any time within For.
	Commits int
	For     time.Duration
	// Archiving starts above ArchiveMax writes on the active timeline, and leaves ArchiveMin.
	ArchiveMin, ArchiveMax int
	// CompactAfter is the number of delta commits that calls for a compaction, which archiving leaves
	// to be counted. Zero means Hudi's five.
	CompactAfter int
}

// Raised returns the retention with its archive bounds raised, as Hudi does, until the active
// timeline holds more writes than cleaning keeps.
func (r Retention) Raised() Retention {
	if short := r.Commits + 1 - r.ArchiveMin; short > 0 {
		r.ArchiveMin, r.ArchiveMax = r.ArchiveMin+short, r.ArchiveMax+short
	}
	return r
}

// Expired returns how many of the table's completed writes, from the oldest on, need not stay
// readable. The last write before a pending write or plan stays, and with it all that they read.
func (r Retention) Expired(t *Table, zone *time.Location) int {
	writes := t.Timeline.Writes()
	expired := len(writes) - max(r.Commits, 1)
	if r.For > 0 {
		start := timeline.FormatTime(t.Clock(zone).Add(-r.For))
		if recent := slices.IndexFunc(writes, func(i timeline.Instant) bool { return max(i.Time, i.Completion) >= start }); recent >= 0 {
			expired = min(expired, recent)
		}
	}
	for _, pending := range t.Timeline.Pending() {
		if pending.WritesFiles() {
			expired = min(expired, len(t.Timeline.Until(pending.Time).Writes())-1)
			break
		}
	}
	return max(expired, 0)
}
