package timeline

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
)

// A Commit is the content of a completed write.
type Commit struct {
	WriteStats map[string][]WriteStat `json:"partitionToWriteStats"`
	Compacted  bool                   `json:"compacted"`
	Extra      map[string]string      `json:"extraMetadata"`
	Operation  string                 `json:"operationType"`
	// Replaced lists, by partition, the file groups that a replacecommit hides.
	Replaced map[string][]string `json:"partitionToReplaceFileIds,omitempty"`
}

// SchemaKey is the entry of [Commit.Extra] that holds the table's schema, without meta columns.
const SchemaKey = "schema"

// A WriteStat describes one file of a commit.
type WriteStat struct {
	FileID    string `json:"fileId"`
	Partition string `json:"partitionPath"`
	// Path is relative to the table.
	Path string `json:"path"`
	// PreviousCommit is the instant of the slice that was changed, or [NoPreviousCommit].
	PreviousCommit string `json:"prevCommit"`
	// Rows counts all rows of the file, those carried over included.
	Rows     int64 `json:"numWrites"`
	Inserts  int64 `json:"numInserts"`
	Updates  int64 `json:"numUpdateWrites"`
	Deletes  int64 `json:"numDeletes"`
	Written  int64 `json:"totalWriteBytes"`
	FileSize int64 `json:"fileSizeInBytes"`

	// These are set for a log file only.
	LogVersion int      `json:"logVersion,omitempty"`
	BaseFile   string   `json:"baseFile,omitempty"`
	LogFiles   []string `json:"logFiles,omitempty"`
}

// NoPreviousCommit marks the first file of a group.
const NoPreviousCommit = "null"

// A FileGroup is the successive versions of one set of rows.
type FileGroup struct {
	Partition string `json:"partitionPath"`
	FileID    string `json:"fileId"`
}

var (
	writeStatShape = optionals("HoodieWriteStat",
		field{"fileId", text}, field{"path", text}, field{"prevCommit", text}, field{"numWrites", long},
		field{"numDeletes", long}, field{"numUpdateWrites", long}, field{"totalWriteBytes", long},
		field{"totalWriteErrors", long}, field{"partitionPath", text}, field{"totalLogRecords", long},
		field{"totalLogFiles", long}, field{"totalUpdatedRecordsCompacted", long}, field{"numInserts", long},
		field{"totalLogBlocks", long}, field{"totalCorruptLogBlock", long}, field{"totalRollbackBlocks", long},
		field{"fileSizeInBytes", long}, field{"logVersion", integer}, field{"logOffset", long},
		field{"baseFile", text}, field{"logFiles", arrayOf(text)})
	commitFields = []field{
		{"partitionToWriteStats", mapOf(arrayOf(writeStatShape))}, {"compacted", boolean},
		{"extraMetadata", mapOf(text)}, {"version", integer}, {"operationType", text},
	}
	commitFormat  = newFormat(optionals("HoodieCommitMetadata", commitFields...))
	replaceFormat = newFormat(optionals("HoodieReplaceCommitMetadata",
		slices.Concat(commitFields, []field{{"partitionToReplaceFileIds", mapOf(arrayOf(text))}})...))
)

// ReadCommit returns the content of a completed write. Its maps are shared, and must not be changed.
func (t *Timeline) ReadCommit(ctx context.Context, instant Instant) (Commit, error) {
	commit, err := decodeFile[Commit](ctx, t, instant)
	if err == nil && commit.WriteStats == nil && commit.Extra == nil && commit.Operation == "" {
		err = t.damaged(t.Path(instant), errors.New("it holds no commit"))
	}
	return commit, err
}

// EncodeCommit returns the completed file of a write.
func (l Layout) EncodeCommit(action Action, commit Commit) ([]byte, error) {
	// Hudi's readers take these maps, and a log's offset and base file, to be there.
	type fullStat struct {
		WriteStat
		Errors    int64   `json:"totalWriteErrors"`
		LogOffset *int64  `json:"logOffset,omitempty"`
		BaseFile  *string `json:"baseFile,omitempty"`
	}
	stats := map[string][]fullStat{}
	for partition, written := range commit.WriteStats {
		for _, stat := range written {
			full := fullStat{WriteStat: stat}
			if stat.LogVersion > 0 {
				full.LogOffset, full.BaseFile = new(int64), &stat.BaseFile
			}
			stats[partition] = append(stats[partition], full)
		}
	}
	fields := map[string]any{
		"partitionToWriteStats": stats, "compacted": commit.Compacted, "extraMetadata": commit.Extra, "operationType": commit.Operation,
	}
	format := commitFormat
	if action == ActionReplaceCommit {
		format, fields["partitionToReplaceFileIds"] = replaceFormat, commit.Replaced
		if commit.Replaced == nil {
			fields["partitionToReplaceFileIds"] = struct{}{}
		}
	}
	if l.V2 {
		return format.encode(fields)
	}
	return json.Marshal(fields)
}
