package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

var shufflePartitions = strconv.Itoa(2 * runtime.NumCPU())

func startSpark() (*testbed.Spark, error) {
	return testbed.StartSpark(testbed.Hudi1, testbed.Options{
		"spark.master":                  fmt.Sprintf("local[%d]", runtime.NumCPU()),
		"spark.driver.memory":           "8g",
		"spark.driver.extraJavaOptions": "-XX:+UseParallelGC",
		"spark.sql.shuffle.partitions":  shufflePartitions,
	})
}

var hudiTable = testbed.Options{
	"hoodie.table.name":                           tableName,
	"hoodie.datasource.write.recordkey.field":     strings.Join(key, ","),
	"hoodie.datasource.write.precombine.field":    precombine,
	"hoodie.datasource.write.partitionpath.field": partition,
}

var tunedHudi = testbed.Options{
	"hoodie.metadata.enable":            "false",
	"hoodie.parquet.compression.codec":  "zstd",
	"hoodie.parquet.small.file.limit":   "0",
	"hoodie.memory.merge.max.size":      strconv.Itoa(2 << 30),
	"hoodie.bulkinsert.sort.mode":       "NONE",
	"hoodie.upsert.shuffle.parallelism": shufflePartitions,

	// Rows stay in Spark's own form, and are never converted to Avro.
	"hoodie.write.record.merge.custom.implementation.classes": "org.apache.hudi.DefaultSparkRecordMerger",
	"hoodie.logfile.data.block.format":                        "parquet",
}

func measureSpark(b bench) (map[string]measurement, error) {
	b.runs = 1
	warm, err := measureWarmSpark(b)
	if err != nil {
		return nil, err
	}
	// Second, so that Spark is installed and its jars are in the page cache.
	cold, err := b.measure(coldSparkWrite, nil, func(c benchCase) bool { return c.cold })
	maps.Copy(warm, cold)
	return warm, err
}

func measureWarmSpark(b bench) (map[string]measurement, error) {
	spark, err := startSpark()
	if err != nil {
		return nil, err
	}
	defer spark.Close()
	w := func(c benchCase, input, table string) (measurement, error) {
		return sparkWrite(spark, time.Now(), c, input, table)
	}
	compact := func(table string) (measurement, error) { return sparkCompact(spark, table) }
	takesPart := func(c benchCase) bool { return !c.cold && !c.inferred && c.batchSize == 0 }

	warmUp := b
	warmUp.work += " warm-up"
	if warmUp.inputs, err = installInputs(b.scale / 10); err != nil {
		return nil, err
	}
	if _, err := warmUp.measure(w, compact, takesPart); err != nil {
		return nil, err
	}
	return b.measure(w, compact, takesPart)
}

// coldSparkWrite times Spark from its start to the end of the write, without its shutdown.
func coldSparkWrite(c benchCase, input, table string) (measurement, error) {
	started := time.Now()
	spark, err := startSpark()
	if err != nil {
		return measurement{}, err
	}
	defer spark.Close()
	return sparkWrite(spark, started, c, input, table)
}

func sparkWrite(spark *testbed.Spark, started time.Time, c benchCase, input, table string) (measurement, error) {
	operation := "bulk_insert"
	if _, err := os.Stat(table); err == nil {
		operation = "upsert"
	}
	tableTypes := map[string]string{job.CopyOnWrite: "COPY_ON_WRITE", job.MergeOnRead: "MERGE_ON_READ"}
	_, err := spark.Do(testbed.Request{
		SQL:   "select * from input",
		Views: map[string]testbed.Data{"input": sparkInput(input)},
		Save: &testbed.Data{Format: "hudi", Path: table, Options: tunedHudi.With(hudiTable).With(testbed.Options{
			"hoodie.datasource.write.operation":  operation,
			"hoodie.datasource.write.table.type": tableTypes[c.tableType],
		})},
	})
	if err != nil {
		return measurement{}, err
	}
	return sparkMeasurement(spark, started, table)
}

func sparkCompact(spark *testbed.Spark, table string) (measurement, error) {
	options := "hoodie.compact.inline.max.delta.commits=1"
	for name, value := range tunedHudi {
		options += "," + name + "=" + value
	}
	started := time.Now()
	for _, operation := range []string{"schedule", "run"} {
		reply, err := spark.Do(testbed.Request{
			SQL: fmt.Sprintf("call run_compaction(op => '%s', path => 'file://%s', options => '%s')", operation, table, options),
		})
		if err != nil {
			return measurement{}, err
		} else if len(reply.Rows) != 1 {
			return measurement{}, fmt.Errorf("found %d compactions to %s, not one", len(reply.Rows), operation)
		}
	}
	return sparkMeasurement(spark, started, table)
}

func sparkMeasurement(spark *testbed.Spark, started time.Time, table string) (m measurement, err error) {
	m = measurement{seconds: time.Since(started).Seconds(), hudiTable: table}
	m.peakBytes, err = peakMemory(spark)
	return m, err
}

func sparkInput(path string) testbed.Data {
	return testbed.Data{Format: formatOf(path), Path: path, Schema: columns, Options: testbed.Options{"header": "true"}}
}

// peakMemory returns the most that the JVM has had resident since it started.
func peakMemory(spark *testbed.Spark) (int64, error) {
	var jvm struct{ PID string }
	err := queryRow(spark, testbed.Request{SQL: "select reflect('java.lang.ProcessHandle', 'current') as pid"}, &jvm)
	if err != nil {
		return 0, err
	}
	status, err := os.ReadFile(filepath.Join("/proc", jvm.PID, "status"))
	if err != nil {
		return 0, err
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, err = fmt.Sscan(peak, &kibibytes)
	return kibibytes << 10, err
}

// queryRow decodes the result of a statement that returns one row.
func queryRow(spark *testbed.Spark, request testbed.Request, row any) error {
	reply, err := spark.Do(request)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(reply.Rows[0]), row)
}
