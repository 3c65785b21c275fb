package main

import (
	"fmt"
	"log"
	"path/filepath"
	"strings"

	"github.com/lakeferry/lakeferry/internal/testbed"
)

// A digest is the same for the same rows in any order.
type digest struct {
	Rows     int64
	Checksum string
}

// verify has Spark work out from the inputs what each case must leave, and compares the results with that.
func verify(b bench, all results) error {
	spark, err := startSpark()
	if err != nil {
		return err
	}
	defer spark.Close()

	for _, c := range b.cases {
		want, err := expectedDigest(spark, b.inputs, c)
		if err != nil {
			return err
		}
		for name, measured := range all {
			m, tookPart := measured[c.name]
			if !tookPart {
				continue
			}
			got := digest{m.rows, want.Checksum} // other formats are only counted
			if m.hudiTable != "" {
				table := testbed.Data{Format: "hudi", Path: m.hudiTable}
				if c.compacts { // the base files alone must hold the result
					table.Options = testbed.Options{"hoodie.datasource.query.type": "read_optimized"}
				}
				got, err = digestOf(spark, "t", map[string]testbed.Data{"t": table})
				if err != nil {
					return err
				}
			}
			if got != want {
				return fmt.Errorf("%s: %s: the table holds %+v, not %+v", name, c.title, got, want)
			}
		}
		log.Printf("verified: %s: %d rows", c.title, want.Rows)
	}
	return nil
}

func expectedDigest(spark *testbed.Spark, inputs string, c benchCase) (digest, error) {
	views := map[string]testbed.Data{"input": sparkInput(filepath.Join(inputs, c.input))}
	if c.stored == "" {
		return digestOf(spark, "input", views)
	}
	// The upsert changes neither precombine values nor partitions, so each of its rows wins.
	views["stored"] = sparkInput(filepath.Join(inputs, c.stored))
	return digestOf(spark, fmt.Sprintf(
		"(select %[1]s from stored left anti join input using (%[2]s) union all select %[1]s from input)",
		typedColumns(), strings.Join(key, ", ")), views)
}

func digestOf(spark *testbed.Spark, relation string, views map[string]testbed.Data) (digest, error) {
	var d digest
	err := queryRow(spark, testbed.Request{Views: views, SQL: fmt.Sprintf(
		"select count(*) as rows, string(sum(cast(xxhash64(%s) as decimal(20)))) as checksum from %s",
		typedColumns(), relation)}, &d)
	return d, err
}

// typedColumns lists the columns in their order, cast to their types: inferred ones could hash differently.
func typedColumns() string {
	var values []string
	for column := range strings.SplitSeq(columns, ", ") {
		values = append(values, "cast("+strings.Replace(column, " ", " as ", 1)+")")
	}
	return strings.Join(values, ", ")
}
