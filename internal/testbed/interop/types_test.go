//go:build interop

package interop

import (
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

const scalarColumns = `id bigint, version bigint, region string, flag boolean, i int, l bigint, f float, d double,
	small decimal(5,2), medium decimal(18,4), large decimal(38,10), whole decimal(38,0), fraction decimal(9,9),
	s string, bin binary, day date, at timestamp`

const scalarRows = `
{"flag": true, "i": 2147483647, "l": 9223372036854775807, "f": 3.4028235e38, "d": 1.7976931348623157e308,
 "small": 999.99, "medium": 99999999999999.9999, "large": 9999999999999999999999999999.9999999999,
 "whole": 99999999999999999999999999999999999999, "fraction": 0.999999999,
 "s": "comma, \"quote\", back\\slash, line\nbreak, tab\t", "day": "9999-12-31", "at": "9999-12-31T23:59:59.999999Z"}
{"flag": false, "i": -2147483648, "l": -9223372036854775808, "f": 1e-45, "d": 5e-324,
 "small": -999.99, "medium": -99999999999999.9999, "large": -9999999999999999999999999999.9999999999,
 "whole": -99999999999999999999999999999999999999, "fraction": -0.000000001,
 "s": "é 東京 😀", "bin": "AP+Af/4=", "day": "1900-01-01", "at": "1900-01-02T00:00:00.000001Z"}
{"i": 0, "l": 0, "f": 0, "d": 0, "small": 0, "medium": 0, "large": 0, "whole": 0, "fraction": 0,
 "s": " padded ", "bin": "AA==", "day": "1970-01-01", "at": "1970-01-01T00:00:00Z"}
{"i": -1, "l": 9007199254740993, "f": 0.1, "d": 0.1, "small": -0.01, "medium": 1.28, "large": -0.0000000128,
 "whole": 18446744073709551616, "s": "007", "bin": "aGVsbG8=", "day": "1969-12-31", "at": "1969-12-31T23:59:59.999999Z"}
{"f": "NaN", "d": "NaN", "s": "null", "day": "2024-02-29", "at": "2024-03-10T02:30:00.5-08:00"}
{"f": "Infinity", "d": "-Infinity"}
{"f": -0.0, "d": -0.0}
{}`

// No two decimals share a field name: Hudi 0.15 cannot rewrite such a file, even one of its own.
const nestedColumns = `, ints array<int>, grid array<array<string>>, items array<struct<sku:string,price:decimal(9,2)>>,
	maps array<map<string,bigint>>, scores map<string,double>,
	lists map<string,array<date>>, people map<string,struct<born:date,cost:decimal(20,2)>>,
	address struct<city:string,geo:struct<lat:double,seen:timestamp>,tags array<string>,fee:decimal(5,1),raw:binary>`

const nestedRows = `
{"s": "", "bin": "", "ints": [1, -2, 3], "grid": [["a", ""], [], ["é"]],
 "items": [{"sku": "x", "price": 1.50}, {"sku": null, "price": 0}, {}],
 "maps": [{"a": 1, "b": null}, {}], "scores": {"": 0.5, "東": null}, "lists": {"a": ["2020-01-01"], "b": [], "c": null},
 "people": {"ann": {"born": "1955-05-05", "cost": -12.34}, "bob": null, "cy": {}},
 "address": {"city": "Oslo", "geo": {"lat": 59.9, "seen": "2021-06-01T12:00:00.123456Z"}, "tags": ["x"], "fee": 0.1, "raw": "/w=="}}
{"s": "nul\u0000byte", "ints": [], "grid": [], "items": [], "maps": [], "scores": {}, "lists": {}, "people": {}, "address": {}}
{"ints": [7], "grid": [[]], "maps": [{}], "address": {"geo": {}, "tags": []}}`

func typesLayout(columns string) layout { return layout{columns, orders.key, orders.partition} }

// numbered gives rows the ids from first on.
func numbered(rows []row, first, version int) []row {
	var result []row
	for i, r := range rows {
		result = append(result, with(r, row{"id": first + i, ordering: version, "region": "all"}))
	}
	return result
}

// Each value goes through our base files and logs, Spark's rewrites of them, and back.
func TestEveryTypeFromJSON(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		values := parseRows(t, scalarRows+nestedRows)
		n := len(values)
		tb := newTable(t, tableType, typesLayout(scalarColumns+nestedColumns))
		for first := 0; first < 4*n; first += n {
			tb.expect(numbered(values, first, 1))
		}
		tb.upsert(tb.rows())
		// Each update is out of step with the load, so that every id gets other values.
		tb.upsert(numbered(values, 1, 2))
		tb.check()

		tb.sparkUpsert(spark, slices.Concat(numbered(values, n+2, 3), numbered(values, 4*n, 3)), nil)
		tb.check()
		if tableType == mor {
			tb.compact(spark)
		}
		tb.upsert(slices.Concat(numbered(values, 2*n+3, 4), numbered(values[:1], 4*n+1, 4)))
		tb.check()
	})
}

