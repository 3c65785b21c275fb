// Package column turns text and JSON values into Arrow arrays, in memory that the next batch reuses.
package column

import (
	"bytes"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/parse"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
)

// A Column collects the values of one batch. Every Append adds exactly one value, which is NULL,
// or holds a NULL, if there is an error.
type Column struct {
	id     arrow.Type
	length int
	// Each type uses its own slice. Offsets are in int32s, and booleans are in bytes.
	int32s   []int32
	int64s   []int64
	float32s []float32
	float64s []float64
	decimals []decimal128.Num
	bytes    []byte
	nulls    []int32

	precision, scale int32
	typ              arrow.DataType
	shared           *shared
	validity, packed []byte

	// items holds a list's elements or a map's entries, and fields a struct's.
	items  *Column
	fields *Fields
	walker jsonrow.Walker
	// order is scratch for sorting the keys of a map.
	order []int32
	// width is how many bytes a NULL takes.
	width int
}

// shared is what the columns of one batch have in common.
type shared struct {
	times *parse.Times
	// itemBytes is the width of all items of lists and maps, and rowStart its value before this row.
	itemBytes, rowStart int
}

func newColumn(typ arrow.DataType, shared *shared) *Column {
	c := &Column{id: typ.ID(), typ: typ, shared: shared, width: 8}
	switch typ := typ.(type) {
	case *arrow.Decimal128Type:
		c.precision, c.scale, c.width = typ.Precision, typ.Scale, 16
	case arrow.ListLikeType:
		c.items = newColumn(typ.Elem(), shared)
	case *arrow.StructType:
		c.fields = newFields(typ.Fields(), shared)
		c.width = c.fields.width
	}
	c.reset()
	return c
}

// IsText reports whether the column keeps text as it is, so that the empty string is a value.
func (c *Column) IsText() bool { return c.id == arrow.STRING || c.id == arrow.BINARY }

// IsBinary reports whether the column takes bytes that are not UTF-8.
func (c *Column) IsBinary() bool { return c.id == arrow.BINARY }

var errNotJSON = errors.New("is not valid JSON; write arrays, maps and structs as JSON, or make the column a string")

// AppendText adds the value that text spells, which must be UTF-8 unless the column is binary.
// In a column that is not text, nothing but spaces is NULL.
func (c *Column) AppendText(text []byte) *Misfit {
	err := c.appendParsed(text)
	switch {
	case err == nil:
		return nil
	case len(bytes.TrimSpace(text)) == 0:
		c.AppendNull()
		return nil
	case c.items != nil || c.fields != nil:
		if value, ok := c.walker.Check(text); ok {
			return c.AppendJSON(value)
		}
	}
	return c.refuse(text, err.Error())
}

// appendParsed adds a scalar, or nothing if there is an error.
func (c *Column) appendParsed(text []byte) error {
	switch c.id {
	case arrow.STRING, arrow.BINARY:
		c.bytes = append(c.bytes, text...)
		c.int32s = append(c.int32s, int32(len(c.bytes)))
	case arrow.INT64:
		value, err := parse.Int64(text)
		if err != nil {
			return err
		}
		c.int64s = append(c.int64s, value)
	case arrow.INT32:
		value, err := parse.Int32(text)
		if err != nil {
			return err
		}
		c.int32s = append(c.int32s, value)
	case arrow.DECIMAL128:
		value, err := parse.Decimal(text, c.precision, c.scale)
		if err != nil {
			return err
		}
		c.decimals = append(c.decimals, value)
	case arrow.DATE32:
		value, err := c.shared.times.Date(text)
		if err != nil {
			return err
		}
		c.int32s = append(c.int32s, int32(value))
	case arrow.TIMESTAMP:
		value, err := c.shared.times.Timestamp(text)
		if err != nil {
			return err
		}
		c.int64s = append(c.int64s, int64(value))
	case arrow.FLOAT64:
		value, err := parse.Float64(text)
		if err != nil {
			return err
		}
		c.float64s = append(c.float64s, value)
	case arrow.FLOAT32:
		value, err := parse.Float32(text)
		if err != nil {
			return err
		}
		c.float32s = append(c.float32s, value)
	case arrow.BOOL:
		value, err := parse.Bool(text)
		if err != nil {
			return err
		}
		if c.bytes = append(c.bytes, 0); value {
			c.bytes[c.length] = 1
		}
	default:
		return errNotJSON
	}
	c.length++
	return nil
}

