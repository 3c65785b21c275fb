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

// Maintain is the workflow type that compacts, cleans and archives a table. It takes a
// job.Maintenance, and returns and fails as [Migrate] does.
const Maintain = "lakeferry.Maintain"

// Workflow types that only Migrate and Maintain start.
const (
	awaitTableType    = "lakeferry.AwaitTable"
	loadType          = "lakeferry.Load"
	maintainTableType = "lakeferry.MaintainTable"
)

// A Registry is a worker, a replayer or a test environment.
type Registry interface {
	RegisterWorkflowWithOptions(workflow any, options workflow.RegisterOptions)
}

// Register adds every Lakeferry workflow.
func Register(r Registry) {
	r.RegisterWorkflowWithOptions(migrate, workflow.RegisterOptions{Name: Migrate})
	r.RegisterWorkflowWithOptions(awaitTable, workflow.RegisterOptions{Name: awaitTableType})
	r.RegisterWorkflowWithOptions(loadTable, workflow.RegisterOptions{Name: loadType})
	r.RegisterWorkflowWithOptions(maintain, workflow.RegisterOptions{Name: Maintain})
	r.RegisterWorkflowWithOptions(maintainTable, workflow.RegisterOptions{Name: maintainTableType})
}
