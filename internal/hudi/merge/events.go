// Package merge decides, as Hudi's readers do, which version of each row a file slice holds.
// Where releases disagree, which is only over deletes that carry a precombine value, it follows 0.15.
package merge

import (
	"context"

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
	// keyFields are the record key and, if there is one, the precombine column.
	keyFields []arrow.Field
	ranked    bool
}

// NewReader returns a reader of a table that has these fields, meta columns included.
func NewReader(table *hudi.Table, fields []arrow.Field) *Reader {
	r := &Reader{table: table, fields: fields, keyFields: []arrow.Field{fields[basefile.KeyColumn]}, ranked: table.Config.MergesByPrecombine()}
	if name := table.Config.Precombine(); name != "" {
		if i := schema.Find(fields, name); i >= 0 && CanRank(fields[i].Type) {
			r.keyFields = append(r.keyFields, fields[i])
		}
	}
	return r
}

// rowEntries returns a receiver of batches of keyFields that visits each row.
func rowEntries(kind Kind, visit func(Entry)) func(arrow.RecordBatch) error {
	position := 0
	return func(rows arrow.RecordBatch) error {
		keys, ranks := rows.Column(0).(*array.String), Ranks(rows, 1)
		for row := range keys.Len() {
			visit(Entry{Kind: kind, Key: keys.Value(row), Rank: ranks(row), Position: position})
			position++
		}
		return nil
	}
}

// BaseEntries visits the rows of a base file, reading only their keys and precombine values.
func (r *Reader) BaseEntries(ctx context.Context, base *basefile.Reader, visit func(Entry)) error {
	return base.ReadAll(ctx, r.keyFields, rowEntries(BaseRow, visit))
}

// LogEntries visits the rows and deletes of a slice's logs, in order.
func (r *Reader) LogEntries(ctx context.Context, slice hudi.Slice, visit func(Entry)) error {
	return readLogs(ctx, r.table, slice, r.keyFields, rowEntries(LogRow, visit), func(d logfile.Delete) {
		entry := Entry{Kind: Delete, Key: d.Key}
		if d.Ordering != nil && r.ranked && len(r.keyFields) > 1 {
			entry.Kind, entry.Rank = RankedDelete, deleteRank(d.Ordering, r.keyFields[1].Type)
		}
		visit(entry)
	})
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
