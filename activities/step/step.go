// Package step names each Lakeferry activity and gives its input and output as plain types,
// for Lakeferry's workflows and for a host's own.
//
// A migration calls them in the order they are declared here. Every step may run twice.
// Rows and long lists stay in the table's storage; steps hand each other [Token]s to them.
package step

import "github.com/lakeferry/lakeferry/job"

// Activity names, with the input and output of each.
const (
	Resolve        = "lakeferry.Resolve"        // Run → Resolved
	PlanSplits     = "lakeferry.PlanSplits"     // PlanSplitsInput → SplitPlan
	ReadSplit      = "lakeferry.ReadSplit"      // Task → SplitRead
	StoreDirtyRows = "lakeferry.StoreDirtyRows" // Gather → DirtyRowsStored
	CreateTable    = "lakeferry.CreateTable"    // Planned → TableCreated
	Rollback       = "lakeferry.Rollback"       // Run → RolledBack
	Clear          = "lakeferry.Clear"          // Planned → Cleared
	PlanWrite      = "lakeferry.PlanWrite"      // Gather → WritePlan
	MatchKeys      = "lakeferry.MatchKeys"      // Task → KeysMatched
	WriteBatch     = "lakeferry.WriteBatch"     // Task → BatchWritten
	Commit         = "lakeferry.Commit"         // Gather → Committed

	// CommitMicrobatch does for one microbatch what the four steps before it do for a whole load.
	CommitMicrobatch = "lakeferry.CommitMicrobatch" // Microbatch → MicrobatchCommitted

	// From here on, and for Resolve and Rollback, the job needs no source, and Planned.Plan is not used.

	PlanCompaction   = "lakeferry.PlanCompaction"   // PlanCompactionInput → CompactionPlan
	Compact          = "lakeferry.Compact"          // Task → BatchWritten
	CommitCompaction = "lakeferry.CommitCompaction" // Gather → Committed
	Clean            = "lakeferry.Clean"            // Run → Cleaned
	Archive          = "lakeferry.Archive"          // Run → Archived
	CleanUp          = "lakeferry.CleanUp"          // Run → Committed
)

// MaxTasks bounds the tasks of each kind in one run, and so the length of its history.
// Larger inputs get larger tasks.
const MaxTasks = 512

// A Token names what one attempt of a step left in storage.
type Token string

// A Run is one execution of a job, with its defaults applied.
type Run struct {
	Job job.Job `json:"job"`
	// ID is unique to the run and made of letters, digits and hyphens, like a workflow's run ID.
	ID string `json:"id"`
	// Parallelism is [Resolved.Parallelism]; Resolve itself takes none.
	Parallelism int `json:"parallelism,omitempty"`
}

// Resolved says where a run writes and how wide it runs.
type Resolved struct {
	// Table is the destination's canonical URL.
	Table string `json:"table"`
	// Parallelism is how many tasks may run at once.
	Parallelism int `json:"parallelism"`
}

// PlanSplitsInput asks for the source's columns and splits.
type PlanSplitsInput struct {
	Run
	// Thorough infers types from the whole input, after a sample proved misleading.
	Thorough bool `json:"thorough,omitempty"`
}

// A SplitPlan divides the source into ReadSplit tasks.
type SplitPlan struct {
	// Plan is empty when there is nothing to do, and then only CleanUp follows.
	Plan Token `json:"plan"`
	// Splits may be zero under a clear.
	Splits int `json:"splits"`
	// Compaction is the job's, or off if the table has no logs to compact.
	Compaction string `json:"compaction,omitempty"`
	// Bytes is the size of all splits, in the unit of [Progress.Bytes].
	Bytes int64 `json:"bytes"`
	// Notes tell the user what was decided for them, such as columns left out.
	Notes []string `json:"notes,omitempty"`
}

// Planned is a run whose splits are planned.
type Planned struct {
	Run
	Plan Token `json:"plan"`
}

// A Task is one of several parallel parts of a step.
type Task struct {
	Planned
	// From is the output that lists the tasks: a [WritePlan]'s for MatchKeys, a [KeysMatched]'s
	// for WriteBatch, a [CompactionPlan]'s for Compact. ReadSplit needs none.
	From  Token `json:"from,omitempty"`
	Index int   `json:"index"`
}

// Gather is the input of a step that follows parallel tasks.
type Gather struct {
	Planned
	// From is the output of Clear, if it ran, for PlanWrite; of PlanWrite for Commit; and of
	// PlanCompaction for CommitCompaction.
	From Token `json:"from,omitempty"`
	// Outputs are those of all ReadSplit tasks in order or, for a commit, of all tasks that wrote files.
	Outputs []Token `json:"outputs"`
}

// SplitRead counts the rows that one split staged.
type SplitRead struct {
	Output       Token `json:"output"`
	RowsRead     int64 `json:"rowsRead"`
	RowsRejected int64 `json:"rowsRejected,omitempty"`
	Bytes        int64 `json:"bytes"`
	// Microbatches is how many the split's clean rows make, in that commit mode.
	Microbatches int `json:"microbatches,omitempty"`
	// FirstDirtyRow describes the split's first rejected row.
	FirstDirtyRow string `json:"firstDirtyRow,omitempty"`
}

// DirtyRowsStored says where the rejected rows are.
type DirtyRowsStored struct {
	URL string `json:"url"`
}

// TableCreated says whether the table is new.
type TableCreated struct {
	Created bool `json:"created"`
}

// RolledBack lists the dead writes that were undone.
type RolledBack struct {
	Instants []string `json:"instants,omitempty"`
}

// Cleared lists the file groups that the run's first commit will replace. Until then readers see
// them. A conflict voids it.
type Cleared struct {
	Output     Token `json:"output"`
	FileGroups int   `json:"fileGroups"`
}

// A WritePlan fixes the state of the table that the write builds on, and divides the staged
// partitions into MatchKeys tasks.
type WritePlan struct {
	// Output is empty when there is nothing to commit.
	Output Token `json:"output"`
	// Tasks may be zero under a clear.
	Tasks int `json:"tasks"`
}

// KeysMatched says what becomes of the staged rows of some partitions.
type KeysMatched struct {
	Output Token `json:"output"`
	// Tasks is the number of WriteBatch tasks.
	Tasks          int   `json:"tasks"`
	RowsSuperseded int64 `json:"rowsSuperseded,omitempty"`
	// RowsOutdated lost to a stored row. They count as written, but no batch holds them.
	RowsOutdated int64 `json:"rowsOutdated,omitempty"`
	// RowsDeleted asked for their key to be deleted, whether or not it was stored.
	RowsDeleted int64 `json:"rowsDeleted,omitempty"`
}

// BatchWritten counts the source's rows in the files of one batch.
type BatchWritten struct {
	Output Token `json:"output"`
	Rows   int64 `json:"rows"`
}

// Committed names a commit. CleanUp, which undoes whatever a run has not published and removes
// what it staged, returns the run's last commit of rows, because one that failed may have taken effect.
type Committed struct {
	// Instant is empty if the run published nothing.
	Instant string `json:"instant,omitempty"`
}

// Progress is the heartbeat detail of ReadSplit and WriteBatch: what the attempt has done so far.
type Progress struct {
	Rows  int64 `json:"rows"`
	Bytes int64 `json:"bytes,omitempty"`
}
