package write

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// appendHybrid adds values of the given bit width in Parquet's mix of runs and bit packing.
func appendHybrid[T uint8 | uint16](dst []byte, values []T, width int) []byte {
	const shortestRun = 32
	packedFrom := 0
	for i := 0; i+shortestRun <= len(values); {
		end := i + 1
		for end < len(values) && values[end] == values[i] {
			end++
		}
		if end-i < shortestRun {
			i += shortestRun // a multiple of 8, since only whole groups of 8 can be packed
			continue
		}
		dst = appendPacked(dst, values[packedFrom:i], width)
		dst = appendRun(dst, uint16(values[i]), end-i, width)
		i, packedFrom = end, end
	}
	return appendPacked(dst, values[packedFrom:], width)
}

func appendRun(dst []byte, value uint16, n, width int) []byte {
	dst = append(binary.AppendUvarint(dst, uint64(n)<<1), byte(value))
	if width > 8 {
		dst = append(dst, byte(value>>8))
	}
	return dst
}

func appendPacked[T uint8 | uint16](dst []byte, values []T, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + 7) / 8
	return appendBits(binary.AppendUvarint(dst, uint64(groups)<<1|1), values, width)
}

// appendBits packs values, lowest bit first, and pads them with zeros to a multiple of eight.
func appendBits[T uint8 | uint16](dst []byte, values []T, width int) []byte {
	end := len(dst)
	dst = slices.Grow(dst, (len(values)+7)/8*width+slack)
	dst = dst[:cap(dst)]
	w := uint(width) & 31
	var last [8]T
	for len(values) > 0 {
		v := &last
		if len(values) >= 8 {
			v, values = (*[8]T)(values), values[8:]
		} else {
			values = values[copy(last[:], values):]
		}
		low := uint64(v[0]) | uint64(v[1])<<w | uint64(v[2])<<(2*w&63) | uint64(v[3])<<(3*w&63)
		high := uint64(v[4]) | uint64(v[5])<<w | uint64(v[6])<<(2*w&63) | uint64(v[7])<<(3*w&63)
		binary.LittleEndian.PutUint64(dst[end:], low|high<<(4*w))
		binary.LittleEndian.PutUint64(dst[end+8:], high>>(64-4*w))
		end += width
	}
	return dst[:end]
}

// appendLevels adds the n levels of a data page. No levels at all stands for n times the highest.
func appendLevels(dst []byte, levels []uint8, n int, highest uint8) []byte {
	if highest == 0 {
		return dst
	}
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0)
	if width := bits.Len8(highest); len(levels) == 0 {
		dst = appendRun(dst, uint16(highest), n, width)
	} else {
		dst = appendHybrid(dst, levels, width)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}
