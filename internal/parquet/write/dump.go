package write

import "encoding/binary"

// Dump appends the buffered rows to dst as they are in memory. Dumps of few rows cost far less
// than chunks do, and [Buffer.Load] joins them without decoding.
func (b *Buffer) Dump(dst []byte) []byte {
	for i := range b.leaves {
		dst = binary.AppendUvarint(dst, uint64(len(b.leaves[i].pages)))
		for _, p := range b.leaves[i].pages {
			dst = binary.AppendUvarint(dst, uint64(p.count))
			dst = binary.AppendUvarint(dst, uint64(p.levels))
			for _, part := range [][]byte{p.values, p.definitions, p.repetitions} {
				dst = append(binary.AppendUvarint(dst, uint64(len(part))), part...)
			}
		}
	}
	return dst
}

// Load adds the rows at the start of dump, which must be an intact [Buffer.Dump] of the same
// column, and returns the rest.
func (b *Buffer) Load(dump []byte) []byte {
	number := func() int {
		n, size := binary.Uvarint(dump)
		dump = dump[size:]
		return int(n)
	}
	part := func() []byte {
		size := number()
		defer func() { dump = dump[size:] }()
		return dump[:size]
	}
	for i := range b.leaves {
		l := &b.leaves[i]
		for range number() {
			count, levels := number(), number()
			values, definitions, repetitions := part(), part(), part()
			p := l.reserve(len(values))
			p.values = append(p.values, values...)
			p.repetitions = append(p.repetitions, repetitions...)
			if count == levels {
				p.define(count, l.maxDefinition)
				continue
			}
			p.spellOutDefinitions(l.maxDefinition)
			p.definitions = append(p.definitions, definitions...)
			p.count += count
			p.levels += levels
		}
	}
	return dump
}
