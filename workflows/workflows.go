// Package workflows decides the order of Lakeferry's steps. It is deterministic and does no I/O.
//
// A host adds the workflows to a worker with the plugin of package worker, and starts them by
// name or with package starter.
package workflows

import "go.temporal.io/sdk/workflow"

// Migrate is the workflow type that runs a job to its end. It takes a job.Job and returns a
// job.Result. It fails with an application error whose type is InvalidJob (with the field at
// fault as its detail), BadInput, Conflict, StartOver, WrongGuess, Internal or empty.
const Migrate = "lakeferry.Migrate"

// Workflow types that only Migrate starts.
const (
	awaitTableType = "lakeferry.AwaitTable"
	loadType       = "lakeferry.Load"
)

// A Registry is a worker, a replayer or a test environment.
type Registry interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
}

// Register adds every Lakeferry workflow.
func Register(r Registry) {
	r.RegisterWorkflowWithOptions(migrate, workflow.RegisterOptions{Name: Migrate})
	r.RegisterWorkflowWithOptions(awaitTable, workflow.RegisterOptions{Name: awaitTableType})
	r.RegisterWorkflowWithOptions(runLoad, workflow.RegisterOptions{Name: loadType})
}
