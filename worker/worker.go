// Package worker is the plugin that makes a Temporal worker run Lakeferry's jobs.
package worker

import (
	"context"

	"go.temporal.io/sdk/worker"

	"github.com/lakeferry/lakeferry/activities"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/internal/pipeline"
	"github.com/lakeferry/lakeferry/workflows"
)

// A Link is a named connection. Its URL is a local folder, such as file:///data/lake.
type Link = link.Link

// Options says what the jobs on a worker may reach. The zero value reaches nothing.
type Options struct {
	// Links are the connections that jobs may name. A job reads and writes only below their URLs.
	Links map[string]Link
	// LocalFolder, if set, lets a job name any local path without a link, relative to this folder.
	// That gives the worker's disk to everyone who can start a workflow, so a shared worker leaves it empty.
	LocalFolder string
}

// ReadLinks reads a links file, and expands ${env:NAME} and ${file:PATH} in it.
func ReadLinks(file string) (map[string]Link, error) { return link.ReadFile(file) }

// NewPlugin returns the plugin to list in a worker's options. It registers the
// workflows and activities, all named lakeferry.*, and changes no other option.
func NewPlugin(options Options) worker.Plugin {
	return &plugin{pipeline: pipeline.Pipeline{Links: link.Set{Named: options.Links, LocalFolder: options.LocalFolder}}}
}

type plugin struct {
	worker.PluginBase
	pipeline pipeline.Pipeline
}

func (*plugin) Name() string { return "lakeferry" }

func (p *plugin) StartWorker(
	ctx context.Context, options worker.PluginStartWorkerOptions,
	next func(context.Context, worker.PluginStartWorkerOptions) error,
) error {
	workflows.Register(options.WorkerRegistry)
	activities.Register(options.WorkerRegistry, p.pipeline)
	return next(ctx, options)
}
