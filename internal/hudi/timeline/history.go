package timeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/parquet/read"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// HistoryFields are the columns of a history file, which has a row for each archived instant.
var HistoryFields = []arrow.Field{
	{Name: "instantTime", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "completionTime", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "action", Type: arrow.BinaryTypes.String, Nullable: true},
	{Name: "metadata", Type: arrow.BinaryTypes.Binary, Nullable: true},
	{Name: "plan", Type: arrow.BinaryTypes.Binary, Nullable: true},
	{Name: "version", Type: arrow.PrimitiveTypes.Int32},
}

// HistorySchema returns [HistoryFields] as an Avro schema.
func HistorySchema() (string, error) {
	row := optionals("HoodieLSMTimelineInstant",
		field{"instantTime", text}, field{"completionTime", text}, field{"action", text}, field{"metadata", binary}, field{"plan", binary})
	row.fields = append(row.fields, field{"version", integer})
	schema, err := json.Marshal(row.declare(map[string]bool{}))
	return string(schema), err
}

// A Manifest lists the files that make up the history.
type Manifest struct {
	Files []HistoryFile `json:"files"`
}

// A HistoryFile holds archived instants.
type HistoryFile struct {
	Name string `json:"fileName"`
	Size int64  `json:"fileLen"`
}

// HistoryFileName names a file by its first and last instant, and by how often it was merged.
func HistoryFileName(first, last string, level int) string {
	return fmt.Sprintf("%s_%s_%d.parquet", first, last, level)
}

// Span is the reverse of [HistoryFileName]. last is empty if the file is not so named.
func (f HistoryFile) Span() (first, last string, level int) {
	stem, ok := strings.CutSuffix(f.Name, ".parquet")
	if parts := strings.Split(stem, "_"); ok && len(parts) == 3 && path.Base(stem) == stem {
		if level, err := strconv.Atoi(parts[2]); err == nil {
			return parts[0], parts[1], level
		}
	}
	return "", "", 0
}

const manifestPrefix = "manifest_"

// A History is the archived instants of a table in the second layout.
type History struct {
	// Manifest is the newest. Hudi names it in a file of its own, but does without as we do.
	Manifest
	// Versions are the numbers of all manifests, in order.
	Versions []int
	// Entries are all that the folder holds.
	Entries  map[string]storage.Entry
	timeline *Timeline
}

// ReadHistory lists the history.
func (t *Timeline) ReadHistory(ctx context.Context) (*History, error) {
	entries, err := t.store.List(ctx, t.History)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	h := &History{Entries: map[string]storage.Entry{}, timeline: t}
	for _, entry := range entries {
		h.Entries[entry.Name] = entry
		if number, ok := strings.CutPrefix(entry.Name, manifestPrefix); ok {
			if version, err := strconv.Atoi(number); err == nil {
				h.Versions = append(h.Versions, version)
			}
		}
	}
	if slices.Sort(h.Versions); len(h.Versions) == 0 {
		return h, nil
	}
	h.Manifest, err = h.ReadManifest(ctx, h.Versions[len(h.Versions)-1])
	return h, err
}

// Path returns the name of a file of the history, relative to the table.
func (h *History) Path(name string) string { return path.Join(h.timeline.History, name) }

// ManifestPath returns the name of a manifest, relative to the table.
func (h *History) ManifestPath(version int) string {
	return h.Path(manifestPrefix + strconv.Itoa(version))
}

// ReadManifest returns one version of the manifest.
func (h *History) ReadManifest(ctx context.Context, version int) (m Manifest, err error) {
	content, err := storage.ReadFile(ctx, h.timeline.store, h.ManifestPath(version))
	if err != nil {
		return m, err
	}
	if err := json.Unmarshal(content, &m); err != nil {
		return m, h.timeline.damaged(h.ManifestPath(version), err)
	}
	for _, file := range m.Files {
		if _, last, _ := file.Span(); last == "" {
			return m, h.timeline.damaged(h.ManifestPath(version), fmt.Errorf("it lists %q", file.Name))
		}
	}
	return m, nil
}

// Read emits some of the [HistoryFields] of a file.
func (h *History) Read(ctx context.Context, f HistoryFile, fields []arrow.Field, emit func(arrow.RecordBatch) error) error {
	t, name := h.timeline, h.Path(f.Name)
	file, err := t.store.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return t.damaged(name, errors.New("it is missing"))
	} else if err != nil {
		return err
	}
	defer file.Close()
	parquet, err := read.Open(file, file.Size(), storage.Display(t.store, name))
	if err != nil {
		return err
	}
	columns := make([]int, len(fields))
	for i, wanted := range fields {
		if columns[i] = schema.Find(parquet.Fields(), wanted.Name); columns[i] < 0 || !arrow.TypeEqual(parquet.Fields()[columns[i]].Type, wanted.Type) {
			return t.damaged(name, fmt.Errorf("it lacks the column %s", wanted.Name))
		}
	}
	for group := range parquet.RowGroups() {
		if err := parquet.Read(ctx, group, columns, 0, emit); err != nil {
			return err
		}
	}
	return nil
}

// Completion returns when an archived instant completed, or "" if the history does not hold it.
func (h *History) Completion(ctx context.Context, time string) (string, error) {
	for _, file := range h.Files {
		if first, last, _ := file.Span(); time < first || time > last {
			continue
		}
		entry := h.Entries[file.Name]
		key := cacheKey{table: h.timeline.url, name: file.Name, size: entry.Size, modified: entry.Modified.UnixNano()}
		completions, err := cached(key, func() (map[string]string, int64, error) { return h.readCompletions(ctx, file) })
		if completion := completions[time]; completion != "" || err != nil {
			return completion, err
		}
	}
	return "", nil
}

func (h *History) readCompletions(ctx context.Context, file HistoryFile) (map[string]string, int64, error) {
	const entryBytes = 100
	completions := map[string]string{}
	err := h.Read(ctx, file, HistoryFields[:2], func(batch arrow.RecordBatch) error {
		begun, completed := batch.Column(0).(*array.String), batch.Column(1).(*array.String)
		for row := range begun.Len() {
			completions[strings.Clone(begun.Value(row))] = strings.Clone(completed.Value(row))
		}
		return nil
	})
	return completions, int64(len(completions)) * entryBytes, err
}
