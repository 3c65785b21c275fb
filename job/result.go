package job

import (
	"fmt"
	"time"
)

// A Result says what a run did.
type Result struct {
	// PlannedTime is when a schedule meant the run to start, or else when it started.
	PlannedTime time.Time `json:"plannedTime"`
	// Table is the destination's canonical URL.
	Table string `json:"table"`
	// Created says that the run created the table.
	Created bool `json:"created,omitempty"`
	// Commit is the instant of the run's last commit of rows, and is empty if there was nothing to commit.
	Commit string `json:"commit,omitempty"`
	// Commits is how many commits of rows the run made.
	Commits int `json:"commits,omitempty"`
	// FileGroupsCleared were replaced by the run's first commit.
	FileGroupsCleared int `json:"fileGroupsCleared,omitempty"`
	Counts
	Upkeep
	// DirtyRows is the URL of the file that holds the rejected rows, if there are any.
	DirtyRows string     `json:"dirtyRows,omitempty"`
	Steps     []StepTime `json:"steps"`
	// Notes tell the user what was decided for them, such as columns left out.
	Notes []string `json:"notes,omitempty"`
}

// Upkeep says what a run did for its table besides loading rows.
type Upkeep struct {
	// WritesRolledBack were left unfinished by dead runs.
	WritesRolledBack int `json:"writesRolledBack,omitempty"`
	// CompactionPlanned is the instant of the last plan that the run left for others to execute.
	CompactionPlanned   string `json:"compactionPlanned,omitempty"`
	Compactions         int    `json:"compactions,omitempty"`
	FileGroupsCompacted int    `json:"fileGroupsCompacted,omitempty"`
	FilesCleaned        int    `json:"filesCleaned,omitempty"`
	InstantsArchived    int    `json:"instantsArchived,omitempty"`
}

// A StepTime is the wall time of one step, summed over the times that it ran.
type StepTime struct {
	Step    string  `json:"step"`
	Seconds float64 `json:"seconds"`
}

// Counts says what became of the rows of a run.
type Counts struct {
	RowsRead int64 `json:"rowsRead"`
	// RowsWritten were handed to the store, where a stored row with a larger precombine value may still win.
	RowsWritten int64 `json:"rowsWritten"`
	RowsDeleted int64 `json:"rowsDeleted"`
	// RowsSuperseded lost to another row of the same run with the same key.
	RowsSuperseded int64 `json:"rowsSuperseded"`
	RowsSkipped    int64 `json:"rowsSkipped"`
	// RowsRejected were dirty.
	RowsRejected int64 `json:"rowsRejected"`
}

// Check returns an error unless every row that was read is accounted for.
func (c Counts) Check() error {
	if c.RowsRead == c.RowsWritten+c.RowsDeleted+c.RowsSuperseded+c.RowsSkipped+c.RowsRejected {
		return nil
	}
	return fmt.Errorf("%d rows were read, but %d written, %d deleted, %d superseded, %d skipped and %d rejected",
		c.RowsRead, c.RowsWritten, c.RowsDeleted, c.RowsSuperseded, c.RowsSkipped, c.RowsRejected)
}
