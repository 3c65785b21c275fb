package write

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A Buffer collects the rows of one column for one row group.
type Buffer struct {
	column *Column
	leaves []leafBuffer
	// present is scratch for the rows of an Append that are not NULL.
	present []int32
}

// NewBuffer returns an empty buffer.
func (c *Column) NewBuffer() *Buffer {
	b := &Buffer{column: c, leaves: make([]leafBuffer, len(c.leaves))}
	for i, l := range c.leaves {
		b.leaves[i].leaf = l
	}
	return b
}

// Size returns the bytes of the buffered values, and the memory that they hold.
func (b *Buffer) Size() (used, held int) {
	for i := range b.leaves {
		for j := range b.leaves[i].pages {
			p := &b.leaves[i].pages[j]
			used += len(p.values) + len(p.definitions) + len(p.repetitions)
			held += cap(p.values) + cap(p.definitions) + cap(p.repetitions)
		}
	}
	return used, held + 4*cap(b.present) + 256*len(b.leaves)
}

// Reset empties the buffer and gives up its memory.
func (b *Buffer) Reset() {
	for i := range b.leaves {
		b.leaves[i].reset()
	}
}

// Append adds the given rows of an array. It must hold no NULL where the column allows none.
func (b *Buffer) Append(values arrow.Array, rows []int32) {
	if root := b.column.root; root.children != nil {
		for _, row := range rows {
			for i := range b.leaves {
				b.leaves[i].reserve(0)
			}
			b.shred(root, values, int(row), 0, 0)
		}
		return
	}
	// Short steps keep pages near their size.
	const step = 2048
	for ; len(rows) > step; rows = rows[step:] {
		b.appendFlat(values, rows[:step])
	}
	b.appendFlat(values, rows)
}

func (b *Buffer) appendFlat(values arrow.Array, rows []int32) {
	l := &b.leaves[0]
	present := rows
	if values.NullN() > 0 {
		present = b.present[:0]
		for _, row := range rows {
			if values.IsValid(int(row)) {
				present = append(present, row)
			}
		}
		b.present = present
	}
	p := l.reserve(plainSize(l.width, values, present))
	p.values = appendPlain(p.values, l.width, values, present)
	if len(present) == len(rows) {
		p.define(len(rows), l.maxDefinition)
		return
	}
	for _, row := range rows {
		if len(present) > 0 && present[0] == row {
			present = present[1:]
			p.define(1, l.maxDefinition)
		} else {
			p.leaveOut(0, l.maxDefinition)
		}
	}
}

// shred adds one nested value, given the levels that lead to it.
func (b *Buffer) shred(n *node, values arrow.Array, i int, repetition, definition uint8) {
	if n.optional {
		if values.IsNull(i) {
			b.leaveOut(n, repetition, definition)
			return
		}
		definition++
	}
	switch values := values.(type) {
	case *array.Struct:
		for field, child := range n.children {
			b.shred(child, values.Field(field), i, repetition, definition)
		}
	case array.ListLike:
		start, end := values.ValueOffsets(i)
		if start == end {
			b.leaveOut(n, repetition, definition)
		}
		for entry := int(start); entry < int(end); entry++ {
			if m, ok := values.(*array.Map); ok {
				b.shred(n.children[0], m.Keys(), entry, repetition, definition+1)
				b.shred(n.children[1], m.Items(), entry, repetition, definition+1)
			} else {
				b.shred(n.children[0], values.ListValues(), entry, repetition, definition+1)
			}
			repetition = n.repetition
		}
	default:
		l := &b.leaves[n.firstLeaf]
		p := l.addLevel(repetition)
		row := []int32{int32(i)}
		p.values = appendPlain(slices.Grow(p.values, plainSize(l.width, values, row)+slack), l.width, values, row)
		p.define(1, l.maxDefinition)
	}
}

func (b *Buffer) leaveOut(n *node, repetition, definition uint8) {
	for i := n.firstLeaf; i < n.endLeaf; i++ {
		l := &b.leaves[i]
		l.addLevel(repetition).leaveOut(definition, l.maxDefinition)
	}
}

// addLevel starts a level in the current row's page, and returns that page.
func (b *leafBuffer) addLevel(repetition uint8) *page {
	p := &b.pages[len(b.pages)-1]
	if b.maxRepetition > 0 {
		p.repetitions = append(p.repetitions, repetition)
	}
	return p
}

func plainSize(width int, values arrow.Array, rows []int32) int {
	if width > 0 || len(rows) == 0 {
		return width * len(rows)
	}
	offsets := arrow.GetOffsets[int32](values.Data(), 1)
	size := 4 * len(rows)
	for _, row := range rows {
		size += int(offsets[row+1] - offsets[row])
	}
	return size
}

// appendPlain adds the given rows to dst, which has room for them and the slack.
func appendPlain(dst []byte, width int, values arrow.Array, rows []int32) []byte {
	if len(rows) == 0 {
		return dst
	}
	end := len(dst)
	dst = dst[:cap(dst)]
	switch values := values.(type) {
	case *array.Boolean:
		for _, row := range rows {
			dst[end] = 0
			if values.Value(int(row)) {
				dst[end] = 1
			}
			end++
		}
	case *array.Decimal128:
		numbers := values.Values()
		for _, row := range rows {
			high, low := uint64(numbers[row].HighBits()), numbers[row].LowBits()
			if width <= 8 {
				binary.BigEndian.PutUint64(dst[end:], low<<(64-8*width))
			} else {
				binary.BigEndian.PutUint64(dst[end:], high<<(128-8*width))
				binary.BigEndian.PutUint64(dst[end+width-8:], low)
			}
			end += width
		}
	case *array.String, *array.Binary:
		offsets, data := arrow.GetOffsets[int32](values.Data(), 1), bufferBytes(values, 2)
		for _, row := range rows {
			start, size := int(offsets[row]), int(offsets[row+1]-offsets[row])
			binary.LittleEndian.PutUint32(dst[end:], uint32(size))
			end += 4
			if size <= slack && start+slack <= len(data) {
				*(*[slack]byte)(dst[end:]) = [slack]byte(data[start:])
			} else {
				copy(dst[end:], data[start:start+size])
			}
			end += size
		}
	default:
		if width == 4 {
			numbers := arrow.GetValues[uint32](values.Data(), 1)
			for _, row := range rows {
				binary.LittleEndian.PutUint32(dst[end:], numbers[row])
				end += 4
			}
		} else {
			numbers := arrow.GetValues[uint64](values.Data(), 1)
			for _, row := range rows {
				binary.LittleEndian.PutUint64(dst[end:], numbers[row])
				end += 8
			}
		}
	}
	return dst[:end]
}

func bufferBytes(values arrow.Array, i int) []byte {
	if buffer := values.Data().Buffers()[i]; buffer != nil {
		return buffer.Bytes()
	}
	return nil
}
