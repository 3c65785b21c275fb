// Package keytable numbers record keys. Unlike a map, it holds no pointer and makes no allocation for each.
package keytable

import (
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"
)

// A Table gives each distinct key a number, counting from zero. The zero Table is empty.
type Table struct {
	// A slot holds the upper half of a key's hash above its number + 1.
	slots []uint64
	text  []byte
	ends  []int
}

// Len returns the number of keys.
func (t *Table) Len() int { return len(t.ends) }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots)
	t.text, t.ends = t.text[:0], t.ends[:0]
}

// Grow makes room for more keys, with this much text in all.
func (t *Table) Grow(keys, text int) {
	t.text, t.ends = slices.Grow(t.text, text), slices.Grow(t.ends, keys)
	if total := len(t.ends) + keys; 2*total >= len(t.slots) {
		t.rehash(max(64, 1<<bits.Len(uint(2*total))))
	}
}

// Find returns a key's number, or -1.
func (t *Table) Find(key string) int {
	if len(t.slots) == 0 {
		return -1
	}
	slot, _ := t.locate(key)
	return int(uint32(*slot)) - 1
}

// Add returns a key's number, and whether the key is new.
func (t *Table) Add(key string) (number int, added bool) {
	if 2*len(t.ends) >= len(t.slots) {
		t.Grow(1, 0)
	}
	slot, hash := t.locate(key)
	if added = *slot == 0; added {
		t.text = append(t.text, key...)
		t.ends = append(t.ends, len(t.text))
		*slot = hash<<32 | uint64(len(t.ends))
	}
	return int(uint32(*slot)) - 1, added
}

// locate returns the slot that holds a key, or the empty one where it belongs.
func (t *Table) locate(key string) (slot *uint64, hash uint64) {
	hash, mask := xxh3.HashString(key)>>32, uint64(len(t.slots)-1)
	for i := hash; ; i++ {
		slot = &t.slots[i&mask]
		if *slot == 0 || *slot>>32 == hash && string(t.key(int(uint32(*slot))-1)) == key {
			return slot, hash
		}
	}
}

func (t *Table) key(number int) []byte {
	if number == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[number-1]:t.ends[number]]
}

func (t *Table) rehash(slots int) {
	old := t.slots
	t.slots = make([]uint64, slots)
	mask := uint64(len(t.slots) - 1)
	for _, entry := range old {
		if entry != 0 {
			i := entry >> 32
			for t.slots[i&mask] != 0 {
				i++
			}
			t.slots[i&mask] = entry
		}
	}
}
