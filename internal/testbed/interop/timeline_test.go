//go:build interop

package interop

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

// Instants are compared as text, so a writer whose clock shows a later hour would hide later writes.
func TestWritersInDifferentTimeZones(t *testing.T) {
	eachSpark(t, func(t *testing.T, spark *testbed.Spark) {
		tb := newTable(t, cow, orders)
		tb.zone = "Asia/Tokyo"
		tb.upsert(orderRows(1, 10, 1, "loaded"))

		rows := orderRows(1, 5, 2, "Spark's")
		request := tb.saveRequest(rows, tb.hudi(baseOptions.With(tb.usualOptions())))
		request.Zone = "America/Los_Angeles" // never ahead: a JVM waits until its clock passes its last instant
		tb.do(spark, request)
		tb.expect(rows)
		tb.upsert(orderRows(5, 7, 3, "ours"))
		tb.check()

		for _, instant := range tb.commits() {
			at, err := time.Parse("20060102150405", instant[:14])
			require.NoError(t, err)
			require.WithinDuration(t, time.Now(), at, time.Hour, "instants are in UTC")
		}
	})
}

func TestIncrementalAndTimeTravelReads(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		tb := newTable(t, tableType, orders)
		var snapshots [][]row
		for _, rows := range [][]row{
			orderRows(1, 30, 2, "first"),
			slices.Concat(orderRows(1, 5, 1, "late"), orderRows(20, 35, 3, "second")),
			orderRows(33, 40, 4, "third"),
		} {
			tb.upsert(rows)
			snapshots = append(snapshots, tb.rows())
		}
		commits := tb.commits()
		require.Len(t, commits, len(snapshots))

		for _, spark := range sparks {
			for i, commit := range commits[:2] {
				tb.checkRead(spark, options{"as.of.instant": commit}, "true", snapshots[i])
				tb.checkRead(spark, options{
					"hoodie.datasource.query.type":             "incremental",
					"hoodie.datasource.read.begin.instanttime": commit,
				}, "true", tb.rowsWhere(func(r row) bool { return tb.version(r) > 2+i }))
			}
		}
	})
}

// Readers trust the folder listing. A file that a failed run left there shows once Spark has archived
// the timeline past its instant.
func TestFailedRunsLeaveNothingBehind(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		tb := newTable(t, tableType, orders)
		tb.upsert(orderRows(1, 20, 1, "loaded"))
		files := tb.dataFiles()

		doomed := orderRows(1, 200_000, 9, "never committed")
		tb.requireFailure(tb.jobFor(append(doomed, row{"id": "not a number"})), "not a number")
		require.Equal(t, files, tb.dataFiles())

		killOnceItWrites(tb, tb.jobFor(doomed))
		require.Len(t, tb.commits(), 1, "the run was killed too late")
		tb.check()

		tb.upsert(orderRows(15, 25, 2, "after the kill"))
		for version := 3; len(tb.glob(".hoodie/archived/.commits*")) == 0 || version < 6; version++ {
			require.Less(t, version, 12, "Spark does not archive")
			tb.sparkUpsert(sparks[0], orderRows(1, 2, version, "Spark's"), options{
				"hoodie.keep.min.commits": "2", "hoodie.keep.max.commits": "3", "hoodie.cleaner.commits.retained": "1",
				"hoodie.commits.archival.batch": "1",
				"hoodie.compact.inline":         fmt.Sprint(tableType == mor), "hoodie.compact.inline.max.delta.commits": "1",
			})
		}
		tb.check()
		tb.upsert(orderRows(1, 30, 20, "after the archive"))
		tb.check()
	})
}

// killOnceItWrites starts a job, and kills it when a new file with content appears in the staging folder.
func killOnceItWrites(tb *table, j job.Job) {
	run := tb.runCommand(j)
	require.NoError(tb.t, run.Start())
	tb.t.Cleanup(func() { _ = run.Process.Kill() })
	require.Eventually(tb.t, func() (found bool) {
		_ = filepath.WalkDir(filepath.Join(tb.path, ".hoodie/.temp"), func(path string, _ fs.DirEntry, _ error) error {
			found = found || strings.Contains(path, ".parquet")
			return nil // files come and go
		})
		return found
	}, 2*time.Minute, time.Millisecond)
	require.NoError(tb.t, run.Process.Kill())
	require.EqualError(tb.t, run.Wait(), "signal: killed")
}
