package starter_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/lakeferry/lakeferry/internal/embedded"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/starter"
	lakeferry "github.com/lakeferry/lakeferry/worker"
)

func Example() {
	c, stop := clusterWithWorker() // in a program of your own: client.Dial
	defer stop()

	ctx := context.Background()
	run, err := starter.Start(ctx, c, job.Job{
		Name:   "orders",
		Source: job.Source{File: &job.File{Link: "inbox", Path: "orders.csv"}},
		Destination: job.Destination{Hudi: &job.Hudi{
			Link: "lake", Database: "sales", Table: "orders", AutoCreate: true, PrimaryKey: []string{"id"},
		}},
	}, client.StartWorkflowOptions{})
	if err != nil {
		fmt.Println(err)
		return
	}
	result, err := run.Watch(ctx, time.Second, func(p starter.Progress) { log.Printf("%s: %d rows", p.Step, p.Rows) })
	fmt.Println(result.RowsWritten, err)
	// Output: 8 <nil>
}

// clusterWithWorker starts Temporal and a worker that has the links inbox and lake.
func clusterWithWorker() (c client.Client, stop func()) {
	must := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	inbox, err := filepath.Abs("../examples/orders")
	must(err)
	scratch, err := os.MkdirTemp("", "lakeferry")
	must(err)
	database := filepath.Join(scratch, "temporal.db")
	must(embedded.CreateDatabase(database))
	server, err := embedded.Start(database)
	must(err)
	plugin := lakeferry.NewPlugin(lakeferry.Options{Links: map[string]lakeferry.Link{
		"inbox": {URL: "file://" + inbox},
		"lake":  {URL: "file://" + scratch},
	}})
	w := worker.New(server.Client, job.DefaultTaskQueue, worker.Options{Plugins: []worker.Plugin{plugin}})
	must(w.Start())
	return server.Client, func() {
		w.Stop()
		must(server.Stop())
		must(os.RemoveAll(scratch))
	}
}
