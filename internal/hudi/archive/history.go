package archive

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/storage"
)

const (
	// versionFile names the newest manifest. While it is missing, Hudi takes the highest.
	versionFile = "_version_"
	// keptManifests is how many stay, with their files, for readers that have just read one.
	keptManifests = 3
	// fullFile is the size from which a history file is merged no more.
	fullFile      = 32 << 20
	rowGroupBytes = 8 << 20
)

// addToHistory makes change publish the next manifest of a history in the second layout.
func addToHistory(ctx context.Context, t *hudi.Table, instants []timeline.Instant, change *hudi.Change) error {
	history, err := t.Timeline.ReadHistory(ctx)
	if err != nil {
		return err
	}
	// Another archiver may have died after it published, and before it removed the instants.
	var fresh []timeline.Instant
	for _, instant := range instants {
		if completion, err := history.Completion(ctx, instant.Time); err != nil {
			return err
		} else if completion == "" {
			fresh = append(fresh, instant)
		}
	}
	kept, merged, file := nextFile(history, instants)
	if file.Size, err = stageFile(ctx, t, change.Staged(file.Name), history, merged, fresh); err != nil {
		return err
	}
	manifest, version := timeline.Manifest{Files: append(kept, file)}, 1
	if len(history.Versions) > 0 {
		version = slices.Max(history.Versions) + 1
	}
	if err := storage.WriteFile(ctx, t.Store, change.Staged(versionFile), []byte(strconv.Itoa(version))); err != nil {
		return err
	}
	unused, err := unusedFiles(ctx, history, file)
	if err != nil {
		return err
	}
	change.Obsolete = append(change.Obsolete, unused...)
	change.Before = func() error {
		if err := t.Store.Move(ctx, change.Staged(file.Name), history.Path(file.Name)); err != nil {
			return err
		}
		return t.Store.Remove(ctx, history.Path(versionFile))
	}
	change.After = func() error { return t.Store.Move(ctx, change.Staged(versionFile), history.Path(versionFile)) }
	change.Name = history.ManifestPath(version)
	change.Content, err = json.Marshal(manifest)
	return err
}

// nextFile names the file for instants. If that fills a level it takes in the level's files, and so on upwards.
func nextFile(history *timeline.History, instants []timeline.Instant) (kept, merged []timeline.HistoryFile, next timeline.HistoryFile) {
	kept = slices.Clone(history.Files)
	first, last, level := instants[0].Time, instants[len(instants)-1].Time, 0
	for ; ; level++ {
		var peers, others []timeline.HistoryFile
		for _, file := range kept {
			if _, _, at := file.Span(); at == level && file.Size < fullFile {
				peers = append(peers, file)
			} else {
				others = append(others, file)
			}
		}
		if len(peers) < mergeCount-1 {
			break
		}
		kept, merged = others, append(peers, merged...)
	}
	for _, file := range merged {
		from, to, _ := file.Span()
		first, last = min(first, from), max(last, to)
	}
	// An archiver that died may have left a file of this name, which a frozen one may yet publish or delete.
	for ; ; level++ {
		next.Name = timeline.HistoryFileName(first, last, level)
		if _, taken := history.Entries[next.Name]; !taken {
			return kept, merged, next
		}
	}
}

// unusedFiles returns the old manifests, and the files that no kept one lists. Every later file reaches
// further in time than next, so none of these names is used again, however late they are deleted.
func unusedFiles(ctx context.Context, history *timeline.History, next timeline.HistoryFile) (names []string, err error) {
	listed := map[string]bool{}
	for i, version := range history.Versions {
		if i <= len(history.Versions)-keptManifests {
			names = append(names, history.ManifestPath(version))
			continue
		}
		manifest, err := history.ReadManifest(ctx, version)
		if err != nil {
			return nil, err
		}
		for _, file := range manifest.Files {
			listed[file.Name] = true
		}
	}
	_, reach, _ := next.Span()
	for name := range history.Entries {
		if _, last, _ := (timeline.HistoryFile{Name: name}).Span(); last != "" && last <= reach && !listed[name] {
			names = append(names, history.Path(name))
		}
	}
	return names, nil
}

// stageFile writes the rows of the merged files and of instants, and returns the file's size.
func stageFile(ctx context.Context, t *hudi.Table, name string, history *timeline.History, merged []timeline.HistoryFile, instants []timeline.Instant) (int64, error) {
	batch, err := historyRows(ctx, t.Timeline, instants)
	if err != nil {
		return 0, err
	}
	defer batch.Release()
	out, err := t.Store.Create(ctx, name)
	if err != nil {
		return 0, err
	}
	size, err := writeParquet(out, func(add func(arrow.RecordBatch) error) error {
		for _, file := range merged {
			if err := history.Read(ctx, file, timeline.HistoryFields, add); err != nil {
				return err
			}
		}
		return add(batch)
	})
	if err == nil {
		err = out.Sync()
	}
	return size, errors.Join(err, out.Close())
}

func writeParquet(out io.Writer, fill func(add func(arrow.RecordBatch) error) error) (int64, error) {
	schema, err := timeline.HistorySchema()
	if err != nil {
		return 0, err
	}
	columns := write.NewColumns(timeline.HistoryFields, write.TwoLevelLists)
	file, rows, encoder := write.NewFile(out, "org.apache.hudi.avro.model.HoodieLSMTimelineInstant", columns), write.NewRows(columns), write.NewEncoder()
	defer encoder.Release()
	flush := func() error {
		defer encoder.Reset()
		if count := rows.Count; count > 0 {
			return file.WriteRowGroup(count, encoder.EncodeRows(nil, rows))
		}
		return nil
	}
	err = fill(func(batch arrow.RecordBatch) error {
		for row := range int32(batch.NumRows()) {
			rows.Append(batch.Columns(), []int32{row})
		}
		if used, _ := rows.Size(); used < rowGroupBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err == nil {
		err = file.Finish(map[string]string{"parquet.avro.schema": schema, "writer.model.name": "avro"})
	}
	return file.Size(), err
}

func historyRows(ctx context.Context, t *timeline.Timeline, instants []timeline.Instant) (arrow.RecordBatch, error) {
	rows := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(timeline.HistoryFields, nil))
	defer rows.Release()
	for _, instant := range instants {
		metadata, err := t.ReadIntact(ctx, instant)
		if err != nil {
			return nil, err
		}
		var plan []byte
		if first := t.Files(instant)[0]; first.State == timeline.Requested && first.Size > 0 && first.Action != timeline.ActionRollback {
			if plan, err = t.ReadIntact(ctx, first.Instant); err != nil {
				return nil, err
			}
		}
		for i, text := range []string{instant.Time, max(instant.Time, instant.Completion), string(instant.Action)} {
			rows.Field(i).(*array.StringBuilder).Append(text)
		}
		rows.Field(3).(*array.BinaryBuilder).Append(metadata)
		rows.Field(4).(*array.BinaryBuilder).AppendValues([][]byte{plan}, []bool{plan != nil})
		rows.Field(5).(*array.Int32Builder).Append(1)
	}
	return rows.NewRecordBatch(), nil
}
