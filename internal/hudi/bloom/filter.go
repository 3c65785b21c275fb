// Package bloom builds and reads the Bloom filter of record keys in a Hudi base file's footer.
//
// Both stored forms are base64 of big-endian 32-bit integers and bytes:
//
//	simple:   -1, probes, the byte 1 (Murmur), bits, then the bits, lowest first
//	dynamic:  -1, probes, the byte 1, bits, keys per row, keys in the last row, rows, then each row as simple
package bloom

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/lakeferry/lakeferry/internal/failure"
)

// TypeCode names the form that [Filter.Encode] writes.
const TypeCode = "DYNAMIC_V0"

const (
	// bitsPerKey lets about one absent key in a thousand pass.
	bitsPerKey = 20
	// maxKeys keeps the number of bits within Java's int. More keys only make more absent ones pass.
	maxKeys    = 100_000_000
	headerSize = 13
	murmur     = 1
)

// A Filter tells for certain that a key is absent, or that it may be present.
type Filter struct {
	probes int
	size   modulus
	// rows each hold size bits. Hudi adds a row whenever the last has keysPerRow keys.
	rows                      [][]byte
	keysPerRow, keysInLastRow uint32
}

// A modulus takes remainders by two multiplications (Lemire's method).
type modulus struct{ divisor, reciprocal uint64 }

func newModulus(divisor uint32) modulus {
	return modulus{uint64(divisor), math.MaxUint64/uint64(divisor) + 1}
}

// bit is Java's Math.abs(hash % divisor).
func (m modulus) bit(hash uint32) uint64 {
	sign := uint32(int32(hash) >> 31)
	remainder, _ := bits.Mul64(m.reciprocal*uint64((hash^sign)-sign), m.divisor)
	return remainder
}

func (m modulus) bytes() int { return int(m.divisor+7) / 8 }

// New returns an empty filter of one row, sized for this many keys.
func New(keys int) *Filter {
	keys = min(max(keys, 1), maxKeys)
	size := newModulus(uint32(keys * bitsPerKey))
	return &Filter{probes: Probes, size: size, rows: [][]byte{make([]byte, size.bytes())}, keysPerRow: uint32(keys)}
}

// Add adds keys to a filter made by [New]. A decoded one may need more hashes than Hashes holds.
func (f *Filter) Add(keys []Hashes) {
	if f.probes > Probes {
		panic("bloom: adding to a filter with more probes would make Hudi miss the keys")
	}
	row, size := f.rows[len(f.rows)-1], f.size
	for i := range keys {
		for _, hash := range &keys[i] {
			bit := size.bit(hash)
			row[bit/8] |= 1 << (bit % 8)
		}
	}
	f.keysInLastRow += uint32(len(keys))
}

// MayContain reports false only if the key was never added. It tests at most Probes bits in a
// row, so a full row of Spark's, which has 30 probes and half its bits set, passes one absent key in 16.
func (f *Filter) MayContain(key Hashes) bool {
nextRow:
	for _, row := range f.rows {
		for _, hash := range key[:min(f.probes, Probes)] {
			if bit := f.size.bit(hash); row[bit/8]&(1<<(bit%8)) == 0 {
				continue nextRow
			}
		}
		return true
	}
	return false
}

func (f *Filter) header() []byte {
	header := binary.BigEndian.AppendUint32(nil, math.MaxUint32)
	header = binary.BigEndian.AppendUint32(header, uint32(f.probes))
	return binary.BigEndian.AppendUint32(append(header, murmur), uint32(f.size.divisor))
}

// Encode returns the filter in the form TypeCode.
func (f *Filter) Encode() string {
	data := f.header()
	for _, n := range []uint32{f.keysPerRow, f.keysInLastRow, uint32(len(f.rows))} {
		data = binary.BigEndian.AppendUint32(data, n)
	}
	for _, row := range f.rows {
		data = append(append(data, f.header()...), row...)
	}
	return base64.StdEncoding.EncodeToString(data)
}

// Decode reads a stored filter. typeCode is empty if the footer has none.
func Decode(text, typeCode string) (*Filter, error) {
	if typeCode != "" && typeCode != "SIMPLE" && typeCode != TypeCode {
		return nil, failure.BadInput.Errorf("the Bloom filter has the unknown type %q", typeCode)
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, failure.BadInput.Errorf("the Bloom filter is damaged: %w", err)
	}
	f, ok := parse(data, typeCode == TypeCode)
	if !ok {
		return nil, failure.BadInput.Errorf("the Bloom filter is damaged, or does not use the Murmur hash")
	}
	return f, nil
}

func parse(data []byte, dynamic bool) (*Filter, bool) {
	const dynamicHeaderSize = headerSize + 12
	if len(data) < headerSize || (dynamic && len(data) < dynamicHeaderSize) {
		return nil, false
	}
	number := func(offset int) uint32 { return binary.BigEndian.Uint32(data[offset:]) }
	probes, size := int32(number(4)), int32(number(9))
	if probes < 1 || size < 1 {
		return nil, false
	}
	f := &Filter{probes: int(probes), size: newModulus(uint32(size))}
	header, rows, rest := f.header(), uint32(1), data
	if dynamic {
		f.keysPerRow, f.keysInLastRow, rows = number(headerSize), number(headerSize+4), number(headerSize+8)
		rest = data[dynamicHeaderSize:]
	}
	for rowSize := headerSize + f.size.bytes(); len(rest) >= rowSize && bytes.HasPrefix(rest, header); rest = rest[rowSize:] {
		f.rows = append(f.rows, rest[headerSize:rowSize])
	}
	return f, bytes.HasPrefix(data, header) && rows > 0 && uint32(len(f.rows)) == rows && len(rest) == 0
}
