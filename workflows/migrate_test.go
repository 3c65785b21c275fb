package workflows_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/job"
)

func TestStepsRunInOrderAndRowsAddUp(t *testing.T) {
	f := newFake()
	f.dirty = map[int]int64{1: 3}
	result, err := f.migrate(testJob(3))
	require.NoError(t, err)

	assert.Equal(t, "Resolve PlanSplits ReadSplit StoreDirtyRows CreateTable Rollback PlanWrite Write Commit Clean Archive CleanUp", f.order())
	assert.Equal(t, job.Counts{RowsRead: 300, RowsWritten: 295, RowsSuperseded: 2, RowsRejected: 3}, result.Counts)
	assert.Equal(t, []step.Token{"split0", "split1", "split2"}, f.gathered[step.PlanWrite])
	assert.Equal(t, []step.Token{"part0/0", "part0/1", "part1/0", "part1/1"}, f.gathered[step.Commit])
	assert.Equal(t, []any{f.table, "20260302", "file:///rejects", true, []string{"a note"}},
		[]any{result.Table, result.Commit, result.DirtyRows, result.Created, result.Notes})
	assert.Len(t, result.Steps, 12)
}

func TestPlannedTime(t *testing.T) {
	started, tick := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), time.Date(2026, 3, 1, 2, 0, 0, 0, time.UTC)
	for _, scheduled := range []bool{false, true} {
		f, want := newFake(), started
		env := f.environment()
		env.SetStartTime(started)
		if scheduled {
			want = tick
			key := temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")
			require.NoError(t, env.SetTypedSearchAttributesOnStart(temporal.NewSearchAttributes(key.ValueSet(tick))))
		}
		result, err := execute(env, testJob(0))
		require.NoError(t, err)
		assert.Equal(t, want, result.PlannedTime)
	}
}

func TestNothingToLoad(t *testing.T) {
	f := newFake()
	f.splits = 0
	result, err := f.migrate(testJob(0))
	require.NoError(t, err)
	assert.Equal(t, "Resolve PlanSplits CleanUp", f.order())
	assert.Empty(t, result.Commit)
}

func TestTypoFailsTheRun(t *testing.T) {
	f := newFake()
	_, err := f.migrate(json.RawMessage(`{"name": "a", "source": {"file": {"paht": "a"}}, "destination": {"hudi": {"location": "t"}}}`))
	assertFailure(t, err, "InvalidJob", `unknown field "paht"; did you mean "path"?`)
	assert.Empty(t, f.order())
}

func TestDirtyRowsAreSummedOverSplits(t *testing.T) {
	f := newFake()
	f.dirty = map[int]int64{1: 2, 2: 2}
	_, err := f.migrate(testJob(3))
	assertFailure(t, err, "BadInput", "than the 3 that dirty.max allows; the first is a row of split 1")
	assert.Equal(t, "Resolve PlanSplits ReadSplit CleanUp", f.order())
}

func TestLostRowsAreNeverCommitted(t *testing.T) {
	f := newFake()
	f.lost = 1
	_, err := f.migrate(testJob(0))
	assertFailure(t, err, "Internal", "300 rows were read, but 297 written")
	assert.Equal(t, "Resolve PlanSplits ReadSplit CreateTable Rollback PlanWrite Write CleanUp", f.order())
}

func TestFailures(t *testing.T) {
	const always = 1000
	for _, c := range []struct {
		activity, kind string
		times          int
		// Calls of PlanSplits, PlanWrite and Commit.
		want    [3]int
		message string
	}{
		{step.ReadSplit, "WrongGuess", 1, [3]int{2, 1, 1}, ""},
		{step.ReadSplit, "WrongGuess", always, [3]int{5, 0, 0}, "no luck"},
		{step.WriteBatch, "StartOver", 1, [3]int{2, 2, 1}, ""},
		{step.PlanWrite, "StartOver", always, [3]int{4, 4, 0}, "no luck"},
		{step.Commit, "Conflict", 2, [3]int{1, 3, 3}, ""},
		{step.Commit, "Conflict", always, [3]int{1, 21, 21}, "no luck"},
		{step.PlanSplits, "BadInput", always, [3]int{1, 0, 0}, "no luck"},
		{step.MatchKeys, "InvalidJob", always, [3]int{1, 1, 0}, "no luck"},
		{step.Commit, "", 2, [3]int{1, 1, 3}, ""},
		{step.Commit, "", always, [3]int{1, 1, 6}, "lakeferry.Commit failed 6 times: no luck"},
	} {
		t.Run(fmt.Sprint(c.activity, c.kind, c.times), func(t *testing.T) {
			f := newFake()
			f.fail(c.activity, c.kind, c.times)
			result, err := f.migrate(testJob(0))
			if c.message == "" {
				require.NoError(t, err)
				assert.Equal(t, job.Counts{RowsRead: 300, RowsWritten: 298, RowsSuperseded: 2}, result.Counts)
			} else {
				assertFailure(t, err, c.kind, c.message)
			}
			assert.Equal(t, c.want, [3]int{f.count(step.PlanSplits), f.count(step.PlanWrite), f.count(step.Commit)})
			assert.Equal(t, c.kind == "WrongGuess", f.thorough)
			assert.Equal(t, 1, f.count(step.CleanUp))
		})
	}
}

func TestCommitThatFailedButTookEffect(t *testing.T) {
	f := newFake()
	f.fail(step.Commit, "BadInput", 1)
	f.published = "20260302"
	result, err := f.migrate(testJob(0))
	require.NoError(t, err)
	assert.Equal(t, "20260302", result.Commit)
	assert.EqualValues(t, 298, result.RowsWritten)
}

func TestFailedCleanUp(t *testing.T) {
	f := newFake()
	f.fail(step.CleanUp, "BadInput", 1)
	result, err := f.migrate(testJob(0))
	require.NoError(t, err, "the rows are committed")
	assert.Contains(t, result.Notes, "Staged files are left for a later run to remove: no luck")

	f = newFake()
	f.fail(step.Commit, "BadInput", 1)
	f.fail(step.CleanUp, "BadInput", 1)
	_, err = f.migrate(testJob(0))
	assertFailure(t, err, "BadInput", "the commit may still have taken effect")
}

func assertFailure(t *testing.T, err error, kind, message string) {
	t.Helper()
	failed, is := errors.AsType[*temporal.ApplicationError](err)
	require.True(t, is, "%v", err)
	assert.Equal(t, kind, failed.Type())
	assert.Contains(t, failed.Message(), message)
}

func testJob(maxDirty int64) job.Job {
	return job.Job{
		Name:        "订单",
		Source:      job.Source{File: &job.File{Path: "orders.csv"}},
		Destination: job.Destination{Hudi: &job.Hudi{Location: "lake"}},
		Dirty:       job.Dirty{Max: maxDirty},
	}
}
