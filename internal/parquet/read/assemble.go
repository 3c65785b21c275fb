package read

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// An assembler builds the arrays of one node from the batches that its leaves decode.
type assembler struct {
	*node
	members []*assembler
	// chunk is the first leaf below the node. Any would give the same slots.
	chunk        *chunkReader
	valid, bools bitmap
	offsets      []int32
}

// newAssembler takes a reader for each of the node's leaves.
func newAssembler(n *node, chunks []*chunkReader) *assembler {
	a := &assembler{node: n, chunk: chunks[0]}
	for _, child := range n.children {
		a.members = append(a.members, newAssembler(child, chunks))
		chunks = chunks[len(child.leaves):]
	}
	return a
}

// assemble builds an array, which its parent expects to have this length.
func (a *assembler) assemble(length int, faults *[]schema.Fault) (arrow.ArrayData, error) {
	elements := a.findSlots()
	if a.valid.length != length {
		return nil, errors.New("its parts differ in length")
	}
	buffers := []*memory.Buffer{nil}
	switch {
	case a.typ.ID() == arrow.NULL:
		return array.NewData(a.typ, length, buffers, nil, length, 0), nil
	case len(a.members) == 0:
		buffers = append(buffers, a.leafBuffers(faults)...)
	case a.typ.ID() != arrow.STRUCT:
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(a.offsets)))
	}
	if a.valid.unset > 0 {
		buffers[0] = memory.NewBufferBytes(a.valid.bits)
	}
	children := make([]arrow.ArrayData, len(a.members))
	for i, member := range a.members {
		var err error
		if children[i], err = member.assemble(elements, faults); err != nil {
			return nil, err
		}
	}
	if a.typ.ID() == arrow.MAP && children[0].Children()[0].NullN() > 0 {
		return nil, refuse("has a NULL or unreadable key in the map %q; remove that entry", a.name)
	}
	return array.NewData(a.typ, length, buffers, children, a.valid.unset, 0), nil
}

// findSlots sets the validity and a list's offsets, and returns the length of the children.
func (a *assembler) findSlots() int {
	c := a.chunk
	if c.rep == 0 && len(c.defs) == 0 {
		a.valid.setAll(c.entries)
		return c.entries
	}
	a.valid.reset(c.entries)
	if c.rep == 0 {
		for _, def := range c.allDefs() {
			a.valid.add(def >= a.defined)
		}
		return c.entries
	}
	_, isList := a.typ.(arrow.ListLikeType)
	inside, elements := a.elements(), int32(0)
	a.offsets = a.offsets[:0]
	for i, def := range c.allDefs() {
		if a.opens(c.reps[i], def) {
			a.valid.add(def >= a.defined)
			a.offsets = append(a.offsets, elements)
		}
		if inside.opens(c.reps[i], def) {
			elements++
		}
	}
	if a.offsets = append(a.offsets, elements); isList {
		return int(elements)
	}
	return a.valid.length
}

func (a *assembler) leafBuffers(faults *[]schema.Fault) []*memory.Buffer {
	c := a.chunk
	v, width := &c.values, c.width
	var rejected []schema.Fault
	if c.mend != nil {
		width = a.typ.(arrow.FixedWidthDataType).Bytes()
		v.data = c.mend(v.data, func(index int, value, reason string) {
			rejected = append(rejected, schema.Fault{Row: index, Column: c.path, Value: value, Reason: reason})
		})
	}
	v.spread(&a.valid, width)
	if len(rejected) > 0 {
		*faults = append(*faults, a.discard(rejected)...)
	}
	switch {
	case width == 0:
		return []*memory.Buffer{memory.NewBufferBytes(arrow.GetBytes(v.offsets)), memory.NewBufferBytes(v.data)}
	case a.typ.ID() == arrow.BOOL:
		a.bools.reset(len(v.data))
		for _, b := range v.data {
			a.bools.add(b != 0)
		}
		return []*memory.Buffer{memory.NewBufferBytes(a.bools.bits)}
	}
	return []*memory.Buffer{memory.NewBufferBytes(v.data)}
}

// discard makes rejected values NULL, and turns each one's place among the values into its row.
func (a *assembler) discard(rejected []schema.Fault) []schema.Fault {
	c, rejected := a.chunk, schema.FirstFaults(rejected)
	row, slot, value, next := -1, -1, -1, 0
	for i, def := range c.allDefs() {
		if c.rep == 0 || c.reps[i] == 0 {
			row++
		}
		if def >= a.slot {
			slot++
		}
		if def < a.defined {
			continue
		}
		if value++; next < len(rejected) && rejected[next].Row == value {
			rejected[next].Row = row
			bitutil.ClearBit(a.valid.bits, slot)
			a.valid.unset++
			next++
		}
	}
	return rejected
}

// A bitmap is a sequence of bits as Arrow packs them.
type bitmap struct {
	bits          []byte
	length, unset int
}

// reset makes room to add up to capacity bits.
func (b *bitmap) reset(capacity int) {
	size := (capacity + 7) / 8
	*b = bitmap{bits: slices.Grow(b.bits[:0], size)[:size]}
	clear(b.bits)
}

func (b *bitmap) setAll(length int) {
	b.reset(length)
	memory.Set(b.bits, 0xFF)
	b.length = length
}

func (b *bitmap) add(set bool) {
	var bit byte
	if set {
		bit = 1
	}
	b.bits[b.length>>3] |= bit << (b.length & 7)
	b.unset += int(1 - bit)
	b.length++
}

func (b *bitmap) isSet(i int) bool { return bitutil.BitIsSet(b.bits, i) }
