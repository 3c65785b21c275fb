package timeline

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/linkedin/goavro/v2"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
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

func damaged(store storage.Store, instant Instant, err error) error {
	return failure.BadInput.Errorf("the timeline file %s is damaged (%w); restore it from a backup", storage.Display(store, instant.Path()), err)
}

// ReadCommit returns the content of a write. Hudi takes an empty file for a commit of nothing.
func ReadCommit(ctx context.Context, store storage.Store, instant Instant) (commit Commit, err error) {
	content, err := storage.ReadFile(ctx, store, instant.Path())
	if err != nil || len(content) == 0 {
		return commit, err
	}
	if err := json.Unmarshal(content, &commit); err != nil {
		return commit, damaged(store, instant, err)
	}
	return commit, nil
}

// A FileGroup is the successive versions of one set of rows.
type FileGroup struct {
	Partition, FileID string
}

// ReadCompactionPlan returns the file groups that a compaction covers.
func ReadCompactionPlan(ctx context.Context, store storage.Store, instant Instant) ([]FileGroup, error) {
	instant = instant.In(Requested)
	content, err := storage.ReadFile(ctx, store, instant.Path())
	if err != nil {
		return nil, err
	}
	var plan struct {
		Operations []struct {
			Partition string `json:"partitionPath"`
			FileID    string `json:"fileId"`
		} `json:"operations"`
	}
	if err := decodeAvro(content, &plan); err != nil {
		return nil, damaged(store, instant, err)
	}
	groups := make([]FileGroup, len(plan.Operations))
	for i, operation := range plan.Operations {
		groups[i] = FileGroup(operation)
	}
	return groups, nil
}

// decodeAvro reads the one record of an Avro container into the JSON fields of value.
// Going by name suits Hudi's records, whose fields vary by release.
func decodeAvro(content []byte, value any) error {
	container, err := goavro.NewOCFReader(bytes.NewReader(content))
	if err != nil {
		return err
	}
	if !container.Scan() {
		return errors.Join(errors.New("it holds no record"), container.Err())
	}
	record, err := container.Read()
	if err != nil {
		return err
	}
	plain, err := goavro.NewCodecForStandardJSONFull(container.Codec().Schema())
	if err != nil {
		return err
	}
	text, err := plain.TextualFromNative(nil, record)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}
