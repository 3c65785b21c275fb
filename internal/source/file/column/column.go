// Package column turns text and JSON values into Arrow arrays, in memory that the next batch reuses.
package column

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/schema/parse"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
)

// A Column collects the values of one batch. A value that does not fit still takes its place,
// as NULL or as a nested value that lacks it.
type Column struct {
	typ    arrow.DataType
	id     arrow.Type
	length int
	nulls  []int32
	// width is about how many bytes a NULL takes.
	width int

	// One of these is set: items for the elements of a list or the entries of a map.
	scalars scalars
	items   *Column
	fields  *Fields
	// offsets says where the items of each value start.
	offsets []int32

	shared *shared
	// The rest is scratch.
	walker            jsonrow.Walker
	validity, decoded []byte
	keyOrder          []int
}

// shared is what the columns of one batch have in common.
type shared struct {
	times *parse.Times
	// itemBytes is the width of all items of lists and maps, and rowStart its value before this row.
	itemBytes, rowStart int
}

func newColumn(typ arrow.DataType, shared *shared) *Column {
	c := &Column{typ: typ, id: typ.ID(), width: 8, scalars: newScalars(typ, shared.times), shared: shared}
	switch typ := typ.(type) {
	case *arrow.Decimal128Type:
		c.width = 16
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

// IsNested reports whether the column holds lists, maps or structs.
func (c *Column) IsNested() bool { return c.scalars == nil }

// AppendText adds the value that text spells, which must be UTF-8 unless the column is binary.
// Nil is NULL, and so is nothing but spaces in a column that is not text.
func (c *Column) AppendText(text []byte) *Misfit {
	if text == nil || !c.IsText() && len(bytes.TrimSpace(text)) == 0 {
		c.appendNull()
		return nil
	}
	if !c.IsNested() {
		return c.appendScalar(text)
	}
	if value, ok := c.walker.Check(text); ok {
		return c.appendJSON(value)
	}
	return c.refuse(text, "is not valid JSON; write arrays, maps and structs as JSON, or make the column a string")
}

// AppendTexts is AppendText for many values, and much faster.
func (c *Column) AppendTexts(texts [][]byte, report func(i int, misfit *Misfit)) {
	for i := 0; i < len(texts); i++ {
		if !c.IsNested() {
			run := c.scalars.addRun(texts[i:])
			c.length += run
			if i += run; i == len(texts) {
				return
			}
		}
		if misfit := c.AppendText(texts[i]); misfit != nil {
			report(i, misfit)
		}
	}
}

func (c *Column) appendScalar(text []byte) *Misfit {
	if err := c.scalars.add(text); err != nil {
		return c.refuse(text, err.Error())
	}
	c.length++
	return nil
}

func (c *Column) appendNull() {
	switch {
	case c.scalars != nil:
		c.scalars.addZero()
	case c.items != nil:
		c.offsets = append(c.offsets, int32(c.items.length))
	default:
		c.fields.endRows(1)
	}
	c.nulls = append(c.nulls, int32(c.length))
	c.length++
}

func (c *Column) refuse(value []byte, reason string) *Misfit {
	c.appendNull()
	return NewMisfit(value, reason)
}

func (c *Column) reset() {
	c.length, c.nulls = 0, emptied(c.nulls)
	switch {
	case c.scalars != nil:
		c.scalars.reset()
	case c.items != nil:
		c.offsets = append(emptied(c.offsets), 0)
		c.items.reset()
	default:
		c.fields.reset()
	}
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
	var children []arrow.ArrayData
	switch {
	case c.scalars != nil:
		for _, buffer := range c.scalars.buffers() {
			buffers = append(buffers, memory.NewBufferBytes(buffer))
		}
	case c.items != nil:
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(c.offsets)))
		children = append(children, c.items.data())
	default:
		for _, field := range c.fields.Columns {
			children = append(children, field.data())
		}
	}
	return array.NewData(c.typ, c.length, buffers, children, len(c.nulls), 0)
}
