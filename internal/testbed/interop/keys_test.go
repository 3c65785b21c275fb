//go:build interop

package interop

import (
	"encoding/json"
	"testing"
)

// takeTurns has Lakeferry load rows, each Spark upsert all of them, and Lakeferry do so again.
// A key or partition path that one writer spells unlike another leaves a duplicate.
func takeTurns(tb *table, rows []row) {
	version := 0
	next := func() (changed []row) {
		version++
		for _, r := range rows {
			changed = append(changed, with(r, row{ordering: version}))
		}
		return changed
	}
	tb.upsert(next())
	for _, spark := range sparks {
		tb.sparkUpsert(spark, next(), nil)
		tb.checkRead(spark, nil, "true", tb.rows())
	}
	tb.upsert(next())
	tb.check()
}

func column(name string, values ...any) []row {
	var rows []row
	for _, value := range values {
		rows = append(rows, row{name: value})
	}
	return rows
}

func TestKeysAreSpelledAsSparkSpellsThem(t *testing.T) {
	t.Parallel()
	for columnType, values := range map[string][]any{
		// The Bloom filter's hash treats the last 1 to 3 bytes apart, with their signs. Key ranges are in
		// UTF-16 order, in which the emoji comes before U+FF5E; in UTF-8 it comes after.
		"string": {"a", "ab", "abc", "abcd", "abcde", "é", "aé", "éa", "東", "abcd東", "😀", "～", " padded ", "a:b,c", "__null__x"},
		// As text, 9 is the largest and -1 the smallest.
		"int":           {-20, -1, 0, 9, 10, 100},
		"date":          {"1969-12-31", "2024-02-29", "9999-12-31"},
		"timestamp":     {"1969-12-31T23:59:59.999999Z", "2024-01-01T00:00:00Z", "2024-01-01T00:00:00.000001Z"},
		"decimal(20,8)": {0, 1.5, -100, json.Number("0.00000001"), json.Number("0.00000012"), json.Number("0.000001")},
	} {
		parallel(t, columnType, func(t *testing.T) {
			takeTurns(newTable(t, cow, layout{"version bigint, k " + columnType, []string{"k"}, nil}), column("k", values...))
		})
	}
}

func TestCompositeKeysAreSpelledAsSparkSpellsThem(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		takeTurns(newTable(t, tableType, layout{
			columns: "version bigint, name string, flag boolean, day date, at timestamp, price decimal(9,2), n int",
			key:     []string{"n", "name", "flag", "day", "at", "price"},
		}), []row{
			{"n": -1, "name": "東京: a,b", "flag": true, "day": "2024-02-29", "at": "2024-01-01T10:00:00.12Z", "price": 1.5},
			{"n": 1, "name": "", "flag": false, "price": 0},
			{"n": 1, "flag": false, "price": 0},
			{"name": "only"},
		})
	})
}

func TestPartitionPathsAreSpelledAsSparkSpellsThem(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		values := []any{"a/b", "100%", "%2F", "k=v", "two words", "東京", "a+b", `q?#*:"'[]{}^\`, nil}
		rows := column("region", values...)
		for id, r := range rows {
			r["id"] = id
		}
		tb := newTable(t, tableType, typesLayout("id bigint, version bigint, region string"))
		takeTurns(tb, rows)

		// A filter on a partition column is answered from the folders' names.
		for _, spark := range sparks {
			tb.checkRead(spark, nil, "region in ('a/b', '100%', '%2F', 'k=v', 'two words', '東京', 'a+b')",
				tb.rowsWhere(func(r row) bool { return r["id"].(int) < 7 }))
			tb.checkRead(spark, nil, "region = 'a/b'", tb.rowsWhere(func(r row) bool { return r["region"] == "a/b" }))
		}
	})
}

// An empty value shares the folder of nulls. Spark reads partition values from the folders' names, so
// it returns null for both, in its own tables too.
func TestAnEmptyPartitionValue(t *testing.T) {
	t.Parallel()
	tb := newTable(t, cow, orders)
	empty := func(version int) []row { return []row{{"id": 1, ordering: version, "region": ""}} }
	tb.upsert(empty(1))
	for turn, spark := range sparks {
		tb.sparkUpsert(spark, empty(2+turn), nil)
	}
	tb.upsert(empty(4))
	tb.checkCat()
	for _, spark := range sparks {
		tb.checkRead(spark, nil, "true", []row{{"id": 1, ordering: 4}})
	}
}

func TestPartitionsOfOtherTypes(t *testing.T) {
	t.Parallel()
	tb := newTable(t, cow, layout{
		columns:   "id bigint, line int, version bigint, day date, n bigint, flag boolean, price decimal(5,2)",
		key:       []string{"id", "line"},
		partition: []string{"day", "n", "flag", "price"},
	})
	takeTurns(tb, []row{
		{"id": 1, "day": "2024-02-29", "n": -5, "flag": true, "price": 1.5},
		{"id": 2, "day": "1969-12-31", "n": 0, "flag": false, "price": 0},
		{"id": 3, "n": 7},
	})
	for _, spark := range sparks {
		tb.checkRead(spark, nil, "day = date '2024-02-29' and n < 0", tb.rowsWhere(func(r row) bool { return r["id"] == 1 }))
	}
}

func TestOneKeyInSeveralPartitions(t *testing.T) {
	t.Parallel()
	takeTurns(newTable(t, mor, orders), []row{{"id": 1, "region": "east", "note": "a"}, {"id": 1, "region": "west", "note": "b"}})
}

func TestNonASCIIColumnNames(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		takeTurns(newTable(t, tableType, layout{
			columns:   "`编号` bigint, `größe` string, version bigint, `地区` string, `Prix_é` decimal(5,2)",
			key:       []string{"编号", "größe"},
			partition: []string{"地区"},
		}), []row{
			{"编号": 1, "größe": "groß", "地区": "华东", "Prix_é": 1.5},
			{"编号": 2, "größe": "klein", "地区": "华北"},
		})
	})
}
