package file

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/job"
)

func csvLoad(content, ddl string) load {
	return load{files: files{"a.csv": content}, spec: job.File{Schema: ddl}}
}

func TestCSVTypes(t *testing.T) {
	got := csvLoad("b,i,l,f,d,n,s,y,day,ts,list,m,st\n"+
		`true, 1 ,2,0.5,1e3,1.230, x ,`+"\xff"+`,2024-01-31,2024-01-31 10:00:00+01,"[1,null]","{""k"":2}","{""A"":""z""}"`+"\n"+
		`false,,  ,,,,"",,,,,,`+"\n",
		"b boolean, i int, l bigint, f float, d double, n decimal(5,2), s string, y binary, day date, ts timestamp, "+
			"list array<int>, m map<string,int>, st struct<a:string,b:int>").run(t)
	assert.Empty(t, got.faults)
	assert.Equal(t, []string{`[true,1,2,0.5,1000,"1.23"," x ","/w==","2024-01-31","2024-01-31T09:00:00Z",[1,null],[{"key":"k","value":2}],{"a":"z","b":null}]`,
		`[false,null,null,null,null,null,"",null,null,null,null,null,null]`}, got.rows)
}

func TestCSVEmptyAndNull(t *testing.T) {
	l := csvLoad("id,s,n\n1,,\n2,\"\",\"\"\n3,NA,NA\n4,\"NA\",\"NA\"\n5, , \n6,x,7", "")
	l.spec.CSV.NullValue = "NA"
	got := l.run(t)
	assert.Equal(t, "id bigint, s string, n bigint", got.columns)
	assert.Equal(t, []string{`[1,null,null]`, `[2,"",null]`, `[3,null,null]`, `[4,"NA",null]`, `[5," ",null]`, `[6,"x",7]`}, got.rows)
}

func TestCSVFaults(t *testing.T) {
	got := csvLoad("id,amount,s\n1,1.234,a\n\nx,y,\"b\nc\"\n3,1\n4,1,Smith, John\n5,1,\"a\"b\n6,1,\xe9\n7,1.5,ok\n", "id int, amount decimal(5,2), s string").run(t)
	assertFaults(t, got,
		"a.csv line 2|amount|1.234|has more than 2 decimal places",
		"a.csv line 4|id|x|is not a number",
		"a.csv line 6|||has 2 fields where the file has 3 columns",
		"a.csv line 7|||has 4 fields",
		"a.csv line 8|||has text after a closing quote",
		"a.csv line 9|s|\xe9|is not valid UTF-8; set source.file.csv.encoding")
	assert.Equal(t, `[1,null,"a"]`, got.rows[0], "1.234 is not rounded")
	assert.Equal(t, "x,y,\"b\nc\"", got.texts[1])
	assert.Equal(t, `[7,"1.5","ok"]`, got.rows[6])

	assertFaults(t, csvLoad("id,s,t\n1,a,\n2,Smith, John,\n3,b,\n", "").run(t), "a.csv line 3|||has 4 fields")
	late := "id,s,\n" + strings.Repeat("1,a,\n", 100) + "2,b,c\n"
	assertFaults(t, csvLoad(late, "").run(t), "a.csv line 102|||has a value in field 3")
}

func TestCSVErrors(t *testing.T) {
	for content, message := range map[string]string{
		"id,s\n1,a\n2,\"b\n3,c\n":        "a.csv line 3 has a quote that is not closed",
		"id,s\n1,\"a\n2,b\n3,\"c\"\n":    "a.csv line 2 has a quote that is not closed",
		"\n\"id,s\n":                     "a.csv line 2 has a quote that is not closed",
		"id,Stra\xdfe\n1,a":              "set source.file.csv.encoding",
		strings.Repeat("c,", 5000) + "c": fmt.Sprintf("more than %d columns", schema.MaxColumns),
	} {
		csvLoad(content, "").isRefused(t, message)
	}
	csvLoad("1,a\n2,b", "id int, s string").isRefused(t, "set source.file.csv.header to false")
}

