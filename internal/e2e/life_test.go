package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

// loadVersion gives the table's one row a new value.
func (u *user) loadVersion(version int, hudi string) job.Result {
	u.Helper()
	u.write("in.csv", fmt.Sprintf("id,version\n1,%d\n", version))
	u.writeJob("path: in.csv", keyedByID+", "+hudi)
	return u.run()
}

func rowOfVersion(version int) []string {
	return []string{fmt.Sprintf(`{"id":1,"version":%d}`, version)}
}

func (u *user) table(command string, flags ...string) *process {
	return u.start(append([]string{"table", command, "lake"}, flags...)...)
}

func (p *process) printed() string {
	p.user.Helper()
	return p.exits(0).stdout.String()
}

func (u *user) count(pattern string) int {
	names, err := filepath.Glob(u.path(pattern))
	assert.NoError(u, err)
	return len(names)
}

func TestSalesExample(t *testing.T) {
	u := newUser(t)
	u.copyExample("sales")
	u.start("run", "sales/job.yaml").exits(0)
	assert.Regexp(t, `(?s)roll back dead writes.*clear day=2026-03-03.*upsert 2 rows.*compact the logs.*clean and archive`,
		u.start("check", "sales/reload.yaml").printed())
	assert.Contains(t, u.start("run", "sales/reload.yaml").printed(), "Also cleared 1 file group")
	assert.Equal(t, []string{
		`{"day":"2026-03-02","store":"airport","amount":1840.50}`, `{"day":"2026-03-02","store":"harbor","amount":612.00}`,
		`{"day":"2026-03-03","store":"airport","amount":1725.00}`, `{"day":"2026-03-03","store":"station","amount":903.10}`,
	}, u.rows("sales/lake/sales"))
	assert.Regexp(t, `Partitions\n.*\n  \S*2026-03-0\d +2 +1 \(`, u.start("table", "info", "sales/lake/sales").printed())
}

func TestEmptyClearNeedsAllowEmpty(t *testing.T) {
	u := newUser(t)
	u.loadVersion(1, "type: cow")
	u.write("in.csv", "id,version\n")
	u.writeJob("path: in.csv", "clear: true")
	u.startRun().fails(1, "allowEmpty")
	assert.Equal(t, rowOfVersion(1), u.rows("lake"))

	u.writeJob("path: in.csv", "clear: true, allowEmpty: true")
	assert.Equal(t, 1, u.run().Commits)
	assert.Empty(t, u.rows("lake"))
}

func TestKilledClearLeavesTheOldRows(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", "id,a,b,at\n-1,x,y,\n")
	u.writeJob("path: in.csv, "+longRunSchema, keyedByID)
	u.run()
	old := u.rows("lake")

	p := u.startLongRun("clear: true")
	u.await("new base files", func() bool {
		return slices.ContainsFunc(u.staged(), func(file string) bool { return strings.Contains(file, ".parquet") })
	})
	p.signal(os.Kill).exits(-1)
	assert.Equal(t, old, u.rows("lake"))

	assert.EqualValues(t, longRunRows, u.run().RowsWritten)
	rows := u.rows("lake")
	assert.Equal(t, longRunRows, len(rows))
	assert.False(t, slices.Contains(rows, old[0]))
	u.assertNothingIsLeft()
}

func (u *user) startMicrobatches() *process {
	p := u.startLongRun("commitMode: microbatch, batchSize: 50000, compaction: 'off', archive: {min: 50, max: 60}")
	u.await("two commits", func() bool { return u.count("lake/.hoodie/*.deltacommit") >= 2 })
	return p
}

func TestKilledMicrobatchesResume(t *testing.T) {
	u := newUser(t)
	u.startMicrobatches().signal(os.Kill).exits(-1)
	assert.Less(t, len(u.rows("lake")), longRunRows)

	again := u.startRun()
	result := again.result()
	assert.Contains(t, again.stderr.String(), "Resuming")
	assert.Equal(t, job.Counts{RowsRead: longRunRows, RowsWritten: longRunRows}, result.Counts)
	assert.Equal(t, result.Commits, u.count("lake/.hoodie/*.deltacommit"), "no microbatch is committed twice")
	assert.Equal(t, longRunRows, len(u.rows("lake")))
	u.assertNothingIsLeft()
}

