package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

const (
	longRunRows   = 1_000_000
	longRunSchema = "schema: 'id int, a string, b string, at timestamp'"
)

func (u *user) staged() []string { return filesBelow(u.path("lake/.hoodie/.temp")) }

// startLongRun returns a run that has begun to stage rows, and has most of its work ahead.
func (u *user) startLongRun(hudi ...string) *process {
	u.write("in.csv", numbered("id,a,b,at", "%d,%[1]x,%[1]o,2026-03-02 09:15:00", longRunRows))
	u.writeJob("path: in.csv, "+longRunSchema, strings.Join(append(hudi, keyedByID), ", "), "resources: {parallelism: 1}")
	p := u.startRun()
	u.await("staged files", func() bool { return len(u.staged()) > 1 })
	return p
}

func (p *process) signal(signal os.Signal) *process {
	require.NoError(p.user, p.Process.Signal(signal))
	return p
}

func (p *process) awaitMessage(message string) {
	p.user.await(message, func() bool { return strings.Contains(p.stderr.String(), message) })
}

func (u *user) assertNothingIsLeft() {
	assert.Empty(u, u.staged())
	assert.Empty(u, filesBelow(u.home))
}

func TestKilledRunResumes(t *testing.T) {
	u := newUser(t)
	u.startLongRun().signal(os.Kill).exits(-1)
	again := u.startRun()
	assert.Equal(t, job.Counts{RowsRead: longRunRows, RowsWritten: longRunRows}, again.result().Counts)
	assert.Contains(t, again.stderr.String(), "Resuming")
	assert.Equal(t, longRunRows, len(u.rows("lake")))
	u.assertNothingIsLeft()
}

func TestKilledRunIsUndoneOnceItsInputChanges(t *testing.T) {
	u := newUser(t)
	u.startLongRun().signal(os.Kill).exits(-1)
	u.write("in.csv", "id,a,b,at\n-1,x,y,\n")
	again := u.startRun().exits(0)
	assert.Contains(t, again.stderr.String(), "left unfinished, and has been undone")
	assert.Equal(t, []string{`{"id":-1,"a":"x","b":"y","at":null}`}, u.rows("lake"))
	u.assertNothingIsLeft()
}

func TestInterruptUndoesTheRun(t *testing.T) {
	u := newUser(t)
	u.startLongRun().signal(os.Interrupt).fails(1, "cancelled")
	u.assertNothingIsLeft()
	for _, file := range filesBelow(u.path("lake")) {
		assert.NotContains(t, file, ".parquet")
	}
}

func TestSecondInterruptExitsAtOnce(t *testing.T) {
	u := newUser(t)
	first := u.startLongRun().signal(os.Interrupt)
	first.awaitMessage("Cancelling")
	assert.Contains(t, first.signal(os.Interrupt).exits(1).stderr.String(), "Left unfinished")

	assert.EqualValues(t, longRunRows, u.run().RowsWritten)
	u.assertNothingIsLeft()
}

func TestSecondRunOfAJobWaits(t *testing.T) {
	u := newUser(t)
	first := u.startLongRun().signal(syscall.SIGSTOP)
	second := u.startRun()
	second.awaitMessage("Waiting for another run of this job")
	earlier := first.signal(syscall.SIGCONT).result()
	assert.Greater(t, second.result().Commit, earlier.Commit)
	u.assertNothingIsLeft()
}

func TestJobsOnOneTableAllArrive(t *testing.T) {
	u := newUser(t)
	const jobs, rows = 3, 20_000
	var runs []*process
	for i := range jobs {
		u.write(fmt.Sprint(i, ".csv"), numbered("id,version", "%d,"+fmt.Sprint(i), rows)+fmt.Sprintf("-%d,0\n", i+1))
		u.write(fmt.Sprint(i, ".yaml"), fmt.Sprintf(
			"name: job%d\nsource: {file: {path: %[1]d.csv}}\ndestination: {hudi: {location: lake, precombine: version, %s}}", i, keyedByID))
	}
	for i := range jobs {
		runs = append(runs, u.start("run", fmt.Sprint(i, ".yaml")))
	}
	for _, run := range runs {
		run.exits(0)
	}
	table := u.rows("lake")
	assert.Equal(t, rows+jobs, len(table), "each key once, and each job's own key")
	assert.Equal(t, rows, strings.Count(strings.Join(table, ""), fmt.Sprintf(`"version":%d`, jobs-1)))
	u.assertNothingIsLeft()
}
