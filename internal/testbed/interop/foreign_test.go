//go:build interop

package interop

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/testbed"
)

var sparkTableTypes = map[string]string{cow: "COPY_ON_WRITE", mor: "MERGE_ON_READ"}

// continueSparksTable upserts into a table that holds Spark's ids 1 to 20, then hands it back.
func continueSparksTable(tb *table, spark *testbed.Spark, o options) {
	tb.checkCat()
	tb.upsert(append(orderRows(15, 30, 3, "ours"), row{"id": 99, ordering: 3, "line": 1, "year": 2030, "region": "far north"}))
	tb.checkRead(spark, nil, "true", tb.rows())
	tb.sparkUpsert(spark, append(orderRows(18, 35, 4, "Spark's"), row{"id": 99, ordering: 4, "line": 1, "year": 2030, "region": "far north"}), o)
	tb.checkRead(spark, nil, "true", tb.rows())
	tb.checkCat()
}

func TestTablesMadeByDataFrames(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		tb := newTable(t, tableType, layouts["two keys, one partition"])
		tb.sparkWrite(spark, orderRows(1, 20, 1, "Spark's"), tb.usualOptions().With(options{
			"hoodie.write.table.version":         "6",
			"hoodie.datasource.write.table.type": sparkTableTypes[tableType],
		}))
		continueSparksTable(tb, spark, nil)
	})
}

// Spark SQL names folders field=value, and moves the partition columns to the end.
func TestTablesMadeBySQL(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		tb := newTable(t, tableType, orders)
		tb.sparkDDL(spark, `create table {table} (region string, id bigint, version bigint, note string, line int, year int)
			using hudi partitioned by (region) location '{path}'
			tblproperties (type = '`+tableType+`', primaryKey = 'id', preCombineField = 'version', hoodie.write.table.version = 6)`,
			`insert into {table} select id, 1, 'inserted', null, null, if(id % 2 = 0, 'east', 'west') from range(1, 21)`)
		for _, r := range orderRows(1, 20, 1, "") {
			tb.expect([]row{with(r, row{"note": "inserted", "line": nil, "year": nil})})
		}
		require.NotEmpty(t, tb.glob("region=east"))
		continueSparksTable(tb, spark, nil)
	})
}

// With one key field and several partition fields, Hudi 0.15 spells a key 1, and Hudi 1.1 spells it id:1.
func TestTablesWhoseKeySpellingDependsOnTheRelease(t *testing.T) {
	eachSpark(t, func(t *testing.T, spark *testbed.Spark) {
		unchecked := options{"hoodie.write.complex.keygen.validation.enable": "false"}
		tb := newTable(t, cow, layouts["one key, two partitions"])
		tb.sparkUpsert(spark, orderRows(1, 20, 1, "Spark's"), unchecked)
		continueSparksTable(tb, spark, unchecked)
	})
}

// Spark's row writer leaves the Avro schema out of base files, and Spark can be set to log Parquet blocks.
func TestTablesMadeByBulkInsertWithParquetLogs(t *testing.T) {
	eachSpark(t, func(t *testing.T, spark *testbed.Spark) {
		tb := newTable(t, mor, orders)
		tb.sparkUpsert(spark, orderRows(1, 20, 1, "Spark's"), options{
			"hoodie.datasource.write.table.type": sparkTableTypes[mor],
			"hoodie.datasource.write.operation":  "bulk_insert",
		})
		tb.sparkUpsert(spark, orderRows(10, 16, 2, "logged"), options{"hoodie.logfile.data.block.format": "parquet"})
		continueSparksTable(tb, spark, nil)
	})
}

// The number of buckets is not stored with the table, and a key in the wrong bucket is doubled later.
func TestAnUnknownNumberOfBucketsIsRefused(t *testing.T) {
	t.Parallel()
	tb := newTable(t, mor, orders)
	tb.sparkUpsert(sparks[0], orderRows(1, 20, 1, "Spark's"), options{
		"hoodie.datasource.write.table.type": sparkTableTypes[mor],
		"hoodie.index.type":                  "BUCKET",
		"hoodie.bucket.index.num.buckets":    "2",
	})
	tb.checkCat()
	before := tb.files()
	tb.requireExit(2, tb.jobFor(orderRows(15, 30, 2, "refused")), "hoodie.bucket.index.num.buckets") // the job must state it
	require.Equal(t, before, tb.files())
}

// Spark's row writer spells a timestamp in a key as local time, where its upserts write microseconds.
func TestKeysThatWeWouldSpellDifferentlyAreRefused(t *testing.T) {
	t.Parallel()
	tb := newTable(t, cow, layout{"version bigint, at timestamp", []string{"at"}, nil})
	rows := []row{{ordering: 1, "at": "2024-01-01T10:00:00Z"}}
	tb.sparkUpsert(sparks[0], rows, options{"hoodie.datasource.write.operation": "bulk_insert"})
	tb.requireRefusal(rows, "2024-01-01 10:00:00")
}

// Here the Avro names, the order in unions and the Parquet annotations are Spark's.
func TestEveryTypeInSparksTable(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		values := parseRows(t, scalarRows+nestedRows)
		tb := newTable(t, tableType, typesLayout(scalarColumns+nestedColumns))
		tb.sparkUpsert(spark, numbered(values, 0, 1), options{"hoodie.datasource.write.table.type": sparkTableTypes[tableType]})
		tb.upsert(numbered(values, 3, 2))
		tb.checkRead(spark, nil, "true", tb.rows())
		tb.sparkUpsert(spark, numbered(values[:1], 5, 3), nil)
		tb.checkCat()
	})
}

// Spark's own tables take instants from the writer's local clock. If we did the same from further
// east, Spark's next write would sort before ours.
func TestATableFromAnotherTimeZone(t *testing.T) {
	t.Parallel()
	tb := newTable(t, cow, orders)
	tb.zone = "Asia/Tokyo"
	tb.sparkUpsert(sparks[0], orderRows(1, 20, 1, "Spark's"), nil)
	continueSparksTable(tb, sparks[0], nil)
}
