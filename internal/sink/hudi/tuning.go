package hudi

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/job"
)

// Hudi's defaults.
const (
	defaultFileSize      = 120 << 20
	defaultCompactAfter  = 5
	defaultRetainCommits = 10
	defaultArchiveMin    = 20
	defaultArchiveMax    = 30
)

// Tuning is what may differ from one run to the next.
type Tuning struct {
	// Inserts fill files smaller than SmallFileLimit up to TargetFileSize.
	TargetFileSize, SmallFileLimit int64
	// CompactAfter counts delta commits.
	CompactAfter int
	// Compaction is the job's, unless an option overrides it.
	Compaction string
	// Retention is raised already.
	Retention hudi.Retention
	// These are false where an option says so, and for another writer's table without stated retention.
	MayClean, MayArchive bool
	Notes                []string
}

// StoredTuning returns the tuning of a job that states none.
func StoredTuning(config hudi.Config) (Tuning, error) { return new(Sink).tuning(config) }

// tuning takes each setting from the job, else the table, else the link.
func (s *Sink) tuning(config hudi.Config) (t Tuning, err error) {
	set := s.settings(config)
	t.TargetFileSize = int64(cmp.Or(set.number(setFileSize), defaultFileSize))
	t.SmallFileLimit = t.TargetFileSize * 5 / 6 // as Hudi's 100 MiB is to its 120
	if set[setSmallFile] != "" {
		t.SmallFileLimit = min(int64(set.number(setSmallFile)), t.TargetFileSize)
	}
	t.CompactAfter = cmp.Or(set.number(setCompactAfter), defaultCompactAfter)
	if t.Compaction, err = s.compaction(set); err != nil {
		return t, err
	}
	if set[setCleanPolicy] == keepByHours {
		set[setRetainFor] = cmp.Or(set[setRetainFor], "24h")
	}
	t.MayClean = set[setClean] != "false" && (isOurs(config) || set[setRetainCommits] != "" || set[setRetainFor] != "")
	stated, err := s.retention(set)
	stated.CompactAfter = t.CompactAfter
	if t.Retention = stated.Raised(); t.Retention != stated && (set[setArchiveMin] != "" || set[setArchiveMax] != "") {
		t.Notes = append(t.Notes, fmt.Sprintf("The archive bounds %d to %d are raised to %d to %d, as Hudi does, to stay above the commits that cleaning keeps.",
			stated.ArchiveMin, stated.ArchiveMax, t.Retention.ArchiveMin, t.Retention.ArchiveMax))
	}
	t.MayArchive = t.MayClean && set[setArchive] != "false"
	if stated.Commits == 1 && stated.For == 0 && t.MayClean {
		t.Notes = append(t.Notes, "Retaining one commit can delete files under a running query; retainFor keeps them longer.")
	}
	return t, err
}

// compaction lets options override only sync, which is what a job that says nothing has.
func (s *Sink) compaction(set settings) (string, error) {
	mode := cmp.Or(s.spec.Compaction, job.CompactionSync)
	for _, name := range []setting{setCompactInline, setPlanInline} {
		if s.choices.job[name] == "true" && (mode == job.CompactionOff || mode == job.CompactionAsync && name == setCompactInline) {
			return "", failure.InField(s.choices.field(name), "this says true, but %scompaction says %s; keep one of the two", fieldPrefix, mode)
		}
	}
	switch {
	case mode != job.CompactionSync || set[setCompactInline] == "true":
		return mode, nil
	case set[setPlanInline] == "true":
		return job.CompactionAsync, nil
	case set[setCompactInline] == "false":
		return job.CompactionOff, nil
	}
	return mode, nil
}

func (s *Sink) retention(set settings) (r hudi.Retention, err error) {
	r = hudi.Retention{Commits: cmp.Or(set.number(setRetainCommits), defaultRetainCommits), ArchiveMin: set.number(setArchiveMin), ArchiveMax: set.number(setArchiveMax)}
	if r.For, err = job.ParseDuration(cmp.Or(set[setRetainFor], "0")); err != nil {
		return r, failure.BadInput.Errorf("in the table's property %s%s, %w", ownPrefix, setRetainFor, err)
	}
	// A bound that is not stated gives way to the one that is.
	r.ArchiveMax = cmp.Or(r.ArchiveMax, max(defaultArchiveMax, r.ArchiveMin+defaultArchiveMax-defaultArchiveMin))
	r.ArchiveMin = cmp.Or(r.ArchiveMin, min(defaultArchiveMin, r.ArchiveMax-1))
	if r.ArchiveMin >= r.ArchiveMax {
		return r, failure.InField(s.choices.field(setArchiveMax), "the most commits, %d, must be more than the fewest, %d; state both archive.min and archive.max", r.ArchiveMax, r.ArchiveMin)
	}
	return r, nil
}

// settings returns what holds for this run on a table that [Sink.checkAgainst] has passed. What
// the link says about layout applies only to new tables, so it is not among them.
func (s *Sink) settings(config hudi.Config) settings {
	stored, first := storedSettings(config), settings{}
	for name, value := range s.choices.link {
		if slices.Contains(tuningSettings, name) {
			stored[name] = cmp.Or(stored[name], value)
		}
	}
	for _, name := range tuningSettings {
		first[name] = s.choices.job[name]
	}
	return layered(first, stored, s.choices.job)
}
