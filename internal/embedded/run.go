package embedded

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/internal/pipeline"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/starter"
	"github.com/lakeferry/lakeferry/worker"
)

const (
	// Each job has a server to itself, so one ID and one task queue serve all.
	workflowID = "job"
	// A workflow task that was running at a kill holds up the resumed run for this long, and one
	// that was queued for the dead worker for stickyTimeout.
	workflowTaskTimeout = 2 * time.Second
	stickyTimeout       = time.Second
)

// A Run is a job that is running on a server and worker of its own.
type Run struct {
	starter.Run
	state *state
}

// StartJob starts a job, or resumes the run of it that a killed process left. It tells the user
// of waits and earlier runs through say. The server and the worker live until the process exits.
//
// An interrupt ends the wait for another run and keeps a new one from starting. A run that has
// started or resumed is the caller's to cancel.
func StartJob(interrupted context.Context, j job.Job, links link.Set, say func(string)) (*Run, error) {
	ctx := context.WithoutCancel(interrupted)
	j.Resources.TaskQueue = ""
	return start(interrupted, work{
		job: j,
		fingerprint: func() string {
			// A source that cannot be listed has no fingerprint, and the run itself will say why.
			fingerprint, _ := pipeline.Pipeline{Links: links}.Fingerprint(ctx, j.WithDefaults())
			return fingerprint
		},
		begin: func(c client.Client, options client.StartWorkflowOptions) (starter.Run, error) {
			return starter.Start(ctx, c, j, options)
		},
	}, links, say)
}

// StartMaintenance is like [StartJob], except that it never resumes: the table itself records
// what is left to do, and may have changed since the kill.
func StartMaintenance(interrupted context.Context, m job.Maintenance, links link.Set, say func(string)) (*Run, error) {
	m.Resources.TaskQueue = ""
	return start(interrupted, work{
		job:         m.Job(),
		fingerprint: func() string { return "" },
		begin: func(c client.Client, options client.StartWorkflowOptions) (starter.Run, error) {
			return starter.Maintain(context.WithoutCancel(interrupted), c, m, options)
		},
	}, links, say)
}

// work is a job or a maintenance.
type work struct {
	job job.Job
	// fingerprint is equal for work that may resume, and empty for work that may not.
	fingerprint func() string
	begin       func(client.Client, client.StartWorkflowOptions) (starter.Run, error)
}

func start(interrupted context.Context, w work, links link.Set, say func(string)) (*Run, error) {
	ctx, j := context.WithoutCancel(interrupted), w.job
	resolved, err := pipeline.Pipeline{Links: links}.Resolve(ctx, step.Run{Job: j.WithDefaults(), ID: workflowID})
	if err != nil {
		return nil, err
	}
	// The folder counts too: an earlier run's relative paths must mean what they meant then.
	locked, err := lockState(interrupted, []string{j.Name, resolved.Table, links.LocalFolder}, say)
	if err != nil {
		return nil, stateError(err)
	}
	fingerprint := w.fingerprint()
	kept, err := locked.prepare(say)
	if err != nil {
		return nil, stateError(err)
	}
	server, err := Start(locked.database())
	if err != nil {
		return nil, fmt.Errorf("start Temporal with its state in %s: %w", locked.folder, err)
	}
	run := &Run{starter.Attach(server.Client, workflowID), locked}

	earlier := noEarlierRun
	if kept {
		if earlier, err = reviveEarlierRun(ctx, server.Client, fingerprint); err != nil {
			return nil, fmt.Errorf("resume the earlier run: %w; remove %s to start afresh", err, locked.folder)
		}
	}
	if err := startWorker(server.Client, links); err != nil {
		return nil, err
	}
	switch earlier {
	case resumed:
		say("Resuming the run that was interrupted.")
		return run, nil
	case cancelled:
		if err := run.reportCancelled(ctx, say); err != nil {
			return nil, err
		}
	}
	if interrupted.Err() != nil {
		return nil, errors.Join(interrupted.Err(), run.Forget())
	}
	_, err = w.begin(server.Client, client.StartWorkflowOptions{
		ID:                  workflowID,
		Memo:                map[string]any{fingerprintMemo: fingerprint},
		WorkflowTaskTimeout: workflowTaskTimeout,
		EnableEagerStart:    true,
	})
	return run, err
}

func stateError(err error) error {
	return fmt.Errorf("keep the run's state: %w; set LAKEFERRY_HOME to a local folder that can be written and has 32 MiB free", err)
}

func startWorker(c client.Client, links link.Set) error {
	// Otherwise the SDK hashes the whole executable, which takes longer than a small job.
	sdkworker.SetBinaryChecksum("embedded")
	return sdkworker.New(c, job.DefaultTaskQueue, sdkworker.Options{
		Plugins: []sdkworker.Plugin{worker.NewPlugin(worker.Options{Links: links.Named, LocalFolder: links.LocalFolder})},
		// Heartbeats carry progress out and a cancel in.
		MaxHeartbeatThrottleInterval: 500 * time.Millisecond,
		StickyScheduleToStartTimeout: stickyTimeout,
		// Nobody will deploy a fix while the user waits, as when another version left the run.
		WorkflowPanicPolicy: sdkworker.FailWorkflow,
		// Busy cores or a suspended process are no deadlock.
		DeadlockDetectionTimeout: 24 * time.Hour,
	}).Start()
}

func (r *Run) reportCancelled(ctx context.Context, say func(string)) error {
	result, err := r.Result(ctx)
	_, failed := errors.AsType[*starter.Failure](err)
	switch {
	case failed:
		say("An earlier run of this job was left unfinished, and has failed: " + err.Error())
	case errors.Is(err, starter.ErrCancelled) || err == nil && result.Commit == "":
		say("An earlier run of this job was left unfinished, and has been undone.")
	case err == nil:
		say(fmt.Sprintf("An earlier run of this job was interrupted, but made its commit %s.", result.Commit))
	default:
		return err
	}
	return nil
}

// Forget removes the state of a run that has ended, and lets the job's next run begin.
func (r *Run) Forget() error { return r.state.remove() }
