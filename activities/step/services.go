package step

import "github.com/lakeferry/lakeferry/job"

// A Microbatch is some consecutive rows of a split. Microbatches are committed in source order.
type Microbatch struct {
	Planned
	// Split is the index of a ReadSplit task, and From its output.
	Split int   `json:"split"`
	From  Token `json:"from"`
	Index int   `json:"index"`
	// Cleared is the output of Clear, for the run's first microbatch.
	Cleared Token `json:"cleared,omitempty"`
}

// MicrobatchCommitted says what became of a microbatch's rows.
type MicrobatchCommitted struct {
	Committed
	// Counts leave out dirty rows, which ReadSplit has counted.
	job.Counts
	// ServicesDue says that compaction, clean and archive should run before the next microbatch.
	ServicesDue bool `json:"servicesDue,omitempty"`
}

// PlanCompactionInput asks for a plan that covers every log not yet in one.
type PlanCompactionInput struct {
	Run
	// Execute also asks for the tasks of the oldest pending plan, whoever made it.
	Execute bool `json:"execute,omitempty"`
}

// A CompactionPlan is a pending compaction.
type CompactionPlan struct {
	// Instant is empty if there is nothing to compact.
	Instant    string `json:"instant,omitempty"`
	FileGroups int    `json:"fileGroups,omitempty"`
	// Output and Tasks are set if the plan is to be executed.
	Output Token `json:"output,omitempty"`
	Tasks  int   `json:"tasks,omitempty"`
	// More says that after this plan is committed, PlanCompaction has more to do.
	More  bool     `json:"more,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Cleaned counts the files that no retained commit needed.
type Cleaned struct {
	Files int      `json:"files,omitempty"`
	Notes []string `json:"notes,omitempty"`
}

// Archived counts the instants that left the active timeline.
type Archived struct {
	Instants int      `json:"instants,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}
