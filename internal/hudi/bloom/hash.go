package bloom

import (
	"encoding/binary"
	"slices"
)

// Probes is how many bits a key sets in our filters, and how many are tested in any filter.
const Probes = 4

// Hashes begins Hudi's chain of hashes for one key: MurmurHash2 with seed 0, each result seeding the next.
type Hashes [Probes]uint32

const (
	multiplier = 0x5bd1e995
	// inverse times multiplier is 1 in 32 bits.
	inverse = 0xe59b19bd
	// lanes is how many keys are hashed side by side, each of at most maxWords words and a tail.
	lanes, maxWords = 4, 64
)

// rewind[n] undoes n rounds on zero words, so that a short key can be padded in front to the
// length of its neighbours, and the lanes need no branches.
var rewind = func() (powers [maxWords + 1]uint32) {
	powers[0] = 1
	for n := 1; n < len(powers); n++ {
		powers[n] = powers[n-1] * inverse
	}
	return powers
}()

// HashKeys appends to dst the hashes of each key data[offsets[i]:offsets[i+1]].
func HashKeys(dst []Hashes, data []byte, offsets []int32) []Hashes {
	count := max(len(offsets)-1, 0)
	dst = slices.Grow(dst, count)[:len(dst)+count]
	var g group
	for out := dst[len(dst)-count:]; len(out) > 0; {
		if len(out) >= lanes && g.load(data, (*[lanes + 1]int32)(offsets)) {
			g.hash((*[lanes]Hashes)(out))
			out, offsets = out[lanes:], offsets[lanes:]
		} else {
			out[0] = hashKey(data[offsets[0]:offsets[1]])
			out, offsets = out[1:], offsets[1:]
		}
	}
	return dst
}

func hashKey(key []byte) (hashes Hashes) {
	tail, tailFactor := tailOf(key)
	var h uint32
	for probe := range hashes {
		h ^= uint32(len(key))
		for rest := key; len(rest) >= 4; rest = rest[4:] {
			h = h*multiplier ^ mixWord(rest)
		}
		h = finish((h ^ tail) * tailFactor)
		hashes[probe] = h
	}
	return hashes
}

func mixWord(b []byte) uint32 {
	k := binary.LittleEndian.Uint32(b) * multiplier
	return (k ^ k>>24) * multiplier
}

// tailOf folds the bytes after the last whole word as Hudi does, which stock MurmurHash2 does
// not: the last byte lowest, and each sign-extended. The factor is 1 if there are none.
func tailOf(key []byte) (tail, factor uint32) {
	factor = 1
	for _, b := range key[len(key)&^3:] {
		tail, factor = tail<<8^uint32(int8(b)), multiplier
	}
	return tail, factor
}

func finish(h uint32) uint32 {
	h = (h ^ h>>13) * multiplier
	return h ^ h>>15
}

// A group holds what does not depend on the seed for several keys. One key's rounds each wait
// for a multiplication, and the other keys' rounds fill that time.
type group struct {
	length, rewind, tail, tailFactor [lanes]uint32
	rounds                           int
	words                            [lanes][maxWords]uint32
}

// load reports false if a key is too long for a group.
func (g *group) load(data []byte, at *[lanes + 1]int32) bool {
	g.rounds = int(max(at[1]-at[0], at[2]-at[1], at[3]-at[2], at[4]-at[3])) / 4
	if g.rounds > maxWords {
		return false
	}
	for lane := range uint(lanes) {
		g.loadLane(lane, data[at[lane]:at[lane+1]])
	}
	return true
}

// loadLane is a function of its own so that its loops keep their values in registers.
func (g *group) loadLane(lane uint, key []byte) {
	lane %= lanes // spares the bounds checks
	padding := g.rounds - len(key)/4
	g.length[lane], g.rewind[lane] = uint32(len(key)), rewind[padding]
	g.tail[lane], g.tailFactor[lane] = tailOf(key)
	words := &g.words[lane]
	for i := range uint(padding) {
		words[i%maxWords] = 0
	}
	for i, round := 0, uint(padding); i < len(key)-3; i, round = i+4, round+1 {
		words[round%maxWords] = mixWord(key[i : i+4 : i+4])
	}
}

func (g *group) hash(out *[lanes]Hashes) {
	var a, b, c, d uint32
	for probe := range Probes {
		a = (a ^ g.length[0]) * g.rewind[0]
		b = (b ^ g.length[1]) * g.rewind[1]
		c = (c ^ g.length[2]) * g.rewind[2]
		d = (d ^ g.length[3]) * g.rewind[3]
		for i := range g.words[0][:g.rounds] {
			a = a*multiplier ^ g.words[0][i]
			b = b*multiplier ^ g.words[1][i]
			c = c*multiplier ^ g.words[2][i]
			d = d*multiplier ^ g.words[3][i]
		}
		a = finish((a ^ g.tail[0]) * g.tailFactor[0])
		b = finish((b ^ g.tail[1]) * g.tailFactor[1])
		c = finish((c ^ g.tail[2]) * g.tailFactor[2])
		d = finish((d ^ g.tail[3]) * g.tailFactor[3])
		out[0][probe], out[1][probe], out[2][probe], out[3][probe] = a, b, c, d
	}
}
