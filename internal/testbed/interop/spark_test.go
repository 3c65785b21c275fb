//go:build interop

package interop

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/testbed"
)

type options = testbed.Options

// strict makes a fault of ours show. Spark finds keys through our Bloom filters and key ranges, and
// may not pack a key that it missed into a small file, where the merge would hide the duplicate.
var strict = options{"hoodie.index.type": "BLOOM", "hoodie.parquet.small.file.limit": "0"}

// baseOptions keep the table at version 6, and save the time that a metadata table takes.
var baseOptions = options{"hoodie.write.table.version": "6", "hoodie.metadata.enable": "false"}

// pinned are baseOptions for a table of any version.
func (tb *table) pinned() options {
	return baseOptions.With(options{"hoodie.write.table.version": fmt.Sprint(tb.format)})
}

var readOptimised = options{"hoodie.datasource.query.type": "read_optimized"}

// usualOptions are what users pass with every write.
func (tb *table) usualOptions() options {
	usual := options{
		"hoodie.table.name":                        tableName,
		"hoodie.datasource.write.recordkey.field":  strings.Join(tb.key, ","),
		"hoodie.datasource.write.precombine.field": ordering,
	}
	if len(tb.partition) > 0 {
		usual["hoodie.datasource.write.partitionpath.field"] = strings.Join(tb.partition, ",")
	}
	return usual
}

func (tb *table) do(spark *testbed.Spark, request testbed.Request) testbed.Reply {
	tb.t.Helper()
	request.Timeout = 3 * time.Minute
	reply, err := spark.Do(request)
	if err != nil {
		tb.t.Fatal(err)
	}
	return reply
}

// saveRequest has Spark write rows somewhere.
func (tb *table) saveRequest(rows []row, to testbed.Data) testbed.Request {
	input := testbed.Data{
		Format: "json", Path: tb.input("spark.jsonl", jsonLines(tb.t, rows)),
		Schema: tb.columns, Options: options{"mode": "FAILFAST"},
	}
	return testbed.Request{SQL: "select * from input", Views: map[string]testbed.Data{"input": input}, Save: &to}
}

func (tb *table) hudi(o options) testbed.Data {
	return testbed.Data{Format: "hudi", Path: tb.path, Options: o}
}

// sparkWrite has Spark upsert rows with these options and no others.
func (tb *table) sparkWrite(spark *testbed.Spark, rows []row, o options) {
	tb.t.Helper()
	tb.do(spark, tb.saveRequest(rows, tb.hudi(o)))
	tb.expect(rows)
}

// sparkUpsert has Spark upsert rows with the usual options, strictly.
func (tb *table) sparkUpsert(spark *testbed.Spark, rows []row, more options) {
	tb.t.Helper()
	tb.sparkWrite(spark, rows, tb.pinned().With(strict).With(tb.usualOptions()).With(more))
}

// sparkSQL runs statements in which {table} is the table's name in Spark's catalog, which
// learns about the table from its folder alone.
func (tb *table) sparkSQL(spark *testbed.Spark, statements ...string) {
	tb.t.Helper()
	tb.sparkDDL(spark, slices.Concat([]string{"create table {table} using hudi location '{path}'"}, statements)...)
}

// sparkDDL is like sparkSQL, but leaves it to the statements to create {table} at {path}.
func (tb *table) sparkDDL(spark *testbed.Spark, statements ...string) {
	tb.t.Helper()
	database := fmt.Sprint("db", databases.Add(1))
	names := strings.NewReplacer("{table}", database+"."+tableName, "{path}", "file://"+tb.path)
	tb.do(spark, testbed.Request{SQL: "create database " + database})
	for _, statement := range statements {
		tb.do(spark, testbed.Request{SQL: names.Replace(statement), Conf: tb.pinned().With(strict)})
	}
}

// databases keeps the tests' tables, which all have one name, apart in a catalog.
var databases atomic.Int32

// compaction has Spark "schedule" a compaction, or "execute" the scheduled one. To "run" is to schedule
// another if it can, and else to execute.
func (tb *table) compaction(spark *testbed.Spark, operation string) {
	tb.t.Helper()
	reply := tb.do(spark, testbed.Request{Conf: tb.pinned(), SQL: fmt.Sprintf(
		"call run_compaction(op => '%s', path => 'file://%s', options => 'hoodie.compact.inline.max.delta.commits=1')",
		operation, tb.path)})
	require.Len(tb.t, reply.Rows, 1, "compactions")
}

func (tb *table) compact(spark *testbed.Spark) {
	tb.t.Helper()
	tb.compaction(spark, "schedule")
	tb.compaction(spark, "run")
}

// query runs a statement on the table, which it knows as t.
func (tb *table) query(spark *testbed.Spark, o options, sql string) (schema.Columns, []row) {
	tb.t.Helper()
	reply := tb.do(spark, testbed.Request{SQL: sql, Views: map[string]testbed.Data{"t": tb.hudi(o)}})
	return parseColumns(tb.t, reply.Schema), parseRows(tb.t, strings.Join(reply.Rows, "\n"))
}

// checkRead requires that a read returns the table's columns and exactly these rows.
func (tb *table) checkRead(spark *testbed.Spark, o options, where string, want []row) {
	tb.t.Helper()
	columns, rows := tb.query(spark, o, "select * from t where "+where)
	reader := fmt.Sprintf("Hudi %s (where %s, options %v)", spark.Hudi, where, o)

	const metaColumns = 5
	for _, r := range rows {
		for _, meta := range columns[:metaColumns] {
			require.NotNil(tb.t, r[meta.Name], "%s: %s", reader, meta.Name)
			delete(r, meta.Name)
		}
	}
	// Some of Spark's readers move the partition columns to the end.
	require.Equal(tb.t, sortedDDL(parseColumns(tb.t, tb.columns)), sortedDDL(columns[metaColumns:]), reader)
	requireSameRows(tb.t, reader, tb.columns, want, rows)
}

func sortedDDL(columns schema.Columns) string {
	slices.SortFunc(columns, func(a, b arrow.Field) int { return strings.Compare(a.Name, b.Name) })
	return columns.String()
}
