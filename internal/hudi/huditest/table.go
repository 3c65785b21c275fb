// Package huditest makes tables whose files hold no rows, for tests of the timeline.
package huditest

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
)

// A Table is a merge-on-read table in memory. Its file groups are named "partition/fileID".
type Table struct {
	*storagetest.Memory
	t *testing.T
}

// EachLayout runs a test on an empty table of each timeline layout.
func EachLayout(t *testing.T, test func(*testing.T, Table)) {
	for _, version := range []int{6, 9} {
		t.Run(fmt.Sprint("v", version), func(t *testing.T) { test(t, New(t, version)) })
	}
}

// New returns an empty table.
func New(t *testing.T, version int) Table {
	table := Table{storagetest.NewMemory(), t}
	_, err := hudi.Create(t.Context(), table, hudi.NewConfig(hudi.Definition{
		Name: "t", Version: version, Type: hudi.MergeOnRead, KeyFields: []string{"id"}, PartitionFields: []string{"p"},
	}))
	require.NoError(t, err)
	return table
}

// Fork returns a copy.
func (t Table) Fork() Table { return Table{t.Clone(), t.t} }

// Run returns a run that waits for no other.
func (t Table) Run(id string) hudi.Run {
	return hudi.Run{Store: t.Memory, ID: id, Patience: time.Nanosecond}
}

// Now opens the table.
func (t Table) Now() *hudi.Table {
	table, err := hudi.Open(t.t.Context(), t.Memory)
	require.NoError(t.t, err)
	return table
}

// Slices returns the current slices, by group.
func (t Table) Slices() map[string]hudi.Slice {
	view, err := t.Now().View(t.t.Context())
	require.NoError(t.t, err)
	current := map[string]hudi.Slice{}
	require.NoError(t.t, view.EachSlice(t.t.Context(), func(s hudi.Slice) error {
		current[path.Join(s.Partition, s.FileID)] = s
		return nil
	}))
	return current
}

// Names returns the sorted file names that match a regular expression.
func (t Table) Names(pattern string) (names []string) {
	matcher := regexp.MustCompile(pattern)
	for name := range t.Files() {
		if matcher.MatchString(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Put adds a file as another program would.
func (t Table) Put(name string, content []byte) {
	require.NoError(t.t, t.Remove(t.t.Context(), name))
	require.NoError(t.t, storage.WriteFile(t.t.Context(), t, name, content))
}

// Stage begins a write of steps such as "base a/1", "log a/1" and "replace a/1".
func (t Table) Stage(run hudi.Run, steps ...string) (hudi.Write, timeline.Commit) {
	_, w, err := run.Begin(t.t.Context(), strings.HasPrefix(steps[0], "replace"))
	require.NoError(t.t, err)
	return w, t.stage(w, steps)
}

// StageCompaction begins to execute the oldest plan.
func (t Table) StageCompaction(run hudi.Run) (hudi.Write, timeline.Commit) {
	_, w, planned, err := run.BeginCompaction(t.t.Context())
	require.NoError(t.t, err)
	var steps []string
	for _, slice := range planned {
		steps = append(steps, "base "+path.Join(slice.Partition, slice.FileID))
	}
	commit := t.stage(w, steps)
	commit.Compacted, commit.Operation = true, "COMPACT"
	return w, commit
}

func (t Table) stage(w hudi.Write, steps []string) timeline.Commit {
	commit := timeline.Commit{
		WriteStats: map[string][]timeline.WriteStat{}, Replaced: map[string][]string{}, Extra: map[string]string{}, Operation: "UPSERT",
	}
	current := t.Slices()
	for _, step := range steps {
		kind, group, _ := strings.Cut(step, " ")
		partition, fileID, _ := strings.Cut(group, "/")
		stat := timeline.WriteStat{FileID: fileID, Partition: partition, PreviousCommit: timeline.NoPreviousCommit}
		switch slice, exists := current[group]; {
		case kind == "replace":
			commit.Replaced[partition] = append(commit.Replaced[partition], fileID)
			continue
		case kind == "log":
			stat = slice.NewLog(t.Now(), w.Instant.Time)
		case exists:
			stat.PreviousCommit = slice.Instant
			fallthrough
		default:
			stat.Path = path.Join(partition, hudi.NewBaseFileName(fileID, w.Instant.Time))
		}
		t.Put(w.Staged(path.Base(stat.Path)), []byte(step))
		stat.FileSize = int64(len(step))
		commit.WriteStats[partition] = append(commit.WriteStats[partition], stat)
	}
	return commit
}

// Commit makes a write of the steps that [Table.Stage] takes, and returns its time.
func (t Table) Commit(steps ...string) string {
	w, commit := t.Stage(t.Run("writer"), steps...)
	require.NoError(t.t, t.Run("writer").Commit(t.t.Context(), w, commit))
	return w.Instant.Time
}

// PlanCompaction publishes a plan, and returns its time.
func (t Table) PlanCompaction() string {
	instant, _, err := t.Run("planner").PlanCompaction(t.t.Context())
	require.NoError(t.t, err)
	return instant
}

// Compact executes the oldest plan.
func (t Table) Compact() {
	w, commit := t.StageCompaction(t.Run("compactor"))
	require.NoError(t.t, t.Run("compactor").Commit(t.t.Context(), w, commit))
}

// AtEachPoint runs a scenario on a copy of the table once for each point of its storage calls. The
// scenario passes interrupt a run and an event, and gets a run that meets the event at that point.
func (t Table) AtEachPoint(scenario func(fork Table, interrupt func(hudi.Run, func() error) hudi.Run)) {
	for point, reached := int64(1), true; reached; point++ {
		var calls atomic.Int64
		scenario(t.Fork(), func(run hudi.Run, event func() error) hudi.Run {
			run.Store = storagetest.Intercept(run.Store, func(storagetest.Point) error {
				if calls.Add(1) == point {
					return event()
				}
				return nil
			})
			return run
		})
		reached = calls.Load() >= point
	}
}
