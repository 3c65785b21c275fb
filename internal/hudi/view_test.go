package hudi_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/archive"
	"github.com/lakeferry/lakeferry/internal/hudi/huditest"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

func viewError(t *testing.T, table huditest.Table) error {
	view, err := table.Now().View(t.Context())
	if err == nil {
		err = view.EachSlice(t.Context(), func(hudi.Slice) error { return nil })
	}
	return err
}

func TestLogsAreNamedAsTheirVersionWants(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		base, first, second := table.Commit("base a/1"), table.Commit("log a/1"), table.Commit("log a/1")
		plan := table.PlanCompaction()
		third := table.Commit("log a/1")
		want := []string{base + ".log.1", base + ".log.2", plan + ".log.1"}
		if table.Now().Timeline.V2 {
			want = []string{first + ".log.1", second + ".log.1", third + ".log.1"}
		}
		slice := table.Slices()["a/1"]
		assert.Equal(t, plan, slice.Compacting)
		require.Len(t, slice.Logs, len(want))
		for i, log := range slice.Logs {
			assert.Contains(t, log.Name, ".1_"+want[i]+"_")
		}
	})
}

func TestBaseFileWrittenUnderAPendingCompactionStaysCurrent(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1")
		table.Commit("log a/1")
		table.PlanCompaction()
		table.Commit("log a/1")
		rewritten := table.Commit("base a/1")
		table.Commit("log a/1")
		for _, step := range []func(){func() {}, table.Compact} {
			step()
			assert.Equal(t, rewritten, table.Slices()["a/1"].Instant)
			assert.Len(t, table.Slices()["a/1"].Logs, 1)
		}
	})
}

func TestLogJoinsTheSliceOfItsCompletionTime(t *testing.T) {
	table := huditest.New(t, 9)
	table.Commit("base a/1")
	table.Commit("log a/1")
	table.Commit("log a/1")
	rewritten := table.Commit("base a/1")
	// The second log's write completes after the next slice has begun.
	now := table.Now().Timeline
	slow := now.Writes()[2]
	early := now.Path(slow)
	slow.Completion = now.Writes()[3].Completion
	require.NoError(t, table.Move(t.Context(), early, now.Path(slow)))
	check := func() {
		slice := table.Slices()["a/1"]
		assert.Equal(t, rewritten, slice.Instant)
		require.Len(t, slice.Logs, 1)
		assert.Contains(t, slice.Logs[0].Name, slow.Time)
	}
	check()

	table.Commit("base b/2")
	table.Commit("base b/2")
	archived, err := archive.Run(t.Context(), table.Run("r"), hudi.Retention{Commits: 1, ArchiveMin: 2, ArchiveMax: 3, CompactAfter: 1})
	require.NoError(t, err)
	require.Equal(t, 4, archived)
	check()

	history := table.Names("_0.parquet")[0]
	table.Put(history, []byte("PAR1"))
	require.ErrorContains(t, viewError(t, table), history)
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1", "base b/2")
		table.Commit("base a/1")
		table.Commit("log a/1")
		table.PlanCompaction()
		now, slice := table.Now().Timeline, table.Slices()["a/1"]
		data := []string{slice.Path(slice.Base), slice.Path(slice.Logs[0]), table.Names("^b/2_")[0]}
		refused := func(fork huditest.Table, name string) {
			err := viewError(t, fork)
			require.ErrorContains(t, err, name)
			assert.Equal(t, failure.BadInput, failure.KindOf(err))
		}
		for _, name := range append(data, now.Path(now.Writes()[1]), now.Path(now.Pending()[0])) {
			for _, size := range []int{0, len(table.Files()[name]) - 3} {
				fork := table.Fork()
				fork.Put(name, table.Files()[name][:size])
				refused(fork, name)
			}
		}
		for _, name := range append(data, "b", "b/.hoodie_partition_metadata") {
			fork := table.Fork()
			require.NoError(t, fork.Remove(t.Context(), name))
			refused(fork, name)
		}
	})
}

func TestPendingClusteringMarksItsGroupsAndStopsNoWrite(t *testing.T) {
	plan := []byte(`{"clusteringPlan": {"inputGroups": [{"slices": [{"partitionPath": "a", "fileId": "1"}]}]}}`)
	for version, action := range map[int]timeline.Action{6: timeline.ActionReplaceCommit, 9: timeline.ActionClustering} {
		table := huditest.New(t, version)
		table.Commit("base a/1", "base a/2")
		table.Commit("log a/1")
		clustering := timeline.Instant{Time: "29990101000000000", Action: action}
		table.Put(table.Now().Timeline.Path(clustering), plan)
		assert.Empty(t, table.PlanCompaction())
		assert.True(t, strings.HasPrefix(table.Commit("log a/2"), "2999"))
		assert.Equal(t, clustering.Time, table.Slices()["a/1"].Clustering)
		assert.Empty(t, table.Slices()["a/2"].Clustering)
	}
}

func TestRetentionIsRaisedAsHudiDoes(t *testing.T) {
	assert.Equal(t, hudi.Retention{Commits: 1, ArchiveMin: 2, ArchiveMax: 101}, hudi.Retention{Commits: 1, ArchiveMin: 1, ArchiveMax: 100}.Raised())
	usual := hudi.Retention{Commits: 10, ArchiveMin: 20, ArchiveMax: 30}
	assert.Equal(t, usual, usual.Raised())
}
