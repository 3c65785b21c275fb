package upsert

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// A patcher replaces rows of a base file in place, a column at a time.
type patcher struct {
	layout *basefile.Layout
	base   *basefile.Writer
	old    *basefile.Reader
	donor  *write.Donor
	// replacements are in order of position.
	replacements []replacement
	// pieces hold the rows that replacements point to, with a column for each of the layout.
	// In the commit time and sequence number of fresh rows, one value serves them all.
	pieces [][]arrow.Array
	rows   []int32
}

type replacement struct {
	position, piece, row int32
}

func (w *Writer) newPatcher(ctx context.Context, base *basefile.Writer, old *basefile.Reader, e edit) (p *patcher, err error) {
	p = &patcher{layout: w.Staged.Layout, base: base, old: old}
	if p.donor, err = old.Donor(); err != nil {
		return nil, err
	}
	instant, sequence := basefile.OneString(w.Write.Instant.Time), basefile.OneString(basefile.Sequence(w.Write.Instant.Time))
	changes := slices.DeleteFunc(slices.Clone(e.changes), func(c index.Change) bool { return c.Remove || c.Position < 0 })
	p.replacements = make([]replacement, 0, len(changes))
	err = e.rows(changes, func(batch stage.Batch, changes []index.Change) error {
		picked, err := schema.Take(ctx, batch, batch.Picked)
		if err != nil {
			return err
		}
		piece := picked.Columns()
		if !e.stored {
			piece = slices.Concat([]arrow.Array{instant, sequence, piece[0], nil, nil}, piece[1:])
		}
		for row, change := range changes {
			p.replacements = append(p.replacements, replacement{change.Position, int32(len(p.pieces)), int32(row)})
		}
		p.pieces = append(p.pieces, piece)
		return nil
	})
	slices.SortFunc(p.replacements, func(a, b replacement) int { return cmp.Compare(a.position, b.position) })
	return p, err
}

func (p *patcher) value(column int, r replacement) (arrow.Array, int32) {
	values := p.pieces[r.piece][column]
	if column < basefile.KeyColumn && values.Len() == 1 {
		return values, 0
	}
	return values, r.row
}

// from returns the replacements at or after a position.
func (p *patcher) from(position int32) []replacement {
	i, _ := slices.BinarySearchFunc(p.replacements, position, func(r replacement, position int32) int { return cmp.Compare(r.position, position) })
	return p.replacements[i:]
}

// all returns the numbers of n rows.
func (p *patcher) all(n int) []int32 {
	if len(p.rows) < n {
		p.rows = stage.All(p.rows[:0], 0, n)
	}
	return p.rows[:n]
}

// patch adds a row group, which begins at position first, with some of its rows replaced.
func (p *patcher) patch(ctx context.Context, rowGroup int, first int32) error {
	rows, replacements := p.old.RowGroups()[rowGroup].Rows, p.from(first)
	replacements = replacements[:len(replacements)-len(p.from(first+int32(rows)))]
	// read emits each batch of a column with the replacements that fall in it.
	read := func(column int, emit func(stored arrow.Array, first int32, replacements []replacement) error) error {
		first, remaining := first, replacements
		return p.old.ReadGroup(ctx, rowGroup, p.layout.Fields[column:column+1], func(batch arrow.RecordBatch) error {
			end, n := first+int32(batch.NumRows()), 0
			for n < len(remaining) && remaining[n].position < end {
				n++
			}
			err := emit(batch.Column(0), first, remaining[:n])
			first, remaining = end, remaining[n:]
			return err
		})
	}
	if p.base.NeedsKeys() {
		err := read(basefile.KeyColumn, func(keys arrow.Array, _ int32, _ []replacement) error {
			p.base.AddKeys(keys, p.all(keys.Len()))
			return nil
		})
		if err != nil {
			return err
		}
	}
	return p.base.AddRowGroup(int(rows), func(chunks []write.Chunk, column int) ([]write.Chunk, error) {
		if laidOut := p.layout.Columns[column]; p.donor.Has(laidOut) {
			var err error
			if len(replacements) > 0 && column != basefile.KeyColumn {
				err = read(column, func(stored arrow.Array, first int32, replacements []replacement) error {
					return p.compare(column, stored, first, replacements)
				})
			}
			if err == nil {
				return p.base.Encoder.Copy(chunks, p.donor, rowGroup, laidOut)
			} else if !errors.Is(err, errAltered) {
				return nil, err
			}
		}
		buffer := p.layout.Columns[column].NewBuffer()
		err := read(column, func(stored arrow.Array, first int32, replacements []replacement) error {
			p.splice(buffer, column, stored, first, replacements)
			return nil
		})
		if err != nil {
			return nil, err
		}
		return p.base.Encoder.Encode(chunks, buffer), nil
	})
}

var errAltered = errors.New("a replacement alters the column")

func (p *patcher) compare(column int, stored arrow.Array, first int32, replacements []replacement) error {
	for _, r := range replacements {
		if values, row := p.value(column, r); !sameValue(stored, int(r.position-first), values, int(row)) {
			return errAltered
		}
	}
	return nil
}

// splice appends stored values to buffer, with the replacements in their places.
func (p *patcher) splice(buffer *write.Buffer, column int, stored arrow.Array, first int32, replacements []replacement) {
	rows, next := p.all(stored.Len()), int32(0)
	for _, r := range replacements {
		buffer.Append(stored, rows[next:r.position-first])
		values, row := p.value(column, r)
		buffer.Append(values, []int32{row})
		next = r.position - first + 1
	}
	buffer.Append(stored, rows[next:])
}
