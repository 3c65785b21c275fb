// Package upsert writes the base files and logs that package index has planned.
package upsert

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"path"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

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
}

// WriteFile writes one file, under a name that no other attempt has.
func (w *Writer) WriteFile(ctx context.Context, work index.Work) (timeline.WriteStat, error) {
	slice := work.Slice
	stat := timeline.WriteStat{FileID: slice.FileID, Partition: slice.Partition, PreviousCommit: slice.Instant}
	for _, change := range work.Changes {
		if change.Remove {
			stat.Deletes++
		} else {
			stat.Updates++
		}
	}
	var err error
	switch {
	case slice.Instant == "":
		rows := int(stage.Count(work.Segments))
		stat.PreviousCommit, stat.Inserts = timeline.NoPreviousCommit, int64(rows-bitutil.CountSetBits(work.Omit, 0, rows))
		err = w.createBase(ctx, &stat, stat.Inserts, func(base *basefile.Writer) error { return w.insert(ctx, base, work) })
	case w.Table.Config.Type() == hudi.MergeOnRead && !work.Rewrite:
		log := slice.NewLog(w.Table, w.Write.Instant.Time)
		name := log.LogFiles[0]
		stat.PreviousCommit, stat.Rows = log.PreviousCommit, stat.Updates
		stat.LogVersion, stat.BaseFile, stat.LogFiles = log.LogVersion, log.BaseFile, log.LogFiles
		err = w.create(ctx, &stat, name, func(file io.Writer) error { return w.log(ctx, file, work) })
	case len(slice.Logs) > 0:
		err = w.mergeSlice(ctx, &stat, work)
	default:
		err = basefile.With(ctx, w.Table.Store, slice.Path(slice.Base), func(old *basefile.Reader) error {
			return w.createBase(ctx, &stat, old.Rows(), func(base *basefile.Writer) error { return w.rewrite(ctx, base, old, work) })
		})
	}
	return stat, err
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
		if err = fill(base); err == nil {
			stat.Rows, err = base.Finish()
		}
		return err
	})
}

// insert copies the segments from which no row is omitted, and decodes only the others.
func (w *Writer) insert(ctx context.Context, base *basefile.Writer, work index.Work) error {
	omit, first := slices.Clone(work.Omit), 0
	for _, segment := range work.Segments {
		if rows := int(segment.Rows); bitutil.CountSetBits(omit, first, rows) == 0 {
			if err := w.Staged.CopyTo(ctx, base, segment); err != nil {
				return err
			}
			bitutil.SetBitsTo(omit, int64(first), int64(rows), true)
		}
		first += int(segment.Rows)
	}
	remaining := func(dst []int32, first int64, n int) []int32 {
		if bitutil.CountSetBits(omit, int(first), n) == n {
			return dst
		}
		for row := range n {
			if bitutil.BitIsNotSet(omit, int(first)+row) {
				dst = append(dst, int32(row))
			}
		}
		return dst
	}
	return w.Staged.Read(ctx, work.Segments, nil, remaining, func(batch stage.Batch) error { return base.AddFresh(batch, batch.Picked) })
}

// readChanges emits the staged rows of some changes, which are in order of row, with those changes.
func (w *Writer) readChanges(ctx context.Context, segments []stage.Segment, columns []int, changes []index.Change,
	emit func(stage.Batch, []index.Change) error,
) error {
	rows := make([]int64, len(changes))
	for i, change := range changes {
		rows[i] = change.Row
	}
	return w.Staged.Read(ctx, segments, columns, stage.Listed(rows), func(batch stage.Batch) error {
		batchChanges := changes[:len(batch.Picked)]
		changes = changes[len(batch.Picked):]
		return emit(batch, batchChanges)
	})
}

// addReplacements adds the rows of the changes that are not removals.
func (w *Writer) addReplacements(ctx context.Context, base *basefile.Writer, segments []stage.Segment, changes []index.Change) error {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c index.Change) bool { return c.Remove })
	return w.readChanges(ctx, segments, nil, changes, func(batch stage.Batch, _ []index.Change) error {
		return base.AddFresh(batch, batch.Picked)
	})
}
