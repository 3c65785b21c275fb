package merge

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/keytable"
	"github.com/lakeferry/lakeferry/internal/hudi/logfile"
)

// Snapshot emits the current rows of a slice: batches of all the reader's fields, each with the
// rows of it that count. It reads the logs twice, so as to hold only their keys in memory.
func (r *Reader) Snapshot(ctx context.Context, slice hudi.Slice, emit func(batch arrow.RecordBatch, rows []int32) error) error {
	return r.snapshot(ctx, slice, r.fields, emit)
}

// Count returns the number of current rows in a slice.
func (r *Reader) Count(ctx context.Context, slice hudi.Slice) (count int64, err error) {
	if len(slice.Logs) == 0 {
		err = basefile.With(ctx, r.table.Store, slice.Path(slice.Base), func(base *basefile.Reader) error {
			count = base.Rows()
			return nil
		})
		return count, err
	}
	err = r.snapshot(ctx, slice, r.keyFields, func(_ arrow.RecordBatch, rows []int32) error {
		count += int64(len(rows))
		return nil
	})
	return count, err
}

// snapshot reads fields, among which must be keyFields.
func (r *Reader) snapshot(ctx context.Context, slice hudi.Slice, fields []arrow.Field, emit func(arrow.RecordBatch, []int32) error) error {
	logs, err := r.Winners(ctx, slice)
	if err != nil {
		return err
	}
	var rows []int32
	emitWhere := func(kind Kind, counts func(Entry) bool) func(arrow.RecordBatch) error {
		first := 0
		return func(batch arrow.RecordBatch) error {
			rows = rows[:0]
			r.Entries(batch, kind, first, func(e Entry) {
				if counts(e) {
					rows = append(rows, int32(e.Position-first))
				}
			})
			first += int(batch.NumRows())
			return emit(batch, rows)
		}
	}
	if slice.Base.Name != "" {
		err := basefile.With(ctx, r.table.Store, slice.Path(slice.Base), func(base *basefile.Reader) error {
			return base.ReadAll(ctx, fields, emitWhere(BaseRow, func(e Entry) bool { return logs.Against(e) == nil }))
		})
		if err != nil {
			return err
		}
	}
	return readLogs(ctx, r.table, slice, fields, emitWhere(LogRow, func(e Entry) bool {
		winner := logs.Logged[logs.keys.Find(e.Key)]
		return winner.Kind == LogRow && winner.Position == e.Position
	}), func(logfile.Delete) {})
}

// Winners holds the winning log entry of each key of a slice.
type Winners struct {
	Logged []Logged
	keys   keytable.Table
	reader *Reader
}

// Winners reads the keys of a slice's logs.
func (r *Reader) Winners(ctx context.Context, slice hudi.Slice) (*Winners, error) {
	w := &Winners{reader: r}
	return w, r.LogEntries(ctx, slice, func(e Entry) {
		number, added := w.keys.Add(e.Key)
		if added {
			w.Logged = append(w.Logged, Logged{})
		}
		r.Log(&w.Logged[number], e)
	})
}

// Against returns the entry that beats a row of the base file, or nil. An entry that loses is dropped.
func (w *Winners) Against(base Entry) *Logged {
	number := w.keys.Find(base.Key)
	if number < 0 {
		return nil
	}
	logged := &w.Logged[number]
	if w.reader.BaseWins(base.Rank, *logged) {
		logged.Kind = None
		return nil
	}
	return logged
}
