package timeline

import "context"

// A CompactionOperation merges one slice. Its files have bare names.
type CompactionOperation struct {
	FileGroup
	BaseInstant string `json:"baseInstantTime"`
	// BaseFile is empty if the slice has only logs.
	BaseFile string             `json:"dataFilePath,omitempty"`
	Logs     []string           `json:"deltaFilePaths"`
	Metrics  map[string]float64 `json:"metrics"`
}

type compactionPlan struct {
	Operations []CompactionOperation `json:"operations"`
	Extra      struct{}              `json:"extraMetadata"`
	Version    int                   `json:"version"`
}

var (
	compactionFormat = newFormat(optionals("HoodieCompactionPlan",
		field{"operations", arrayOf(optionals("HoodieCompactionOperation",
			field{"baseInstantTime", text}, field{"deltaFilePaths", arrayOf(text)}, field{"dataFilePath", text},
			field{"fileId", text}, field{"partitionPath", text}, field{"metrics", mapOf(double)}))},
		field{"extraMetadata", mapOf(text)}, field{"version", integer}))
	replaceRequestFormat = newFormat(optionals("HoodieRequestedReplaceMetadata",
		field{"operationType", text}, field{"extraMetadata", mapOf(text)}, field{"version", integer}))
)

// EncodeCompactionPlan returns the requested file of a compaction.
func EncodeCompactionPlan(operations []CompactionOperation) ([]byte, error) {
	return compactionFormat.encode(compactionPlan{Operations: operations, Version: 2})
}

// ReadCompactionPlan returns what a compaction merges.
func (t *Timeline) ReadCompactionPlan(ctx context.Context, instant Instant) ([]CompactionOperation, error) {
	plan, err := decodePlan[compactionPlan](ctx, t, instant)
	return plan.Operations, err
}

// EncodeReplaceRequest returns the requested file of a replacecommit that is no clustering.
func EncodeReplaceRequest() ([]byte, error) {
	return replaceRequestFormat.encode(map[string]int{"version": 1})
}

type replaceRequest struct {
	Clustering struct {
		Inputs []struct {
			Slices []FileGroup `json:"slices"`
		} `json:"inputGroups"`
	} `json:"clusteringPlan"`
}

// ReadClusteringPlan returns the file groups that a pending instant clusters, or none if it does something else.
func (t *Timeline) ReadClusteringPlan(ctx context.Context, instant Instant) (groups []FileGroup, err error) {
	if instant.Action != ActionClustering {
		// Hudi may leave the requested file of an overwrite empty.
		files := t.Files(instant)
		if instant.Action != ActionReplaceCommit || len(files) == 0 || files[0].State != Requested || files[0].Size == 0 {
			return nil, nil
		}
	}
	request, err := decodePlan[replaceRequest](ctx, t, instant)
	for _, input := range request.Clustering.Inputs {
		groups = append(groups, input.Slices...)
	}
	return groups, err
}

type savepoint struct {
	Partitions map[string]struct {
		Files []string `json:"savepointDataFile"`
	} `json:"partitionMetadata"`
}

// ReadSavepoint returns the names of the files that a completed savepoint keeps.
func (t *Timeline) ReadSavepoint(ctx context.Context, instant Instant) (names []string, err error) {
	saved, err := decodeFile[savepoint](ctx, t, instant)
	for _, partition := range saved.Partitions {
		names = append(names, partition.Files...)
	}
	return names, err
}
