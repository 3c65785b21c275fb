package pipeline

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

// open returns nil if there is no table yet.
func (w *world) open() *hudi.Table {
	table, err := hudi.Open(w.Context(), w.store())
	if !errors.Is(err, hudi.ErrNoTable) {
		require.NoError(w, err)
	}
	return table
}

func (w *world) slices() (all []hudi.Slice) {
	view, err := w.open().View(w.Context())
	require.NoError(w, err)
	require.NoError(w, view.EachSlice(w.Context(), func(slice hudi.Slice) error {
		all = append(all, slice)
		return nil
	}))
	return all
}

// readTable returns what a reader sees. It fails the test if a key has two rows, or a row is misplaced.
func (w *world) readTable(table *hudi.Table) (rowsByKey, error) {
	rows := rowsByKey{}
	schema, err := table.Schema(w.Context())
	if err != nil {
		return nil, err
	}
	view, err := table.View(w.Context())
	if err != nil {
		return nil, err
	}
	return rows, view.EachSlice(w.Context(), func(slice hudi.Slice) error {
		return merge.NewReader(table, schema.WithMeta().Fields()).Snapshot(w.Context(), slice, func(batch arrow.RecordBatch, picked []int32) error {
			for _, i := range picked {
				r := rowAt(basefile.WithoutMeta(batch), int(i))
				key := keyOf(w.spec, r)
				if twin, found := rows[key]; found {
					w.Fatalf("key %s has two rows: %v and %v", key, twin, r)
				}
				meta := fmt.Sprint(batch.Column(basefile.KeyColumn).ValueStr(int(i)), " ", batch.Column(basefile.PartitionColumn).ValueStr(int(i)))
				if meta != strconv.FormatInt(r.id, 10)+" "+slice.Partition || len(w.spec.PartitionBy) > 0 && strings.TrimPrefix(slice.Partition, "p=") != r.p {
					w.Fatalf("%v is in partition %q, with the key and partition %q", r, slice.Partition, meta)
				}
				rows[key] = r
			}
			return nil
		})
	})
}

func rowAt(batch arrow.RecordBatch, i int) row {
	r := row{
		id:   batch.Column(0).(*array.Int64).Value(i),
		p:    strings.Clone(batch.Column(1).ValueStr(i)),
		ts:   batch.Column(2).(*array.Int64).Value(i),
		note: strings.Clone(batch.Column(3).ValueStr(i)),
	}
	if narrow := batch.NumCols() == 4; !narrow {
		start, end := batch.Column(4).(*array.List).ValueOffsets(i)
		r.tags, r.deleted = int(end-start), batch.Column(5).IsValid(i) && batch.Column(5).(*array.Boolean).Value(i)
	}
	return r
}

func (w *world) read() rowsByKey {
	w.Helper()
	table := w.open()
	if table == nil {
		return nil
	}
	rows, err := w.readTable(table)
	require.NoError(w, err)
	return rows
}

func (w *world) requireRows() {
	w.Helper()
	if diff := difference(w.rows, w.read()); diff != "" {
		require.Fail(w, "the table's rows are not the model's", diff)
	}
}

// requireHistory reads the table as of its latest commits. Each is right or, if it is no longer retained, refused.
func (w *world) requireHistory(latest int) {
	w.Helper()
	table := w.open()
	if table == nil {
		return
	}
	retained := 10
	if w.spec.RetainCommits > 0 {
		retained = w.spec.RetainCommits
	}
	writes := table.Timeline.Writes()
	writes = writes[max(0, len(writes)-retained):]
	instants := slices.Sorted(maps.Keys(w.history))
	for _, instant := range instants[max(0, len(instants)-latest):] {
		past, err := table.AsOf(w.Context(), instant)
		if failure.KindOf(err) != "" && instant < writes[0].Time {
			continue
		}
		require.NoError(w, err, "as of %s", instant)
		rows, err := w.readTable(past)
		require.NoError(w, err, "as of %s", instant)
		require.Empty(w, difference(w.history[instant], rows), "as of %s", instant)
	}
}

// requireCoveredKeys checks that Hudi's Bloom index would find every key of the current base files.
func (w *world) requireCoveredKeys() {
	for _, slice := range w.slices() {
		name := slice.Path(slice.Base)
		require.NoError(w, basefile.With(w.Context(), w.store(), name, func(base *basefile.Reader) error {
			bounds, _ := base.KeyRange()
			filter, err := base.Filter()
			require.NoError(w, err)
			require.NotNil(w, filter, name)
			return base.ReadAll(w.Context(), base.Fields()[basefile.KeyColumn:][:1], func(batch arrow.RecordBatch) error {
				keys := batch.Column(0).(*array.String)
				for i, hashes := range basefile.HashKeys(nil, keys) {
					if key := keys.Value(i); key < bounds.Min || key > bounds.Max || !filter.MayContain(hashes) {
						return fmt.Errorf("the range %v or the filter of %s misses its key %s", bounds, name, key)
					}
				}
				return nil
			})
		}))
	}
}

// files lists the table's files whose names, relative to it, are wanted.
func (w *world) files(wanted func(name string) bool) (names []string) {
	for name := range w.lake.Files() {
		if name = strings.TrimPrefix(name, tableFolder+"/"); wanted(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func isData(name string) bool { return !strings.Contains(name, ".hoodie") }

func isTemporary(name string) bool { return strings.HasPrefix(name, ".hoodie/.temp/") }

func (w *world) notePublished() {
	w.noting.Lock()
	defer w.noting.Unlock()
	table := w.open()
	for _, instant := range table.Timeline.Writes() {
		commit, err := table.Timeline.ReadCommit(w.Context(), instant)
		if !errors.Is(err, fs.ErrNotExist) { // a run that archives it meanwhile has noted it
			assert.NoError(w, err)
		}
		for _, stats := range commit.WriteStats {
			for _, stat := range stats {
				w.published[stat.Path] = true
			}
		}
	}
}

// requireTidy checks that no unfinished write has left anything. A stray data file is not mere
// waste: Hudi takes it for committed once the timeline starts after it.
func (w *world) requireTidy() {
	w.Helper()
	w.notePublished()
	require.Empty(w, w.files(func(name string) bool { return isData(name) && !w.published[name] }), "stray data files")
	for _, instant := range w.open().Timeline.Pending() {
		require.False(w, instant.IsWrite() && instant.Action != timeline.ActionCompaction, "%v is pending", instant)
	}
	// The folder of a dead run goes once it has lain untouched, and undoing its write touches it.
	if w.abandoned {
		w.letPass(days)
		w.do(w.maintaining())
	}
	require.Empty(w, w.files(isTemporary), "temporary files")
}
