package timeline

import (
	"context"
	"strings"

	"github.com/lakeferry/lakeferry/internal/storage"
)

var (
	rollbackShape = record("HoodieRollbackMetadata",
		field{"startRollbackTime", text}, field{"timeTakenInMillis", long}, field{"totalFilesDeleted", integer},
		field{"commitsRollback", arrayOf(text)},
		field{"partitionMetadata", mapOf(record("HoodieRollbackPartitionMetadata",
			field{"partitionPath", text}, field{"successDeleteFiles", arrayOf(text)}, field{"failedDeleteFiles", arrayOf(text)},
			field{"rollbackLogFiles", optional(mapOf(long))}, field{"logFilesFromFailedCommit", optional(mapOf(long))}))},
		field{"version", optional(integer)},
		field{"instantsRollback", arrayOf(record("HoodieInstantInfo", field{"commitTime", text}, field{"action", text}))})
	archivedFormat = newFormat(optionals("HoodieArchivedMetaEntry",
		field{"hoodieCommitMetadata", commitFormat.shape}, field{"hoodieCleanMetadata", cleanFormat.shape},
		field{"hoodieRollbackMetadata", rollbackShape}, field{"commitTime", text}, field{"actionType", text}, field{"version", integer},
		field{"hoodieCompactionPlan", compactionFormat.shape}, field{"hoodieCleanerPlan", cleanPlanFormat.shape},
		field{"actionState", text}, field{"hoodieReplaceCommitMetadata", replaceFormat.shape},
		field{"hoodieRequestedReplaceMetadata", replaceRequestFormat.shape}, field{"HoodieInflightReplaceMetadata", commitFormat.shape},
		field{"stateTransitionTime", text}))
	// archivedIn names the field that holds the content of each state of an action, if any does.
	archivedIn = map[Action][Completed + 1]string{
		ActionCommit:        {"hoodieCommitMetadata", "hoodieCommitMetadata", "hoodieCommitMetadata"},
		ActionDeltaCommit:   {"hoodieCommitMetadata", "hoodieCommitMetadata", "hoodieCommitMetadata"},
		ActionReplaceCommit: {"hoodieRequestedReplaceMetadata", "HoodieInflightReplaceMetadata", "hoodieReplaceCommitMetadata"},
		ActionCompaction:    {"hoodieCompactionPlan", "hoodieCompactionPlan"},
		ActionClean:         {"hoodieCleanerPlan", "hoodieCleanerPlan", "hoodieCleanMetadata"},
		ActionRollback:      {Completed: "hoodieRollbackMetadata"},
	}
)

// ArchivedSchema returns the Avro schema of the entries of an archive in the first layout.
func ArchivedSchema() (string, error) {
	codec, err := archivedFormat.codec()
	if err != nil {
		return "", err
	}
	return codec.Schema(), nil
}

// ArchivedEntry returns a file as an entry of an archive in the first layout.
func (t *Timeline) ArchivedEntry(ctx context.Context, file File) ([]byte, error) {
	entry := map[string]any{
		"commitTime": file.Time, "actionType": string(file.Action), "actionState": strings.ToUpper(file.State.String()),
		"stateTransitionTime": FormatTime(file.Modified.UTC()),
	}
	if name := archivedIn[file.Action][file.State]; name != "" && (file.Size > 0 || file.State == Completed) {
		_, fields, err := t.readFields(ctx, file.Instant)
		if err != nil {
			return nil, err
		}
		entry[name] = fields
	}
	codec, err := archivedFormat.codec()
	if err != nil {
		return nil, err
	}
	return codec.BinaryFromNative(nil, archivedFormat.native(entry))
}

// ReadIntact returns the bytes of a file that is not damaged.
func (t *Timeline) ReadIntact(ctx context.Context, instant Instant) ([]byte, error) {
	content, _, err := t.readFields(ctx, instant)
	return content, err
}

func (t *Timeline) readFields(ctx context.Context, instant Instant) (content []byte, fields map[string]any, err error) {
	if content, err = storage.ReadFile(ctx, t.store, t.Path(instant)); err != nil {
		return nil, nil, err
	}
	if err := decode(content, &fields); err != nil {
		return nil, nil, t.damaged(t.Path(instant), err)
	}
	return content, fields, nil
}
