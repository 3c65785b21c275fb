package archive

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/clean"
	"github.com/lakeferry/lakeferry/internal/hudi/huditest"
	"github.com/lakeferry/lakeferry/internal/hudi/logfile"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

var tight = hudi.Retention{Commits: 1, ArchiveMin: 2, ArchiveMax: 2, CompactAfter: 1}

func archived(t *testing.T, table huditest.Table) int {
	instants, err := Run(t.Context(), table.Run("archiver"), tight)
	require.NoError(t, err)
	return instants
}

// inArchive counts the instants that the archive holds, each of which must have had three files.
func inArchive(t *testing.T, table huditest.Table) (instants int) {
	history, err := table.Now().Timeline.ReadHistory(t.Context())
	require.NoError(t, err)
	for _, file := range history.Files {
		assert.Len(t, table.Files()[history.Path(file.Name)], int(file.Size))
		require.NoError(t, history.Read(t.Context(), file, timeline.HistoryFields, func(batch arrow.RecordBatch) error {
			instants += int(batch.NumRows())
			return nil
		}))
	}
	entries := 0
	for _, name := range table.Names(".commits_.archive") {
		content := table.Files()[name]
		blocks, err := logfile.Blocks(bytes.NewReader(content), int64(len(content)), name)
		require.NoError(t, err)
		for _, block := range blocks {
			assert.NotRegexp(t, `[\[,]"string"|"(items|values)":"string"`, block.Schema, "Hudi's upgrade needs Java's strings")
			require.NoError(t, block.Records(func([]byte) error { entries++; return nil }))
		}
	}
	return instants + entries/3
}

func TestStopRules(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, start huditest.Table) {
		start.Commit("base a/1", "base b/2")
		start.Commit("log a/1")
		for name, c := range map[string]struct {
			want    int
			prepare func(huditest.Table, *hudi.Retention)
		}{
			"none":               {4, func(huditest.Table, *hudi.Retention) {}},
			"few writes":         {0, func(_ huditest.Table, r *hudi.Retention) { r.ArchiveMax = 6 }},
			"retained by time":   {0, func(_ huditest.Table, r *hudi.Retention) { r.For = time.Hour }},
			"compaction trigger": {1, func(_ huditest.Table, r *hudi.Retention) { r.CompactAfter = 5 }},
			"pending plan":       {0, func(table huditest.Table, _ *hudi.Retention) { table.PlanCompaction() }},
			"uncleaned replace":  {2, func(table huditest.Table, _ *hudi.Retention) { table.Commit("replace b/2") }},
			"savepoint": {1, func(table huditest.Table, _ *hudi.Retention) {
				now := table.Now().Timeline
				table.Put(now.Path(timeline.Instant{Time: now.Writes()[1].Time, Action: timeline.ActionSavepoint, State: timeline.Inflight}), nil)
			}},
		} {
			table, retention := start.Fork(), tight
			c.prepare(table, &retention)
			for range 4 {
				table.Commit("base a/1")
			}
			instants, err := Plan(t.Context(), table.Now(), retention)
			require.NoError(t, err)
			assert.Len(t, instants, c.want, name)
		}
	})
}

func TestNewestHolderOfProgressStays(t *testing.T) {
	table := huditest.New(t, 6)
	table.Commit("base a/1")
	w, commit := table.Stage(table.Run("r"), "base a/1")
	commit.Extra[hudi.ProgressPrefix+"job"] = "7"
	require.NoError(t, table.Run("r").Commit(t.Context(), w, commit))
	for _, year := range []string{"2996", "2997", "2998", "2999"} {
		table.Put(".hoodie/"+year+"0101000000000.deltacommit", []byte(`{"operationType": "UPSERT"}`))
	}
	assert.Equal(t, 1, archived(t, table))
}

func TestFilesStayFewAndNoInstantIsLost(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		table.Commit("base a/1", "base b/2")
		table.Commit("replace b/2")
		total := 0
		for range 110 {
			table.Commit("base a/1")
			_, err := clean.Run(t.Context(), table.Run("cleaner"), tight)
			require.NoError(t, err)
			total += archived(t, table)
			require.Less(t, len(table.Files()), 50)
		}
		assert.Len(t, table.Now().Timeline.Writes(), 2)
		assert.Equal(t, total, inArchive(t, table))
		assert.Len(t, table.Slices(), 1)
	})
}

func TestArchiverThatDiesOrFreezesLosesAndDoublesNothing(t *testing.T) {
	huditest.EachLayout(t, func(t *testing.T, table huditest.Table) {
		// The next archiving merges files.
		const commits = 2 + mergeCount
		for i := range commits {
			archived(t, table)
			table.Commit(map[bool]string{true: "base a/1", false: "log a/1"}[i%5 == 0])
		}
		want := table.Slices()["a/1"]
		for _, fault := range []error{errors.New("killed"), nil} {
			table.AtEachPoint(func(table huditest.Table, interrupt func(hudi.Run, func() error) hudi.Run) {
				rival := func() {
					assert.Equal(t, want, table.Slices()["a/1"])
					table.Commit("base b/2")
					archived(t, table)
				}
				_, err := Run(t.Context(), interrupt(table.Run("first"), func() error {
					if fault == nil {
						rival()
					}
					return fault
				}), tight)
				if fault == nil {
					require.NoError(t, err)
				}
				rival()
				assert.Equal(t, commits+len(table.Names("^b/2_"))-2, inArchive(t, table))
				assert.Len(t, table.Now().Timeline.Instants, 2)
			})
		}
	})
}

func TestSparksArchiveIsMergedUnlessItIsCutOff(t *testing.T) {
	var sparks bytes.Buffer
	log := logfile.NewWriter(&sparks, "", `"null"`)
	require.NoError(t, errors.Join(log.Append(nil), log.Close()))
	table := huditest.New(t, 6)
	for version := 1; version < mergeCount; version++ {
		table.Commit("base a/1")
		table.Put(fmt.Sprintf(".hoodie/archived/"+logName, version), sparks.Bytes())
	}
	damaged, name := table.Fork(), table.Names("archived/")[0]
	damaged.Put(name, sparks.Bytes()[:sparks.Len()-1])
	_, err := Run(t.Context(), damaged.Run("r"), tight)
	require.ErrorContains(t, err, name)

	archived(t, table)
	require.Len(t, table.Names("archived/"), 1)
	assert.Equal(t, mergeCount-1, bytes.Count(table.Files()[table.Names("archived/")[0]], sparks.Bytes()))
}
