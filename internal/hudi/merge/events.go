// Package merge decides, as Hudi's readers do, which version of each row a file slice holds.
// Where releases disagree, which is only over deletes that carry a precombine value, it follows 0.15.
package merge

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/logfile"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// A Kind says what a stored entry does to its key.
type Kind uint8

// The kinds of entry.
const (
	None Kind = iota
	BaseRow
	LogRow
	Delete
	// RankedDelete loses to a logged row with a larger precombine value.
	RankedDelete
)

// An Entry is one stored row or delete. Its key and rank are valid only during the call that gets it.
type Entry struct {
	Kind Kind
	Key  string
	Rank Rank
	// Position counts the rows of the base file, or those of the logs.
	Position int
}

// A Reader reads the slices of one table.
type Reader struct {
	table  *hudi.Table
	fields []arrow.Field
	// keyFields are the record key and, if the table has them, the precombine and delete columns.
	keyFields []arrow.Field
	ranked    bool
}

// NewReader returns a reader of a table that has these fields, meta columns included.
func NewReader(table *hudi.Table, fields []arrow.Field) *Reader {
	r := &Reader{table: table, fields: fields, ranked: table.Config.MergesByPrecombine()}
	for _, column := range r.KeyColumns(fields) {
		r.keyFields = append(r.keyFields, fields[column])
	}
	return r
}

// KeyColumns returns the positions, among fields, of all that decides between the rows of a key.
func (r *Reader) KeyColumns(fields []arrow.Field) []int {
	c := r.locate(fields)
	return slices.DeleteFunc(slices.Compact([]int{c.key, c.rank, c.deleted}), func(column int) bool { return column < 0 })
}

// keyColumns are positions, or -1.
type keyColumns struct{ key, rank, deleted int }

func (r *Reader) locate(fields []arrow.Field) keyColumns {
	c := keyColumns{key: schema.Find(fields, r.fields[basefile.KeyColumn].Name), rank: -1, deleted: basefile.DeleteColumn(fields)}
	if name := r.table.Config.Precombine(); name != "" {
		if i := schema.Find(fields, name); i >= 0 && CanRank(fields[i].Type) {
			c.rank = i
		}
	}
	return c
}

// Entries visits each row of a batch that has the [Reader.KeyColumns], counting from first.
// A row that is flagged as deleted is a Delete, and any other is of the given kind.
func (r *Reader) Entries(rows arrow.RecordBatch, kind Kind, first int, visit func(Entry)) {
	c, columns := r.locate(rows.Schema().Fields()), rows.Columns()
	keys, ranks := columns[c.key].(*array.String), Ranks(rows, c.rank)
	for row := range keys.Len() {
		e := Entry{Kind: kind, Key: keys.Value(row), Rank: ranks(row), Position: first + row}
		if kind != BaseRow && basefile.IsDelete(columns, c.deleted, row) {
			e.Kind = Delete
		}
		visit(e)
	}
}

// rowEntries returns a receiver of consecutive batches that visits each row.
func (r *Reader) rowEntries(kind Kind, visit func(Entry)) func(arrow.RecordBatch) error {
	first := 0
	return func(rows arrow.RecordBatch) error {
		r.Entries(rows, kind, first, visit)
		first += int(rows.NumRows())
		return nil
	}
}

// BaseEntries visits the rows of a base file, reading only their keys and precombine values.
func (r *Reader) BaseEntries(ctx context.Context, base *basefile.Reader, visit func(Entry)) error {
	return base.ReadAll(ctx, r.keyFields, r.rowEntries(BaseRow, visit))
}

// LogEntries visits the rows and deletes of a slice's logs, in order.
func (r *Reader) LogEntries(ctx context.Context, slice hudi.Slice, visit func(Entry)) error {
	rank := r.locate(r.keyFields).rank
	ranked := r.ranked && rank >= 0
	rows := r.rowEntries(LogRow, func(e Entry) {
		if e.Kind == Delete && ranked {
			e.Kind = RankedDelete
		}
		visit(e)
	})
	return readLogs(ctx, r.table, slice, r.keyFields, rows, func(d logfile.Delete) {
		e := Entry{Kind: Delete, Key: d.Key}
		if d.Ordering != nil && ranked {
			e.Kind, e.Rank = RankedDelete, deleteRank(d.Ordering, r.keyFields[rank].Type)
		}
		visit(e)
	})
}

// LogRows emits the rows of a slice's logs, winners or not, with all the reader's fields.
func (r *Reader) LogRows(ctx context.Context, slice hudi.Slice, emit func(arrow.RecordBatch) error) error {
	return readLogs(ctx, r.table, slice, r.fields, emit, func(logfile.Delete) {})
}

// Logged is the entry that wins among a key's entries in the logs. The zero value stands for none.
type Logged struct {
	Kind     Kind
	Rank     Rank
	Position int
}

// Log takes the key's next entry into account.
func (r *Reader) Log(l *Logged, e Entry) {
	if r.ranked && l.Kind == LogRow && e.Kind != Delete && l.Rank.Above(e.Rank) {
		return
	}
	*l = Logged{Kind: e.Kind, Rank: e.Rank.Clone(), Position: e.Position}
}

// BaseWins reports whether a row of the base file stands against what is logged for its key.
func (r *Reader) BaseWins(base Rank, l Logged) bool {
	return l.Kind == None || l.Kind == LogRow && r.ranked && base.Above(l.Rank)
}
