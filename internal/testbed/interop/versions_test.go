//go:build interop

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

// sparkCreate has Spark make the table.
func (tb *table) sparkCreate(rows []row, more options) {
	tb.t.Helper()
	tb.sparkUpsert(tb.spark(0), rows, more.With(options{
		"hoodie.datasource.write.table.type":    sparkTableTypes[tb.tableType],
		"hoodie.datasource.write.payload.class": "org.apache.hudi.common.model.DefaultHoodieRecordPayload",
	}))
	require.Contains(tb.t, tb.properties(), fmt.Sprint("hoodie.table.version=", tb.format))
}

// call has Spark run a procedure on the table.
func (tb *table) call(procedure, arguments string) {
	tb.t.Helper()
	tb.do(tb.spark(0), testbed.Request{Conf: tb.pinned(), SQL: fmt.Sprintf("call %s(path => 'file://%s', %s)", procedure, tb.path, arguments)})
}

func TestSparksLogsInEachVersion(t *testing.T) {
	eachFormat(t, orders, onlyMOR, func(t *testing.T, tb *table) {
		spark := tb.spark(0)
		tb.sparkCreate(orderRows(1, 20, 5, "Spark's"), nil)
		tb.sparkUpsert(spark, slices.Concat(orderRows(1, 2, 4, "late"), orderRows(3, 10, 6, "Avro")), nil)
		tb.sparkUpsert(spark, orderRows(8, 14, 7, "Parquet"), withMetadata.With(options{"hoodie.logfile.data.block.format": "parquet"}))
		tb.checkCat()

		tb.upsert(slices.Concat(orderRows(5, 12, 6, "loses to Parquet"), orderRows(19, 25, 6, "ours")))
		tb.check()
		require.Equal(t, 1, tb.service("compact").Compactions)
		tb.checkRead(spark, readOptimised, "true", tb.rows())
		tb.sparkUpsert(spark, orderRows(1, 30, 8, "Spark's"), nil)
		tb.checkCat()
	})
}

func TestASavepointOutlivesCleanAndArchive(t *testing.T) {
	someFormats(t, orders, func(t *testing.T, tb *table) {
		tb.sparkCreate(orderRows(1, 10, 1, "Spark's"), nil)
		tb.upsert(orderRows(5, 15, 2, "saved"))
		saved, rows := tb.lastCommit(), tb.rows()
		tb.call("create_savepoint", "commit_time => '"+saved+"'")

		for version := 3; version < 6; version++ {
			tb.upsert(orderRows(1, 6, version, "later"), inBatchesOf(3), compacting(job.CompactionSync))
		}
		require.Empty(t, tb.timeline("clean"), "another writer's table is cleaned only with stated retention")
		require.Positive(t, tb.service("clean", "--retain-commits", "1").FilesCleaned)
		tb.service("archive", "--retain-commits", "1", "--archive-min", "2", "--archive-max", "3")
		require.Contains(t, tb.commits(), saved)
		tb.checkRead(tb.spark(0), nil, "true", tb.rows())

		tb.call("rollback_to_savepoint", "instant_time => '"+saved+"'")
		clear(tb.model)
		tb.expect(rows)
		tb.checkRead(tb.spark(0), nil, "true", tb.rows())
		tb.upsert(orderRows(10, 20, 3, "after the restore"))
		tb.check()
	})
}

// A clustering copies its file groups as they were when it was planned, so a change to one would be lost.
func TestAPendingClustering(t *testing.T) {
	someFormats(t, orders, func(t *testing.T, tb *table) {
		tb.sparkCreate(orderRows(1, 10, 1, "Spark's"), nil)
		tb.sparkUpsert(tb.spark(0), orderRows(11, 20, 1, "second file groups"), nil)
		tb.call("run_clustering", "op => 'schedule'")
		plans := slices.Concat(tb.instants("replacecommit.requested"), tb.instants("clustering.requested"))
		require.Len(t, plans, 1)

		tb.requireFailure(tb.jobFor(orderRows(1, 2, 2, "refused")), plans[0])
		tb.upsert(orderRows(21, 30, 2, "new keys"), retaining(1), compacting(job.CompactionSync))
		tb.call("run_clustering", "op => 'execute'")
		require.Contains(t, tb.commits(), plans[0])
		tb.checkCat()
		tb.settle(orderRows(1, 2, 3, "after"))
		tb.check()
	})
}

