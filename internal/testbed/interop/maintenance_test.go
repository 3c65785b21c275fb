//go:build interop

package interop

import (
	"maps"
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

func TestARecordIndexIsRefused(t *testing.T) {
	t.Parallel()
	tb := newTable(t, cow, orders)
	tb.upsert(orderRows(1, 20, 1, "loaded"))
	tb.sparkUpsert(sparkWith(testbed.Hudi0), orderRows(1, 5, 2, "Spark's"), withMetadata.With(options{
		"hoodie.metadata.record.index.enable":              "true",
		"hoodie.metadata.record.index.min.filegroup.count": "1",
	}))
	tb.requireRefusal(orderRows(1, 5, 3, "refused"), "record_index")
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
		tb.checkRead(spark, options{"hoodie.datasource.query.type": "read_optimized"}, "true", planned)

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
