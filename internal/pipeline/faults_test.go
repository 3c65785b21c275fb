package pipeline

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
	"github.com/lakeferry/lakeferry/job"
)

func TestARowMovesAwayAndBack(t *testing.T) {
	eachTable(t, []int{6, 8, 9}, func(t *testing.T, start *world) {
		// Each bit says whether to compact after one of the loads.
		for compactions := range 8 {
			w := start.fork(t)
			for i, p := range []string{"a", "b", "a"} {
				r := row{id: 1, p: p, ts: 7, note: fmt.Sprint("load ", i)}
				w.do(w.loading(nil, []row{r}))
				if compactions>>i&1 == 1 {
					w.do(w.maintaining(job.ServiceCompact))
				}
				require.Equal(t, rowsByKey{"1": r}, w.read())
			}
		}
	})
}

func TestADeleteForgetsTheKey(t *testing.T) {
	eachTable(t, []int{6, 8, 9}, func(t *testing.T, start *world) {
		rows := []row{{id: 1, p: "a", ts: 9}, {id: 1, p: "a", ts: 1, deleted: true}, {id: 1, p: "a", ts: 0, note: "back"}}
		for _, loads := range [][][]row{{rows}, {rows[:1], rows[1:]}, {rows[:2], rows[2:]}, {rows[:1], rows[1:2], rows[2:]}} {
			w := start.fork(t)
			for _, load := range loads {
				w.do(w.loading(nil, load))
			}
			w.do(w.maintaining(job.ServiceCompact))
			require.Equal(t, rowsByKey{"1": rows[2]}, w.read())
		}
	})
}

// The compaction moves the deleted row into a base file, where it must not beat the later one.
func TestADeleteForgetsTheKeyUnderAPendingCompaction(t *testing.T) {
	eachTable(t, []int{6, 8, 9}, func(t *testing.T, w *world) {
		w.keepLittle()
		w.do(w.loading(nil, []row{{id: 1, p: "a", ts: 0}}))
		w.do(w.loading(nil, []row{{id: 1, p: "a", ts: 9}}))
		w.do(w.maintaining(planOnly))
		w.do(w.loading(nil, []row{{id: 1, p: "a", deleted: true}}))
		w.do(w.loading(nil, []row{{id: 1, p: "a", ts: 5, note: "back"}}))
		w.fork(t).do(w.maintaining(job.ServiceCompact))

		// The plan's files are superseded now, but must outlast cleaning and archiving.
		for ts := range int64(4) {
			w.do(w.loading(nil, []row{{id: 1, p: "a", ts: 5 + ts}}))
		}
		w.requireRecovers()
	})
}

func TestTheVendorsRetentionIsAccepted(t *testing.T) {
	w := newWorld(t, job.CopyOnWrite, 6)
	w.spec.RetainCommits, w.spec.Archive = 1, job.Archive{Min: 1, Max: 100}
	w.addCommits(4)
	result := w.do(w.maintaining(job.ServiceClean, job.ServiceArchive))
	assert.Positive(t, result.FilesCleaned)
	assert.Zero(t, result.InstantsArchived)
	w.requireHistory(4)
}

var damages = map[string]func(intact []byte) []byte{
	"emptied":               func([]byte) []byte { return []byte{} },
	"halved":                func(intact []byte) []byte { return intact[:len(intact)/2] },
	"a few bytes short":     func(intact []byte) []byte { return intact[:len(intact)-3] },
	"damaged at the start":  func(intact []byte) []byte { return overwritten(intact, 0, 40) },
	"damaged in the middle": func(intact []byte) []byte { return overwritten(intact, len(intact)/3, 2*len(intact)/3) },
	"damaged at the end":    func(intact []byte) []byte { return overwritten(intact, len(intact)-12, len(intact)) },
	"missing":               func([]byte) []byte { return nil },
}

func overwritten(intact []byte, from, to int) []byte {
	return slices.Concat(intact[:from], bytes.Repeat([]byte{0xff}, to-from), intact[to:])
}

func TestADamagedFileIsAnErrorNeverOtherRows(t *testing.T) {
	eachLayout(t, func(t *testing.T, start *world) {
		start.addCommits(1)
		start.do(start.loading(func(h *job.Hudi) { h.ClearPartitions = []string{"p=b"} }, []row{{id: 4, p: "b"}}))
		start.do(start.loading(nil, changes("upsert")))
		start.do(start.maintaining(planOnly))
		start.addCommits(1)

		var names []string
		for _, slice := range start.slices() {
			for _, file := range append(slice.Logs, slice.Base) {
				names = append(names, slice.Path(file))
			}
		}
		table := start.open()
		for _, instant := range table.Timeline.Instants {
			names = append(names, table.Timeline.Path(instant))
		}
		for _, name := range names {
			intact, err := storage.ReadFile(t.Context(), start.store(), name)
			require.NoError(t, err)
			for how, damage := range damages {
				if !isData(name) && how == "missing" {
					continue // see TestALostCommitStopsWriters
				}
				t.Run(path.Ext(name)+" "+how, func(t *testing.T) {
					w := start.fork(t)
					w.replaceFile(name, damage(intact))
					w.requireRightOrNamed(name)
					// Nor may a write build on it, and so hide the damage for good.
					for _, o := range []operation{w.loading(nil, changes("later")), w.maintaining(job.ServiceCompact, job.ServiceClean)} {
						d := w.newDriver(o, nil, 1)
						d.noServices = true
						if err := d.execute(o.services...); err != nil {
							requireNamed(t, err, name)
						}
						if d.result.Commit != "" {
							w.rows = w.rows.after(o.spec(), o.rows)
						}
						w.requireRightOrNamed(name)
					}
				})
			}
		}
	})
}

