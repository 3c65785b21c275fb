package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

func (u *user) copyExample(name string) {
	require.NoError(u, os.CopyFS(u.path(name), os.DirFS(filepath.Join("../../examples", name))))
	for _, output := range []string{"lake", "rejects"} { // of whoever tried the example in place
		require.NoError(u, os.RemoveAll(filepath.Join(u.path(name), output)))
	}
}

func TestEveryExampleHasATest(t *testing.T) {
	jobs, err := filepath.Glob("../../examples/*/*.yaml")
	require.NoError(t, err)
	assert.Equal(t, []string{
		"../../examples/events/job.yaml", "../../examples/orders/job.yaml", "../../examples/orders/upsert.yaml",
		"../../examples/sales/job.yaml", "../../examples/sales/reload.yaml",
	}, jobs)
}

func TestOrdersExample(t *testing.T) {
	u := newUser(t)
	u.copyExample("orders")
	printed := u.start("run", "orders/job.yaml").exits(0).stdout.String()
	assert.Regexp(t, `^Created /.*/orders/lake/orders with commit \d{17} \(.*s\)\n8 rows read: 8 written\n$`, printed)

	result := u.start("run", "orders/upsert.yaml", "--json").result()
	assert.Equal(t, job.Counts{RowsRead: 5, RowsWritten: 4, RowsSuperseded: 1}, result.Counts)
	assert.Equal(t, "file://"+u.path("orders/lake/orders"), result.Table)
	assert.False(t, result.Created)
	rows := u.rows("orders/lake/orders")
	require.Len(t, rows, 9)
	assert.Equal(t, `{"id":1,"customer":"C-104","status":"delivered","amount":129.90,"updated_at":"2026-03-02T09:15:00Z"}`, rows[0])
	assert.Equal(t, `{"id":3,"customer":"C-104","status":"delivered","amount":742.00,"updated_at":"2026-03-05T12:10:00Z"}`, rows[2])
	assert.Empty(t, filesBelow(u.home), "a run that ended keeps no state")
}

func TestEventsExample(t *testing.T) {
	u := newUser(t)
	u.copyExample("events")
	result := u.start("run", "events/job.yaml", "--json").result()
	assert.Equal(t, job.Counts{RowsRead: 8, RowsWritten: 6, RowsRejected: 2}, result.Counts)
	rows := u.rows("events/lake/events")
	require.Len(t, rows, 6)
	assert.Equal(t, `{"id":"e2","day":"2026-03-02","at":"2026-03-02T08:02:10Z","kind":"cart","device":{"os":"ios","version":19},`+
		`"items":[{"sku":"mug","price":12.50}],"labels":null}`, rows[1])

	require.Contains(t, result.DirtyRows, u.path("events/rejects/"))
	dirty := strings.Split(strings.TrimSpace(u.dirtyRows(result)), "\n")
	require.Len(t, dirty, 2)
	assert.Contains(t, dirty[0], "line 4")
	assert.Contains(t, dirty[1], "31.999")
}

func (u *user) dirtyRows(result job.Result) string {
	return u.read(strings.TrimPrefix(result.DirtyRows, "file://"+u.folder))
}

func TestCheckChangesNothing(t *testing.T) {
	u := newUser(t)
	u.copyExample("events")
	report := u.start("check", "events/job.yaml").exits(0).stdout.String()
	for _, want := range []string{
		u.path("events/lake/events"), "struct<os:string,version:int>", "e2", "31.999",
		"read 8 rows", "set aside 2 dirty rows", "create the table", "upsert 6 rows",
	} {
		assert.Contains(t, report, want)
	}

	u.write("events/job.yaml", strings.Replace(u.read("events/job.yaml"), "max: 10", "max: 1", 1))
	u.start("check", "events/job.yaml").fails(1, "a run would fail on 2 dirty rows")
	assert.NoDirExists(t, u.path("events/lake"))
	assert.NoDirExists(t, u.path("events/rejects"))
	assert.Empty(t, filesBelow(u.home))
}

func TestHelpHasExamples(t *testing.T) {
	u := newUser(t)
	for _, command := range []string{
		"", "run", "check", "schema", "version", "completion", "table", "table info", "table timeline", "table cat",
		"table compact", "table clean", "table archive",
	} {
		help := u.start(append(strings.Fields(command), "--help")...).exits(0).stdout.String()
		assert.Regexp(t, `Examples:\n.*lakeferry `+command, help)
	}
}

func TestCommandsWithoutAJob(t *testing.T) {
	u := newUser(t)
	assert.Equal(t, job.Schema, u.start("schema").exits(0).stdout.String())
	assert.Regexp(t, `^lakeferry \S+ go1`, u.start("version").exits(0).stdout.String())
	assert.Contains(t, u.start("completion", "bash").exits(0).stdout.String(), "__start_lakeferry")
}

func TestWrongUsage(t *testing.T) {
	u := newUser(t)
	for args, want := range map[string]string{
		"rnu":              "Did you mean this?",
		"run":              "run takes one job file",
		"run a.yaml --jsn": "unknown flag: --jsn",
		"run absent.yaml":  "absent.yaml: no such file",
		"check .":          "is a directory",
		"completion csh":   `unknown command "csh"`,
		"table drop":       `unknown command "drop"`,
	} {
		p := u.start(strings.Fields(args)...).exits(2)
		assert.Contains(t, p.stderr.String(), want)
		assert.Empty(t, p.stdout.String())
	}
}

func TestWhereLinksComeFrom(t *testing.T) {
	u := newUser(t)
	for _, source := range []string{"links", "env", "flag"} {
		u.write(source+"/in.csv", "id\n"+source+"\n")
		u.write(source+".yaml", "inbox: {url: 'file://"+u.path(source)+"'}")
	}
	u.writeJob("link: inbox, path: in.csv", keyedByID)
	u.run()
	u.env = []string{"LAKEFERRY_LINKS=env.yaml"}
	u.run()
	u.start("run", "job.yaml", "--links", "flag.yaml").exits(0)
	assert.Equal(t, []string{`{"id":"env"}`, `{"id":"flag"}`, `{"id":"links"}`}, u.rows("lake"))

	u.write("env.yaml", "inbox: {uri: x}")
	u.startRun().fails(2, `env.yaml:1: inbox: unknown field "uri"; did you mean "url"?`)
}

func TestNamesNeedNotBeASCII(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", "id\n1\n")
	u.write("job.yaml", "name: 订单\nsource: {file: {path: in.csv}}\ndestination: {hudi: {location: '湖 #1/orders', "+keyedByID+"}}")
	u.run()
	assert.Equal(t, []string{`{"id":1}`}, u.rows("湖 #1/orders"))
}
