//go:build interop

package interop

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

func marked(rows []row, isDeleted bool) []row {
	for _, r := range rows {
		r[deleted] = isDeleted
	}
	return rows
}

// A plan holds exactly the logs from before it. Those written while it is pending must outlive it.
func TestEachSideExecutesTheOthersPlan(t *testing.T) {
	eachFormat(t, deletable, onlyMOR, func(t *testing.T, tb *table) {
		tb.upsert(marked(orderRows(1, 30, 1, "loaded"), false))
		for turn, spark := range tb.sparks() {
			version := 10 * (turn + 1)
			writeUnderPlan := func(version int) {
				tb.upsert(slices.Concat(marked(orderRows(3, 8, version, "ours, pending"), false), marked(orderRows(9, 10, version, ""), true)))
				tb.sparkUpsert(spark, marked(orderRows(7, 9, version+1, "Spark's, pending"), false), noServices)
			}

			result := tb.upsert(marked(orderRows(1, 20, version, "logged"), false), compacting(job.CompactionAsync))
			require.Contains(t, tb.instants("compaction.requested"), result.CompactionPlanned)
			require.NotContains(t, tb.commits(), result.CompactionPlanned)
			planned := tb.rows()
			writeUnderPlan(version + 1)
			tb.checkRead(spark, nil, "true", tb.rows())
			tb.compaction(spark, "execute")
			require.Contains(t, tb.commits(), result.CompactionPlanned)
			tb.checkRead(spark, readOptimised, "true", planned)
			tb.checkCat()

			tb.compaction(spark, "schedule")
			plan := slices.Max(tb.instants("compaction.requested"))
			planned = tb.rows()
			writeUnderPlan(version + 3)
			require.Equal(t, 2, tb.service("compact").Compactions, "Spark's plan, then the logs since")
			tb.checkRead(spark, readOptimised.With(options{"as.of.instant": plan}), "true", planned)
			tb.checkRead(spark, readOptimised, "true", tb.rows())
		}
		tb.check()
	})
}

// settle compacts, and makes enough commits to clean and archive all that went before.
func (tb *table) settle(rows []row) {
	tb.t.Helper()
	last := tb.lastCommit()
	tb.upsert(slices.Repeat(rows, 7), inBatchesOf(len(rows)), retaining(1), compacting(job.CompactionSync))
	tb.upsert(rows, retaining(1), compacting(job.CompactionSync))
	require.Greater(tb.t, tb.commits()[0], last, "the earlier commits are archived")
}

// Readers hide replaced file groups only while the commit that replaced them is on the active timeline.
func TestClearedRowsStayGone(t *testing.T) {
	someFormats(t, orders, func(t *testing.T, tb *table) {
		tb.upsert(orderRows(1, 20, 5, "loaded"))
		tb.upsert(orderRows(10, 25, 6, "updated"))
		old, before := tb.rows(), tb.lastCommit()

		clear(tb.model)
		tb.upsert(orderRows(18, 30, 1, "after clear"), func(h *job.Hudi) { h.Clear = true })
		tb.check()
		tb.checkRead(tb.spark(0), options{"as.of.instant": before}, "true", old)
		tb.requireCat(old, "--as-of", before)

		tb.sparkUpsert(tb.spark(0), orderRows(1, 19, 2, "Spark's"), nil)
		for _, r := range tb.rowsWhere(func(r row) bool { return r["region"] == "east" }) {
			delete(tb.model, tb.identity(r))
		}
		tb.upsert(orderRows(2, 2, 1, "all of east"), func(h *job.Hudi) { h.ClearPartitions = []string{"region=east"} })
		tb.check()
		tb.settle(orderRows(3, 3, 3, "later"))
		tb.check()

		// Now Spark cleans and archives a clear of ours, and one that left no rows.
		clear(tb.model)
		tb.upsert(nil, func(h *job.Hudi) { h.Clear, h.AllowEmpty = true, true })
		tb.check()
		cleared := tb.lastCommit()
		tb.upsert(orderRows(1, 4, 1, "again"), inBatchesOf(1))
		for version := 2; tb.commits()[0] <= cleared; version++ {
			require.Less(t, version, 6, "Spark does not archive the clear")
			tb.sparkUpsert(tb.spark(1), orderRows(1, 1, version, "Spark's"), sparkServices(tb.tableType, 1))
		}
		tb.check()
	})
}

