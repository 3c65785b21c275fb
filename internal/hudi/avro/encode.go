package avro

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// An Encoder writes the rows of one batch as binary datums. It is safe for concurrent use.
type Encoder struct {
	columns []columnEncoder
}

// A columnEncoder holds an array's buffers, so that a row costs no type assertion.
type columnEncoder struct {
	*node
	// validity is nil if nothing is NULL. It and a boolean's bytes begin at bit firstBit.
	validity []byte
	firstBit int
	// ints also holds the offsets of strings, lists and maps, and the bits of floats; longs those of doubles.
	ints     []int32
	longs    []int64
	decimals []decimal128.Num
	bytes    []byte
	// children are a struct's members, a list's elements, or a map's key and value.
	children []columnEncoder
}

var mapKey = &node{kind: kindString}

// Encoder returns an encoder of these arrays, one for each of the schema's columns. Their types
// may differ from Fields only in nullability and the names of elements.
func (s *Schema) Encoder(columns []arrow.Array) *Encoder {
	e := &Encoder{columns: make([]columnEncoder, len(s.columns))}
	for i, column := range s.columns {
		e.columns[i] = newColumnEncoder(column.node, columns[i])
	}
	return e
}

func newColumnEncoder(n *node, a arrow.Array) columnEncoder {
	c := columnEncoder{node: n, firstBit: a.Data().Offset()}
	if a.Len() == 0 {
		return c // an empty array may have no buffers
	}
	if a.NullN() > 0 {
		c.validity = a.NullBitmapBytes()
	}
	switch n.kind {
	case kindBoolean:
		c.bytes = a.(*array.Boolean).Data().Buffers()[1].Bytes()
	case kindInt:
		c.ints = a.(*array.Int32).Int32Values()
	case kindDate:
		c.ints = arrow.GetValues[int32](a.(*array.Date32).Data(), 1)
	case kindFloat:
		c.ints = arrow.GetValues[int32](a.(*array.Float32).Data(), 1)
	case kindLong:
		c.longs = a.(*array.Int64).Int64Values()
	case kindTimestamp:
		c.longs = arrow.GetValues[int64](a.(*array.Timestamp).Data(), 1)
	case kindDouble:
		c.longs = arrow.GetValues[int64](a.(*array.Float64).Data(), 1)
	case kindDecimal:
		c.decimals = a.(*array.Decimal128).Values()
	case kindString, kindBinary:
		c.ints = arrow.GetOffsets[int32](a.Data(), 1)
		if values := a.Data().Buffers()[2]; values != nil {
			c.bytes = values.Bytes()
		}
	case kindList:
		c.ints = arrow.GetOffsets[int32](a.Data(), 1)
		c.children = []columnEncoder{newColumnEncoder(n.children[0].node, a.(*array.List).ListValues())}
	case kindMap:
		entries := a.(*array.Map).ListValues().(*array.Struct)
		c.ints = arrow.GetOffsets[int32](a.Data(), 1)
		c.children = []columnEncoder{
			newColumnEncoder(mapKey, entries.Field(0)),
			newColumnEncoder(n.children[0].node, entries.Field(1)),
		}
	case kindStruct:
		for i, member := range n.children {
			c.children = append(c.children, newColumnEncoder(member.node, a.(*array.Struct).Field(i)))
		}
	}
	return c
}

// Append appends one row's datum to dst. The row must fit the schema: a NULL where the schema
// allows none makes a row dirty, so one that comes this far is a bug, and panics.
func (e *Encoder) Append(dst []byte, row int) []byte { return appendValues(dst, e.columns, row) }

func appendValues(dst []byte, columns []columnEncoder, row int) []byte {
	for i := range columns {
		c := &columns[i]
		if c.validity != nil && bitutil.BitIsNotSet(c.validity, c.firstBit+row) {
			if !c.nullable {
				panic("avro: NULL in a place where the schema allows none")
			}
			dst = append(dst, byte(1-c.valueBranch)<<1)
			continue
		}
		if c.inUnion {
			dst = append(dst, byte(c.valueBranch)<<1)
		}
		switch c.kind {
		case kindBoolean:
			bit := c.firstBit + row
			dst = append(dst, c.bytes[bit/8]>>(bit%8)&1)
		case kindInt, kindDate:
			dst = binary.AppendVarint(dst, int64(c.ints[row]))
		case kindLong, kindTimestamp:
			dst = binary.AppendVarint(dst, c.longs[row])
		case kindFloat:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(c.ints[row]))
		case kindDouble:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(c.longs[row]))
		case kindDecimal:
			dst = appendDecimal(dst, c.decimals[row], c.size)
		case kindString, kindBinary:
			value := c.bytes[c.ints[row]:c.ints[row+1]]
			if c.size == 0 {
				dst = binary.AppendVarint(dst, int64(len(value)))
			}
			dst = append(dst, value...)
		case kindList, kindMap:
			if start, end := c.ints[row], c.ints[row+1]; start < end {
				dst = binary.AppendVarint(dst, int64(end-start))
				for item := start; item < end; item++ {
					dst = appendValues(dst, c.children, int(item))
				}
			}
			dst = append(dst, 0)
		case kindStruct:
			dst = appendValues(dst, c.children, row)
		}
	}
	return dst
}

// appendDecimal writes big-endian two's complement in size bytes, or for size 0 as Avro bytes.
func appendDecimal(dst []byte, value decimal128.Num, size int) []byte {
	var full [16]byte
	binary.BigEndian.PutUint64(full[:], uint64(value.HighBits()))
	binary.BigEndian.PutUint64(full[8:], value.LowBits())
	if size == 0 {
		size = len(full)
		dst = binary.AppendVarint(dst, int64(size))
	}
	for ; size > len(full); size-- {
		dst = append(dst, byte(value.HighBits()>>63))
	}
	return append(dst, full[len(full)-size:]...)
}

// AppendNullableString appends a value, never NULL, of the type ["null","string"].
func AppendNullableString(dst, value []byte) []byte {
	return append(binary.AppendVarint(append(dst, 1<<1), int64(len(value))), value...)
}
