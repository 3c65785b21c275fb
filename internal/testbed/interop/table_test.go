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
)

const (
	cow = "cow"
	mor = "mor"

	tableName = "orders"
	// ordering is every table's precombine column. It is not called ts, because Hudi falls back
	// to that name, which would hide a setting that we failed to store.
	ordering = "version"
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
}

func newTable(t *testing.T, tableType string, l layout) *table {
	dir := t.TempDir()
	return &table{
		layout: l, t: t, tableType: tableType, dir: dir, path: filepath.Join(dir, tableName),
		zone: "UTC", model: map[string]row{},
	}
}

// expect upserts into the model: the larger ordering value stays, and the later row on a tie.
func (tb *table) expect(rows []row) {
	for _, r := range rows {
		var identity []any
		for _, name := range slices.Concat(tb.key, tb.partition) {
			identity = append(identity, r[name])
		}
		key := fmt.Sprintf("%#v", identity)
		if stored, ok := tb.model[key]; !ok || tb.version(r) >= tb.version(stored) {
			tb.model[key] = r
		}
	}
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

// check requires that both Sparks and `table cat` return the model's rows.
func (tb *table) check() {
	tb.t.Helper()
	for _, spark := range sparks {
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

// commits returns the instant times of completed writes, oldest first.
func (tb *table) commits() []string {
	var instants []string
	for _, path := range tb.glob(".hoodie/[0-9]*.*commit") {
		instant, _, _ := strings.Cut(filepath.Base(path), ".")
		instants = append(instants, instant)
	}
	return instants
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
