package workflows_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/testsuite"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/workflows"
)

var silent = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// A fake stands in for the activities. Each split has 100 rows. There are two parts of two
// batches each, and in each part one row is superseded and one outdated.
type fake struct {
	table  string
	splits int
	dirty  map[int]int64
	lost   int64
	// before is called first in each activity, with the index of its task.
	before func(ctx context.Context, name string, index int) error

	mu                   sync.Mutex
	failures             map[string][]error
	calls                []string
	gathered             map[string][]step.Token
	thorough             bool
	published            string
	running, mostRunning int
}

func newFake() *fake {
	return &fake{table: "file:///lake", splits: 3, failures: map[string][]error{}, gathered: map[string][]step.Token{}}
}

func (f *fake) fail(name, kind string, times int) {
	err := temporal.NewApplicationErrorWithOptions("no luck", kind, temporal.ApplicationErrorOptions{NonRetryable: kind != ""})
	f.failures[name] = slices.Repeat([]error{err}, times)
}

func (f *fake) count(name string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Count(strings.Join(f.calls, " "), name)
}

// order lists the steps taken, with each run of parallel tasks as one word.
func (f *fake) order() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	short := strings.NewReplacer(step.MatchKeys, "Write", step.WriteBatch, "Write", "lakeferry.", "")
	return strings.Join(slices.Compact(strings.Fields(short.Replace(strings.Join(f.calls, " ")))), " ")
}

// input has the fields of every step's input.
type input struct {
	step.Task
	Outputs  []step.Token
	Thorough bool
}

func (f *fake) answer(name string, in input) any {
	switch name {
	case step.Resolve:
		return step.Resolved{Table: f.table, Parallelism: 2}
	case step.PlanSplits:
		f.thorough = in.Thorough
		return step.SplitPlan{Plan: "plan", Splits: f.splits, Bytes: 1000 * int64(f.splits), Notes: []string{"a note"}}
	case step.ReadSplit:
		return step.SplitRead{
			Output: step.Token(fmt.Sprint("split", in.Index)), RowsRead: 100, Bytes: 1000,
			RowsRejected: f.dirty[in.Index], FirstDirtyRow: fmt.Sprint("a row of split ", in.Index),
		}
	case step.StoreDirtyRows:
		return step.DirtyRowsStored{URL: "file:///rejects"}
	case step.CreateTable:
		return step.TableCreated{Created: true}
	case step.PlanWrite:
		return step.WritePlan{Output: "write", Tasks: 2}
	case step.MatchKeys:
		return step.KeysMatched{Output: step.Token(fmt.Sprint("part", in.Index)), Tasks: 2, RowsSuperseded: 1, RowsOutdated: 1}
	case step.WriteBatch:
		written := step.BatchWritten{Output: step.Token(fmt.Sprintf("%s/%d", in.From, in.Index)), Rows: 25*int64(f.splits) - 1}
		if written.Output == "part0/0" {
			written.Rows -= f.dirty[1] + f.lost
		}
		return written
	case step.Commit:
		f.published = "20260302"
	}
	return step.Committed{Instant: f.published}
}

func (f *fake) run(ctx context.Context, name string, in input) (out any, err error) {
	f.mu.Lock()
	f.calls = append(f.calls, name)
	f.running++
	f.mostRunning = max(f.mostRunning, f.running)
	f.mu.Unlock()
	if f.before != nil {
		err = f.before(ctx, name, in.Index)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running--
	if queued := f.failures[name]; len(queued) > 0 {
		err, f.failures[name] = queued[0], queued[1:]
	}
	if err != nil {
		return nil, err
	}
	f.gathered[name] = in.Outputs
	return f.answer(name, in), nil
}

func (f *fake) register(r interface {
	workflows.Registry
	RegisterActivityWithOptions(any, activity.RegisterOptions)
},
) {
	workflows.Register(r)
	for _, name := range []string{
		step.Resolve, step.PlanSplits, step.ReadSplit, step.StoreDirtyRows, step.CreateTable,
		step.PlanWrite, step.MatchKeys, step.WriteBatch, step.Commit, step.CleanUp,
	} {
		r.RegisterActivityWithOptions(func(ctx context.Context, in input) (any, error) { return f.run(ctx, name, in) },
			activity.RegisterOptions{Name: name})
	}
}

func (f *fake) environment() *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(silent)
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	f.register(env)
	return env
}

func (f *fake) migrate(j any) (job.Result, error) { return execute(f.environment(), j) }

func execute(env *testsuite.TestWorkflowEnvironment, j any) (result job.Result, err error) {
	env.ExecuteWorkflow(workflows.Migrate, j)
	err = env.GetWorkflowResult(&result)
	return result, err
}