func TestARecordIndexIsDroppedOnlyOnRequest(t *testing.T) {
	t.Parallel()
	for _, format := range []int{6, 9} {
		parallel(t, fmt.Sprint(format), func(t *testing.T) {
			indexed := withMetadata.With(options{
				"hoodie.index.type": "RECORD_INDEX", "hoodie.metadata.record.index.enable": "true",
				"hoodie.metadata.record.index.min.filegroup.count": "1",
			})
			tb := newTable(t, cow, orders)
			tb.format = format
			tb.sparkCreate(orderRows(1, 10, 1, "Spark's"), indexed)
			tb.requireRefusal(orderRows(1, 5, 2, "refused"), "record_index")

			tb.upsert(orderRows(8, 20, 2, "ours"), func(h *job.Hudi) { h.DropIndexes = true })
			// With a stale index, Spark would take our keys for new ones.
			tb.sparkUpsert(tb.spark(0), orderRows(15, 25, 3, "Spark's"), indexed)
			tb.checkRead(tb.spark(0), withMetadata, "true", tb.rows())
			tb.checkCat()
		})
	}
}

func TestTheTimelineZoneOfALink(t *testing.T)     { shareALocalTimeline(t, testbed.Hudi0, 6) }
func TestTheTimelineZoneOfALinkSoak(t *testing.T) { shareALocalTimeline(t, testbed.Hudi1, 9) }

// If Spark's clock is behind ours, its later commits sort before ours and lose.
func shareALocalTimeline(t *testing.T, hudi string, format int) {
	t.Parallel()
	// A JVM whose clock goes back waits until it has passed its last instant, so the shared ones would hang.
	spark, err := testbed.StartSpark(hudi, smallData)
	require.NoError(t, err)
	defer spark.Close()

	const zone = "America/Los_Angeles"
	tb := newTable(t, cow, orders)
	tb.format = format
	sparksTurn := func(rows []row) {
		request := tb.saveRequest(rows, tb.hudi(tb.pinned().With(tb.usualOptions())))
		request.Zone = zone
		tb.do(spark, request)
		tb.expect(rows)
	}
	sparksTurn(orderRows(1, 10, 1, "Spark's"))
	tb.input("links.yaml", fmt.Sprintf("lake: {url: 'file://%s', timelineTimezone: %s}", tb.dir, zone))
	result := tb.upsert(orderRows(5, 15, 2, "ours"), func(h *job.Hudi) { h.Link, h.Location = "lake", tableName })
	require.Less(t, result.Commit, time.Now().UTC().Add(-6*time.Hour).Format("20060102150405"))
	sparksTurn(orderRows(10, 20, 3, "Spark's"))
	tb.check()
}

var (
	ourSettings = regexp.MustCompile(`(?m)^lakeferry\..*$`)
	ourProgress = regexp.MustCompile(`lakeferry\.progress\.[\w.-]+`)
)

// Hudi 1.1 upgrades a table on its first write, and converts the archive as it does.
func TestOurTableAfterSparkUpgradedIt(t *testing.T) {
	t.Parallel()
	for name, format := range map[string]int{cow: 6, mor: 6, "mor from 8": 8} {
		parallel(t, name, func(t *testing.T) {
			tb, spark := newTable(t, name[:len(mor)], orders), sparkWith(testbed.Hudi1)
			tb.format, tb.keyScope = format, job.KeyScopeTable
			tb.upsert(orderRows(1, 20, 2, "loaded"), retaining(2))
			tb.settle(orderRows(1, 2, 3, "archived"))
			tb.upsert(orderRows(15, 24, 4, "logged"), inBatchesOf(5))
			settings, progress := ourSettings.FindAllString(tb.properties(), -1), tb.progress()
			require.NotEmpty(t, settings)
			require.NotEmpty(t, progress)

			tb.sparkWrite(spark, slices.Concat(orderRows(1, 3, 1, "late"), orderRows(18, 30, 5, "Spark's")), tb.usualOptions().With(strict))
			tb.format = 9
			require.Contains(t, tb.properties(), "hoodie.table.version=9")
			require.ElementsMatch(t, settings, ourSettings.FindAllString(tb.properties(), -1))
			tb.check()

			// The job states nothing, so the table's own key scope moves the row, and its retention cleans.
			result := tb.upsert(append(orderRows(2, 25, 6, "ours"), row{"id": 1, ordering: 6, "region": "north"}))
			require.Subset(t, tb.progress(), progress)
			require.Positive(t, result.FilesCleaned+tb.upsert(orderRows(2, 9, 7, "ours"), inBatchesOf(2), compacting(job.CompactionSync)).FilesCleaned)
			tb.settle(orderRows(2, 3, 8, "archived"))
			tb.sparkUpsert(spark, orderRows(2, 35, 9, "Spark's"), sparkServices(tb.tableType, 1))
			tb.check()
		})
	}
}

// progress returns the names of the progress entries in the newest commit. JSON and Avro both hold them as text.
func (tb *table) progress() []string {
	folder := ".hoodie/timeline"
	if tb.format == 6 {
		folder = ".hoodie"
	}
	content, err := os.ReadFile(filepath.Join(tb.path, folder, slices.Max(tb.timeline("*commit"))))
	require.NoError(tb.t, err)
	return ourProgress.FindAllString(string(content), -1)
}
