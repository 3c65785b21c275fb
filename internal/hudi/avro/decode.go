package avro

import (
	"errors"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/failure"
)

// A Decoder gathers chosen columns of binary datums into batches.
type Decoder struct {
	columns []field
	wanted  []int
	output  *arrow.Schema
	// builders reaches as far as the last wanted column, and is nil for the others.
	builders []array.Builder
	reader   Reader
	rows     int
	bytes    int64
	err      error
}

// Decoder returns a decoder of the columns with these indexes, in this order.
func (s *Schema) Decoder(columns []int) *Decoder {
	d := &Decoder{columns: s.columns, wanted: append([]int(nil), columns...)}
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = s.columns[column].arrow()
		for len(d.builders) <= column {
			d.builders = append(d.builders, nil)
		}
		d.builders[column] = array.NewBuilder(memory.NewGoAllocator(), fields[i].Type)
	}
	d.output = arrow.NewSchema(fields, nil)
	return d
}

// Append adds one row, and keeps no reference to datum. After an error it adds no more rows
// until Batch is called.
func (d *Decoder) Append(datum []byte) error {
	if d.bytes += int64(len(datum)); d.err == nil && d.bytes > math.MaxInt32 {
		d.err = errors.New("a batch of Avro records exceeds 2 GiB, which Arrow's offsets cannot address")
	}
	if d.err != nil {
		return d.err
	}
	r := &d.reader
	*r = Reader{rest: datum}
	for i, builder := range d.builders {
		if builder == nil {
			r.skip(d.columns[i].node)
		} else {
			r.decode(d.columns[i].node, builder)
		}
		if i == len(d.columns)-1 {
			r.End()
		}
		if r.err != nil {
			d.err = failure.BadInput.Errorf("an Avro record is damaged at column %q: %w", d.columns[i].name, r.err)
			return d.err
		}
	}
	d.rows++
	return nil
}

// Batch returns the rows added so far, which need no Release, and starts anew.
func (d *Decoder) Batch() arrow.RecordBatch {
	built := make([]arrow.Array, len(d.builders))
	arrays := make([]arrow.Array, len(d.wanted))
	for i, column := range d.wanted {
		if built[column] == nil {
			built[column] = d.builders[column].NewArray()
		}
		if arrays[i] = built[column]; arrays[i].Len() > d.rows { // part of a damaged row
			arrays[i] = array.NewSlice(arrays[i], 0, int64(d.rows))
		}
	}
	batch := array.NewRecordBatch(d.output, arrays, int64(d.rows))
	d.rows, d.bytes, d.err = 0, 0, nil
	return batch
}

// isNull reads the branch of the union around a value, if there is one.
func (r *Reader) isNull(n *node) bool {
	switch {
	case !n.inUnion:
		return false
	case len(r.rest) > 0 && r.rest[0] == byte(n.valueBranch)<<1:
		r.rest = r.rest[1:]
		return false
	case n.nullable:
		return r.Branch(2) != n.valueBranch
	}
	r.Branch(1)
	return false
}

// decode appends exactly one value even after an error, so that nested builders stay in step.
func (r *Reader) decode(n *node, builder array.Builder) {
	if r.isNull(n) {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(r.Boolean())
	case *array.Int32Builder:
		b.Append(r.Int())
	case *array.Date32Builder:
		b.Append(arrow.Date32(r.Int()))
	case *array.Int64Builder:
		b.Append(r.Long())
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(r.Long()))
	case *array.Float32Builder:
		b.Append(r.Float())
	case *array.Float64Builder:
		b.Append(r.Double())
	case *array.Decimal128Builder:
		b.Append(r.Decimal(n.size, n.dataType.(*arrow.Decimal128Type).Precision))
	case *array.BinaryBuilder:
		b.Append(r.sized(n.size))
	case *array.StringBuilder:
		value := r.Bytes()
		if !utf8.Valid(value) {
			r.Fail(errors.New("a string is not valid UTF-8"))
		}
		b.BinaryBuilder.Append(value)
	case *array.ListBuilder:
		b.Append(true)
		for range r.Items {
			r.decode(n.children[0].node, b.ValueBuilder())
		}
	case *array.MapBuilder:
		b.Append(true)
		for range r.Items {
			r.decode(mapKey, b.KeyBuilder())
			r.decode(n.children[0].node, b.ItemBuilder())
		}
	case *array.StructBuilder:
		b.Append(true)
		for i := range n.children {
			r.decode(n.children[i].node, b.FieldBuilder(i))
		}
	}
}

func (r *Reader) skip(n *node) {
	if r.isNull(n) {
		return
	}
	switch n.kind {
	case kindBoolean:
		r.fixed(1)
	case kindFloat:
		r.fixed(4)
	case kindDouble:
		r.fixed(8)
	case kindInt, kindDate, kindLong, kindTimestamp:
		r.Long()
	case kindString, kindBinary, kindDecimal:
		r.sized(n.size)
	case kindList, kindMap:
		for range r.Items {
			if n.kind == kindMap {
				r.Bytes()
			}
			r.skip(n.children[0].node)
		}
	case kindStruct:
		for i := range n.children {
			r.skip(n.children[i].node)
		}
	}
}
