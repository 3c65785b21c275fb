package workflows_test

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/proxy"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/starter"
	lakeferry "github.com/lakeferry/lakeferry/worker"
	"github.com/lakeferry/lakeferry/workflows"
)

const histories = "../testdata/histories"

var record = flag.String("record", "", "add histories with this `prefix`, such as the version being released")

// A failure here means that runs left open by an earlier version would break. Guard the change
// with workflow.GetVersion; do not record the histories again.
func TestRecordedHistoriesReplay(t *testing.T) {
	files, err := filepath.Glob(histories + "/*.json")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{DisableDeadlockDetection: true})
	require.NoError(t, err)
	workflows.Register(replayer)
	for _, file := range files {
		assert.NoError(t, replayer.ReplayWorkflowHistoryFromJSONFile(silent, file), file)
	}
}

func TestRecordHistories(t *testing.T) {
	if *record == "" {
		t.Skip("runs only with -record")
	}
	c := startServer(t)

	// The events example on the real pipeline.
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../examples/events")))
	text, err := os.ReadFile(filepath.Join(folder, "job.yaml"))
	require.NoError(t, err)
	events, err := job.Parse(text)
	require.NoError(t, err)
	w := worker.New(c, job.DefaultTaskQueue, worker.Options{Plugins: []worker.Plugin{lakeferry.NewPlugin(lakeferry.Options{LocalFolder: folder})}})
	require.NoError(t, w.Start())
	defer w.Stop()
	finish := func(run starter.Run, err error) (workflowID, table string) {
		require.NoError(t, err)
		result, err := run.Result(t.Context())
		require.NoError(t, err)
		return run.ID(), result.Table
	}
	load := func(change func(*job.Hudi)) (workflowID, table string) {
		j := events.WithDefaults()
		change(j.Destination.Hudi)
		return finish(starter.Start(t.Context(), c, j, client.StartWorkflowOptions{}))
	}
	save := func(workflowID, name string) { saveHistory(t, c, workflowID, name, folder) }

	id, table := load(func(*job.Hudi) {})
	save(id, "migrate")
	load(func(*job.Hudi) {})
	save(table, "load-with-services")
	load(func(h *job.Hudi) { h.Clear, h.CommitMode, h.BatchSize = true, job.CommitMicrobatch, 3 })
	save(table, "load-microbatches-with-clear")
	load(func(h *job.Hudi) { h.Compaction = job.CompactionAsync })
	id, _ = finish(starter.Maintain(t.Context(), c, job.Maintenance{Location: events.Destination.Hudi.Location}, client.StartWorkflowOptions{}))
	save(id, "maintain")
	save(table, "maintain-table")

	// A load that has to go back twice.
	f := newFake()
	f.splits = 1
	f.fail(step.ReadSplit, "WrongGuess", 1)
	f.fail(step.PlanWrite, "Conflict", 1)
	_, err = f.start(t, c, testJob(0)).Result(t.Context())
	require.NoError(t, err)
	save(f.table, "load-going-back")
}

// saveHistory writes a history with /data in place of folder, and without the name of this host.
func saveHistory(t *testing.T, c client.Client, workflowID, name, folder string) {
	var all history.History
	for events := c.GetWorkflowHistory(t.Context(), workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		require.NoError(t, err)
		all.Events = append(all.Events, event)
	}
	moved := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(folder), []byte("/data")) }
	require.NoError(t, proxy.VisitPayloads(t.Context(), &all, proxy.VisitPayloadsOptions{
		Visitor: func(_ *proxy.VisitPayloadsContext, payloads []*common.Payload) ([]*common.Payload, error) {
			for _, payload := range payloads {
				payload.Data = moved(payload.GetData())
			}
			return payloads, nil
		},
	}))
	text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&all)
	require.NoError(t, err)
	host, err := os.Hostname()
	require.NoError(t, err)
	// The SDK puts the host's name in identities and in sticky task queues.
	text = bytes.ReplaceAll(moved(text), []byte("@"+host+"@"), []byte("@host@"))
	text = bytes.ReplaceAll(text, []byte(`"`+host+":"), []byte(`"host:`))
	require.NoError(t, os.MkdirAll(histories, 0o777))
	require.NoError(t, os.WriteFile(filepath.Join(histories, *record+"-"+name+".json"), append(text, '\n'), 0o666))
}
