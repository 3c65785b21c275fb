package pipeline

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
	"github.com/lakeferry/lakeferry/job"
)

func skipUnlessSoaking(t *testing.T) {
	if os.Getenv("LAKEFERRY_SOAK") == "" {
		t.Skip("make soak runs this")
	}
}

// A world is a table in memory, beside what the model says of it.
type world struct {
	testing.TB
	lake *storagetest.Memory
	// spec is the destination of the world's jobs.
	spec                    job.Hudi
	parallelism, taskMemory int

	rows rowsByKey
	// history holds the rows as of each commit that a run has reported.
	history map[string]rowsByKey
	// published holds every data file that a commit has named, archived or not.
	published map[string]bool
	// abandoned says that a run may have died, or an attempt outlived its run.
	abandoned bool
	// noting guards published against runs at once.
	noting *sync.Mutex
}

const tableFolder = "table"

func newWorld(t testing.TB, tableType string, version int) *world {
	return &world{
		TB: t, lake: storagetest.NewMemory(), parallelism: 1, history: map[string]rowsByKey{}, published: map[string]bool{}, noting: new(sync.Mutex),
		spec: job.Hudi{
			Location: tableFolder, AutoCreate: true, Type: tableType, TableVersion: version, Compaction: job.CompactionOff,
			PrimaryKey: []string{"id"}, Precombine: "ts", PartitionBy: []string{"p"}, KeyScope: job.KeyScopeTable,
		},
	}
}

// eachLayout tests both table types with both layouts of the timeline.
func eachLayout(t *testing.T, test func(*testing.T, *world)) {
	eachTable(t, []int{6, 9}, test)
}

func eachTable(t *testing.T, versions []int, test func(*testing.T, *world)) {
	for _, tableType := range []string{job.CopyOnWrite, job.MergeOnRead} {
		for _, version := range versions {
			t.Run(fmt.Sprint(tableType, version), func(t *testing.T) {
				t.Parallel()
				test(t, newWorld(t, tableType, version))
			})
		}
	}
}

// fork returns a copy that goes its own way.
func (w *world) fork(t testing.TB) *world {
	twin := *w
	twin.TB, twin.lake, twin.history, twin.published = t, w.lake.Clone(), maps.Clone(w.history), maps.Clone(w.published)
	return &twin
}

func (w *world) store() storage.Store { return storage.Sub(w.lake, tableFolder) }

// After aWhile, other runs undo a commit that has stalled. After days, they also remove its run's folder.
const (
	aWhile = time.Minute
	days   = 48 * time.Hour
)

func (w *world) letPass(duration time.Duration) {
	w.lake.Age(duration)
	w.abandoned = true
}

// An operation is a load of rows, or a maintenance.
type operation struct {
	job      job.Job
	rows     []row
	services []string
}

func (o operation) spec() job.Hudi { return *o.job.Destination.Hudi }

// loading returns a job with a source file for each of files. change edits its destination.
func (w *world) loading(change func(*job.Hudi), files ...[]row) operation {
	return w.loadingPadded(change, 0, files...)
}

