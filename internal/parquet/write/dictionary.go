package write

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

const (
	maxDictionaryEntries = 1<<15 - 1
	maxDictionaryBytes   = 1 << 20
	// After this many distinct values, the dictionary is given up if it promises to overflow.
	dictionaryTrial = 1024
	slotBits        = 16
)

// A dictionary finds the distinct values of a chunk.
type dictionary struct {
	// values holds the distinct values, PLAIN encoded.
	values []byte
	// indexes holds the entry of each value of the chunk.
	indexes []uint16

	slots [1 << slotBits]uint16 // entry + 1, by hash
	// A short value is its own mark, and a longer one has its hash.
	marks  []uint64
	starts []int32 // in values
	taken  []uint16
}

func (d *dictionary) len() int { return len(d.marks) }

// build reports whether a dictionary suits the leaf's values, and if so holds it.
func (d *dictionary) build(b *leafBuffer, count int) bool {
	for _, slot := range d.taken {
		d.slots[slot] = 0
	}
	d.values, d.marks, d.starts, d.taken = d.values[:0], d.marks[:0], d.starts[:0], d.taken[:0]
	d.indexes = slices.Grow(d.indexes[:0], count)[:count]
	limit := min(count/2, maxDictionaryEntries)
	width, done, repeats := b.width, 0, 0
	mask := ^uint64(0) >> (64 - 8*min(width, 8))
	for i := range b.pages {
		values, at := b.pages[i].values[:cap(b.pages[i].values)], 0
		for end := done + b.pages[i].count; done < end; done++ {
			var mark uint64
			size, short := width, true
			switch {
			case width == 0:
				length := int(binary.LittleEndian.Uint32(values[at:]))
				size = 4 + length
				if short = length < 8; short {
					mark = binary.LittleEndian.Uint64(values[at+4:])&(1<<(8*length&63)-1) | uint64(length)<<56
				} else {
					mark = xxh3.Hash(values[at+4:at+size]) | 1<<63
				}
			case width <= 8:
				mark = binary.LittleEndian.Uint64(values[at:]) & mask
			default:
				mark, short = xxh3.Hash(values[at:at+size]), false
			}
			slot := uint16(mark * 0x9E3779B97F4A7C15 >> (64 - slotBits))
			for ; d.slots[slot] != 0; slot++ {
				entry := d.slots[slot] - 1
				if d.marks[entry] == mark && (short || d.holds(entry, values[at:at+size])) {
					break
				}
			}
			if d.slots[slot] == 0 {
				if d.len() == dictionaryTrial {
					for j := 1; j < done; j++ {
						if d.indexes[j] == d.indexes[j-1] {
							repeats++
						}
					}
					if estimateDistinct(done, repeats, count) > limit {
						return false
					}
				}
				if d.len() == limit || len(d.values)+size > maxDictionaryBytes {
					return false
				}
				d.marks, d.starts = append(d.marks, mark), append(d.starts, int32(len(d.values)))
				d.values, d.taken = append(d.values, values[at:at+size]...), append(d.taken, slot)
				d.slots[slot] = uint16(d.len())
			}
			d.indexes[done] = d.slots[slot] - 1
			at += size
		}
	}
	return d.len() > 0
}

func (d *dictionary) holds(entry uint16, value []byte) bool {
	stored := d.values[d.starts[entry]:]
	return len(stored) >= len(value) && string(stored[:len(value)]) == string(value)
}

// estimateDistinct guesses the distinct values among count, given that the first seen of them
// held dictionaryTrial distinct ones, and that some merely repeated the value before.
func estimateDistinct(seen, repeats, count int) int {
	ifSorted := dictionaryTrial * count / seen
	draws := seen - repeats
	ifShuffled := draws * draws / (2*(draws-dictionaryTrial) + 1) // the birthday problem
	return min(ifSorted, ifShuffled)
}

func (d *dictionary) indexWidth() int { return max(1, bits.Len(uint(d.len()-1))) }
