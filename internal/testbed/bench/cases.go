package main

import (
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

// The table that every contender writes.
const (
	tableName = "lineitem"
	columns   = "l_orderkey bigint, l_partkey bigint, l_suppkey bigint, l_linenumber int, " +
		"l_quantity decimal(15,2), l_extendedprice decimal(15,2), l_discount decimal(15,2), l_tax decimal(15,2), " +
		"l_returnflag string, l_linestatus string, l_shipdate date, l_commitdate date, l_receiptdate date, " +
		"l_shipinstruct string, l_shipmode string, l_comment string"
	precombine = "l_suppkey"
	partition  = "l_shipmode"
)

var key = []string{"l_orderkey", "l_linenumber"}

// A benchCase is one timed write.
type benchCase struct {
	name, title string
	tableType   string
	// stored is loaded first, untimed. It and input are files that bench_inputs.py writes.
	stored, input string
	// compacts has the input written untimed too, and times the compaction of its logs.
	compacts bool
	// batchSize commits the input in microbatches, which only Lakeferry does.
	batchSize int64
	// inferred leaves the schema to Lakeferry, and cold includes Spark's start.
	inferred, cold bool
	// goal is how many times faster than Spark Lakeferry aims to be.
	goal float64
}

func (c benchCase) String() string { return c.name }

var allCases = []benchCase{
	{name: "small", title: "Small job, both cold", tableType: job.MergeOnRead, input: "small.csv", cold: true, goal: 8},
	{name: "csv", title: "Load CSV", tableType: job.MergeOnRead, input: "lineitem.csv", goal: 5},
	{name: "inferred", title: "Load CSV, schema inferred", tableType: job.MergeOnRead, input: "lineitem.csv", inferred: true},
	{name: "microbatch", title: "Load CSV in microbatches", tableType: job.MergeOnRead, input: "lineitem.csv", batchSize: 100_000},
	{name: "parquet", title: "Load Parquet", tableType: job.MergeOnRead, input: "lineitem.parquet", goal: 4},
	{name: "cow", title: "Upsert COW", tableType: job.CopyOnWrite, stored: "lineitem.csv", input: "upsert.csv", goal: 5},
	{name: "mor", title: "Upsert MOR", tableType: job.MergeOnRead, stored: "lineitem.csv", input: "upsert.csv", goal: 5},
	{name: "compact", title: "Compact", tableType: job.MergeOnRead, stored: "lineitem.csv", input: "upsert.csv", compacts: true, goal: 5},
	ageCase,
}

// ageCase has a table and a method of its own; see measureAges.
var ageCase = benchCase{name: "commits"}

const (
	memoryGoal     = 1 << 30
	sizeGoal       = 1.1 // times Spark's table
	microbatchGoal = 1.5 // times the single commit
	ageGoal        = 2   // times the young table's commit
)

// installInputs returns the folder of the input files.
func installInputs(scale float64) (string, error) {
	const script = "bench_inputs.py"
	python, err := testbed.Python()
	if err != nil {
		return "", err
	}
	args := []string{strconv.FormatFloat(scale, 'f', -1, 32), columns}
	return testbed.Recipe{
		Name: tableName + "-" + args[0], Files: []string{script, "requirements.txt"}, Settings: args,
		Fill: func(dir string) error { return testbed.Run(dir, python, testbed.File(script), args[0], args[1]) },
	}.Install()
}

func formatOf(input string) string { return strings.TrimPrefix(filepath.Ext(input), ".") }
