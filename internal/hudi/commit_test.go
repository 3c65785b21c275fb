package hudi_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/huditest"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
)

var errFault = errors.New("the store failed")

func fail() error { return errFault }

func TestSecondCommitAfterAnyFailureSucceeds(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1")
		table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
			run := table.Run("r")
			w, commit := table.Stage(run, "log a/1", "base b/2")
			if err := interrupt(run, fail).Commit(t.Context(), w, commit); err != nil {
				require.ErrorIs(t, err, errFault)
			}
			require.NoError(t, run.Commit(t.Context(), w, commit))
			committed, err := run.Finish(t.Context())
			require.NoError(t, err)
			assert.Equal(t, w.Instant.Time, committed)
			assert.Len(t, table.Now().Timeline.Files(w.Instant), 3)
			assert.Len(t, table.Slices()["a/1"].Logs, 1)
			assert.Empty(t, table.Names(".temp/"))
		})
	})
}

func TestDeadWriteIsWholeOrLeavesNoFile(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1")
		table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
			w, commit := table.Stage(table.Run("dead"), "replace a/1", "base a/2")
			_ = interrupt(table.Run("dead"), fail).Commit(t.Context(), w, commit)
			pending := len(table.Now().Timeline.Pending())
			undone, err := table.Run("next").Rollback(t.Context())
			require.NoError(t, err)
			assert.Len(t, undone, pending)
			assert.Empty(t, table.Now().Timeline.Pending())
			_, replaced := table.Slices()["a/2"]
			assert.Len(t, table.Slices(), 1)
			assert.Equal(t, replaced, table.Files()[commit.WriteStats["a"][0].Path] != nil)
		})
	})
}

func TestFrozenWriterDoesNoHarmWhenItWakes(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1")
		table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
			run, logs := table.Run("frozen"), 0
			w, commit := table.Stage(run, "log a/1")
			err := interrupt(run, func() error { table.Commit("log a/1"); logs++; return nil }).Commit(t.Context(), w, commit)
			if err == nil {
				logs++
			} else {
				require.Equal(t, failure.Conflict, failure.KindOf(err), err)
			}
			_, err = run.Finish(t.Context())
			require.NoError(t, err)
			assert.Len(t, table.Slices()["a/1"].Logs, logs)
			assert.Len(t, table.Names(`\.log\.`), logs)
			assert.Empty(t, table.Now().Timeline.Pending())
		})
	})
}

func TestLateAttemptDoesNotCompleteTwice(t *testing.T) {
	table := huditest.New(t, 9)
	table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
		run := table.Run("r")
		w, commit := table.Stage(run, "base a/1")
		// The second attempt dies as soon as it has published.
		second := run
		second.Store = storagetest.Intercept(run.Store, func(p storagetest.Point) error {
			if p.Phase == storagetest.After && strings.HasSuffix(p.Name, ".deltacommit") {
				return errFault
			}
			return nil
		})
		late := interrupt(run, func() error { _ = second.Commit(t.Context(), w, commit); return nil })
		require.NoError(t, late.Commit(t.Context(), w, commit))
		assert.Len(t, table.Now().Timeline.Files(w.Instant), 3)
	})
}

func TestPlanMadeAtAnyPointOfACommitLosesNoLog(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1")
		table.Commit("log a/1")
		table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
			w, commit := table.Stage(table.Run("r"), "log a/1")
			err := interrupt(table.Run("r"), func() error { table.PlanCompaction(); return nil }).Commit(t.Context(), w, commit)
			table.PlanCompaction()
			_, _, planned, beginErr := table.Run("c").BeginCompaction(t.Context())
			require.NoError(t, beginErr)
			assert.Len(t, planned[0].Logs, map[bool]int{true: 2, false: 1}[err == nil])
		})
	})
}

func TestRivalsAllCommit(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		const writers, each = 4, 5
		var group sync.WaitGroup
		for i := range writers {
			group.Go(func() {
				run := hudi.Run{Store: table.Memory, ID: fmt.Sprint(i)}
				for done := 0; done < each; {
					now, w, err := run.Begin(t.Context(), false)
					if err == nil {
						count := fmt.Sprint(len(now.Timeline.Writes()))
						err = run.Commit(t.Context(), w, timeline.Commit{Operation: "UPSERT", Extra: map[string]string{"count": count}})
					}
					if err == nil {
						done++
					} else if !assert.Equal(t, failure.Conflict, failure.KindOf(err), err) {
						return
					}
				}
			})
		}
		group.Wait()
		now := table.Now().Timeline
		require.Len(t, now.Instants, writers*each)
		for i, write := range now.Writes() {
			commit, err := now.ReadCommit(t.Context(), write)
			require.NoError(t, err)
			assert.Equal(t, fmt.Sprint(i), commit.Extra["count"], "each write built on all before it")
			if now.V2 && i > 0 {
				assert.Greater(t, write.Completion, max(write.Time, now.Instants[i-1].Completion))
			}
		}
	})
}

