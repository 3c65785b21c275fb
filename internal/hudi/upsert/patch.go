package upsert

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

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
	// replacements are in order of position, one for each change.
	replacements []replacement
	// values holds, for each column of the layout, the pieces that replacements point into.
	// The commit time and sequence number have one piece of one row, which serves them all.
	values [][]arrow.Array
	rows   []int32
}

type replacement struct {
	position, piece, row int32
}

func (w *Writer) newPatcher(ctx context.Context, base *basefile.Writer, old *basefile.Reader, work index.Work) (p *patcher, err error) {
	layout, instant := w.Staged.Layout, w.Write.Instant.Time
	p = &patcher{layout: layout, base: base, old: old, values: make([][]arrow.Array, len(layout.Fields))}
	if p.donor, err = old.Donor(); err != nil {
		return nil, err
	}
	p.values[basefile.CommitTimeColumn] = []arrow.Array{oneString(instant)}
	p.values[basefile.SequenceColumn] = []arrow.Array{oneString(basefile.Sequence(instant))}
	piece := int32(0)
	err = w.readChanges(ctx, work.Segments, nil, work.Changes, func(batch stage.Batch, changes []index.Change) error {
		picked, err := schema.Take(ctx, batch, batch.Picked)
		if err != nil {
			return err
		}
		p.values[basefile.KeyColumn] = append(p.values[basefile.KeyColumn], picked.Column(0))
		for i, values := range picked.Columns()[1:] {
			p.values[basefile.MetaColumns+i] = append(p.values[basefile.MetaColumns+i], values)
		}
		for row, change := range changes {
			p.replacements = append(p.replacements, replacement{change.Position, piece, int32(row)})
		}
		piece++
		return nil
	})
	slices.SortFunc(p.replacements, func(a, b replacement) int { return cmp.Compare(a.position, b.position) })
	return p, err
}

func oneString(value string) arrow.Array {
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	builder.Append(value)
	return builder.NewArray()
}

func (p *patcher) value(column int, r replacement) (arrow.Array, int32) {
	if column < basefile.KeyColumn {
		return p.values[column][0], 0
	}
	return p.values[column][r.piece], r.row
}

// patch adds a row group, which begins at position first, with some of its rows replaced.
func (p *patcher) patch(ctx context.Context, rowGroup int, first int32, replacements []replacement) error {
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
	return p.base.AddRowGroup(int(p.old.RowGroups()[rowGroup].Rows), func(chunks []write.Chunk, column int) ([]write.Chunk, error) {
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
	if len(p.rows) < stored.Len() {
		p.rows = stage.All(p.rows[:0], 0, stored.Len())
	}
	next := int32(0)
	for _, r := range replacements {
		buffer.Append(stored, p.rows[next:r.position-first])
		values, row := p.value(column, r)
		buffer.Append(values, []int32{row})
		next = r.position - first + 1
	}
	buffer.Append(stored, p.rows[next:stored.Len()])
}
