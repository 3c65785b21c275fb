package pipeline

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
	"github.com/lakeferry/lakeferry/job"
)

// smallChange is a job that updates, adds and deletes a row or two, so that the table keeps its size.
func (w *world) smallChange(commit int) operation {
	n, note := int64(commit), fmt.Sprint("commit ", commit)
	return w.loading(func(h *job.Hudi) { h.Compaction = job.CompactionSync }, []row{
		{id: 0, p: "a", ts: n, note: note}, {id: 1, p: "b", ts: n, note: note},
		{id: 100 + n, p: "a", note: note}, {id: 90 + n, p: "a", deleted: true},
	})
}

func TestATableStaysBounded(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *world) {
		w.keepLittle()
		w.requireBounded(25, 60)
	})
}

func TestATableStaysBoundedSoak(t *testing.T) {
	skipUnlessSoaking(t)
	eachTable(t, []int{6, 8, 9}, func(t *testing.T, w *world) { w.requireBounded(50, 1000) })
}

// window is enough commits to take in one that archives.
const window = 15

// requireBounded compares the files and the storage calls of the commits up to an early one and up to a late one.
func (w *world) requireBounded(early, late int) {
	var files, calls []int
	for commit := range late {
		var count atomic.Int64
		o := w.smallChange(commit)
		w.finish(o, w.newDriver(o, func(storagetest.Point) error {
			count.Add(1)
			return nil
		}, 1))
		files, calls = append(files, len(w.lake.Files())), append(calls, int(count.Load()))
	}
	w.requireTidy()
	for name, counts := range map[string][]int{"files": files, "storage calls": calls} {
		atFirst, atLast := slices.Max(counts[early-window:early]), slices.Max(counts[late-window:])
		w.Logf("%s: at most %d by commit %d, and %d by commit %d", name, atFirst, early, atLast, late)
		assert.LessOrEqual(w, atLast, atFirst*3/2, name)
	}
}

// BenchmarkThousandthCommit compares whole runs on local disk, averaged over the commits up to the 50th and the 1,000th.
func BenchmarkThousandthCommit(b *testing.B) {
	for _, tableType := range []string{job.CopyOnWrite, job.MergeOnRead} {
		for _, version := range []int{6, 9} {
			b.Run(fmt.Sprint(tableType, version), func(b *testing.B) {
				var early, late time.Duration
				for b.Loop() {
					w := newWorld(b, tableType, version)
					p := w.pipeline(nil)
					p.testLake = storage.Local(b.TempDir())
					for commit := 1; commit <= 1000; commit++ {
						d := w.newDriver(w.smallChange(commit), nil, 1)
						d.schedule = func(_ string, attempt attempt) (any, error) { return attempt(p) }
						start := time.Now()
						require.NoError(b, d.execute())
						if commit > 1000-window {
							late += time.Since(start)
						} else if commit > 50-window && commit <= 50 {
							early += time.Since(start)
						}
					}
				}
				b.ReportMetric(early.Seconds()*1000/window/float64(b.N), "ms/50th")
				b.ReportMetric(late.Seconds()*1000/window/float64(b.N), "ms/1000th")
				b.ReportMetric(late.Seconds()/early.Seconds(), "ratio")
			})
		}
	}
}
