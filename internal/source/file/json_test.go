package file

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/job"
)

func jsonLoad(content, ddl string) load {
	return load{files: files{"a.json": content}, spec: job.File{Schema: ddl, Format: job.FormatJSON}}
}

func TestJSONForms(t *testing.T) {
	const a, b = `{"id":1,"s":"}\"]"}`, `{"S":"\u00e9","id":2}`
	for content, second := range map[string]string{
		a + "\n" + b:                        "line 2",
		"\ufeff\n" + a + "\r\n \r\n" + b:    "line 4",
		a + "\r" + b + "\r":                 "line 2",
		"[" + a + "," + b + "]":             "line 1 (row 2)",
		"[\r\n " + a + " ,\r\n" + b + "\n]": "line 3 (row 2)",
		"[" + a + "]\n[" + b + "]":          "line 2 (row 2)",
		a + b:                               "line 1 (row 2)",
		"{\n" + a[1:] + "\n{\n" + b[1:]:     "line 3 (row 2)",
	} {
		got := jsonLoad(content, "").run(t)
		require.Equal(t, []string{`[1,"}\"]"]`, `[2,"é"]`}, got.rows, content)
		assert.Equal(t, "a.json "+second, got.positions[1])
	}
}

func TestLongJSONArrayIsStreamed(t *testing.T) {
	const count = 30_000
	row := "{\"id\": 1,\r\n\"s\": \"" + strings.Repeat("x", 70) + "\"}"
	got := jsonLoad("[\r\n"+strings.Repeat(row+",\r\n", count-1)+row+"]", "").run(t)
	require.Len(t, got.rows, count)
	assert.Equal(t, fmt.Sprintf("a.json line %d (row %d)", 2*count, count), got.positions[count-1])
	assert.Equal(t, row, got.texts[count-1])
}

func TestJSONTypes(t *testing.T) {
	got := jsonLoad(`{"n":"1.50","y":"/w==","s":{"a": [1, 2]},"l":[{"m":{"k":[true]}},null,{}],"other":1}`+"\n{}\n",
		"n decimal(38,2), y binary, s string, l array<struct<m:map<string,array<boolean>>>>").run(t)
	assert.Equal(t, []string{`["1.5","/w==","{\"a\":[1,2]}",[{"m":[{"key":"k","value":[true]}]},null,{"m":null}]]`, `[null,null,null,null]`}, got.rows)
	assert.Empty(t, got.faults)
	assert.Empty(t, got.gaps)
	assert.Contains(t, got.notes, "left out: other.")
}

func TestJSONFaults(t *testing.T) {
	l := jsonLoad(strings.Join([]string{
		`{"id":1`, `{"id":1} x`, `{"id":1} {"id":2}`, `{"id":1} "`, `[1]`, `{"id":1.5}`, `{"id":1,"ID":2}`, `{"s":"\ud800"}`, "{\"s\":\"\xff\"}",
		`{"at":{"zip":"x"}}`, `{"at":{"zip":1,"city":"Bonn"}}`, `{"at":[]}`, `{"m":{"a":1,"b":2,"a":3}}`, `{"y":"!"}`,
		`{"id":9,"at":{"zip":1,"city":null},"s":"\ud83d\ude00\uFFFD"} `,
	}, "\n"), "")
	l.known = "id int, s string, at struct<zip:int>, m map<string,int>, y binary, absent date"
	got := l.run(t)
	assertFaults(t, got,
		"a.json line 1|||is not valid JSON", "a.json line 2|||is not valid JSON", "a.json line 3|||is not valid JSON",
		"a.json line 4|||is not valid JSON", "a.json line 5|||is not a JSON object", "a.json line 6|id|1.5|is not a whole number",
		"a.json line 7|id|2|is the second value", `a.json line 8|s|"\ud800"|holds half`, "a.json line 9|||is not valid UTF-8",
		"a.json line 10|at.zip|x|is not a number", `a.json line 11|at.city|"Bonn"|is in a field that the column's struct type lacks`,
		"a.json line 12|at|[]|is not a JSON object", "a.json line 13|m|a|is a key twice", "a.json line 14|y|!|is not a base64")
	assert.Equal(t, "[9,\"😀\uFFFD\",{\"zip\":1},null,null,null]", got.rows[14])
}

func TestJSONErrors(t *testing.T) {
	var wide strings.Builder
	for i := range schema.MaxColumns + 1 {
		fmt.Fprintf(&wide, "{\"m\":{\"k%d\":1}}\n", i)
	}
	nested := func(depth int) string { return `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}" }
	for content, message := range map[string]string{
		"[{\"a\":1},\n{\"a\":2}":      "line 2 ends the file before its array is closed",
		"[{\"a\":1},\n{\"a\":":        "line 2 starts a value that is never closed",
		"[{\"a\":1},\n{\"a\" 2}]":     "line 2 starts a value that is not valid JSON",
		"[{\"a\":1}\n{\"a\":2}]":      "line 2 is not valid JSON",
		"[{\"a\":1},\n]":              "line 2 closes the array after a comma",
		"id,name\n1,a\n":              "line 1 is not valid JSON",
		"{}\n":                        "has no columns",
		nested(schema.MaxNesting + 1): "nests more than 32 deep",
		wide.String():                 "map<string,T>",
	} {
		jsonLoad(content, "").isRefused(t, message)
	}
	assert.Len(t, jsonLoad(nested(schema.MaxNesting), "").run(t).rows, 1)
}
