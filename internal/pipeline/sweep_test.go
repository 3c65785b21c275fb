package pipeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
	"github.com/lakeferry/lakeferry/job"
)

// changes updates, moves, deletes and adds rows of a table that holds the ids 1 to 4. All tie in
// precombine value, so rows applied twice or out of order would show.
func changes(note string) []row {
	return []row{
		{id: 1, p: "a", note: note + " early"}, {id: 2, p: "b", note: note + " moved"},
		{id: 3, p: "b", deleted: true}, {id: 5, p: "c", note: note + " new", tags: 2},
		{id: 1, p: "a", note: note + " late"}, {id: 3, p: "a", note: note + " back"},
	}
}

// addCommits loads the ids 1 to 4 again and again, and runs no service.
func (w *world) addCommits(n int) {
	for range n {
		note := fmt.Sprint("commit ", len(w.history))
		o := w.loading(nil, []row{{id: 1, p: "a", note: note}, {id: 2, p: "a", note: note}, {id: 3, p: "b", note: note}, {id: 4, p: "b", note: note}})
		d := w.newDriver(o, nil, 1)
		d.noServices = true
		w.finish(o, d)
	}
}

// A scenario brings a table to where an operation has work to do. done checks that the work is done.
type scenario struct {
	name    string
	prepare func(*world) operation
	done    func(w, undisturbed *world)
}

func (w *world) keepLittle() { w.spec.RetainCommits, w.spec.Archive = 1, job.Archive{Min: 2, Max: 3} }

func (w *world) addObsoleteFiles() {
	w.keepLittle()
	w.addCommits(2)
	w.do(w.maintaining(job.ServiceCompact))
	w.addCommits(3)
}

var scenarios = []scenario{
	{name: "first load", prepare: func(w *world) operation { return w.loading(nil, changes("first")) }},
	{name: "upsert", prepare: func(w *world) operation {
		w.addCommits(2)
		return w.loading(nil, changes("upsert"))
	}},
	{name: "clear and load", prepare: func(w *world) operation {
		w.addCommits(2)
		return w.loading(func(h *job.Hudi) { h.Clear = true }, changes("clear"))
	}},
	{name: "microbatches", prepare: func(w *world) operation {
		w.addCommits(1)
		return w.loading(func(h *job.Hudi) { h.CommitMode, h.BatchSize, h.Clear = job.CommitMicrobatch, 2, true }, changes("microbatch"))
	}},
	{name: "compaction", prepare: func(w *world) operation {
		w.addCommits(2)
		w.do(w.maintaining(planOnly))
		w.addCommits(1)
		return w.maintaining(job.ServiceCompact)
	}, done: func(w, _ *world) { w.requireCompacted() }},
	{name: "clean", prepare: func(w *world) operation {
		w.addObsoleteFiles()
		require.Positive(w, w.fork(w.TB).do(w.maintaining(job.ServiceClean)).FilesCleaned)
		return w.maintaining(job.ServiceClean)
	}, done: func(w, undisturbed *world) {
		require.Equal(w, undisturbed.files(isData), w.files(isData))
		require.Empty(w, w.open().Timeline.Pending())
	}},
	{name: "archive", prepare: func(w *world) operation {
		w.addObsoleteFiles()
		w.do(w.maintaining(job.ServiceCompact, job.ServiceClean))
		require.Positive(w, w.fork(w.TB).do(w.maintaining(job.ServiceArchive)).InstantsArchived)
		return w.maintaining(job.ServiceArchive)
	}, done: func(w, undisturbed *world) {
		require.Equal(w, undisturbed.open().Timeline.Instants, w.open().Timeline.Instants)
	}},
}

// sweep calls test with a fork of each scenario's table, for each point of its operation. If
// sample is positive, it takes about that many, most of them where a reader could notice.
func sweep(t *testing.T, sample int, test func(t *testing.T, c sweepCase)) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			eachLayout(t, func(t *testing.T, w *world) {
				if s.name == "compaction" && w.spec.Type == job.CopyOnWrite {
					return
				}
				c := sweepCase{scenario: s, start: w, operation: s.prepare(w)}
				c.undisturbed = w.fork(t)
				points := c.undisturbed.pointsOf(c.operation)
				for _, c.at = range choosePoints(points, sample) {
					c.point = points[c.at]
					if !t.Run(fmt.Sprint(c.at, " ", c.point.Phase, " ", c.point.Call), func(t *testing.T) { t.Log(c.point); test(t, c) }) {
						return
					}
				}
			})
		})
	}
}

func choosePoints(points []storagetest.Point, sample int) []int {
	random := rand.New(rand.NewPCG(1, 1))
	all, telling := random.Perm(len(points)), tellingPoints(points)
	if sample > 0 {
		random.Shuffle(len(telling), func(i, j int) { telling[i], telling[j] = telling[j], telling[i] })
		all = slices.Concat(all[:min(len(all), sample/3)], telling[:min(len(telling), sample-sample/3)])
	}
	slices.Sort(all)
	return slices.Compact(all)
}

type sweepCase struct {
	scenario
	operation
	start, undisturbed *world
	at                 int
	point              storagetest.Point
}

func (c sweepCase) requireDone(w *world) {
	w.Helper()
	w.requireTidy()
	w.requireHistory(3)
	if c.done != nil {
		c.done(w, c.undisturbed)
	}
}

func TestEveryStorageCallMayFail(t *testing.T) { sweep(t, 4, failAtPoint) }

func TestEveryStorageCallMayFailSoak(t *testing.T) {
	skipUnlessSoaking(t)
	sweep(t, 0, failAtPoint)
}

func failAtPoint(t *testing.T, c sweepCase) {
	for _, how := range []fault{failOnce, failForGood, crash} {
		if how == crash && c.point.Phase == storagetest.Before {
			continue // it would leave what a crash at the point before does
		}
		t.Log(how)
		w := c.start.fork(t)
		w.strike(c.operation, how, c.at)
		if how != failOnce {
			w.requireHistory(3)
			w.do(c.operation)
		}
		require.Empty(t, difference(c.undisturbed.rows, w.rows))
		c.requireDone(w)
	}
}
