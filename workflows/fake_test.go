package workflows_test

import (
	"cmp"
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
// batches each, and in each part one row is superseded and one outdated. A split also
// makes two microbatches, and a compaction has two tasks.
type fake struct {
	table  string
	splits int
	dirty  map[int]int64
	lost   int64
	// microbatches is how many a split makes, and every dueEvery-th commit asks for services.
	microbatches, dueEvery int
	// compaction is the mode that PlanSplits answers, and plans how many wait to be executed.
	compaction string
	plans      int
	// before is called first in each activity, with the index of its task.
	before func(ctx context.Context, name string, index int) error

	mu        sync.Mutex
	failures  map[string][]error
	calls     []string
	gathered  map[string][]step.Token
	thorough  bool
	published string
	// committed lists the microbatches as split/index, with the output of Clear if they had one.
	committed            []string
	from                 map[string]step.Token
	clears               int
	running, mostRunning int
}

func newFake() *fake {
	return &fake{
		table: "file:///lake", splits: 3, microbatches: 2, plans: 1, from: map[string]step.Token{},
		failures: map[string][]error{}, gathered: map[string][]step.Token{},
	}
}

func (f *fake) fail(name, kind string, times int) {
	err := temporal.NewApplicationErrorWithOptions("no luck", kind, temporal.ApplicationErrorOptions{NonRetryable: kind != ""})
	f.failures[name] = slices.Repeat([]error{err}, times)
}

// failAt makes the nth call of an activity fail, counting from 1.
func (f *fake) failAt(name, kind string, n int) {
	f.fail(name, kind, 1)
	f.failures[name] = append(make([]error, n-1), f.failures[name]...)
}

func (f *fake) count(name string) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Count(strings.Join(f.calls, " ")+" ", name+" ")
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
	Outputs           []step.Token
	Thorough, Execute bool
	Split             int
	Cleared           step.Token
}

func (f *fake) answer(name string, in input) any {
	switch name {
	case step.Resolve:
		return step.Resolved{Table: f.table, Parallelism: cmp.Or(in.Job.Resources.Parallelism, 2)}
	case step.PlanSplits:
		f.thorough = in.Thorough
		if f.splits == 0 && !in.Job.Destination.Hudi.Clears() {
			return step.SplitPlan{}
		}
		return step.SplitPlan{Plan: "plan", Compaction: f.compaction, Splits: f.splits, Bytes: 1000 * int64(f.splits), Notes: []string{"a note"}}
	case step.ReadSplit:
		return step.SplitRead{
			Output: step.Token(fmt.Sprint("split", in.Index)), RowsRead: 100, Bytes: 1000, Microbatches: f.microbatchesOf(in.Index),
			RowsRejected: f.dirty[in.Index], FirstDirtyRow: fmt.Sprint("a row of split ", in.Index),
		}
	case step.StoreDirtyRows:
		return step.DirtyRowsStored{URL: "file:///rejects"}
	case step.CreateTable:
		return step.TableCreated{Created: true}
	case step.PlanWrite:
		if f.splits == 0 || f.microbatchesOf(0) == 0 {
			return step.WritePlan{Output: "write"}
		}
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
	case step.Clear:
		f.clears++
		return step.Cleared{Output: step.Token(fmt.Sprint("clear", f.clears)), FileGroups: 4}
	case step.CommitMicrobatch:
		return f.commitMicrobatch(in)
	case step.Rollback, step.PlanCompaction, step.Compact, step.CommitCompaction, step.Clean, step.Archive:
		return f.serve(name, in)
	}
	return step.Committed{Instant: f.published}
}

func (f *fake) microbatchesOf(split int) int {
	if f.dirty[split] == 100 {
		return 0
	}
	return f.microbatches
}

// commitMicrobatch passes over a microbatch that it has committed before, as the sink does.
func (f *fake) commitMicrobatch(in input) step.MicrobatchCommitted {
	rows := int64(100 / f.microbatches)
	if in.Index == 0 {
		rows += int64(100%f.microbatches) - f.dirty[in.Split]
	}
	out := step.MicrobatchCommitted{Counts: job.Counts{RowsRead: rows, RowsWritten: rows}}
	name := fmt.Sprintf("%d/%d", in.Split, in.Index)
	if !slices.ContainsFunc(f.committed, func(c string) bool { return strings.Fields(c)[0] == name }) {
		f.committed = append(f.committed, strings.TrimSpace(name+" "+string(in.Cleared)))
		f.published = fmt.Sprint(20260000 + len(f.committed))
		out.Instant, out.ServicesDue = f.published, f.dueEvery > 0 && len(f.committed)%f.dueEvery == 0
	}
	return out
}

func (f *fake) serve(name string, in input) any {
	switch name {
	case step.Rollback:
		return step.RolledBack{Instants: []string{"20260101"}}
	case step.PlanCompaction:
		if f.plans == 0 {
			return step.CompactionPlan{}
		} else if !in.Execute {
			return step.CompactionPlan{Instant: "20260303", FileGroups: 5}
		}
		return step.CompactionPlan{Instant: "20260303", FileGroups: 5, Output: "compaction", Tasks: 2, More: f.plans > 1}
	case step.Compact:
		return step.BatchWritten{Output: step.Token(fmt.Sprint("compacted", in.Index)), Rows: 50}
	case step.CommitCompaction:
		f.plans--
		return step.Committed{Instant: "20260303"}
	case step.Clean:
		return step.Cleaned{Files: 7}
	}
	return step.Archived{Instants: 3, Notes: []string{"a note"}}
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
	f.gathered[name], f.from[name] = in.Outputs, in.From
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
		step.Rollback, step.Clear, step.CommitMicrobatch, step.PlanCompaction, step.Compact, step.CommitCompaction, step.Clean, step.Archive,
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

func (f *fake) maintain(m any) (job.Result, error) {
	return executeAs(workflows.Maintain, f.environment(), m)
}

func execute(env *testsuite.TestWorkflowEnvironment, j any) (job.Result, error) {
	return executeAs(workflows.Migrate, env, j)
}

func executeAs(workflowType string, env *testsuite.TestWorkflowEnvironment, input any) (result job.Result, err error) {
	env.ExecuteWorkflow(workflowType, input)
	err = env.GetWorkflowResult(&result)
	return result, err
}
