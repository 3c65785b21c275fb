package workflows_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/job"
)

func TestClearIsListedAgainAfterAConflict(t *testing.T) {
	f, j := newFake(), testJob(0)
	j.Destination.Hudi.Clear = true
	f.fail(step.Commit, "Conflict", 1)
	result, err := f.migrate(j)
	require.NoError(t, err)
	assert.Contains(t, f.order(), "ReadSplit CreateTable"+strings.Repeat(" Rollback Clear PlanWrite Write Commit", 2)+" Clean")
	assert.EqualValues(t, "clear2", f.from[step.PlanWrite])
	assert.Equal(t, []int{1, 4}, []int{result.Commits, result.FileGroupsCleared})
}

func TestEmptyClearIsCommitted(t *testing.T) {
	for _, j := range []job.Job{testJob(0), microbatchJob(0)} {
		f := newFake()
		f.splits, j.Destination.Hudi.Clear, j.Destination.Hudi.AllowEmpty = 0, true, true
		result, err := f.migrate(j)
		require.NoError(t, err)
		assert.Equal(t, "Resolve PlanSplits CreateTable Rollback Clear PlanWrite Commit Clean Archive CleanUp", f.order())
		assert.Equal(t, "20260302", result.Commit)
	}
}

func TestServicesFollowTheCompactionMode(t *testing.T) {
	for mode, want := range map[string]struct {
		order string
		job.Upkeep
	}{
		job.CompactionSync: {
			strings.Repeat("PlanCompaction Compact CommitCompaction ", 2) + "Clean Archive",
			job.Upkeep{Compactions: 2, FileGroupsCompacted: 10, FilesCleaned: 7, InstantsArchived: 3},
		},
		job.CompactionAsync: {"PlanCompaction", job.Upkeep{CompactionPlanned: "20260303"}},
		job.CompactionOff:   {"Clean Archive", job.Upkeep{FilesCleaned: 7, InstantsArchived: 3}},
	} {
		f := newFake()
		f.compaction, f.plans, want.WritesRolledBack = mode, 2, 1
		result, err := f.migrate(testJob(0))
		require.NoError(t, err)
		assert.Contains(t, f.order(), " Commit "+want.order+" CleanUp")
		assert.Equal(t, want.Upkeep, result.Upkeep)
		assert.Equal(t, "20260302", result.Commit)
		assert.Equal(t, []string{"a note"}, result.Notes)
	}
}

func TestFailedServiceNeverLoadsAgain(t *testing.T) {
	for _, c := range []struct {
		activity, kind string
		times, plans   int
		unfinished     string
	}{
		{step.CommitCompaction, "Conflict", 2, 3, ""},
		{step.Compact, "StartOver", 1, 2, ""},
		{step.Archive, "Conflict", 2, 1, ""},
		{step.PlanCompaction, "StartOver", 1000, 21, "compact"},
		{step.Compact, "BadInput", 1, 1, "compact"},
		{step.Clean, "WrongGuess", 1, 1, "clean"},
	} {
		f := newFake()
		f.compaction = job.CompactionSync
		f.fail(c.activity, c.kind, c.times)
		_, err := f.migrate(testJob(0))
		if c.unfinished == "" {
			require.NoError(t, err)
			assert.Equal(t, []step.Token{"compacted0", "compacted1"}, f.gathered[step.CommitCompaction])
		} else {
			assertFailure(t, err, c.kind, "the rows are committed as 20260302")
			assertFailure(t, err, c.kind, "no luck; `lakeferry table "+c.unfinished+"` or the next run finishes it")
		}
		assert.Equal(t, []int{1, 1, c.plans, 1},
			[]int{f.count(step.PlanSplits), f.count(step.Commit), f.count(step.PlanCompaction), f.count(step.CleanUp)}, c)
	}
}

func TestMaintain(t *testing.T) {
	for want, services := range map[string][]string{
		"PlanCompaction Compact CommitCompaction Clean Archive": nil,
		"Clean Archive": {"archive", "clean"},
	} {
		f := newFake()
		result, err := f.maintain(job.Maintenance{Database: "sales", Table: "orders", Services: services})
		require.NoError(t, err)
		assert.Equal(t, "Resolve Rollback "+want+" CleanUp", f.order())
		assert.Equal(t, []any{f.table, 7, ""}, []any{result.Table, result.FilesCleaned, result.Commit})
	}

	f := newFake()
	f.fail(step.Clean, "BadInput", 1)
	_, err := f.maintain(job.Maintenance{Location: "lake"})
	assertFailure(t, err, "BadInput", "no luck")
	assert.Contains(t, f.order(), "Clean CleanUp")
}

func TestMaintainIsStrict(t *testing.T) {
	for text, want := range map[string]string{
		`{"location": "t", "retainComits": 1}`:      `did you mean "retainCommits"?`,
		`{"location": "t", "services": ["vacuum"]}`: `unknown service "vacuum"`,
		`{"location": "t", "clear": true}`:          `unknown field "clear"`,
		`{}`:                                        "location: state the table's location",
	} {
		f := newFake()
		_, err := f.maintain(json.RawMessage(text))
		assertFailure(t, err, "InvalidJob", want)
		assert.Empty(t, f.order())
	}
}