// loadingPadded adds blanks to each file, which earn few rows several splits.
func (w *world) loadingPadded(change func(*job.Hudi), padding int, files ...[]row) operation {
	folder, spec := w.TempDir(), w.spec
	for i, rows := range files {
		content := bytes.Repeat([]byte(" "), padding*min(len(rows), 1))
		for _, r := range rows {
			content = append(r.appendJSON(content), '\n')
		}
		require.NoError(w, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%03d.jsonl", i)), content, 0o666))
	}
	if change != nil {
		change(&spec)
	}
	return operation{rows: slices.Concat(files...), job: job.Job{
		Name:        "test",
		Source:      job.Source{File: &job.File{Path: folder, Format: job.FormatJSON, Schema: rowSchema}},
		Destination: job.Destination{Hudi: &spec},
	}}
}

func (w *world) maintaining(services ...string) operation {
	return operation{job: job.Maintenance{Location: tableFolder}.Job(), services: services}
}

func (w *world) pipeline(hook func(storagetest.Point) error) Pipeline {
	lake := storagetest.Intercept(w.lake, func(p storagetest.Point) error {
		if p.Phase == storagetest.Before && p.Call == "Remove" && strings.HasSuffix(p.Name, "commit") {
			w.notePublished() // before it is archived
		}
		if hook == nil {
			return nil
		}
		return hook(p)
	})
	return Pipeline{Links: link.Set{LocalFolder: "."}, testLake: lake, testTaskMemory: w.taskMemory}
}

var runs atomic.Int64

// newDriver prepares a run whose storage calls pass through hook, if there is one, and whose steps
// each have some attempts.
func (w *world) newDriver(o operation, hook func(storagetest.Point) error, attempts int) *driver {
	o.job.Resources.Parallelism = w.parallelism
	before := w.rows
	d := &driver{ctx: w.Context(), run: step.Run{Job: o.job.WithDefaults(), ID: fmt.Sprint("run-", runs.Add(1))}}
	d.onCommit = func(instant string) { w.history[instant] = before.after(o.spec(), o.rows[:d.rowsDone()]) }
	d.schedule = func(name string, attempt attempt) (out any, err error) {
		for range attempts {
			if out, err = attempt(w.pipeline(hook)); err == nil || failure.KindOf(err) != "" {
				break
			}
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
		return out, err
	}
	return d
}

// do runs an operation that meets no fault, and checks its counts and the table's rows.
func (w *world) do(o operation) job.Result {
	w.Helper()
	return w.finish(o, w.newDriver(o, nil, 1))
}

// finish is like do, for a run that must succeed in spite of what its driver has in store.
func (w *world) finish(o operation, d *driver) job.Result {
	w.Helper()
	require.NoError(w, d.execute(o.services...))
	w.rows = w.rows.after(o.spec(), o.rows)
	w.requireRows()
	require.EqualValues(w, len(o.rows), d.result.RowsRead)
	require.NoError(w, d.result.Check())
	if o.spec().CommitMode != job.CommitMicrobatch {
		require.Equal(w, countsOf(o.spec(), o.rows), d.result.Counts)
		require.LessOrEqual(w, d.result.Commits, 1)
	}
	// CleanUp names the run's commit, unless the run's own services have archived that.
	if d.result.RowsSkipped == 0 && (d.result.InstantsArchived == 0 || d.cleanedUp.Instant != "") {
		require.Equal(w, d.result.Commit, d.cleanedUp.Instant)
	}
	return d.result
}

// acceptFailure checks that a run that failed has published all its rows or none; with
// microbatches, those it reported and perhaps the next. It moves the model to that state.
func (w *world) acceptFailure(o operation, d *driver) {
	w.Helper()
	reported, done := w.rows, d.rowsDone()
	if d.result.Commit != "" {
		reported = w.rows.after(o.spec(), o.rows[:done])
	}
	// CleanUp, if it ran, knows whether a commit that seemed to fail took effect.
	var allowed []rowsByKey
	if d.cleanedUp == nil || d.cleanedUp.Instant <= d.result.Commit {
		allowed = append(allowed, reported)
	}
	if d.cleanedUp == nil || d.cleanedUp.Instant > d.result.Commit {
		least, most := len(o.rows), len(o.rows)
		if o.spec().CommitMode == job.CommitMicrobatch {
			least, most = min(done+1, most), min(done+int(o.spec().BatchSize), most)
		}
		for n := least; n <= most; n++ {
			allowed = append(allowed, w.rows.after(o.spec(), o.rows[:n]))
		}
	}
	w.requireOneOf(allowed)
}

// requireOneOf checks that the table is in one of some states, and moves the model there.
func (w *world) requireOneOf(allowed []rowsByKey) {
	w.Helper()
	w.rows = w.read()
	if !slices.ContainsFunc(allowed, func(want rowsByKey) bool { return maps.Equal(want, w.rows) }) {
		require.Fail(w, "the table holds neither the old rows nor the new",
			"against the old:\n%s\nagainst the new:\n%s", difference(allowed[0], w.rows), difference(allowed[len(allowed)-1], w.rows))
	}
}
