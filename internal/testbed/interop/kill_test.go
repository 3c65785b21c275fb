//go:build interop

package interop

import (
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

// A moment counts files of some kind. A run is killed when it adds one.
type moment func(*table) int

var moments = map[string]moment{
	"requested": func(tb *table) int { return len(tb.timeline("*requested")) },
	"inflight":  func(tb *table) int { return len(tb.timeline("*inflight")) },
	"staged": func(tb *table) (files int) {
		_ = filepath.WalkDir(filepath.Join(tb.path, ".hoodie/.temp"), func(path string, _ fs.DirEntry, _ error) error {
			if strings.Contains(path, ".parquet") || strings.Contains(path, ".log.") {
				files++
			}
			return nil // files come and go
		})
		return files
	},
	// Readers list these files before the commit that makes them count.
	"placed":    func(tb *table) int { return len(tb.glob("r0/*.parquet")) + len(tb.glob("r0/.*.log.*")) },
	"published": func(tb *table) int { return len(tb.commits()) },
}

// kill starts a command, and ends it with SIGKILL at a moment.
func (tb *table) kill(cmd *exec.Cmd, when moment) {
	tb.t.Helper()
	var output strings.Builder
	cmd.Stderr = &output
	before := when(tb)
	require.NoError(tb.t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	// No pause, since some moments last a millisecond.
	for when(tb) <= before && len(ended) == 0 { //nolint:revive // the condition does the work
	}
	_ = cmd.Process.Kill() // the next line tells if that was too late
	require.EqualError(tb.t, <-ended, "signal: killed", "%s", &output)
}

const crashRows, crashBatch = 600, 100

// spread returns rows in many partitions, so that placing their files takes a while.
func spread(first, version int) []row {
	rows := orderRows(first, first+crashRows-1, version, "spread")
	for _, r := range rows {
		r["region"] = fmt.Sprint("r", r["id"].(int)%8)
	}
	return rows
}

// killWrite kills a job, has Spark judge what it left, and runs it again.
func killWrite(tb *table, when moment, rows []row, change func(*job.Hudi)) {
	tb.t.Helper()
	j := tb.jobFor(rows, change)
	tb.kill(tb.runCommand(j), when)
	hudi, version := j.Destination.Hudi, tb.version(rows[0])
	arrive := func(rows []row) {
		if hudi.Clear && len(rows) > 0 {
			clear(tb.model)
		}
		tb.expect(rows)
	}

	spark := tb.spark(version)
	_, seen := tb.query(spark, nil, "select * from t")
	arrived := len(slices.DeleteFunc(seen, func(r row) bool { return tb.version(r) != version }))
	tb.t.Logf("%d rows had arrived", arrived)
	if hudi.CommitMode == job.CommitMicrobatch {
		require.Zero(tb.t, arrived%crashBatch, "whole microbatches")
	} else {
		require.Contains(tb.t, []int{0, len(rows)}, arrived, "the old rows or the new")
	}
	if arrive(rows[:arrived]); len(tb.model) > 0 {
		tb.checkRead(spark, nil, "true", tb.rows())
	}

	tb.run(j)
	arrive(rows)
	tb.requireNothingPending()
	tb.checkRead(spark, nil, "true", tb.rows())
}

func (tb *table) requireNothingPending() {
	tb.t.Helper()
	completed := slices.Concat(tb.commits(), tb.instants("clean"), tb.instants("rollback"))
	require.Subset(tb.t, completed, tb.instants("*requested"))
}

// killEachKindOfWrite kills a load, an upsert, a clear-and-load, microbatches and a compaction.
func killEachKindOfWrite(tb *table, when moment) {
	killWrite(tb, when, spread(0, 1), func(*job.Hudi) {})
	killWrite(tb, when, spread(200, 2), func(*job.Hudi) {})
	killWrite(tb, when, spread(400, 3), func(h *job.Hudi) { h.Clear = true })
	killWrite(tb, when, spread(600, 4), inBatchesOf(crashBatch))
	if tb.tableType == mor {
		tb.kill(tb.command("table", "compact", tb.path), when)
		tb.checkRead(tb.spark(0), nil, "true", tb.rows())
		tb.service("compact")
		tb.requireNothingPending()
		tb.checkRead(tb.spark(0), readOptimised, "true", tb.rows())
	}
	// What a dead write left in the folders shows once the timeline starts after it.
	tb.settle(spread(0, 5)[:1])
	tb.check()
}

func TestKillsWhileFilesArePlaced(t *testing.T) {
	someFormats(t, orders, func(_ *testing.T, tb *table) { killEachKindOfWrite(tb, moments["placed"]) })
}

func TestKillsAtOtherMomentsSoak(t *testing.T) {
	t.Parallel()
	for name, shape := range map[string]struct {
		tableType string
		format    int
	}{"requested": {mor, 6}, "inflight": {mor, 8}, "staged": {cow, 9}, "published": {mor, 6}} {
		parallel(t, name, func(t *testing.T) {
			tb := newTable(t, shape.tableType, orders)
			tb.format = shape.format
			killEachKindOfWrite(tb, moments[name])
		})
	}
}

// Whoever comes next must be able to undo a dead write, and Spark goes by our markers.
func TestSparkRollsBackAKilledWrite(t *testing.T) {
	someFormats(t, orders, func(t *testing.T, tb *table) {
		tb.upsert(spread(0, 1))
		rows := spread(200, 2)
		tb.kill(tb.runCommand(tb.jobFor(rows)), moments["placed"])
		if len(tb.commits()) > 1 { // the kill lost the race
			tb.expect(rows)
		}
		tb.sparkUpsert(tb.spark(1), spread(0, 3)[:2], nil)
		tb.requireNothingPending()
		tb.settle(spread(0, 4)[:1])
		tb.check()
	})
}