func TestCompactionCompletesBesideWritesAndKeepsItsPlanIfItDies(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1")
		table.Commit("log a/1")
		assert.Equal(t, 2, table.Now().DeltaCommitsSinceCompaction())
		plan := table.PlanCompaction()
		assert.Empty(t, table.PlanCompaction())
		table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
			w, commit := table.StageCompaction(table.Run("dead"))
			table.Commit("log a/1")
			_ = interrupt(table.Run("dead"), fail).Commit(t.Context(), w, commit)
			if len(table.Now().Timeline.Pending()) > 0 {
				assert.Len(t, table.Slices()["a/1"].Logs, 2)
				table.Compact()
			}
			assert.Equal(t, plan, table.Slices()["a/1"].Instant)
			assert.Len(t, table.Slices()["a/1"].Logs, 1)
			assert.Len(t, table.Names("^a/1_"), 2)
			assert.Equal(t, 1, table.Now().DeltaCommitsSinceCompaction())
		})
	})
}

func TestAnotherProgramsPendingWorkIsLeftAlone(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1")
		table.Commit("log a/1")
		now := table.Now().Timeline
		inflight := now.Path(timeline.Instant{Time: table.PlanCompaction(), Action: timeline.ActionCompaction, State: timeline.Inflight})
		w, commit := table.StageCompaction(table.Run("r"))
		table.Put(inflight, nil)
		require.ErrorIs(t, table.Run("r").Commit(t.Context(), w, commit), hudi.ErrCompactionBusy)
		_, _, _, err := table.Run("r").BeginCompaction(t.Context())
		require.ErrorIs(t, err, hudi.ErrCompactionBusy)
		assert.Contains(t, table.Files(), inflight)

		table.Put(now.Path(timeline.Instant{Time: "29990101000000000", Action: timeline.ActionDeltaCommit}), nil)
		_, _, err = table.Run("r").Begin(t.Context(), false)
		require.ErrorContains(t, err, "unfinished deltacommit of another writer, 29990101000000000")
	})
}

func TestCommitThatSparkRollsBackIsNotPublished(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		run := table.Run("r")
		w, commit := table.Stage(run, "base a/1")
		run.Store = storagetest.Intercept(run.Store, func(p storagetest.Point) error {
			if p.Call == "Move" && p.Name == commit.WriteStats["a"][0].Path {
				for _, name := range table.Names(w.Instant.Time + ".deltacommit") {
					assert.NoError(t, table.Remove(t.Context(), name))
				}
			}
			return nil
		})
		assert.Equal(t, failure.Conflict, failure.KindOf(run.Commit(t.Context(), w, commit)))
		assert.Empty(t, table.Names(w.Instant.Time))
	})
}

func TestUpgradeIsAConflict(t *testing.T) {
	const name = ".hoodie/hoodie.properties"
	table := huditest.New(t, 8)
	w, commit := table.Stage(table.Run("r"), "base a/1")
	table.Put(name, bytes.Replace(table.Files()[name], []byte("table.version=8"), []byte("table.version=9"), 1))
	assert.Equal(t, failure.Conflict, failure.KindOf(table.Run("r").Commit(t.Context(), w, commit)))
}

func TestProgressIsCarriedForward(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		for _, entry := range [][2]string{{"a", "1"}, {"b", "é"}, {"a", "2"}} {
			w, commit := table.Stage(table.Run("r"), "base a/1")
			commit.Extra[hudi.ProgressPrefix+entry[0]] = entry[1]
			require.NoError(t, table.Run("r").Commit(t.Context(), w, commit))
		}
		table.Commit("base a/1")
		progress, err := table.Now().Progress(t.Context())
		require.NoError(t, err)
		assert.Equal(t, map[string]string{hudi.ProgressPrefix + "a": "2", hudi.ProgressPrefix + "b": "é"}, progress)
	})
}

func TestPlanHoldsNoLogOfAWriteThatDiedMeanwhile(t *testing.T) {
	table := huditest.New(t, 6)
	table.Commit("base a/1")
	table.Commit("log a/1")
	table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
		dead := table.Run("dead")
		w, commit := table.Stage(dead, "log a/1")
		dead.Store = storagetest.Intercept(dead.Store, func(p storagetest.Point) error {
			if p.Call == "Move" && strings.HasSuffix(p.Name, ".deltacommit") {
				return errFault
			}
			return nil
		})
		_, _, err := interrupt(table.Run("r"), func() error { _ = dead.Commit(t.Context(), w, commit); return nil }).PlanCompaction(t.Context())
		require.NoError(t, err)
		_, _, planned, err := table.Run("c").BeginCompaction(t.Context())
		require.NoError(t, err)
		assert.Len(t, planned[0].Logs, 1)
	})
}
