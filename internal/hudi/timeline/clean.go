package timeline

import (
	"context"
	"time"
)

// A CleanPlan is the requested and inflight file of a clean.
type CleanPlan struct {
	// Earliest is the oldest write that stays readable. Hudi's policy by file versions has none.
	Earliest   *RetainedInstant `json:"earliestInstantToRetain"`
	LastCommit string           `json:"lastCompletedCommitTimestamp"`
	Policy     string           `json:"policy"`
	Version    int              `json:"version"`
	// Files are by partition. Plans of version 1 have Names instead.
	Files map[string][]CleanFile `json:"filePathsToBeDeletedPerPartition"`
	Names map[string][]string    `json:"filesToBeDeletedPerPartition"`
	// Partitions are those that Hudi's cleaner removes whole.
	Partitions []string          `json:"partitionsToBeDeleted"`
	Extra      map[string]string `json:"extraMetadata"`
}

// A RetainedInstant is an instant as a clean's plan names it.
type RetainedInstant struct {
	Time   string `json:"timestamp"`
	Action Action `json:"action"`
	State  string `json:"state"`
}

// A CleanFile is a file to delete.
type CleanFile struct {
	URL       string `json:"filePath"`
	Bootstrap bool   `json:"isBootstrapBaseFile"`
}

// EarliestTime returns the time of the oldest write that stays readable, or "".
func (p CleanPlan) EarliestTime() string {
	if p.Earliest == nil {
		return ""
	}
	return p.Earliest.Time
}

var (
	cleanPlanFormat = newFormat(record("HoodieCleanerPlan",
		field{"earliestInstantToRetain", optional(record("HoodieActionInstant", field{"timestamp", text}, field{"action", text}, field{"state", text}))},
		field{"lastCompletedCommitTimestamp", text}, field{"policy", text},
		field{"filesToBeDeletedPerPartition", optional(mapOf(arrayOf(text)))}, field{"version", optional(integer)},
		field{"filePathsToBeDeletedPerPartition", optional(mapOf(arrayOf(
			optionals("HoodieCleanFileInfo", field{"filePath", text}, field{"isBootstrapBaseFile", boolean}))))},
		field{"partitionsToBeDeleted", optional(arrayOf(text))}, field{"extraMetadata", optional(mapOf(text))}))
	cleanPartitionShape = record("HoodieCleanPartitionMetadata",
		field{"partitionPath", text}, field{"policy", text}, field{"deletePathPatterns", arrayOf(text)},
		field{"successDeleteFiles", arrayOf(text)}, field{"failedDeleteFiles", arrayOf(text)}, field{"isPartitionDeleted", optional(boolean)})
	cleanFormat = newFormat(record("HoodieCleanMetadata",
		field{"startCleanTime", text}, field{"timeTakenInMillis", long}, field{"totalFilesDeleted", integer},
		field{"earliestCommitToRetain", text}, field{"lastCompletedCommitTimestamp", text},
		field{"partitionMetadata", mapOf(cleanPartitionShape)}, field{"version", optional(integer)},
		field{"bootstrapPartitionMetadata", optional(mapOf(cleanPartitionShape))}, field{"extraMetadata", optional(mapOf(text))}))
)

// Encode returns the plan's file.
func (p CleanPlan) Encode() ([]byte, error) { return cleanPlanFormat.encode(p) }

// EncodeResult returns the completed file of a clean that deleted files of these names, by partition.
func (p CleanPlan) EncodeResult(instant string, deleted map[string][]string, took time.Duration) ([]byte, error) {
	partitions, total := map[string]any{}, 0
	for partition, names := range deleted {
		total += len(names)
		partitions[partition] = map[string]any{
			"partitionPath": partition, "policy": p.Policy, "deletePathPatterns": names, "successDeleteFiles": names, "isPartitionDeleted": false,
		}
	}
	return cleanFormat.encode(map[string]any{
		"startCleanTime": instant, "timeTakenInMillis": took.Milliseconds(), "totalFilesDeleted": total,
		"earliestCommitToRetain": p.EarliestTime(), "lastCompletedCommitTimestamp": p.LastCommit,
		"partitionMetadata": partitions, "version": 2, "bootstrapPartitionMetadata": struct{}{}, "extraMetadata": p.Extra,
	})
}

// ReadCleanPlan returns the plan of a pending clean.
func (t *Timeline) ReadCleanPlan(ctx context.Context, instant Instant) (CleanPlan, error) {
	return decodePlan[CleanPlan](ctx, t, instant)
}

// Cleaned says how far a clean reaches.
type Cleaned struct {
	// Earliest is the time of the oldest write that stays readable, or "".
	Earliest string            `json:"earliestCommitToRetain"`
	Extra    map[string]string `json:"extraMetadata"`
}

// LastClean returns the reach of the newest clean, completed or not. It is zero if there is none.
func (t *Timeline) LastClean(ctx context.Context) (Cleaned, error) {
	cleans := t.Of(ActionClean)
	if len(cleans) == 0 {
		return Cleaned{}, nil
	}
	last := cleans[len(cleans)-1]
	if last.State == Completed {
		return decodeFile[Cleaned](ctx, t, last)
	}
	plan, err := t.ReadCleanPlan(ctx, last)
	return Cleaned{plan.EarliestTime(), plan.Extra}, err
}
