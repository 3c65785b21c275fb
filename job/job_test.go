package job_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

const smallest = `name: orders
source:
  file:
    path: orders.csv
destination:
  hudi:
    location: lake/orders
    type: cow
    autoCreate: true
    primaryKey: [id]
`

func smallestJob() job.Job {
	return job.Job{
		Name:   "orders",
		Source: job.Source{File: &job.File{Path: "orders.csv"}},
		Destination: job.Destination{Hudi: &job.Hudi{
			Location: "lake/orders", Type: job.CopyOnWrite, AutoCreate: true, PrimaryKey: []string{"id"},
		}},
	}
}

func edited(oldAndNew ...string) string { return strings.NewReplacer(oldAndNew...).Replace(smallest) }

func Example() {
	_, err := job.Parse([]byte(`name: orders
source: {file: {path: orders.csv, format: parket}}
destination: {hudi: {location: lake/orders, primarykey: [id]}}`))
	fmt.Println(err)
	// Output:
	// line 2: source.file.format: unknown value "parket"; did you mean "parquet"?
	// line 3: destination.hudi: unknown field "primarykey"; did you mean "primaryKey"?
}

func TestSpellingsOfOneJob(t *testing.T) {
	indented, err := json.MarshalIndent(smallestJob(), "", "\t")
	require.NoError(t, err)
	for name, text := range map[string]string{
		"plain":            smallest,
		"byte-order mark":  "\uFEFF" + smallest,
		"CRLF":             edited("\n", "\r\n"),
		"one-item list":    edited("[id]", "id"),
		"enum in capitals": edited("cow", "COW"),
		"yes":              edited("true", "yes"),
		"document markers": "---\n" + smallest + "---\n",
		"empty blocks":     smallest + "dirty:\nresources: {}\ntimezone: null\n",
		"JSON with tabs":   "\uFEFF" + string(indented),
	} {
		got, err := job.Parse([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, smallestJob(), got, name)
	}
}

func TestTextStaysAsWritten(t *testing.T) {
	got, err := job.Parse([]byte(edited("name: orders", "name: &n 007", "orders.csv", "*n\n    csv: {nullValue: NULL, quote: ''}")))
	require.NoError(t, err)
	assert.Equal(t, "007", got.Name)
	assert.Equal(t, job.File{Path: "007", CSV: job.CSV{NullValue: "NULL", Quote: new("")}}, *got.Source.File)
}

func TestProblems(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{edited("path", "paht"), `line 4: source.file: unknown field "paht"; did you mean "path"?`},
		{edited("source", "sorce", "path", "pat"), `line 2: unknown field "sorce"; did you mean "source"?` + "\n" +
			`line 4: source.file: unknown field "pat"; did you mean "path"?`},
		{edited("cow", "cwo", "true", "maybe"), `line 8: destination.hudi.type: unknown value "cwo"; did you mean "cow"?` + "\n" +
			`line 9: destination.hudi.autoCreate: "maybe" is neither true nor false`},
		{smallest + "precombine: ts", `line 11: unknown field "precombine" here; it belongs under destination.hudi`},
		{smallest + "    keyScope: tabel", `line 11: destination.hudi.keyScope: unknown value "tabel"; did you mean "table"?`},
		{smallest + "dirty: {limit: 1}", `line 11: dirty: unknown field "limit"; the nearest is "link", and the choices are max, link, path`},
		{smallest + "name: again", `line 11: "name" is stated twice, first on line 1; keep one`},
		{smallest + "---\n" + smallest, `line 11: a second document starts here; give each its own file`},
		{smallest + "dirty: {max: 1.5}", `line 11: dirty.max: "1.5" is not a whole number of up to 18 digits`},
		{smallest + "dirty: {max: -1}", `line 11: dirty.max: -1 is negative; use 0 to fail at the first dirty row`},
		{smallest + "resources: {memory: lots}", `line 11: resources.memory: "lots" is not a size; write it like 512MiB or 2GiB`},
		{smallest + "resources: {memory: 511MiB}", `line 11: resources.memory: 511MiB is too little; a job needs at least 512MiB`},
		{smallest + "resources: {parallelism: 257}", `line 11: resources.parallelism: 257 is not from 1 to 256; leave it out to use the worker's cores`},
		{smallest + "resources: {taskQueue: kö}", `line 11: resources.taskQueue: "kö" is not ASCII, which Temporal's clients need; rename the queue`},
		{smallest + "timezone: Local", `line 11: timezone: unknown time zone "Local"; use an IANA name such as UTC or Asia/Shanghai`},
		{edited("[id]", "[id, id]"), `line 10: destination.hudi.primaryKey: item 2, "id", is blank or repeats an earlier one; remove it`},
		{edited("path: orders.csv", "format: csv"), `line 3: source.file.path: this field is required`},
		{edited("file:\n    path:", "file:"), `line 3: source.file: expected a block of fields, such as {path: ...}`},
		{edited("location", "database"), `line 6: destination.hudi.location: state the table's location, or its database and table`},
		{edited("name: orders", `name: "a\e[2J"`), `line 1: name: "a\x1b[2J" holds a control character; remove it`},
		{edited("    type", "\ttype"), `line 7: this is not valid YAML or JSON: found a tab character that violates indentation`},
		{"{\n\"name\": \"a\",\n\"nam\": 1}", `line 3: unknown field "nam"; did you mean "name"?`},
		{"[1]", `line 1: expected a block of fields, such as {name: ...}`},
		{"", "name: this field is required\nsource: say where rows come from, such as {file: {path: orders.csv}}\n" +
			"destination: say where rows go, such as {hudi: {location: lake/orders}}"},
	} {
		_, err := job.Parse([]byte(c.text))
		assert.EqualError(t, err, c.want)
		assert.IsType(t, job.Problems{}, err)
	}
}

