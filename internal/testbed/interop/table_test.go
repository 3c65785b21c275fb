//go:build interop

package interop

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

const (
	cow = "cow"
	mor = "mor"

	tableName = "orders"
	// ordering is every table's precombine column. It is not called ts, because Hudi falls back
	// to that name, which would hide a setting that we failed to store.
	ordering = "version"
	// deleted is the column that turns a row into a delete.
	deleted = "_hoodie_is_deleted"
)

// A layout is the shape of a table.
type layout struct {
	columns        string // DDL
	key, partition []string
}

// orders is the layout of tests that need no special one.
var orders = layout{
	columns:   "id bigint, version bigint, note string, line int, year int, region string",
	key:       []string{"id"},
	partition: []string{"region"},
}

// orderRows returns the rows with ids from first to last. An id always has the same key and partition.
func orderRows(first, last, version int, note string) []row {
	var rows []row
	for id := first; id <= last; id++ {
		rows = append(rows, row{
			"id": id, ordering: version, "note": fmt.Sprint(note, " ", id),
			"line": id % 7, "year": 2024 + id%3/2, "region": []string{"east", "west"}[id%2],
		})
	}
	return rows
}

// A table is a folder that Lakeferry and Spark write in turn, and a model of the rows it must hold.
type table struct {
	layout
	t         *testing.T
	tableType string
	dir       string // holds the table, its jobs and their inputs
	path      string
	zone      string // Lakeferry's time zone
	model     map[string]row
	format    int // the table version
	keyScope  string
	// settings changes every job of the table.
	settings func(*job.Hudi)
}

func newTable(t *testing.T, tableType string, l layout) *table {
	dir := t.TempDir()
	return &table{
		layout: l, t: t, tableType: tableType, dir: dir, path: filepath.Join(dir, tableName),
		zone: "UTC", model: map[string]row{}, format: 6, keyScope: job.KeyScopePartition, settings: func(*job.Hudi) {},
	}
}

// expect upserts into the model: the larger ordering value stays, and the later row on a tie.
// A delete is unconditional, and leaves nothing behind.
func (tb *table) expect(rows []row) {
	for _, r := range rows {
		key := tb.identity(r)
		if r[deleted] == true {
			delete(tb.model, key)
		} else if stored, ok := tb.model[key]; !ok || tb.version(r) >= tb.version(stored) {
			tb.model[key] = r
		}
	}
}

func (tb *table) identity(r row) string {
	names := tb.key
	if tb.keyScope == job.KeyScopePartition {
		names = slices.Concat(tb.key, tb.partition)
	}
	var values []any
	for _, name := range names {
		values = append(values, r[name])
	}
	return fmt.Sprintf("%#v", values)
}

func (tb *table) version(r row) int {
	version, err := strconv.Atoi(fmt.Sprint(r[ordering]))
	require.NoError(tb.t, err)
	return version
}

func (tb *table) rows() []row { return slices.Collect(maps.Values(tb.model)) }

func (tb *table) rowsWhere(keep func(row) bool) []row {
	return slices.DeleteFunc(tb.rows(), func(r row) bool { return !keep(r) })
}

// sparks returns those that know the table's format, oldest first.
func (tb *table) sparks() []*testbed.Spark {
	if tb.format == 6 {
		return sparks
	}
	return []*testbed.Spark{sparkWith(testbed.Hudi1)}
}

// spark lets the table's Sparks take turns.
func (tb *table) spark(turn int) *testbed.Spark { return tb.sparks()[turn%len(tb.sparks())] }

// check requires that the table's Sparks and `table cat` return the model's rows.
func (tb *table) check() {
	tb.t.Helper()
	for _, spark := range tb.sparks() {
		tb.checkRead(spark, nil, "true", tb.rows())
	}
	tb.checkCat()
}

// input writes a file beside the table and returns its path.
func (tb *table) input(name, content string) string {
	path := filepath.Join(tb.dir, name)
	require.NoError(tb.t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// glob returns the paths below the table that match.
func (tb *table) glob(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(tb.path, pattern))
	require.NoError(tb.t, err)
	return paths
}

// timeline returns the names on the active timeline whose ending matches, oldest first.
func (tb *table) timeline(ending string) (names []string) {
	for _, path := range slices.Concat(tb.glob(".hoodie/[0-9]*."+ending), tb.glob(".hoodie/timeline/[0-9]*."+ending)) {
		names = append(names, filepath.Base(path))
	}
	return names
}

// instants is like timeline, but returns only the times at which the instants began.
func (tb *table) instants(ending string) (times []string) {
	for _, name := range tb.timeline(ending) {
		times = append(times, name[:strings.IndexAny(name, "_.")])
	}
	return times
}

// commits returns the instant times of completed writes, oldest first.
func (tb *table) commits() []string { return tb.instants("*commit") }

func (tb *table) lastCommit() string { return slices.Max(tb.commits()) }

func (tb *table) properties() string {
	text, err := os.ReadFile(filepath.Join(tb.path, ".hoodie/hoodie.properties"))
	require.NoError(tb.t, err)
	return string(text)
}

// files returns a digest of each file of the table, by its path in the table.
func (tb *table) files() map[string][sha256.Size]byte {
	digests := map[string][sha256.Size]byte{}
	folder := os.DirFS(tb.path)
	require.NoError(tb.t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, path)
		digests[path] = sha256.Sum256(content)
		return err
	}))
	return digests
}

// dataFiles returns the base and log files that a reader would list.
func (tb *table) dataFiles() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tb.files())), func(path string) bool {
		return strings.Contains(path, ".hoodie") || strings.HasSuffix(path, ".crc")
	})
}

func (tb *table) hasLogs() bool {
	return slices.ContainsFunc(tb.dataFiles(), func(path string) bool { return strings.Contains(path, ".log.") })
}
