//go:build interop

package interop

import (
	"fmt"
	"log"
	"os"
	"slices"
	"testing"

	"github.com/lakeferry/lakeferry/internal/testbed"
)

var (
	lakeferry testbed.Lakeferry
	// One Spark for each Hudi release, oldest first, serves all tests.
	sparks []*testbed.Spark
)

// smallData suits many short statements, for which the optimising compiler only costs time.
var smallData = testbed.Options{
	"spark.driver.memory":           "2g",
	"spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xms1g",
	"spark.sql.shuffle.partitions":  "1",
	"spark.default.parallelism":     "1",
}

func TestMain(m *testing.M) {
	if err := runWithBed(m); err != nil {
		log.Fatal(err)
	}
}

func runWithBed(m *testing.M) error {
	for _, hudi := range []string{testbed.Hudi0, testbed.Hudi1} {
		spark, err := testbed.StartSpark(hudi, smallData)
		if err != nil {
			return err
		}
		defer spark.Close()
		sparks = append(sparks, spark)
	}
	dir, err := os.MkdirTemp("", "lakeferry-interop-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if lakeferry, err = testbed.BuildLakeferry(dir); err != nil {
		return err
	}
	m.Run() // its result becomes the exit status when TestMain returns
	return nil
}

// parallel runs a subtest beside the others.
func parallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

func eachType(t *testing.T, test func(t *testing.T, tableType string)) {
	t.Parallel()
	for _, tableType := range []string{cow, mor} {
		parallel(t, tableType, func(t *testing.T) { test(t, tableType) })
	}
}

func eachSpark(t *testing.T, test func(*testing.T, *testbed.Spark)) {
	t.Parallel()
	for _, spark := range sparks {
		parallel(t, spark.Hudi, func(t *testing.T) { test(t, spark) })
	}
}

func eachTypeAndSpark(t *testing.T, test func(t *testing.T, tableType string, spark *testbed.Spark)) {
	eachType(t, func(t *testing.T, tableType string) {
		for _, spark := range sparks {
			parallel(t, spark.Hudi, func(t *testing.T) { test(t, tableType, spark) })
		}
	})
}

// eachFormat runs a test on a new table of each version and of each of the types.
func eachFormat(t *testing.T, l layout, tableTypes []string, test func(*testing.T, *table)) {
	t.Parallel()
	for _, format := range []int{6, 8, 9} {
		for _, tableType := range tableTypes {
			parallel(t, fmt.Sprint(tableType, format), func(t *testing.T) {
				tb := newTable(t, tableType, l)
				tb.format = format
				test(t, tb)
			})
		}
	}
}

var bothTypes, onlyMOR = []string{cow, mor}, []string{mor}

// someFormats is eachFormat for half the cost. It has both types, and both kinds of timeline.
func someFormats(t *testing.T, l layout, test func(*testing.T, *table)) {
	t.Parallel()
	for _, f := range []struct {
		tableType string
		format    int
	}{{cow, 6}, {mor, 6}, {mor, 9}} {
		parallel(t, fmt.Sprint(f.tableType, f.format), func(t *testing.T) {
			tb := newTable(t, f.tableType, l)
			tb.format = f.format
			test(t, tb)
		})
	}
}

func sparkWith(hudi string) *testbed.Spark {
	return sparks[slices.IndexFunc(sparks, func(spark *testbed.Spark) bool { return spark.Hudi == hudi })]
}