func TestCSVSavedOtherwiseLoadsLikeTheCleanFile(t *testing.T) {
	const clean = "id,name,amount\n1,Ann Lée,1.5\n2,\"B, C\",\n3,D,2\n"
	replace := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	delimited := func(by string) string { return replace("B, C", "B, C", ",", by) }
	utf16 := []byte{0xFF, 0xFE}
	for _, r := range delimited("\t") {
		utf16 = append(utf16, byte(r), byte(r>>8))
	}
	const ddl = "id bigint, name string, amount double"
	for name, content := range map[string]string{
		"BOM": "\ufeff" + clean, "UTF-16": string(utf16), "CRLF": replace("\n", "\r\n"), "CR": replace("\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"semicolons":       delimited(";"), "tabs": delimited("\t"), "bars": delimited("|"), "sep line": "sep=^\n" + delimited("^"),
		"spaces": delimited(", "), "header spaces": replace("id,name,amount", " id, name ,\"amount\""),
		"blank rows":          "\n" + replace("\n2", "\n\n  \n,,\n2") + ",,\n\n",
		"trailing delimiter":  replace("\n", ",\n"),
		"only in the header":  replace("amount\n", "amount,\n"),
		"only in the rows":    replace("amount\n", "amount\n", "\n", ",\n"),
		"title":               "Sales report\n" + clean,
		"title with commas":   "Sales, north, south, 2024\n\n" + clean,
		"padded title":        "Sales report,,\n,,\n" + clean,
		"title and semicolon": "Sales, 2024\nExported;2024-01-31\n" + delimited(";"),
	} {
		for _, l := range []load{csvLoad(content, ""), csvLoad(content, ddl), {files: files{"a.csv": content}, known: ddl}} {
			got := l.run(t)
			assert.Equal(t, ddl, got.columns, name)
			assert.Equal(t, []string{`[1,"Ann Lée",1.5]`, `[2,"B, C",null]`, `[3,"D",2]`}, got.rows, name)
			assert.Empty(t, got.faults, name)
			assert.Equal(t, strings.Contains(name, "title"), strings.Contains(got.notes, "is skipped"), name)
		}
	}
}

func TestCSVHeaderIsNotMistaken(t *testing.T) {
	for content, columns := range map[string]string{
		"tags\na|b\nc|d\n":                  "tags string",
		"name\nSmith; John\nDoe; Jane\n":    "name string",
		",a\n0,x\n1,y\n":                    "_c0 bigint, a string",
		"a,b\n\nx,y\n":                      "a string, b string",
		"a;b\n1,5;2,5\n":                    "a string, b string",
		"Order ID,a,A,a_2\n1,2,3,4\n":       "Order_ID bigint, a bigint, A_2 bigint, a_2_2 bigint",
		"Title\n\nland,2023,2024\nde,1,2\n": "land string, _2023 bigint, _2024 bigint",
	} {
		got := csvLoad(content, "").run(t)
		assert.Empty(t, got.faults, content)
		assert.Equal(t, columns, got.columns, content)
	}
	assertFaults(t, csvLoad("a,b\n1,2,3\n4,5,6\n", "").run(t), "a.csv line 2|||has 3 fields", "a.csv line 3|||has 3 fields")
	assert.Contains(t, csvLoad("1,x\n2,y\n", "").run(t).notes, "looks like data")
}

func TestCSVStatedSchemaBindsByName(t *testing.T) {
	got := csvLoad("Extra,ORDER ID\nx,1\n", "order_id int, day date").run(t)
	assert.Equal(t, []string{"[1,null]"}, got.rows)
	assert.Equal(t, []source.Gap{{Column: "day", Where: "a.csv"}}, got.gaps)
	assert.Contains(t, got.notes, "left out: Extra.")
}

func TestCSVOptions(t *testing.T) {
	for _, c := range []struct {
		options      job.CSV
		ddl, content string
		want         string
	}{
		{job.CSV{Header: new(false)}, "id int, s string", "1|a|\n2|b|\n", `[1,"a"] [2,"b"]`},
		{job.CSV{Header: new(false)}, "s string", "a|b\nc|d\n", `["a|b"] ["c|d"]`},
		{job.CSV{Header: new(false)}, "", "x,a\n2,b\n", `["x","a"] ["2","b"]`},
		{job.CSV{Quote: new("")}, "", "a,b\n\"x,y\"\n", `["\"x","y\""]`},
		{job.CSV{Quote: new("'"), Escape: `\`}, "", "a,b\n'it\\'s, ''ok''','c:\\d\\\\'\n", `["it's, 'ok'","c:\\d\\"]`},
		{job.CSV{Delimiter: "||"}, "", "a||b\nx|y||\"z||\"\n", `["x|y","z||"]`},
		{job.CSV{Delimiter: "§"}, "", "a§b\n¢§\"§\"\n", `["¢","§"]`},
		{job.CSV{Delimiter: "\x01"}, "", "a\x01b\nlong\tvalue here\x01y\n", `["long\tvalue here","y"]`},
		{job.CSV{SkipLines: new(2)}, "", "\"x\ny,z\na,b\n1,2\n", `[1,2]`},
		{job.CSV{Encoding: "gbk"}, "", "a\n\xd6\xd0\xce\xc4\n", `["中文"]`},
	} {
		l := csvLoad(c.content, c.ddl)
		l.spec.CSV = c.options
		got := l.run(t)
		assert.Equal(t, c.want, strings.Join(got.rows, " "))
		assert.Empty(t, got.faults)
	}
	l := csvLoad("a\nx\xff\n", "")
	l.spec.CSV.Encoding = "gbk"
	assertFaults(t, l.run(t), "a.csv line 2|a|x\uFFFD|is not valid gbk")
}

func TestQuotedLineBreaksSurviveSplitting(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		lineEnd, escape, comma := pick("\n", "\r\n", "\r"), pick(`"`, `\`), pick(",", ", ", "§")
		var content strings.Builder
		var rows, positions []string
		content.WriteString("id" + comma + "a" + comma + "b" + lineEnd)
		count := 100
		if seed < 3 {
			count = 20_000 // many windows and batches
		}
		for id, line := 0, 2; id < count; id++ {
			row, values := fmt.Sprint(id), []any{id}
			for range 2 {
				value := pick(`5" disk`, `a"b"`, "plain", `x""`, "a value of some length")
				if random.IntN(2) == 0 {
					row += comma + value
				} else {
					// What looks like rows of the file, inside quotes.
					value = strings.Repeat(pick(lineEnd, `"`, comma, lineEnd+`7,"x","y"`+lineEnd), random.IntN(9))
					row += comma + `"` + strings.ReplaceAll(value, `"`, escape+`"`) + `"`
				}
				values = append(values, value)
			}
			text, err := json.Marshal(values)
			require.NoError(t, err)
			rows, positions = append(rows, string(text)), append(positions, fmt.Sprintf("a.csv line %d", line))
			content.WriteString(row + lineEnd)
			line += strings.Count(row, lineEnd) + 1
		}
		l := csvLoad(content.String(), "id int, a string, b string")
		l.spec.CSV, l.sizes = job.CSV{Escape: escape, Delimiter: strings.TrimSpace(comma)}, tiny
		if seed < 3 {
			l.sizes = sizes{usualSplit: 1 << 20, minSplit: 1}
		}
		got := l.run(t)
		require.GreaterOrEqual(t, got.splits, 4)
		require.Empty(t, got.faults, seed)
		require.Equal(t, rows, got.rows, seed)
		require.Equal(t, positions, got.positions, seed)
	}
}