// AppendNull adds NULL.
func (c *Column) AppendNull() {
	switch c.id {
	case arrow.STRING, arrow.BINARY, arrow.LIST, arrow.MAP:
		c.int32s = append(c.int32s, c.int32s[c.length])
	case arrow.INT64, arrow.TIMESTAMP:
		c.int64s = append(c.int64s, 0)
	case arrow.INT32, arrow.DATE32:
		c.int32s = append(c.int32s, 0)
	case arrow.DECIMAL128:
		c.decimals = append(c.decimals, decimal128.Num{})
	case arrow.FLOAT64:
		c.float64s = append(c.float64s, 0)
	case arrow.FLOAT32:
		c.float32s = append(c.float32s, 0)
	case arrow.BOOL:
		c.bytes = append(c.bytes, 0)
	case arrow.STRUCT:
		c.fields.EndRow()
	}
	c.nulls = append(c.nulls, int32(c.length))
	c.length++
}

// A Misfit is a value that its column cannot hold.
type Misfit struct {
	// Path leads from a struct to the value.
	Path, Value, Reason string
}

// NewMisfit returns a misfit that shows the start of a value.
func NewMisfit(value []byte, reason string) *Misfit {
	const shown = 200
	if len(value) > shown {
		return &Misfit{Value: string(bytes.ToValidUTF8(value[:shown], nil)) + "…", Reason: reason}
	}
	return &Misfit{Value: string(value), Reason: reason}
}

// In returns the misfit as seen from the struct that holds it under this name.
func (m *Misfit) In(name string) *Misfit {
	if m.Path != "" {
		name += "." + m.Path
	}
	m.Path = name
	return m
}

// Fault returns the misfit as a row's fault.
func (m *Misfit) Fault(row int) schema.Fault {
	return schema.Fault{Row: row, Column: m.Path, Value: m.Value, Reason: m.Reason}
}

func (c *Column) refuse(value []byte, reason string) *Misfit {
	c.AppendNull()
	return NewMisfit(value, reason)
}

func (c *Column) reset() {
	c.length, c.nulls, c.bytes = 0, c.nulls[:0], emptied(c.bytes)
	c.int32s, c.int64s, c.decimals = emptied(c.int32s), emptied(c.int64s), emptied(c.decimals)
	c.float32s, c.float64s = emptied(c.float32s), emptied(c.float64s)
	if c.IsText() || c.items != nil {
		c.int32s = append(c.int32s, 0)
	}
	if c.items != nil {
		c.items.reset()
	}
	if c.fields != nil {
		c.fields.reset()
	}
}

// emptied keeps a slice's memory unless it is mostly idle, as it is after one huge value.
func emptied[T any](values []T) []T {
	if cap(values) > 1<<14 && cap(values) > 8*len(values) {
		return nil
	}
	return values[:0]
}

// data returns the values, without copying them.
func (c *Column) data() arrow.ArrayData {
	buffers := []*memory.Buffer{nil}
	if len(c.nulls) > 0 {
		c.validity = bitmap(c.validity, c.length, 0xFF)
		for _, i := range c.nulls {
			bitutil.ClearBit(c.validity, int(i))
		}
		buffers[0] = memory.NewBufferBytes(c.validity)
	}
	add := func(values []byte) { buffers = append(buffers, memory.NewBufferBytes(values)) }
	var children []arrow.ArrayData
	switch c.id {
	case arrow.STRING, arrow.BINARY:
		add(arrow.GetBytes(c.int32s))
		add(c.bytes)
	case arrow.INT64, arrow.TIMESTAMP:
		add(arrow.GetBytes(c.int64s))
	case arrow.INT32, arrow.DATE32:
		add(arrow.GetBytes(c.int32s))
	case arrow.DECIMAL128:
		add(arrow.GetBytes(c.decimals))
	case arrow.FLOAT64:
		add(arrow.GetBytes(c.float64s))
	case arrow.FLOAT32:
		add(arrow.GetBytes(c.float32s))
	case arrow.BOOL:
		c.packed = bitmap(c.packed, c.length, 0)
		for i, value := range c.bytes {
			c.packed[i/8] |= value << (i % 8)
		}
		add(c.packed)
	case arrow.LIST, arrow.MAP:
		add(arrow.GetBytes(c.int32s))
		children = append(children, c.items.data())
	case arrow.STRUCT:
		for _, field := range c.fields.Columns {
			children = append(children, field.data())
		}
	}
	return array.NewData(c.typ, c.length, buffers, children, len(c.nulls), 0)
}

func bitmap(reused []byte, bits int, fill byte) []byte {
	reused = reused[:0]
	for range (bits + 7) / 8 {
		reused = append(reused, fill)
	}
	return reused
}
