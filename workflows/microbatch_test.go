package workflows_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/temporal"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/job"
)

func microbatchJob(maxDirty int64) job.Job {
	j := testJob(maxDirty)
	j.Destination.Hudi.CommitMode = job.CommitMicrobatch
	return j
}

func TestMicrobatchesOneAtATime(t *testing.T) {
	f, j := newFake(), microbatchJob(3)
	f.dirty, f.dueEvery = map[int]int64{1: 3}, 3
	j.Resources.Parallelism, j.Destination.Hudi.Clear = 1, true
	result, err := f.migrate(j)
	require.NoError(t, err)
	assert.Equal(t, "Resolve PlanSplits ReadSplit CreateTable Rollback Clear CommitMicrobatch "+
		"ReadSplit StoreDirtyRows CommitMicrobatch Clean Archive CommitMicrobatch "+
		"ReadSplit CommitMicrobatch Clean Archive CleanUp", f.order())
	assert.Equal(t, []string{"0/0 clear1", "0/1", "1/0", "1/1", "2/0", "2/1"}, f.committed)
	assert.Equal(t, []step.Token{"split0", "split1"}, f.gathered[step.StoreDirtyRows])
	assert.Equal(t, job.Counts{RowsRead: 300, RowsWritten: 297, RowsRejected: 3}, result.Counts)
	assert.Equal(t, []any{6, "20260006", 14, "file:///rejects"}, []any{result.Commits, result.Commit, result.FilesCleaned, result.DirtyRows})
	assert.Equal(t, 1, f.mostRunning)
	assert.True(t, f.thorough)
}

func TestMicrobatchConflictsAreBoundedOneByOne(t *testing.T) {
	f, j := newFake(), microbatchJob(0)
	j.Destination.Hudi.Clear = true
	f.fail(step.CommitMicrobatch, "Conflict", 41)
	f.failures[step.CommitMicrobatch][20] = nil
	result, err := f.migrate(j)
	require.NoError(t, err)
	assert.Equal(t, []string{"0/0 clear21", "0/1"}, f.committed[:2])
	assert.Equal(t, []int{6, 21, 3}, []int{result.Commits, f.clears, f.count(step.ReadSplit)})

	f = newFake()
	f.fail(step.CommitMicrobatch, "Conflict", 1000)
	_, err = f.migrate(j)
	assertFailure(t, err, "Conflict", "no luck")
	assert.Equal(t, 21, f.count(step.CommitMicrobatch))
}

func TestMicrobatchesStartOver(t *testing.T) {
	f := newFake()
	f.failAt(step.CommitMicrobatch, "StartOver", 4)
	result, err := f.migrate(microbatchJob(0))
	require.NoError(t, err)
	assert.Equal(t, job.Counts{RowsRead: 300, RowsWritten: 300}, result.Counts)
	assert.Equal(t, []int{6, 2, 10}, []int{result.Commits, f.count(step.PlanSplits), f.count(step.CommitMicrobatch)})
}

func TestFailedMicrobatchesSayWhatStays(t *testing.T) {
	for want, arrange := range map[string]func(*fake){
		"no luck; the table keeps 150 rows from 3 commits of this run, up to 20260003": func(f *fake) {
			f.failAt(step.CommitMicrobatch, "BadInput", 4)
		},
		"split 1; the table keeps 198 rows from 4 commits": func(f *fake) { f.dirty = map[int]int64{1: 2, 2: 2} },
		"no luck; the table keeps 100 rows from 2 commits": func(f *fake) {
			f.dueEvery = 2
			f.fail(step.Clean, "BadInput", 1)
		},
		"damaged; the table keeps 200 rows from 4 commits": func(f *fake) {
			f.before = func(_ context.Context, name string, index int) error {
				if name == step.ReadSplit && index == 2 {
					return temporal.NewNonRetryableApplicationError("damaged", "BadInput", nil)
				}
				return nil
			}
		},
		"the table keeps more than 50 rows from 2 commits of this run, up to 20269999": func(f *fake) {
			f.failAt(step.CommitMicrobatch, "BadInput", 2)
			f.before = func(_ context.Context, name string, _ int) error {
				if name == step.CleanUp {
					f.published = "20269999"
				}
				return nil
			}
		},
	} {
		f := newFake()
		arrange(f)
		_, err := f.migrate(microbatchJob(3))
		assertFailure(t, err, "BadInput", want)
		assert.True(t, strings.HasSuffix(f.order(), " CleanUp"))
	}
}

func TestNoMicrobatchFallsBackToOneCommit(t *testing.T) {
	f, j := newFake(), microbatchJob(100)
	f.splits, f.dirty, j.Destination.Hudi.Clear = 1, map[int]int64{0: 100}, true
	result, err := f.migrate(j)
	require.NoError(t, err)
	assert.Equal(t, "Resolve PlanSplits ReadSplit StoreDirtyRows CreateTable Rollback Clear PlanWrite Commit Clean Archive CleanUp", f.order())
	assert.Equal(t, job.Counts{RowsRead: 100, RowsRejected: 100}, result.Counts)
}
