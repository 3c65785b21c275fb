package pipeline

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
	"github.com/lakeferry/lakeferry/job"
)

// A sleeper freezes the attempt that reaches one point of a run.
type sleeper struct {
	at     int64
	passed atomic.Int64
	// wake lets the frozen attempt run to its end, and returns its outcome. It is nil until one freezes.
	wake func() (any, error)
}

// try runs an attempt until it ends or freezes.
func (s *sleeper) try(w *world, attempt attempt) (out any, frozen bool, err error) {
	var result any
	var failed error
	var asleep atomic.Bool
	reached, released, ended := make(chan struct{}), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		result, failed = attempt(w.pipeline(func(storagetest.Point) error {
			if s.passed.Add(1)-1 == s.at {
				asleep.Store(true)
				close(reached)
			}
			if asleep.Load() {
				<-released
			}
			return nil
		}))
	}()
	select {
	case <-ended:
		return result, false, failed
	case <-reached:
		w.letPass(aWhile)
		s.wake = sync.OnceValues(func() (any, error) {
			close(released)
			<-ended
			return result, failed
		})
		return nil, true, nil
	}
}

func (s *sleeper) wakeIfFrozen() {
	if s.wake != nil {
		_, _ = s.wake() // Temporal drops the outcome of an attempt that timed out
	}
}

func TestLateAttemptsDoNoHarm(t *testing.T) { sweep(t, 2, wakeLate) }

func TestLateAttemptsDoNoHarmSoak(t *testing.T) {
	skipUnlessSoaking(t)
	sweep(t, 24, wakeLate)
}

// wakeLate retries the frozen step, and wakes the first attempt at one of several later times.
func wakeLate(t *testing.T, c sweepCase) {
	const afterAnotherRun = -1
	for _, stepsLater := range []int{0, 1, 3, afterAnotherRun} {
		t.Log("steps later:", stepsLater)
		w, s := c.start.fork(t), &sleeper{at: int64(c.at)}
		d := w.newDriver(c.operation, nil, 1)
		retry, left := d.schedule, stepsLater
		d.schedule = func(name string, attempt attempt) (any, error) {
			if s.wake == nil {
				if out, frozen, err := s.try(w, attempt); !frozen {
					return out, err
				}
			}
			defer func() {
				if left--; left == -1 {
					s.wakeIfFrozen()
				}
			}()
			return retry(name, attempt)
		}
		w.finish(c.operation, d)
		if stepsLater == afterAnotherRun {
			w.do(w.rival())
		}
		s.wakeIfFrozen()
		w.requireRows()
		w.requireHistory(3)
		w.requireRecovers()
	}
}

// rival returns a job that changes the keys of [changes] too, and runs every service.
func (w *world) rival() operation {
	o := w.loading(func(h *job.Hudi) { h.Compaction = job.CompactionSync },
		[]row{{id: 1, p: "a", note: "rival"}, {id: 2, p: "c", note: "rival"}, {id: 5, p: "c", note: "rival"}, {id: 6, p: "b", note: "rival"}})
	o.job.Name = "rival"
	return o
}

// requireRecovers checks that the next run clears away all that is left, and that it stays away.
func (w *world) requireRecovers() {
	w.Helper()
	w.letPass(aWhile)
	w.do(w.maintaining(job.ServiceCompact, job.ServiceClean, job.ServiceArchive))
	w.requireTidy()
	w.requireCompacted()
}

func TestMarkersOfEndedInstantsAreSwept(t *testing.T) {
	w := newWorld(t, job.MergeOnRead, 6)
	w.addCommits(2)
	w.do(w.maintaining(planOnly))
	instants := w.open().Timeline.Instants
	marker := func(instant string) string { return ".hoodie/.temp/" + instant + "/a/file.parquet.marker.MERGE" }
	pending := marker(instants[2].Time)
	for _, name := range []string{marker("20200101000000000"), marker(instants[1].Time), pending} {
		w.replaceFile(name, []byte{})
	}
	w.do(w.maintaining())
	require.Len(t, w.files(isTemporary), 3)
	w.letPass(days)
	w.do(w.maintaining())
	require.Equal(t, []string{pending}, w.files(isTemporary))
}
