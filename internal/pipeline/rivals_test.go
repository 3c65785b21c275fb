package pipeline

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
	"github.com/lakeferry/lakeferry/job"
)

func TestAFrozenRunYieldsToARival(t *testing.T) { sweep(t, 2, meetRival) }

func TestAFrozenRunYieldsToARivalSoak(t *testing.T) {
	skipUnlessSoaking(t)
	sweep(t, 24, meetRival)
}

// meetRival runs another job from start to end while the run is frozen. Both must land, and the
// table must be as if the rival had come between two of the run's commits.
func meetRival(t *testing.T, c sweepCase) {
	for _, frozenFor := range []time.Duration{aWhile, days} {
		t.Log("frozen for", frozenFor)
		meetRivalAfter(t, c, frozenFor)
	}
}

func meetRivalAfter(t *testing.T, c sweepCase, frozenFor time.Duration) {
	w, s := c.start.fork(t), &sleeper{at: int64(c.at)}
	spec, rival := c.spec(), w.rival()
	d := w.newDriver(c.operation, nil, 1)
	d.onCommit = func(string) {}
	plain := d.schedule
	d.schedule = func(name string, attempt attempt) (any, error) {
		if s.wake != nil {
			return plain(name, attempt)
		}
		out, frozen, err := s.try(w, attempt)
		if !frozen {
			return out, err
		}
		w.acceptFailure(c.operation, &driver{result: d.result})
		w.letPass(frozenFor)
		w.do(rival)
		if out, err = s.wake(); err != nil && failure.KindOf(err) == "" {
			return plain(name, attempt)
		}
		return out, err
	}
	require.NoError(t, d.execute(c.services...))
	require.NoError(t, d.result.Check())
	if s.wake == nil {
		t.Skip("this run made fewer calls")
	}

	batch := max(1, len(c.rows))
	if spec.BatchSize > 0 {
		batch = int(spec.BatchSize)
	}
	allowed := []rowsByKey{c.start.rows.after(rival.spec(), rival.rows).after(spec, c.rows)}
	for n := batch; n <= len(c.rows); n += batch {
		allowed = append(allowed, c.start.rows.after(spec, c.rows[:n]).after(rival.spec(), rival.rows).after(rival.spec(), c.rows[n:]))
	}
	w.requireOneOf(allowed)
	w.requireRecovers()
}

// A staller makes concurrent runs stall at random, for so long that the others take them for dead.
type staller struct {
	lake    *storagetest.Memory
	random  *rand.Rand
	changed *sync.Cond
	// calls counts those of all runs, and awake the runs that neither stall nor have ended.
	calls, awake, stallsLeft int
}

// hook returns the storage hook of one run.
func (s *staller) hook() func(storagetest.Point) error {
	stalled := false
	return func(p storagetest.Point) error {
		s.changed.L.Lock()
		defer s.changed.L.Unlock()
		s.calls++
		s.changed.Broadcast()
		if stalled || s.stallsLeft == 0 || !isTelling(p) || s.random.IntN(12) > 0 {
			return nil
		}
		s.lake.Age(aWhile)
		stalled, s.awake, s.stallsLeft = true, s.awake-1, s.stallsLeft-1
		for until := s.calls + s.random.IntN(600); s.calls < until && s.awake > 0; {
			s.changed.Wait()
		}
		stalled, s.awake = false, s.awake+1
		return nil
	}
}

func (s *staller) endRun() {
	s.changed.L.Lock()
	defer s.changed.L.Unlock()
	s.awake--
	s.changed.Broadcast()
}

func TestRunsAtOnceAllLand(t *testing.T) { testRunsAtOnce(t, 2) }

func TestRunsAtOnceAllLandSoak(t *testing.T) {
	skipUnlessSoaking(t)
	testRunsAtOnce(t, 30)
}

func testRunsAtOnce(t *testing.T, seeds uint64) {
	eachLayout(t, func(t *testing.T, start *world) {
		for seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { start.fork(t).runAtOnce(seed) })
		}
	})
}

func (w *world) runAtOnce(seed uint64) {
	const jobs = 3
	w.keepLittle()
	s := &staller{
		lake: w.lake, random: rand.New(rand.NewPCG(seed, 0)), changed: sync.NewCond(new(sync.Mutex)),
		awake: jobs, stallsLeft: int(seed%2) * 15,
	}
	var all errgroup.Group
	for i := range int64(jobs) {
		// Each job has keys of its own in the same files, and one that they all compete for.
		rows := []row{{id: 0, p: "a", ts: i}, {id: 10 + i, p: "a"}, {id: 20 + i, p: "b"}, {id: 10 + i, p: "b", note: "moved"}}
		o := w.loading(func(h *job.Hudi) {
			if h.Compaction = job.CompactionSync; i > 0 {
				h.CommitMode, h.BatchSize = job.CommitMicrobatch, i
			}
		}, rows)
		o.job.Name = fmt.Sprint("job", i)
		w.rows = w.rows.after(o.spec(), rows)
		d := w.newDriver(o, s.hook(), 3)
		d.onCommit = func(string) {}
		all.Go(func() error {
			defer s.endRun()
			return d.execute()
		})
	}
	require.NoError(w, all.Wait())
	w.requireRows()
	w.requireRecovers()
}
