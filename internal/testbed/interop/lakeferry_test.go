//go:build interop

package interop

import (
	"encoding/json"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

// job returns a job that loads a file. It describes the table only if it has to create it.
func (tb *table) job(path string) job.Job {
	hudi := &job.Hudi{Location: tb.path}
	if len(tb.glob(".hoodie/hoodie.properties")) == 0 {
		hudi.AutoCreate, hudi.Type, hudi.PrimaryKey, hudi.Precombine = true, tb.tableType, tb.key, ordering
		if len(tb.partition) > 0 {
			hudi.PartitionBy, hudi.KeyScope = tb.partition, job.KeyScopePartition
		}
	}
	return job.Job{
		Name:        tableName,
		Source:      job.Source{File: &job.File{Path: path, Schema: tb.columns}},
		Destination: job.Destination{Hudi: hudi},
	}
}

func (tb *table) jobFor(rows []row) job.Job {
	return tb.job(tb.input("rows.jsonl", jsonLines(tb.t, rows)))
}

// upsert has Lakeferry write rows.
func (tb *table) upsert(rows []row) {
	tb.t.Helper()
	counts := tb.run(tb.jobFor(rows))
	require.EqualValues(tb.t, len(rows), counts.RowsWritten+counts.RowsSuperseded, "%+v", counts)
	tb.expect(rows)
}

// run requires that a job succeeds. It leaves the model to the caller.
func (tb *table) run(j job.Job) job.Counts {
	tb.t.Helper()
	var counts job.Counts
	require.NoError(tb.t, json.Unmarshal([]byte(tb.output(tb.runCommand(j))), &counts))
	return counts
}

// requireFailure requires that a job fails with a message that holds reason.
func (tb *table) requireFailure(j job.Job, reason string) {
	tb.t.Helper()
	output, err := tb.runCommand(j).CombinedOutput()
	var exit *exec.ExitError
	require.ErrorAs(tb.t, err, &exit, "%s", output)
	require.Equal(tb.t, 1, exit.ExitCode(), "%s", output)
	require.Contains(tb.t, strings.ReplaceAll(string(output), tb.dir, ""), reason)
}

// requireRefusal requires that an upsert fails for a reason, and changes no file of the table.
func (tb *table) requireRefusal(rows []row, reason string) {
	tb.t.Helper()
	before := tb.files()
	tb.requireFailure(tb.jobFor(rows), reason)
	require.Equal(tb.t, before, tb.files())
}

func (tb *table) checkCat() {
	tb.t.Helper()
	output := tb.output(tb.command("table", "cat", tb.path, "--format", "jsonl"))
	requireSameRows(tb.t, "table cat", tb.columns, tb.rows(), parseRows(tb.t, output))
}

func (tb *table) runCommand(j job.Job) *exec.Cmd {
	text, err := json.Marshal(j)
	require.NoError(tb.t, err)
	return tb.command("run", tb.input("job.yaml", string(text)), "--json")
}

func (tb *table) command(args ...string) *exec.Cmd {
	cmd := lakeferry.Command(tb.dir, args...)
	cmd.Env = append(cmd.Env, "TZ="+tb.zone)
	return cmd
}

func (tb *table) output(cmd *exec.Cmd) string {
	tb.t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NoError(tb.t, err, "%s\n%s", cmd, &stderr)
	return string(output)
}