func TestInterruptedMicrobatchesSayWhatStays(t *testing.T) {
	u := newUser(t)
	p := u.startMicrobatches().signal(os.Interrupt)
	p.fails(1, "cancelled", "the table keeps")
	assert.Contains(t, p.stderr.String(), fmt.Sprintf("from %d commits", u.count("lake/.hoodie/*.deltacommit")))
	u.assertNothingIsLeft()
}

func TestAsyncPlanIsExecutedByTableCompact(t *testing.T) {
	u := newUser(t)
	u.loadVersion(1, "compaction: async")
	plan := u.loadVersion(2, "compaction: async").CompactionPlanned
	require.NotEmpty(t, plan)
	assert.Regexp(t, `(?s)`+plan+` +compaction.*lakeferry table compact`, u.table("info").printed())

	assert.Equal(t, job.Upkeep{Compactions: 1, FileGroupsCompacted: 1}, u.table("compact", "--json").result().Upkeep)
	assert.Equal(t, 1, u.count("lake/*_"+plan+".parquet"))
	assert.Equal(t, rowOfVersion(2), u.rows("lake"))
	assert.NotContains(t, u.table("info").printed(), "lakeferry table compact")
	assert.Contains(t, u.table("compact").printed(), "nothing to compact")
	u.assertNothingIsLeft()
}

func TestTimeTravelCleanAndArchive(t *testing.T) {
	u := newUser(t)
	u.env = []string{"TZ=Asia/Shanghai"}
	var commits []string
	var afterSecond time.Time
	for version := range 5 {
		commits = append(commits, u.loadVersion(version, "type: cow").Commit)
		if version == 1 {
			afterSecond = time.Now()
		}
	}
	asOf := func(when string) *process { return u.table("cat", "--format", "jsonl", "--as-of", when) }
	for when, version := range map[string]int{commits[0]: 0, afterSecond.Format(time.RFC3339Nano): 1, "2999-01-01": 4} {
		assert.Equal(t, rowOfVersion(version), strings.Fields(asOf(when).printed()), when)
	}
	assert.Contains(t, asOf("yesterday").exits(2).stderr.String(), "--as-of")

	assert.Contains(t, u.table("clean").printed(), "nothing to clean")
	u.table("clean", "--retain-for", "soon").fails(2, "--retain-for", "soon")
	cleaned := u.table("clean", "--retain-commits", "1", "--json").result().FilesCleaned
	assert.Positive(t, cleaned)
	assert.Equal(t, 5-cleaned, u.count("lake/*.parquet"))
	asOf(commits[0]).fails(1, commits[0])

	archived := u.table("archive", "--retain-commits", "1", "--archive-min", "2", "--archive-max", "3", "--json").result()
	assert.Positive(t, archived.InstantsArchived)
	assert.NotContains(t, u.table("timeline").printed(), commits[0])
	assert.Equal(t, rowOfVersion(4), u.rows("lake"))
	u.assertNothingIsLeft()
}

func TestInfoSaysWhatNeedsDoing(t *testing.T) {
	u := newUser(t)
	for version := range 5 { // async neither cleans nor archives
		u.loadVersion(version, "retainCommits: 1, compaction: async")
		if version > 0 {
			u.table("compact").exits(0)
		}
	}
	assert.Regexp(t, `clean \d+ files? .*lakeferry table clean `, u.table("info").printed())
	u.table("clean").exits(0)
	assert.NotContains(t, u.table("info").printed(), "lakeferry table clean")
}

func TestVendorsRetention(t *testing.T) {
	u := newUser(t)
	var result job.Result
	for version := range 4 {
		result = u.loadVersion(version, "retainCommits: 1, archive: {min: 1, max: 100}")
	}
	assert.Equal(t, 1, result.Compactions)
	assert.Positive(t, result.FilesCleaned)
	assert.Zero(t, result.InstantsArchived)
	assert.Regexp(t, `\b2\b.*\b101\b`, u.table("info").printed())
	assert.Equal(t, rowOfVersion(3), u.rows("lake"))
}
