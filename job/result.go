package job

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