// In a two-level list, a struct of one field looks like the wrapper of a three-level one. Hudi 1.1 mistakes
// it when it rewrites a file, even one of its own, so only Hudi 0.15 writes here.
func TestListsOfOneFieldStructs(t *testing.T) {
	t.Parallel()
	values := parseRows(t, `{"singles": [{"only": 1}, {"only": null}]} {"singles": []} {}`)
	tb := newTable(t, cow, typesLayout("id bigint, version bigint, region string, singles array<struct<only:int>>"))
	tb.upsert(numbered(values, 1, 1))
	tb.check()
	tb.sparkUpsert(sparkWith(testbed.Hudi0), numbered(values, 3, 2), nil)
	tb.upsert(numbered(values, 5, 3))
	tb.check()
}

func TestEveryScalarTypeFromCSV(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		tb := newTable(t, tableType, typesLayout(scalarColumns))
		for version := 1; version <= 2; version++ {
			rows := numbered(parseRows(t, scalarRows), version, version)
			tb.run(tb.job(tb.input("rows.csv", csvText(t, tb.columns, rows))))
			tb.expect(rows)
		}
		tb.check()
	})
}

func csvText(t *testing.T, ddl string, rows []row) string {
	columns := parseColumns(t, ddl)
	records := [][]string{schema.Names(columns)}
	for _, r := range rows {
		record := make([]string, len(columns))
		for i, column := range columns {
			if value := r[column.Name]; value != nil {
				record[i] = fmt.Sprint(value)
			}
			if column.Type.ID() == arrow.BINARY { // in CSV, the field's own bytes
				raw, err := base64.StdEncoding.DecodeString(record[i])
				require.NoError(t, err)
				record[i] = string(raw)
			}
		}
		records = append(records, record)
	}
	var text strings.Builder
	require.NoError(t, csv.NewWriter(&text).WriteAll(records))
	return text.String()
}

func TestEveryTypeFromSparksParquet(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		tb := newTable(t, tableType, typesLayout(scalarColumns+nestedColumns))
		for i, conf := range []options{
			{"spark.sql.parquet.outputTimestampType": "INT96"},
			{"spark.sql.parquet.outputTimestampType": "INT96", "spark.sql.parquet.writeLegacyFormat": "true"},
			{"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"},
		} {
			rows := numbered(parseRows(t, scalarRows+nestedRows), i, i)
			folder := filepath.Join(tb.dir, fmt.Sprint("export", i))
			request := tb.saveRequest(rows, testbed.Data{Format: "parquet", Path: folder})
			request.Conf = conf
			tb.do(sparks[0], request)

			j := tb.job(folder)
			j.Source.File.Schema = "" // the files' own
			tb.run(j)
			tb.expect(rows)
			tb.check()
		}
	})
}

// Spark refuses times before its calendar's reform unless a file says which calendar it uses.
func TestAncientTimes(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		tb := newTable(t, tableType, typesLayout("id bigint, version bigint, region string, day date, at timestamp"))
		values := []row{
			{"day": "0001-01-01", "at": "0001-01-01T00:00:00Z"},
			{"day": "1582-10-10", "at": "1899-12-30T00:00:00Z"},
		}
		tb.upsert(numbered(values, 1, 1))
		tb.check()
		tb.upsert(numbered(values, 2, 2))
		tb.check()
	})
}

// Lists that Spark's Hudi writer can read hold no nulls.
func TestANullListElementIsDirty(t *testing.T) {
	t.Parallel()
	tb := newTable(t, cow, typesLayout("id bigint, version bigint, region string, ints array<int>"))
	rows := numbered([]row{{"ints": []any{1}}, {"ints": []any{2, nil}}, {"ints": []any{3}}}, 1, 1)
	j := tb.jobFor(rows)
	j.Dirty.Max, j.Dirty.Path = 1, "rejects"
	require.EqualValues(t, 1, tb.run(j).RowsRejected)
	tb.expect([]row{rows[0], rows[2]})
	tb.check()
}

func TestColumnsAreAdded(t *testing.T) {
	eachTypeAndSpark(t, func(t *testing.T, tableType string, spark *testbed.Spark) {
		tb := newTable(t, tableType, orders)
		tb.upsert(orderRows(1, 20, 1, "loaded"))
		tb.upsert(orderRows(1, 4, 2, "before the columns"))

		// Only one partition gets files with the new columns.
		tb.columns += ", price decimal(9,2), tags array<string>"
		added := row{"price": 1.25, "tags": []any{"new"}}
		tb.upsert([]row{with(orderRows(2, 2, 3, "ours")[0], added), with(orderRows(22, 22, 3, "ours")[0], added)})
		tb.check()

		tb.columns += ", seen timestamp"
		tb.sparkUpsert(spark, []row{with(with(orderRows(5, 5, 4, "Spark's")[0], added), row{"seen": "2024-01-01T00:00:00Z"})}, nil)

		// A source that lacks columns must not shrink the schema in the newest commit.
		narrow := orderRows(7, 8, 5, "narrow")
		j := tb.job(tb.input("narrow.csv", csvText(t, orders.columns, narrow)))
		j.Source.File.Schema, j.MissingColumns = "", job.ColumnsFill
		tb.run(j)
		tb.expect(narrow)
		tb.check()
	})
}