// replaceFile removes the file if content is nil.
func (w *world) replaceFile(name string, content []byte) {
	require.NoError(w, w.store().Remove(w.Context(), name))
	if content != nil {
		require.NoError(w, storage.WriteFile(w.Context(), w.store(), name, content))
	}
}

func (w *world) requireRightOrNamed(name string) {
	w.Helper()
	if rows, err := w.readTable(w.open()); err != nil {
		requireNamed(w, err, name)
	} else {
		require.Empty(w, difference(w.rows, rows), name)
	}
}

func requireNamed(t testing.TB, err error, name string) {
	t.Helper()
	require.ErrorContains(t, err, path.Base(name))
	require.Equal(t, failure.BadInput, failure.KindOf(err), err)
}

// To a reader, a commit whose completed file is lost is one under way. A writer must not bury it.
func TestALostCommitStopsWriters(t *testing.T) {
	eachLayout(t, func(t *testing.T, w *world) {
		w.addCommits(3)
		table := w.open()
		lost := table.Timeline.Writes()[1]
		w.replaceFile(table.Timeline.Path(lost), nil)
		w.letPass(days)
		before := w.files(isData)
		requireNamed(t, w.newDriver(w.loading(nil, changes("later")), nil, 1).execute(), lost.Time)
		assert.Equal(t, before, w.files(isData))
	})
}

func needsSpace(p storagetest.Point) bool {
	return p.Phase == storagetest.Before && slices.Contains([]string{"Create", "Write", "Sync", "MakeFolder", "Move"}, p.Call)
}

func TestAFullDiskIsOneSentenceAndChangesNothing(t *testing.T) {
	eachLayout(t, func(t *testing.T, start *world) {
		start.addCommits(2)
		o := start.loading(nil, changes("upsert"))
		for room, fits := 0, false; !fits; room++ {
			w := start.fork(t)
			var used atomic.Int64
			d := w.newDriver(o, func(p storagetest.Point) error {
				if needsSpace(p) && int(used.Add(1)) > room {
					return storage.ExplainLocal(syscall.ENOSPC, p.Name)
				}
				return nil
			}, 1)
			d.noServices = true
			err := d.execute()
			if fits = err == nil; fits {
				w.rows = w.rows.after(o.spec(), o.rows)
			} else {
				require.Equal(t, failure.BadInput, failure.KindOf(err), err)
				require.Regexp(t, `^the disk is full, so \S+ cannot be written; free some space and run the job again$`, errors.Unwrap(err).Error())
				require.Equal(t, start.open().Timeline.Instants, w.open().Timeline.Instants)
				require.Equal(t, start.files(isData), w.files(isData))
			}
			w.requireRows()
			w.requireTidy()
		}
	})
}

func TestAContradictionIsRefusedBeforeAnyWrite(t *testing.T) {
	w := newWorld(t, job.MergeOnRead, 6)
	w.addCommits(1)
	before := w.lake.Files()
	for field, contradict := range map[string]func(*job.Hudi){
		"type":         func(h *job.Hudi) { h.Type = job.CopyOnWrite },
		"primaryKey":   func(h *job.Hudi) { h.PrimaryKey = []string{"id", "note"} },
		"precombine":   func(h *job.Hudi) { h.Precombine = "note" },
		"partitionBy":  func(h *job.Hudi) { h.PartitionBy = []string{"note"} },
		"keyScope":     func(h *job.Hudi) { h.KeyScope = job.KeyScopePartition },
		"keyGenerator": func(h *job.Hudi) { h.KeyGenerator = "org.apache.hudi.keygen.NonpartitionedKeyGenerator" },
		"tableVersion": func(h *job.Hudi) { h.TableVersion = 9 },
		"options": func(h *job.Hudi) {
			h.Options = map[string]string{"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": "4"}
		},
		"writeOptions": func(h *job.Hudi) {
			h.WriteOptions = map[string]string{"hoodie.datasource.write.recordkey.field": "note"}
		},
	} {
		err := w.newDriver(w.loading(contradict, changes("refused")), func(p storagetest.Point) error {
			assert.False(t, needsSpace(p), "%s: %v", field, p)
			return nil
		}, 1).execute()
		assert.ErrorContains(t, err, "destination.hudi."+field)
		assert.Equal(t, failure.InvalidJob, failure.KindOf(err), field)
		require.True(t, maps.EqualFunc(before, w.lake.Files(), bytes.Equal), field)
	}
}
