package worker_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/lakeferry/lakeferry/internal/embedded"
	"github.com/lakeferry/lakeferry/starter"
	lakeferry "github.com/lakeferry/lakeferry/worker"
	"github.com/lakeferry/lakeferry/workflows"
)

func TestPluginOnAHostsWorker(t *testing.T) {
	root := t.TempDir()
	write := func(name, text string) string {
		name = filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o777))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
		return name
	}
	write("inbox/orders.csv", "id,amount\n1,10\n2,20\n")
	private := write("private.csv", "id,amount\n3,30\n")
	links, err := lakeferry.ReadLinks(write("links.yaml", fmt.Sprintf("inbox: {url: 'file://%s/inbox'}\nlake: {url: 'file://%[1]s/lake'}", root)))
	require.NoError(t, err)

	database := filepath.Join(root, "temporal.db")
	require.NoError(t, embedded.CreateDatabase(database))
	server, err := embedded.Start(database)
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Stop()) }()
	w := worker.New(server.Client, "host", worker.Options{Plugins: []worker.Plugin{lakeferry.NewPlugin(lakeferry.Options{Links: links})}})
	require.NoError(t, w.Start())
	defer w.Stop()

	// Jobs arrive as they would from the Temporal UI: as JSON, on the host's own task queue.
	submit := func(file string) starter.Run {
		text := `{"name": "orders", "source": {"file": ` + file + `},
			"destination": {"hudi": {"link": "lake", "table": "orders", "autoCreate": true, "primaryKey": ["id"]}}}`
		started, err := server.Client.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{TaskQueue: "host"}, workflows.Migrate, json.RawMessage(text))
		require.NoError(t, err)
		return starter.Attach(server.Client, started.GetID())
	}

	// Two jobs at once take turns on the table.
	orders, created := `{"link": "inbox", "path": "orders.csv"}`, 0
	for _, run := range []starter.Run{submit(orders), submit(orders)} {
		result, err := run.Result(t.Context())
		require.NoError(t, err)
		assert.EqualValues(t, 2, result.RowsWritten)
		if result.Created {
			created++
		}
	}
	assert.Equal(t, 1, created)
	assert.FileExists(t, filepath.Join(root, "lake/orders/.hoodie/hoodie.properties"))

	for file, want := range map[string]starter.Failure{
		`{"path": "` + private + `"}`:                  {Kind: starter.InvalidJob, Field: "source.file.link", Message: "only through its links"},
		`{"link": "inbox", "path": "../private.csv"}`:  {Kind: starter.BadInput, Message: "outside the link's folder"},
		`{"link": "inbox", "path": "` + private + `"}`: {Kind: starter.BadInput, Message: "outside the link's folder"},
		`{"link": "inbox", "paht": "orders.csv"}`:      {Kind: starter.InvalidJob, Field: "source.file", Message: `did you mean "path"?`},
	} {
		_, err := submit(file).Result(t.Context())
		var got *starter.Failure
		require.ErrorAs(t, err, &got, file)
		assert.Equal(t, []string{want.Kind, want.Field}, []string{got.Kind, got.Field}, file)
		assert.Contains(t, got.Message, want.Message)
	}
}
