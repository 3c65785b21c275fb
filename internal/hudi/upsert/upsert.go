// Package upsert writes the base files and logs that package index has planned.
package upsert

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"path"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

// A Writer writes files into the folder of a write, where they wait for its commit.
type Writer struct {
	Table  *hudi.Table
	Write  hudi.Write
	Staged *stage.Reader
	// Memory bounds the changed rows that are held at once.
	Memory int
	// MoreToCome says that this process is about to commit again, and should remember the keys it writes.
	MoreToCome bool
}

// WriteFile writes one file, under a name that no other attempt has.
func (w *Writer) WriteFile(ctx context.Context, work index.Work) (timeline.WriteStat, error) {
	slice := work.Slice
	if work.Log {
		stat := slice.NewLog(w.Table, w.Write.Instant.Time)
		count(&stat, work)
		stat.Rows = stat.Inserts + stat.Updates
		err := w.create(ctx, &stat, path.Base(stat.Path), func(file io.Writer) error { return w.log(ctx, file, work) })
		return stat, err
	}
	stat := baseStat(slice)
	count(&stat, work)
	edit := edit{changes: work.Changes, rows: w.stagedRows(ctx, work.Changed), rowBytes: stage.RowBytes(work.Changed), inserts: work.Inserts}
	var err error
	if len(slice.Logs) > 0 {
		err = w.mergeSlice(ctx, &stat, work, edit)
	} else {
		err = w.withBase(ctx, slice, func(old *basefile.Reader) error { return w.rewrite(ctx, &stat, old, edit) })
	}
	return stat, err
}

func baseStat(slice hudi.Slice) timeline.WriteStat {
	return timeline.WriteStat{FileID: slice.FileID, Partition: slice.Partition, PreviousCommit: cmp.Or(slice.Instant, timeline.NoPreviousCommit)}
}

func count(stat *timeline.WriteStat, work index.Work) {
	stat.Inserts = work.Inserts.Rows()
	for _, change := range work.Changes {
		if change.Remove {
			stat.Deletes++
		} else {
			stat.Updates++
		}
	}
}

// withBase opens a slice's base file, and gives nil if it has none.
func (w *Writer) withBase(ctx context.Context, slice hudi.Slice, use func(*basefile.Reader) error) error {
	if slice.Base.Name == "" {
		return use(nil)
	}
	return basefile.With(ctx, w.Table.Store, slice.Path(slice.Base), use)
}

// create fills a durable file and notes it in stat.
func (w *Writer) create(ctx context.Context, stat *timeline.WriteStat, name string, fill func(io.Writer) error) error {
	file, err := w.Table.Store.Create(ctx, w.Write.Staged(name))
	if err != nil {
		return err
	}
	counted := &countingWriter{Writer: file}
	buffered := bufio.NewWriterSize(counted, 256<<10)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	stat.Path, stat.FileSize, stat.Written = path.Join(stat.Partition, name), counted.size, counted.size
	return cmp.Or(err, file.Close())
}

type countingWriter struct {
	io.Writer
	size int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.size += int64(n)
	return n, err
}

func (w *Writer) createBase(ctx context.Context, stat *timeline.WriteStat, rows int64, fill func(*basefile.Writer) error) error {
	instant := w.Write.Instant.Time
	id := basefile.Identity{Instant: instant, Partition: stat.Partition, Name: hudi.NewBaseFileName(stat.FileID, instant)}
	return w.create(ctx, stat, id.Name, func(file io.Writer) (err error) {
		base := basefile.NewWriter(file, w.Staged.Layout, id, int(rows))
		if w.MoreToCome {
			base.RememberKeys(int(rows))
		}
		if err = fill(base); err == nil {
			stat.Rows, err = base.Finish()
		}
		return err
	})
}
