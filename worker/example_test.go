package worker_test

import (
	"log"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"

	"github.com/lakeferry/lakeferry/job"
	lakeferry "github.com/lakeferry/lakeferry/worker"
)

// A host adds the plugin to its own worker. Jobs on it reach the two links and nothing else.
func Example() {
	c, err := client.Dial(client.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	plugin := lakeferry.NewPlugin(lakeferry.Options{Links: map[string]lakeferry.Link{
		"inbox": {URL: "file:///data/inbox"},
		"lake":  {URL: "file:///data/lake"},
	}})
	w := worker.New(c, job.DefaultTaskQueue, worker.Options{Plugins: []worker.Plugin{plugin}})
	if err := w.Run(worker.InterruptCh()); err != nil {
		log.Print(err)
	}
}