func TestOversizedInputIsRefused(t *testing.T) {
	long := strings.Repeat("x", 300<<10)
	for want, text := range map[string]string{
		"larger than 1024 KiB": strings.Repeat("#", 2<<20),
		"larger than 256KiB":   edited("orders.csv", long),
		"aliases expand":       edited("orders.csv", "&a "+long, "[id]", "["+strings.Repeat("*a,", 1000)+"]"),
		"expected a single":    edited("[id]", "&a [*a, *a]"),
		"exceeded max depth":   strings.Repeat("[", 100_000),
	} {
		_, err := job.Parse([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestDamagedTextIsRefusedOrValid(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const damage = "{}[]:,&*!|>?-#\"'\n\t \x00\xff"
	for range 3000 {
		text := []byte(smallest)
		for range 1 + random.IntN(3) {
			text[random.IntN(len(text))] = damage[random.IntN(len(damage))]
		}
		if j, err := job.Parse(text); err == nil {
			require.NoError(t, j.Validate(), "%q", text)
		} else {
			require.NotEmpty(t, err.Error(), "%q", text)
		}
	}
}

func TestJSONRoundTripIsExactAndStrict(t *testing.T) {
	want := smallestJob().WithDefaults()
	want.Source.File.Path = "a\x7f\u0085<😀>\uFFFE/null"
	want.Source.File.CSV = job.CSV{Header: new(false), SkipLines: new(0), NullValue: "null"}
	want.Resources.Memory = job.GiB + 1
	text, err := json.Marshal(want)
	require.NoError(t, err)
	var got job.Job
	require.NoError(t, json.Unmarshal(text, &got))
	assert.Equal(t, want, got)

	assert.ErrorContains(t, json.Unmarshal([]byte(`{"dirty": {"mx": 1}}`), &got), `did you mean "max"?`)
}

func TestDefaults(t *testing.T) {
	stated := job.Job{
		Source:      job.Source{File: &job.File{}},
		Destination: job.Destination{Hudi: &job.Hudi{Database: "sales", Table: "orders"}},
	}
	assert.Equal(t, job.Job{
		Timezone: "UTC", NewColumns: "add", MissingColumns: "fail",
		Source:      job.Source{File: &job.File{IfMissing: "fail"}},
		Destination: job.Destination{Hudi: &job.Hudi{Database: "sales", Table: "orders", Location: "sales/orders", CommitMode: "single", Compaction: "sync"}},
		Resources:   job.Resources{Memory: job.GiB, TaskQueue: "lakeferry"},
	}, stated.WithDefaults())
	assert.Empty(t, stated.Source.File.IfMissing+stated.Destination.Hudi.Location, "the original is unchanged")
}

func TestLineOf(t *testing.T) {
	for field, want := range map[string]int{
		"destination.hudi.primaryKey": 10, "destination.hudi.primaryKey[0]": 10, "destination.hudi.keyScope": 6, "dirty.path": 1,
	} {
		assert.Equal(t, want, job.LineOf([]byte(smallest), field), field)
	}
}

func TestByteSize(t *testing.T) {
	for text, want := range map[string]string{"2GiB": "2GiB", "1.5 gib": "1536MiB", "1GB": "1000000000B", "1024": "1KiB", "0": "0B"} {
		var size job.ByteSize
		require.NoError(t, size.UnmarshalText([]byte(text)))
		assert.Equal(t, want, size.String())
	}
	for _, text := range []string{"", "-1GiB", "9EiB", "GiB"} {
		assert.Error(t, new(job.ByteSize).UnmarshalText([]byte(text)), text)
	}
}

func TestCountsMustAddUp(t *testing.T) {
	counts := job.Counts{RowsRead: 31, RowsWritten: 1, RowsDeleted: 2, RowsSuperseded: 4, RowsSkipped: 8, RowsRejected: 16}
	require.NoError(t, counts.Check())
	counts.RowsRead++
	assert.ErrorContains(t, counts.Check(), "32 rows were read, but 1 written")
}
