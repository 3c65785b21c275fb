package clean

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/huditest"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
)

var keepOne = hudi.Retention{Commits: 1}

func cleaned(t *testing.T, table huditest.Table, retention hudi.Retention) int {
	files, err := Run(t.Context(), table.Run("cleaner"), retention)
	require.NoError(t, err)
	return files
}

func TestRetainedCommitsStayReadable(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1", "base b/2")
		table.Commit("log a/1")
		table.Commit("base a/1")
		expired := table.Commit("replace b/2")
		earliest := table.Commit("base a/1")
		table.Commit("base a/1")
		assert.Zero(t, cleaned(t, table, hudi.Retention{Commits: 2, For: time.Hour}))
		assert.Zero(t, cleaned(t, table, hudi.Retention{Commits: 4}))
		assert.Empty(t, table.Now().Timeline.Of(timeline.ActionClean))

		assert.Equal(t, 3, cleaned(t, table, hudi.Retention{Commits: 2}))
		assert.Len(t, table.Names("^a/1_"), 3)
		assert.Empty(t, table.Names("^b/2_"))
		_, err := table.Now().AsOf(t.Context(), expired)
		require.ErrorContains(t, err, earliest)
		then, err := table.Now().AsOf(t.Context(), earliest)
		require.NoError(t, err)
		view, err := then.View(t.Context())
		require.NoError(t, err)
		current, err := view.Slices(t.Context(), "a")
		require.NoError(t, err)
		assert.Equal(t, earliest, current[0].Instant)
	})
}

func TestSavepointsAndPlansKeepTheirFilesUntilTheyAreGone(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		saved := table.Commit("base a/1", "base b/2", "base c/3")
		savepoint := table.Now().Timeline.Path(timeline.Instant{Time: saved, Action: timeline.ActionSavepoint, State: timeline.Completed})
		table.Put(savepoint, []byte(`{"partitionMetadata": {}}`))
		table.Commit("base a/1", "base b/2")
		table.Commit("base b/2")
		table.Commit("log b/2")
		table.PlanCompaction()
		table.Commit("base b/2")
		table.Commit("log c/3")
		assert.Equal(t, 1, cleaned(t, table, keepOne))
		table.Compact()
		assert.Equal(t, 3, cleaned(t, table, keepOne))
		require.NoError(t, table.Remove(t.Context(), savepoint))
		assert.Equal(t, 2, cleaned(t, table, keepOne))
	})
}

func TestOnlyChangedPartitionsAreListed(t *testing.T) {
	table := huditest.New(t, 9)
	table.Commit("base a/1", "base b/2")
	table.Commit("base a/1")
	assert.Zero(t, cleaned(t, table, keepOne))
	run := table.Run("r")
	run.Store = storagetest.Intercept(run.Store, func(p storagetest.Point) error {
		assert.NotEqual(t, "b", p.Name)
		return nil
	})
	for range 3 {
		table.Commit("base a/1")
		files, err := Run(t.Context(), run, keepOne)
		require.NoError(t, err)
		assert.Equal(t, 1, files)
	}
}

func TestInterruptedCleanIsCompletedAndConflictsWithNoWrite(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		for range 4 {
			table.Commit("base a/1")
		}
		// Far in the future, the write's time is not one that a clean would take.
		table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
			_, w, err := table.Run("w").Begin(t.Context(), false)
			require.NoError(t, err)
			w.Instant.Time = "29990101000000000"
			_, _ = Run(t.Context(), interrupt(table.Run("dead"), func() error { return errors.New("killed") }), keepOne)
			cleaned(t, table, keepOne)
			assert.Len(t, table.Names("^a/1_"), 2)
			assert.Len(t, table.Now().Timeline.Of(timeline.ActionClean), 1)
			assert.Empty(t, table.Now().Timeline.Pending())
			require.NoError(t, table.Run("w").Commit(t.Context(), w, timeline.Commit{Operation: "UPSERT"}))
		})
	})
}

func TestAnotherProgramsPlanIsResumedInsideTheTable(t *testing.T) {
	for partition, deleted := range map[string]int{"a": 1, "../a": 0} {
		table := huditest.New(t, 6)
		table.Commit("base a/1")
		old := table.Slices()["a/1"].Base.Name
		table.Commit("base a/1")
		plan, err := timeline.CleanPlan{Files: map[string][]timeline.CleanFile{partition: {{URL: "file:/elsewhere/a/" + old}}}}.Encode()
		require.NoError(t, err)
		table.Put(".hoodie/29990101000000000.clean.requested", plan)
		files, err := Run(t.Context(), table.Run("r"), hudi.Retention{Commits: 10})
		assert.Equal(t, deleted == 0, err != nil, err)
		assert.Equal(t, deleted, files)
		assert.Len(t, table.Names("^a/1_"), 2-deleted)
	}
}
