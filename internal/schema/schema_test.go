package schema

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var spellings = map[string]string{
	"ID Long,\n\tok BOOL":                                 "ID bigint, ok boolean",
	"a tinyint, b real, c varchar(20), d: text":           "a int, b float, c string, d string",
	"a decimal, b numeric(5), c dec( 38 , 38 )":           "a decimal(10,0), b decimal(5,0), c decimal(38,38)",
	"`Order ID` int, `1st` date, 名前 binary":               "Order_ID int, _1st date, 名前 binary",
	"date date, struct timestamp_ltz":                     "date date, struct timestamp",
	"a list<map<string, struct<x double, y:array<int>>>>": "a array<map<string,struct<x:double,y:array<int>>>>",
}

func TestParse(t *testing.T) {
	for ddl, want := range spellings {
		columns, err := Parse(ddl)
		require.NoError(t, err, ddl)
		assert.Equal(t, want, columns.String())
	}
}

func TestParseSaysWhereAndWhy(t *testing.T) {
	for ddl, want := range map[string]string{
		"":                      "at character 1: expected a column name, but the schema ends",
		"a":                     "at character 2: expected a type, but the schema ends",
		"a int,":                "at character 7: expected a column name, but the schema ends",
		"a int b int":           `at character 7: expected a comma, not "b"`,
		"a int, A int":          `at character 8: the name "A" is used twice`,
		"`a b` int, a_b int":    `the name "a_b" is used twice`,
		"a uuid":                `at character 3: "uuid" is not a type; use boolean,`,
		"名前 uuid":               `at character 4: "uuid" is not a type`,
		"a array<int":           `expected ">", but the schema ends`,
		"a struct<>":            `expected a column name, not ">"`,
		"a map<int,int>":        "a map's keys must be string, not int",
		"a decimal(39,0)":       "decimal(39,0) needs a precision from 1 to 38",
		"a decimal(2,3)":        "decimal(2,3) needs a precision from 1 to 38, and a scale no larger",
		"a decimal(4294967306)": "needs a precision from 1 to 38",
		"a decimal(5,-1)":       `expected a number, not "-"`,
		"a decimal(5,0x2)":      `expected a number, not "0x2"`,
		"`a int":                "literal not terminated",
	} {
		_, err := Parse(ddl)
		assert.ErrorContains(t, err, want, ddl)
	}
}

func TestParseKeepsToTheLimits(t *testing.T) {
	nested := func(depth int) string {
		return "a " + strings.Repeat("array<", depth) + "int" + strings.Repeat(">", depth)
	}
	_, err := Parse(nested(MaxNesting))
	require.NoError(t, err)
	for _, depth := range []int{MaxNesting + 1, 1_000_000} {
		_, err = Parse(nested(depth))
		require.ErrorContains(t, err, "types nest more than 32 deep")
	}

	columns := make([]string, MaxColumns+1)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d int", i)
	}
	_, err = Parse(strings.Join(columns[1:], ","))
	require.NoError(t, err)
	_, err = Parse(strings.Join(columns, ","))
	require.ErrorContains(t, err, "there are more than 5000 columns")
}

// Columns travel between steps as text, so whatever parses must come back the same.
func FuzzColumnsSurviveAsText(f *testing.F) {
	for ddl := range spellings {
		f.Add(ddl)
	}
	f.Add("")
	f.Add("`` int, `٣` int, `a.b\U0001F600` int")
	f.Fuzz(func(t *testing.T, ddl string) {
		var first, second Columns
		if first.UnmarshalText([]byte(ddl)) != nil {
			return
		}
		text, err := first.MarshalText()
		require.NoError(t, err)
		require.NoError(t, second.UnmarshalText(text))
		require.Equal(t, first, second)
	})
}

func TestNamesMatchInAnySpelling(t *testing.T) {
	columns, err := Parse("id int, Order_ID int, note string")
	require.NoError(t, err)
	assert.Equal(t, 1, Find(columns, " order id "))
	assert.Equal(t, -1, Find(columns, "orderid"))
	others, err := Parse("NOTE int, ID int")
	require.NoError(t, err)
	assert.Equal(t, []string{"Order_ID"}, Names(Without(columns, others)))
}

func TestFirstFaultsKeepsOneForEachRow(t *testing.T) {
	faults := []Fault{{Row: 2, Column: "a"}, {Row: 0, Column: "b"}, {Row: 2, Column: "b"}}
	assert.Equal(t, []Fault{{Row: 0, Column: "b"}, {Row: 2, Column: "a"}}, FirstFaults(faults))
}
