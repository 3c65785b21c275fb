package job

import (
	"cmp"
	"path"
)

// Defaults of [Resources].
const (
	DefaultMemory    = GiB
	DefaultTaskQueue = "lakeferry"
)

// DefaultBatchSize is the default of [Hudi.BatchSize].
const DefaultBatchSize = 100_000

// WithDefaults returns a copy of the job with the defaults filled in that depend on neither the
// table nor the worker.
func (j Job) WithDefaults() Job {
	j.Timezone = cmp.Or(j.Timezone, "UTC")
	j.NewColumns = cmp.Or(j.NewColumns, ColumnsAdd)
	j.MissingColumns = cmp.Or(j.MissingColumns, ColumnsFail)
	j.Resources.Memory = cmp.Or(j.Resources.Memory, DefaultMemory)
	j.Resources.TaskQueue = cmp.Or(j.Resources.TaskQueue, DefaultTaskQueue)
	if j.Source.File != nil {
		file := *j.Source.File
		file.IfMissing = cmp.Or(file.IfMissing, IfMissingFail)
		j.Source.File = &file
	}
	if j.Destination.Hudi != nil {
		hudi := *j.Destination.Hudi
		if hudi.Location == "" && hudi.Table != "" {
			hudi.Location = path.Join(hudi.Database, hudi.Table)
		}
		hudi.CommitMode = cmp.Or(hudi.CommitMode, CommitSingle)
		hudi.Compaction = cmp.Or(hudi.Compaction, CompactionSync)
		if hudi.CommitMode == CommitMicrobatch {
			hudi.BatchSize = cmp.Or(hudi.BatchSize, DefaultBatchSize)
		}
		j.Destination.Hudi = &hudi
	}
	return j
}
