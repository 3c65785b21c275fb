package write

import "encoding/binary"

// Dump appends the rows to dst as they are in memory. Dumps of few rows cost far less than chunks
// do, and [Rows.Load] joins them without decoding.
func (r *Rows) Dump(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(r.Count))
	for _, buffer := range r.Buffers {
		dst = buffer.dump(dst)
	}
	return dst
}

// Load adds the rows of an intact [Rows.Dump] of the same columns.
func (r *Rows) Load(dump []byte) {
	count, size := binary.Uvarint(dump)
	r.Count += int(count)
	dump = dump[size:]
	for _, buffer := range r.Buffers {
		dump = buffer.load(dump)
	}
}

func (b *Buffer) dump(dst []byte) []byte {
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

// load adds the rows at the start of dump, and returns the rest.
func (b *Buffer) load(dump []byte) []byte {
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
