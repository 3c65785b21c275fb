//go:build interop

package interop

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

// deletable is orders with the column that marks deletes.
var deletable = typesLayout(orders.columns + ", " + deleted + " boolean")

func TestFiftyCommitsInTurns(t *testing.T) {
	eachFormat(t, deletable, bothTypes, func(t *testing.T, tb *table) { shareTable(tb, 1, 11) })
}

func TestFiftyCommitsInTurnsSoak(t *testing.T) {
	eachFormat(t, deletable, onlyMOR, func(t *testing.T, tb *table) { shareTable(tb, 2, 3) })
}

const (
	sharedCommits  = 50
	sharedRetained = 6
	rowsPerCommit  = 6
)

// A sharing is a table that Spark and Lakeferry write and maintain in turns.
type sharing struct {
	*table
	random *rand.Rand
	// commit counts the commits of rows. Each row has its commit's number in the column line.
	commit int
	// done holds the services that each side was seen to perform.
	done map[string]bool
}

// shareTable plays rounds of some microbatches, a write by Spark and a whole job. The sides take turns
// to maintain the table for a round. When it is not Spark's turn, Spark keeps its metadata table.
func shareTable(tb *table, seed uint64, microbatches int) {
	s := &sharing{table: tb, random: rand.New(rand.NewPCG(seed, uint64(tb.format))), done: map[string]bool{}}
	tb.settings = retaining(sharedRetained)
	for round := 0; s.commit < sharedCommits; round++ {
		spark, sparkMaintains := tb.spark(round/2), round%2 == 0
		s.ourTurn(microbatches, !sparkMaintains)
		past := s.mark()
		s.sparksTurn(spark, sparkMaintains, round%3 == 1)
		s.ourTurn(1, !sparkMaintains)

		tb.checkRead(spark, nil, "true", tb.rows())
		tb.checkCat()
		if tb.tableType == mor && !sparkMaintains {
			tb.checkRead(spark, readOptimised, "true", tb.rows())
		}
		s.checkPast(spark, past)
	}
	for _, side := range []string{"Spark", "Lakeferry"} {
		require.True(tb.t, s.done[side+" cleaned"] && s.done[side+" archived"], "%v", s.done)
		require.Equal(tb.t, tb.tableType == mor, s.done[side+" compacted"], "%v", s.done)
	}
	require.Contains(tb.t, tb.properties(), fmt.Sprint("hoodie.table.version=", tb.format))
}

// changes returns the rows of the next commit: a delete, and inserts or updates. If late, one has an
// ordering value that loses to a stored row, but brings a deleted key back.
func (s *sharing) changes(late bool) (rows []row) {
	s.commit++
	for i, id := range s.random.Perm(12 + s.commit/2)[:rowsPerCommit] {
		r := with(orderRows(id, id, s.commit, "changed")[0], row{"line": s.commit, deleted: i == 0})
		if late && i == 1 {
			r[ordering] = 0
		}
		rows = append(rows, r)
	}
	return rows
}

func (s *sharing) ourTurn(commits int, maintain bool) {
	var rows []row
	for range commits {
		rows = append(rows, s.changes(true)...)
	}
	result := s.upsert(rows, func(h *job.Hudi) {
		if commits > 1 {
			inBatchesOf(rowsPerCommit)(h)
		}
		if maintain {
			h.Compaction = job.CompactionSync
		} else {
			h.WriteOptions = noServices
		}
	})
	require.Equal(s.t, commits, result.Commits)
	s.record("Lakeferry", result.Compactions > 0, result.FilesCleaned > 0, result.InstantsArchived > 0)
}

func (s *sharing) sparksTurn(spark *testbed.Spark, maintain, deletesOnly bool) {
	o := withMetadata.With(noServices)
	if maintain {
		o = sparkServices(s.tableType, sharedRetained)
	}
	rows := s.changes(false)
	if deletesOnly {
		o["hoodie.datasource.write.operation"] = "delete"
		for _, r := range rows {
			r[deleted] = true
		}
	}
	first, last := s.commits()[0], s.lastCommit()
	s.sparkUpsert(spark, rows, o)

	since := func(ending string) bool {
		return slices.ContainsFunc(s.instants(ending), func(instant string) bool { return instant > last })
	}
	compacted := s.tableType == mor && since("commit")
	s.record("Spark", compacted, since("clean"), s.commits()[0] > first)
	if compacted {
		s.checkRead(spark, readOptimised, "true", s.rows())
	}
}

// noServices is understood by both sides. Spark would otherwise also execute any pending compaction.
var noServices = options{"hoodie.compact.inline": "false", "hoodie.clean.automatic": "false", "hoodie.archive.automatic": "false"}

// sparkServices has a write compact, clean and archive as early as a retention allows.
func sparkServices(tableType string, retained int) options {
	return options{
		"hoodie.compact.inline": fmt.Sprint(tableType == mor), "hoodie.compact.inline.max.delta.commits": "1",
		"hoodie.cleaner.commits.retained": fmt.Sprint(retained), "hoodie.commits.archival.batch": "1",
		"hoodie.keep.min.commits": fmt.Sprint(retained + 1), "hoodie.keep.max.commits": fmt.Sprint(retained + 2),
	}
}

func (s *sharing) record(side string, compacted, cleaned, archived bool) {
	for service, did := range map[string]bool{" compacted": compacted, " cleaned": cleaned, " archived": archived} {
		s.done[side+service] = s.done[side+service] || did
	}
}

// A mark is a point in a table's past.
type mark struct {
	instant string
	// since starts an incremental read after the instant.
	since  string
	commit int
	rows   []row
}

func (s *sharing) mark() mark {
	m := mark{instant: s.lastCommit(), since: s.lastCommit(), commit: s.commit, rows: s.rows()}
	// From version 8 on, such reads go by completion times.
	if _, completed, ok := strings.Cut(slices.Max(s.timeline("*commit")), "_"); ok {
		m.since, _, _ = strings.Cut(completed, ".")
	}
	return m
}

func (s *sharing) checkPast(spark *testbed.Spark, m mark) {
	s.t.Helper()
	s.checkRead(spark, options{"as.of.instant": m.instant}, "true", m.rows)
	s.requireCat(m.rows, "--as-of", m.instant)
	s.checkRead(spark, options{"hoodie.datasource.query.type": "incremental", "hoodie.datasource.read.begin.instanttime": m.since},
		"true", s.rowsWhere(func(r row) bool { return r["line"].(int) > m.commit }))
}
