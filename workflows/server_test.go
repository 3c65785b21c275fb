package workflows_test

import (
	"context"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/embedded"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/starter"
	"github.com/lakeferry/lakeferry/workflows"
)

func startServer(t *testing.T) client.Client {
	database := filepath.Join(t.TempDir(), "temporal.db")
	require.NoError(t, embedded.CreateDatabase(database))
	server, err := embedded.Start(database)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server.Client
}

// TestOnRealServer covers what the SDK's test environment only imitates.
func TestOnRealServer(t *testing.T) {
	c := startServer(t)
	for name, test := range map[string]func(*testing.T, client.Client){
		"cancel waits for tasks, then cleans up":   testCancel,
		"a failed task cancels the others":         testFailureCancelsOthers,
		"batches do not wait for every match":      testNoBarrier,
		"jobs on one table take turns":             testTakingTurns,
		"a long history continues as new":          testContinueAsNew,
		"many microbatches continue as new":        testMicrobatchesContinueAsNew,
		"reads run a bounded way ahead of commits": testReadAhead,
		"a cancel says what is committed":          testCancelAfterCommits,
		"maintenance waits for a load":             testMaintenanceTakesItsTurn,
		"progress counts tasks that are not done":  testProgress,
	} {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

// startWorker returns the options that lead to a task queue that only f serves.
func (f *fake) startWorker(t *testing.T, c client.Client) client.StartWorkflowOptions {
	queue := uuid.NewString()
	w := worker.New(c, queue, worker.Options{MaxHeartbeatThrottleInterval: 20 * time.Millisecond, DeadlockDetectionTimeout: time.Minute})
	f.register(w)
	require.NoError(t, w.Start())
	t.Cleanup(w.Stop)
	return client.StartWorkflowOptions{TaskQueue: queue}
}

func (f *fake) start(t *testing.T, c client.Client, j job.Job) starter.Run {
	run, err := starter.Start(t.Context(), c, j, f.startWorker(t, c))
	require.NoError(t, err)
	return run
}

// hold keeps an activity running until it is released or cancelled.
func hold(ctx context.Context, release <-chan struct{}) error {
	for beat := time.Tick(10 * time.Millisecond); ; {
		select {
		case <-beat:
			activity.RecordHeartbeat(ctx, step.Progress{Rows: 7, Bytes: 70})
		case <-release:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func awaitProgress(t *testing.T, run starter.Run, want starter.Progress) {
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		got, err := run.Progress(t.Context())
		require.NoError(c, err)
		assert.Equal(c, want, got)
	}, time.Minute, 10*time.Millisecond)
}

func testCancel(t *testing.T, c client.Client) {
	f := newFake()
	f.before = func(ctx context.Context, name string, _ int) error {
		if name == step.ReadSplit {
			return hold(ctx, nil)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		assert.Equal(t, 1, f.running, "%s runs alone", name)
		return nil
	}
	run := f.start(t, c, testJob(0))
	awaitProgress(t, run, starter.Progress{Step: workflows.StepRead, Rows: 14, Done: 140, Total: 3000})
	require.NoError(t, run.Cancel(t.Context()))
	_, err := run.Result(t.Context())
	require.ErrorIs(t, err, starter.ErrCancelled)
	assert.Equal(t, "Resolve PlanSplits ReadSplit CleanUp", f.order())
}

func testFailureCancelsOthers(t *testing.T, c client.Client) {
	f := newFake()
	f.dirty = map[int]int64{1: 1}
	f.before = func(ctx context.Context, name string, index int) error {
		if name == step.ReadSplit && index == 0 {
			return hold(ctx, nil)
		}
		return nil
	}
	_, err := f.start(t, c, testJob(0)).Result(t.Context())
	var failed *starter.Failure
	require.ErrorAs(t, err, &failed)
	assert.Equal(t, starter.BadInput, failed.Kind)
	assert.Equal(t, 2, f.count(step.ReadSplit), "the third split is never read")
}

func testNoBarrier(t *testing.T, c client.Client) {
	f := newFake()
	batchStarted := make(chan struct{})
	signal := sync.OnceFunc(func() { close(batchStarted) })
	f.before = func(ctx context.Context, name string, index int) error {
		if name == step.MatchKeys && index == 0 {
			return hold(ctx, batchStarted)
		}
		if name == step.WriteBatch {
			signal()
		}
		return nil
	}
	_, err := f.start(t, c, testJob(0)).Result(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 2, f.mostRunning)
	assert.Equal(t, []step.Token{"part0/0", "part0/1", "part1/0", "part1/1"}, f.gathered[step.Commit])
}

func (f *fake) holdAt(activity string, task int) (release func()) {
	released := make(chan struct{})
	f.before = func(ctx context.Context, name string, index int) error {
		if name == activity && index == task {
			return hold(ctx, released)
		}
		return nil
	}
	return func() { close(released) }
}

func testTakingTurns(t *testing.T, c client.Client) {
	first, second := newFake(), newFake()
	first.table = "file:///" + strings.Repeat("lång/", 300)
	second.table = first.table
	release := first.holdAt(step.Commit, 0)
	firstRun := first.start(t, c, testJob(0))
	awaitProgress(t, firstRun, starter.Progress{Step: workflows.StepCommit})
	secondRun := second.start(t, c, testJob(0))
	awaitProgress(t, secondRun, starter.Progress{Step: workflows.StepWait})
	assert.Equal(t, "Resolve", second.order())

	release()
	for _, run := range []starter.Run{firstRun, secondRun} {
		result, err := run.Result(t.Context())
		require.NoError(t, err)
		assert.EqualValues(t, 298, result.RowsWritten)
	}
}

func testContinueAsNew(t *testing.T, c client.Client) {
	f := newFake()
	f.table, f.splits = "file:///wide", 24
	large := testJob(0) // 21 copies of it fill the 4 MiB at which Temporal suggests a new history
	large.Source.File.Schema = strings.Repeat("x", 200<<10)
	result, err := f.start(t, c, large).Result(t.Context())
	require.NoError(t, err)
	assert.Equal(t, job.Counts{RowsRead: 2400, RowsWritten: 2398, RowsSuperseded: 2}, result.Counts)
	assert.Equal(t, "Resolve PlanSplits ReadSplit CreateTable Rollback PlanWrite Write Commit Clean Archive CleanUp", f.order())
	assert.Equal(t, 24, f.count(step.ReadSplit))
	assert.NotContains(t, f.gathered[step.PlanWrite], step.Token(""))

	assertContinuedAsNew(t, c, f.table)
}

func assertContinuedAsNew(t *testing.T, c client.Client, workflowID string) {
	first, err := c.GetWorkflowHistory(t.Context(), workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT).Next()
	require.NoError(t, err)
	assert.NotEmpty(t, first.GetWorkflowExecutionStartedEventAttributes().GetContinuedExecutionRunId())
}

func testProgress(t *testing.T, c client.Client) {
	f := newFake()
	release := f.holdAt(step.ReadSplit, 0)
	run := f.start(t, c, testJob(0))
	want := starter.Progress{Step: workflows.StepRead, Rows: 207, Done: 2070, Total: 3000}
	release = sync.OnceFunc(release)
	_, err := run.Watch(t.Context(), 10*time.Millisecond, func(got starter.Progress) {
		if got == want {
			release()
		}
	})
	require.NoError(t, err)
}

func testMicrobatchesContinueAsNew(t *testing.T, c client.Client) {
	f := newFake()
	f.table, f.splits, f.microbatches, f.dueEvery = "file:///many", 5, 6, 7
	large := microbatchJob(0)
	large.Destination.Hudi.Clear, large.Source.File.Schema = true, strings.Repeat("x", 200<<10)
	result, err := f.start(t, c, large).Result(t.Context())
	require.NoError(t, err)
	assert.Equal(t, job.Counts{RowsRead: 500, RowsWritten: 500}, result.Counts)
	assert.Equal(t, []int{30, 30, 5, 1, 5},
		[]int{result.Commits, f.count(step.CommitMicrobatch), f.count(step.ReadSplit), f.count(step.Clear), f.count(step.Clean)})
	assertContinuedAsNew(t, c, f.table)
}

func testReadAhead(t *testing.T, c client.Client) {
	f := newFake()
	f.splits = 10
	release := f.holdAt(step.CommitMicrobatch, 1)
	run := f.start(t, c, microbatchJob(0))
	awaitProgress(t, run, starter.Progress{Step: workflows.StepMicrobatches, Rows: 50, Done: 500, Total: 10000})
	require.Eventually(t, func() bool { return f.count(step.ReadSplit) >= 3 }, time.Minute, time.Millisecond)
	assert.Equal(t, 3, f.count(step.ReadSplit))
	release()
	_, err := run.Result(t.Context())
	require.NoError(t, err)
}

func testCancelAfterCommits(t *testing.T, c client.Client) {
	for _, test := range []struct {
		job      job.Job
		activity string
		at       starter.Progress
		want     string
	}{
		{
			testJob(0), step.Compact, starter.Progress{Step: workflows.StepCompact, Rows: 57, Done: 1, Total: 2},
			"the rows are committed as 20260302, but the step \"compact\" did not finish: the run was cancelled",
		},
		{
			microbatchJob(0), step.CommitMicrobatch, starter.Progress{Step: workflows.StepMicrobatches, Rows: 50, Done: 500, Total: 3000},
			"the run was cancelled; the table keeps 50 rows from 1 commit",
		},
	} {
		f := newFake()
		f.compaction = job.CompactionSync
		f.holdAt(test.activity, 1)
		run := f.start(t, c, test.job)
		awaitProgress(t, run, test.at)
		require.NoError(t, run.Cancel(t.Context()))
		_, err := run.Result(t.Context())
		require.ErrorContains(t, err, test.want)
		assert.Equal(t, 1, f.count(step.CleanUp))
	}
}

func testMaintenanceTakesItsTurn(t *testing.T, c client.Client) {
	loader, keeper := newFake(), newFake()
	release := loader.holdAt(step.Commit, 0)
	awaitProgress(t, loader.start(t, c, testJob(0)), starter.Progress{Step: workflows.StepCommit})
	run, err := starter.Maintain(t.Context(), c, job.Maintenance{Location: "lake"}, keeper.startWorker(t, c))
	require.NoError(t, err)
	awaitProgress(t, run, starter.Progress{Step: workflows.StepWait})
	release()
	result, err := run.Result(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 7, result.FilesCleaned)
}
