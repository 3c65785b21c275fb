package read

import "encoding/binary"

// runs decodes the mix of repeated and bit-packed runs that holds levels and dictionary indices.
// Like the other decoders, it leaves it to bounds checks to catch data that ends too soon.
type runs struct {
	data  []byte
	width uint
	// The present run has left values to go: those of packed from bit on if it is set, else value.
	left   int
	value  uint32
	packed []byte
	bit    uint
}

// packedRun reads all of data as one bit-packed run.
func packedRun(data []byte, width uint) runs {
	return runs{width: width, left: len(data) * 8 / int(width), packed: data}
}

func (r *runs) nextRun() {
	header, n := binary.Uvarint(r.data)
	if n <= 0 || header > 1<<32 || r.width > 32 {
		panic(errUndecodable)
	}
	r.left, r.value, r.packed, r.bit, r.data = int(header>>1), 0, nil, 0, r.data[n:]
	switch {
	case header&1 == 0:
		r.value = uint32(bitsAt(r.data, 0, r.width))
		r.data = r.data[(r.width+7)/8:]
	case r.width == 0:
		r.left *= 8
	default:
		// Some writers do not pad the last group of eight.
		r.packed, r.data = r.data, r.data[min(r.left*int(r.width), len(r.data)):]
		r.left *= 8
	}
}

// skip passes over the next n values if one repeated run shows that they all equal value.
func (r *runs) skip(value uint32, n int) bool {
	if r.left == 0 {
		r.nextRun()
	}
	if r.packed != nil || r.value != value || r.left < n {
		return false
	}
	r.left -= n
	return true
}

func (r *runs) read(dst []uint32) {
	for len(dst) > 0 {
		if r.left == 0 {
			r.nextRun()
		}
		n := min(len(dst), r.left)
		if r.packed == nil {
			fill(dst[:n], r.value)
		} else {
			unpack(dst[:n], r.packed, r.bit, r.width)
			r.bit += uint(n) * r.width
		}
		r.left -= n
		dst = dst[n:]
	}
}

func fill[T any](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}

func unpack(dst []uint32, src []byte, bit, width uint) {
	mask := uint64(1)<<width - 1
	if (bit+uint(len(dst))*width)/8+8 > uint(len(src)) {
		for i := range dst {
			dst[i] = uint32(bitsAt(src, bit+uint(i)*width, width))
		}
		return
	}
	shift := width & 63
	for ; width <= 14 && len(dst) >= 4; dst = dst[4:] {
		word := binary.LittleEndian.Uint64(src[bit/8:bit/8+8]) >> (bit % 8)
		dst[0] = uint32(word & mask)
		dst[1] = uint32(word >> shift & mask)
		dst[2] = uint32(word >> shift >> shift & mask)
		dst[3] = uint32(word >> shift >> shift >> shift & mask)
		bit += 4 * width
	}
	for i := range dst {
		dst[i] = uint32(binary.LittleEndian.Uint64(src[bit/8:bit/8+8]) >> (bit % 8) & mask)
		bit += width
	}
}

// bitsAt returns width bits, at most 64, from the lowest on.
func bitsAt(src []byte, bit, width uint) uint64 {
	mask := uint64(1)<<width - 1
	if width <= 56 && bit/8+8 <= uint(len(src)) {
		return binary.LittleEndian.Uint64(src[bit/8:]) >> (bit % 8) & mask
	}
	var value uint64
	for got := uint(0); got < width; got += 8 - (bit+got)%8 {
		value |= uint64(src[(bit+got)/8]>>((bit+got)%8)) << got
	}
	return value & mask
}
