package pipeline

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
	"github.com/lakeferry/lakeferry/job"
)

func TestModel(t *testing.T) { testModel(t, 0, 18, 14) }

func TestModelSoak(t *testing.T) {
	skipUnlessSoaking(t)
	testModel(t, 1000, 48, 40)
}

// testModel lives through a random life of a table for each seed, which names its subtest.
func testModel(t *testing.T, firstSeed, seeds, operations int) {
	for seed := firstSeed; seed < firstSeed+seeds; seed++ {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			l := newLife(t, seed)
			if l.noteBytes > 0 {
				l.live(operations / 3)
			} else {
				l.live(operations)
			}
		})
	}
}

type life struct {
	*world
	random *rand.Rand
	// Loads have up to mostRows rows, with keys up to keys.
	keys, mostRows, noteBytes int
	serial                    int
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newLife(t *testing.T, seed int) *life {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	l := &life{world: newWorld(t, []string{job.CopyOnWrite, job.MergeOnRead}[seed%2], []int{6, 8, 9}[seed%3]), random: random}
	l.keys, l.mostRows = oneOf(random, 5, 40, 400), oneOf(random, 8, 8, 60, 300)
	l.parallelism, l.taskMemory = oneOf(random, 1, 2, 5), oneOf(random, 0, 0, 1<<10, 16<<10)
	l.spec.Precombine = oneOf(random, "ts", "ts", "")
	l.spec.KeyScope = oneOf(random, job.KeyScopeTable, job.KeyScopePartition)
	l.spec.TargetFileSize = oneOf(random, 0, job.MinFileSize)
	l.spec.RetainCommits = oneOf(random, 1, 2, 4)
	l.spec.Archive = job.Archive{Min: l.spec.RetainCommits + 1, Max: l.spec.RetainCommits + oneOf(random, 2, 5)}
	if random.IntN(4) == 0 {
		l.spec.Options = map[string]string{"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": oneOf(random, "1", "5")}
	}
	// Megabytes in one partition are staged as finished row groups, and fill several files.
	large := seed%18 >= 16
	if large {
		l.keys, l.mostRows, l.noteBytes, l.taskMemory = 6000, 5000, 2000, oneOf(random, 0, 6<<20)
	}
	if large || random.IntN(5) == 0 {
		l.spec.PartitionBy, l.spec.KeyScope = nil, ""
	}
	t.Logf("%+v, parallelism %d, task memory %d", l.spec, l.parallelism, l.taskMemory)
	return l
}

// begin loads distinct keys, and updates some. Half the tables gain their last columns only later.
func (l *life) begin() {
	narrow := l.random.IntN(2) == 0
	for _, n := range []int{l.mostRows, l.mostRows / 8} {
		rows := l.randomRows(n, 0, "a", "b")
		for i := range rows {
			if rows[i].id = int64(i); narrow {
				rows[i].tags = 0
			}
		}
		o := l.loading(nil, rows)
		if narrow {
			o.job.Source.File.Schema = narrowSchema
		}
		l.do(o)
	}
}

func (l *life) live(operations int) {
	l.begin()
	for range operations {
		o := l.randomOperation()
		switch l.random.IntN(8) {
		case 0:
			l.suffer(o, crash)
		case 1:
			l.suffer(o, failForGood)
		case 2:
			l.suffer(o, failOnce)
		default:
			l.do(o)
		}
		l.requireHistory(l.spec.RetainCommits + 2)
		l.requireCoveredKeys()
	}
	l.do(l.maintaining(job.ServiceCompact, job.ServiceClean, job.ServiceArchive))
	l.requireTidy()
	l.requireCompacted()
	l.requireCoveredKeys()
}

func (w *world) requireCompacted() {
	for _, slice := range w.slices() {
		require.Empty(w, slice.Logs)
	}
	require.Empty(w, w.open().Timeline.Pending())
}

func (l *life) randomRows(n int, deleteShare float64, partitions ...string) []row {
	rows := make([]row, n)
	for i := range rows {
		l.serial++
		var note strings.Builder
		for note.WriteString(strconv.Itoa(l.serial)); note.Len() < l.noteBytes; {
			note.WriteString(strconv.FormatUint(l.random.Uint64(), 36))
		}
		rows[i] = row{
			id: l.random.Int64N(int64(l.keys)), p: oneOf(l.random, partitions...), ts: l.random.Int64N(4) - 1,
			note: note.String(), tags: l.random.IntN(3), deleted: l.random.Float64() < deleteShare,
		}
	}
	return rows
}

func (l *life) randomOperation() operation {
	if l.random.IntN(4) == 0 {
		services := slices.DeleteFunc([]string{oneOf(l.random, job.ServiceCompact, planOnly), job.ServiceClean, job.ServiceArchive},
			func(string) bool { return l.random.IntN(3) == 0 })
		l.Log("maintain", services)
		return l.maintaining(services...)
	}
	spec, partitions := l.spec, []string{"a", "b", "c", "d"}
	spec.Compaction = oneOf(l.random, job.CompactionSync, job.CompactionAsync, job.CompactionAsync, job.CompactionOff)
	switch kind := l.random.IntN(10); {
	case kind == 0:
		spec.Clear = true
	case kind == 1 && len(spec.PartitionBy) > 0:
		partitions = partitions[l.random.IntN(3):][:1+l.random.IntN(2)]
		for _, p := range partitions {
			spec.ClearPartitions = append(spec.ClearPartitions, "p="+p)
		}
	}
	spec.AllowEmpty = spec.Clears()
	rows := l.randomRows(l.random.IntN(l.mostRows), oneOf(l.random, 0, 0, 0.3, 1), partitions...)
	if l.random.IntN(4) == 0 {
		spec.CommitMode, spec.BatchSize = job.CommitMicrobatch, int64(1+len(rows)/(1+l.random.IntN(7)))
	}
	files := [][]row{nil}
	if len(rows) > 0 {
		files = slices.Collect(slices.Chunk(rows, 1+len(rows)/(1+l.random.IntN(4))))
	}
	padding := 0
	if l.random.IntN(12) == 0 {
		padding = 4 << 20
	}
	l.Logf("load %d rows in %d files: batch size %d, compaction %s, clear %t %v", len(rows), len(files), spec.BatchSize, spec.Compaction, spec.Clear, spec.ClearPartitions)
	return l.loadingPadded(func(h *job.Hudi) { *h = spec }, padding, files...)
}

// suffer runs an operation with a fault at a random one of its storage calls.
func (l *life) suffer(o operation, how fault) {
	points := l.fork(l.TB).pointsOf(o)
	// Half the faults strike where a reader could notice.
	at := l.random.IntN(len(points))
	if telling := tellingPoints(points); len(telling) > 0 && l.random.IntN(2) == 0 {
		at = oneOf(l.random, telling...)
	}
	l.Log(how, points[at])
	l.strike(o, how, at)
}

// pointsOf runs an operation, and lists the points at which it could have failed.
func (w *world) pointsOf(o operation) (points []storagetest.Point) {
	var mutex sync.Mutex
	w.finish(o, w.newDriver(o, func(p storagetest.Point) error {
		mutex.Lock()
		defer mutex.Unlock()
		points = append(points, p)
		return nil
	}, 1))
	return points
}

// isTelling reports whether a file is being put in place or removed, outside the run's own folder.
func isTelling(p storagetest.Point) bool {
	return (p.Call == "Move" || p.Call == "Remove") && !strings.Contains(p.Name, "/.temp/lakeferry-")
}

// tellingPoints returns the positions of those.
func tellingPoints(points []storagetest.Point) (telling []int) {
	for i, p := range points {
		if isTelling(p) {
			telling = append(telling, i)
		}
	}
	return telling
}

// A fault is what follows a failed storage call.
type fault string

const (
	failOnce    fault = "retried"
	failForGood fault = "given up"
	crash       fault = "crashed"
)

var errInjected = errors.New("the test failed this call")

// strike runs an operation whose storage fails at a point, counting from zero, and checks what that leaves.
func (w *world) strike(o operation, how fault, at int) {
	w.Helper()
	var passed atomic.Int64
	hook := func(p storagetest.Point) error {
		if n := int(passed.Add(1)) - 1; n == at || n > at && how == crash {
			return fmt.Errorf("%w: %v", errInjected, p)
		}
		return nil
	}
	if how == failOnce {
		w.finish(o, w.newDriver(o, hook, 2))
		return
	}
	d := w.newDriver(o, hook, 1)
	if err := d.execute(o.services...); err == nil {
		w.rows = w.rows.after(o.spec(), o.rows)
		w.requireRows()
	} else {
		require.ErrorIs(w, err, errInjected)
		w.acceptFailure(o, d)
	}
	if d.cleanedUp == nil {
		w.letPass(aWhile)
	}
}

// A file that grows keeps its large row groups as they are, but needs a new filter for all its keys.
func TestALargeFileGrows(t *testing.T) {
	for _, tableType := range []string{job.CopyOnWrite, job.MergeOnRead} {
		l := &life{world: newWorld(t, tableType, 6), random: rand.New(rand.NewPCG(1, 1)), keys: 1, noteBytes: 2000}
		for _, ids := range [][2]int{{0, 2500}, {2500, 2510}, {2490, 2520}} {
			rows := l.randomRows(ids[1]-ids[0], 0, "a")
			for i := range rows {
				rows[i].id = int64(ids[0] + i)
			}
			l.do(l.loading(func(h *job.Hudi) { h.Compaction = job.CompactionSync }, rows))
			l.requireCoveredKeys()
			if ids[1] == 2510 {
				require.Len(t, l.slices(), 1)
			}
		}
	}
}
