//go:build interop

package interop

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/testbed"
)

var withMetadata = options{"hoodie.metadata.enable": "true"}

// Hudi never notices a stale metadata table: it would miss our files, and later overwrite our changes.
func TestSparksMetadataTableIsNotLeftStale(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		tb := newTable(t, tableType, orders)
		tb.upsert(orderRows(1, 20, 1, "loaded"))
		tb.sparkUpsert(spark, orderRows(1, 5, 2, "Spark's"), withMetadata)
		require.DirExists(t, filepath.Join(tb.path, ".hoodie/metadata/files"))

		tb.upsert(append(orderRows(4, 25, 3, "ours"), row{"id": 99, ordering: 3, "region": "north"}))
		tb.checkRead(spark, withMetadata, "true", tb.rows())

		tb.sparkUpsert(spark, orderRows(20, 30, 4, "Spark's"), withMetadata)
		tb.checkRead(spark, withMetadata, "true", tb.rows())
		tb.checkCat()
	})
}

// A log that is named after the wrong instant vanishes when the compaction completes.
func TestUpsertsAroundSparksCompaction(t *testing.T) {
	eachSpark(t, func(t *testing.T, spark *testbed.Spark) {
		tb := newTable(t, mor, orders)
		tb.upsert(orderRows(1, 40, 1, "loaded"))
		tb.upsert(orderRows(1, 20, 5, "logged"))
		tb.compaction(spark, "schedule")
		planned := tb.rows()

		tb.upsert(slices.Concat(orderRows(1, 5, 4, "late"), orderRows(15, 30, 6, "while pending")))
		tb.check()
		tb.compaction(spark, "run")
		tb.check()
		tb.checkRead(spark, readOptimised, "true", planned)

		tb.upsert(orderRows(25, 45, 7, "after"))
		tb.check()
	})
}

// The ordering column must rule for us, and for a Spark that is told nothing about it.
func TestAnOlderRowNeverWins(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		tb := newTable(t, tableType, orders)
		tb.upsert(orderRows(1, 20, 10, "loaded"))
		tb.upsert(slices.Concat(orderRows(1, 4, 9, "late"), orderRows(5, 6, 10, "tie"), orderRows(7, 10, 20, "newer")))
		tb.sparkWrite(spark, slices.Concat(orderRows(4, 7, 9, "late"), orderRows(8, 12, 15, "between")), baseOptions.With(strict))
		tb.check()
		if tableType == mor {
			tb.compact(spark)
		}
		tb.upsert(orderRows(7, 14, 12, "ours"))
		tb.check()
	})
}

// Spark SQL finds a row's file group from the row's own _hoodie_file_name.
func TestSparkSQLUpdatesAndDeletes(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		tb := newTable(t, tableType, orders)
		tb.upsert(orderRows(1, 20, 5, "loaded"))
		tb.sparkUpsert(spark, orderRows(21, 30, 5, "a second file group"), nil)
		tb.upsert(slices.Concat(orderRows(15, 25, 6, "ours"), orderRows(31, 40, 6, "ours")))

		tb.sparkSQL(spark, "update {table} set note = 'updated' where id % 3 = 0", "delete from {table} where id % 5 = 0")
		for _, r := range tb.rowsWhere(func(r row) bool { return r["id"].(int)%3 == 0 }) {
			r["note"] = "updated"
		}
		maps.DeleteFunc(tb.model, func(_ string, r row) bool { return r["id"].(int)%5 == 0 })
		tb.check()

		// A deleted key has no ordering value left, so any row brings it back. On merge-on-read the base
		// file still holds the deleted row, which a lower row in a log would revive.
		tb.upsert(slices.Concat(orderRows(5, 5, 1, "back, older"), orderRows(10, 10, 9, "back, newer")))
		tb.check()
		tb.sparkUpsert(spark, orderRows(4, 11, 10, "Spark's"), nil)
		if tableType == mor {
			tb.compact(spark)
		}
		tb.check()
	})
}

// The files of replaced groups stay in their folders, with the same keys.
func TestUpsertsAfterSparkReplacedFileGroups(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		tb := newTable(t, tableType, orders)
		tb.upsert(orderRows(1, 20, 5, "loaded"))
		tb.upsert(orderRows(15, 25, 6, "ours"))
		tb.do(spark, testbed.Request{Conf: baseOptions, SQL: "call run_clustering(path => 'file://" + tb.path + "')"})

		maps.DeleteFunc(tb.model, func(_ string, r row) bool { return r["region"] == "east" })
		tb.sparkUpsert(spark, orderRows(2, 2, 1, "all that is left of east"), options{"hoodie.datasource.write.operation": "insert_overwrite"})
		require.Len(t, tb.glob(".hoodie/*.replacecommit"), 2)
		tb.checkCat()

		tb.upsert(slices.Concat(orderRows(1, 6, 2, "wins only in east"), orderRows(20, 30, 7, "ours")))
		tb.check()
	})
}

// An unfinished write of Spark's may be running or dead. Only Spark can tell, and undo it.
func TestSparksUnfinishedWrite(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		tb := newTable(t, tableType, orders)
		tb.upsert(orderRows(1, 20, 1, "loaded"))
		tb.do(spark, tb.saveRequest(orderRows(10, 30, 9, "never committed"), tb.hudi(baseOptions.With(strict))))
		unfinished := tb.commits()[1]
		require.NoError(t, os.Remove(tb.glob(".hoodie/" + unfinished + ".*commit")[0]))
		tb.checkCat()
		tb.requireRefusal(orderRows(1, 5, 2, "refused"), unfinished)

		tb.sparkUpsert(spark, orderRows(8, 12, 3, "Spark's"), nil)
		require.NotEmpty(t, tb.glob(".hoodie/*.rollback"))
		tb.upsert(orderRows(11, 25, 4, "ours"))
		tb.check()
	})
}

// Logged after a delete with a higher ordering value, a row would show in one release only.
func TestARowReturnsAfterAnOrderedDelete(t *testing.T) {
	eachSpark(t, func(t *testing.T, spark *testbed.Spark) {
		tb := newTable(t, mor, orders)
		tb.upsert(orderRows(1, 10, 5, "loaded"))
		tb.sparkUpsert(spark, orderRows(1, 3, 8, "deleted"), options{"hoodie.datasource.write.operation": "delete"})
		maps.DeleteFunc(tb.model, func(_ string, r row) bool { return tb.version(r) == 8 })
		tb.checkCat()
		tb.upsert(slices.Concat(orderRows(1, 1, 6, "back"), orderRows(2, 2, 9, "back")))
		tb.check()
	})
}

func TestSparksTableWithADeleteColumn(t *testing.T) {
	eachSpark(t, func(t *testing.T, spark *testbed.Spark) {
		tb := newTable(t, mor, deletable)
		tb.sparkUpsert(spark, orderRows(1, 3, 5, "Spark's"), options{"hoodie.datasource.write.table.type": sparkTableTypes[mor]})
		tb.sparkUpsert(spark, marked(orderRows(1, 1, 8, ""), true), nil)
		tb.checkCat()
		tb.upsert(slices.Concat(orderRows(1, 1, 6, "back"), marked(orderRows(2, 2, 6, ""), true)))
		tb.check()
	})
}
