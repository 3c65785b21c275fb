//go:build interop

package interop

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

// job returns a job that loads a file. It describes the table only if it has to create it.
// It leaves logs uncompacted, since they are the harder thing to read.
func (tb *table) job(path string) job.Job {
	hudi := &job.Hudi{Location: tb.path, Compaction: job.CompactionOff}
	if len(tb.glob(".hoodie/hoodie.properties")) == 0 {
		hudi.AutoCreate, hudi.Type, hudi.PrimaryKey, hudi.Precombine = true, tb.tableType, tb.key, ordering
		if len(tb.partition) > 0 {
			hudi.PartitionBy, hudi.KeyScope = tb.partition, tb.keyScope
		}
		if tb.format != 6 {
			hudi.TableVersion = tb.format
		}
	}
	tb.settings(hudi)
	return job.Job{
		Name:        tableName,
		Source:      job.Source{File: &job.File{Path: path, Schema: tb.columns}},
		Destination: job.Destination{Hudi: hudi},
	}
}

func (tb *table) jobFor(rows []row, changes ...func(*job.Hudi)) job.Job {
	j := tb.job(tb.input("rows.jsonl", jsonLines(tb.t, rows)))
	for _, change := range changes {
		change(j.Destination.Hudi)
	}
	return j
}

func compacting(mode string) func(*job.Hudi) { return func(h *job.Hudi) { h.Compaction = mode } }

func inBatchesOf(rows int) func(*job.Hudi) {
	return func(h *job.Hudi) { h.CommitMode, h.BatchSize = job.CommitMicrobatch, int64(rows) }
}

// retaining keeps so many commits, and archives as early as that allows.
func retaining(commits int) func(*job.Hudi) {
	return func(h *job.Hudi) {
		h.RetainCommits, h.Archive = commits, job.Archive{Min: commits + 1, Max: commits + 2}
	}
}

// service runs `table compact`, `table clean` or `table archive`.
func (tb *table) service(name string, flags ...string) job.Result {
	tb.t.Helper()
	return tb.result(tb.command(append([]string{"table", name, tb.path, "--json"}, flags...)...))
}

// upsert has Lakeferry write rows.
func (tb *table) upsert(rows []row, changes ...func(*job.Hudi)) job.Result {
	tb.t.Helper()
	result := tb.run(tb.jobFor(rows, changes...))
	require.EqualValues(tb.t, len(rows), result.RowsWritten+result.RowsDeleted+result.RowsSuperseded, "%+v", result)
	tb.expect(rows)
	return result
}

// run requires that a job succeeds. It leaves the model to the caller.
func (tb *table) run(j job.Job) job.Result {
	tb.t.Helper()
	return tb.result(tb.runCommand(j))
}

func (tb *table) result(cmd *exec.Cmd) (result job.Result) {
	tb.t.Helper()
	require.NoError(tb.t, json.Unmarshal([]byte(tb.output(cmd)), &result))
	return result
}

// requireFailure requires that a job fails with a message that holds reason.
func (tb *table) requireFailure(j job.Job, reason string) {
	tb.t.Helper()
	tb.requireExit(1, j, reason)
}

func (tb *table) requireExit(status int, j job.Job, reason string) {
	tb.t.Helper()
	output, err := tb.runCommand(j).CombinedOutput()
	var exit *exec.ExitError
	require.ErrorAs(tb.t, err, &exit, "%s", output)
	require.Equal(tb.t, status, exit.ExitCode(), "%s", output)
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
	tb.requireCat(tb.rows())
}

func (tb *table) requireCat(want []row, flags ...string) {
	tb.t.Helper()
	output := tb.output(tb.command(append([]string{"table", "cat", tb.path, "--format", "jsonl"}, flags...)...))
	requireSameRows(tb.t, fmt.Sprint("table cat ", flags), tb.columns, want, parseRows(tb.t, output))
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