// Hudi's releases disagree on a row that is logged after a delete with a larger ordering value.
func TestADeletedKeyReturnsWithALowerValue(t *testing.T) {
	someFormats(t, deletable, func(t *testing.T, tb *table) {
		tb.upsert(marked(orderRows(1, 12, 5, "loaded"), false))
		result := tb.upsert(marked(slices.Concat(orderRows(1, 6, 8, ""), orderRows(7, 8, 2, "lower"), orderRows(99, 99, 8, "never stored")), true))
		require.EqualValues(t, 9, result.RowsDeleted)
		tb.check()
		tb.upsert(marked(slices.Concat(orderRows(1, 1, 3, "below the deleted row"), orderRows(2, 2, 6, "below the delete")), false))
		tb.check()
		tb.sparkUpsert(tb.spark(0), marked(orderRows(2, 3, 9, "Spark's"), false), nil)
		tb.service("compact")
		tb.upsert(marked(orderRows(4, 4, 1, "after compaction"), false))
		tb.check()

		// A file group that loses all its rows must not fall back to its older file.
		tb.upsert(marked(orderRows(1, 12, 10, ""), true), compacting(job.CompactionSync))
		require.Empty(t, tb.rows())
		tb.check()
	})
}

func TestAKeyMovesBetweenPartitions(t *testing.T) {
	someFormats(t, orders, func(t *testing.T, tb *table) {
		tb.keyScope = job.KeyScopeTable
		move := func(region string) []row {
			return []row{{"id": 1, ordering: 1, "region": region, "note": "in " + region}}
		}
		tb.upsert(append(move("a"), row{"id": 2, ordering: 1, "region": "a"}))
		for _, region := range []string{"b", "a"} {
			tb.upsert(move(region))
			require.Len(t, tb.rows(), 2)
			tb.check()
		}
		if tb.tableType == mor {
			tb.compact(tb.spark(0))
			tb.check()
		}
		tb.upsert(move("b"), compacting(job.CompactionSync))
		tb.checkRead(tb.spark(0), readOptimised, "true", tb.rows())

		tb.sparkUpsert(tb.spark(1), move("c"), options{"hoodie.index.type": "GLOBAL_SIMPLE"})
		tb.upsert(append(move("a"), row{"id": 2, ordering: 0, "region": "late"}))
		tb.check()
	})
}

// A filled file needs a Bloom filter and a key range that cover its old and its new keys.
func TestInsertsFillSmallFiles(t *testing.T) {
	someFormats(t, orders, func(t *testing.T, tb *table) {
		tb.upsert(orderRows(500, 510, 1, "loaded"))
		tb.upsert(orderRows(1, 10, 1, "below"))
		tb.upsert(orderRows(900, 910, 1, "above"))
		_, groups := tb.query(tb.spark(0), nil, "select distinct region, split(_hoodie_file_name, '_')[0] as file from t")
		require.Len(t, groups, 2, "one file group in each partition")

		tb.upsert(orderRows(505, 520, 2, "updated and added"))
		tb.sparkUpsert(tb.spark(0), slices.Concat(orderRows(1, 2, 3, "Spark's"), orderRows(509, 512, 3, "Spark's"), orderRows(909, 910, 3, "Spark's")), nil)
		tb.check()
	})
}

func TestEachMicrobatchIsACommit(t *testing.T) {
	someFormats(t, orders, func(t *testing.T, tb *table) {
		tb.upsert(orderRows(1, 30, 5, "to be cleared"))
		rows := slices.Concat(orderRows(1, 15, 2, "first"), orderRows(4, 8, 1, "late"), orderRows(7, 11, 2, "tie"))
		tb.run(tb.jobFor(rows, inBatchesOf(10), func(h *job.Hudi) { h.Clear = true }))
		commits := tb.commits()[1:]
		require.Len(t, commits, 3)

		clear(tb.model)
		for i, batch := range slices.Collect(slices.Chunk(rows, 10)) {
			tb.expect(batch)
			tb.checkRead(tb.spark(i), options{"as.of.instant": commits[i]}, "true", tb.rows())
		}
		tb.check()
	})
}
