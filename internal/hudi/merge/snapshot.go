package merge

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/keytable"
	"github.com/lakeferry/lakeferry/internal/hudi/logfile"
	"github.com/lakeferry/lakeferry/internal/schema"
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
	var keys keytable.Table
	var logged []Logged
	err := r.LogEntries(ctx, slice, func(e Entry) {
		number, added := keys.Add(e.Key)
		if added {
			logged = append(logged, Logged{})
		}
		r.Log(&logged[number], e)
	})
	if err != nil {
		return err
	}

	keyColumn, rankColumn := schema.Find(fields, r.keyFields[0].Name), len(fields)
	if len(r.keyFields) > 1 {
		rankColumn = schema.Find(fields, r.keyFields[1].Name)
	}
	var rows []int32
	emitWhere := func(counts func(number int, rank Rank) bool) func(arrow.RecordBatch) error {
		return func(batch arrow.RecordBatch) error {
			column, ranks := batch.Column(keyColumn).(*array.String), Ranks(batch, rankColumn)
			rows = rows[:0]
			for row := range column.Len() {
				if counts(keys.Find(column.Value(row)), ranks(row)) {
					rows = append(rows, int32(row))
				}
			}
			return emit(batch, rows)
		}
	}

	const beaten = -1
	if slice.Base.Name != "" {
		err := basefile.With(ctx, r.table.Store, slice.Path(slice.Base), func(base *basefile.Reader) error {
			return base.ReadAll(ctx, fields, emitWhere(func(number int, rank Rank) bool {
				if number < 0 {
					return true
				}
				wins := r.BaseWins(rank, logged[number])
				if wins {
					logged[number].Position = beaten
				}
				return wins
			}))
		})
		if err != nil {
			return err
		}
	}
	position := -1
	return readLogs(ctx, r.table, slice, fields, emitWhere(func(number int, _ Rank) bool {
		position++
		return logged[number].Kind == LogRow && logged[number].Position == position
	}), func(logfile.Delete) {})
}
