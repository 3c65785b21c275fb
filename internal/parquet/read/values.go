package read

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/parquet"
)

// values are decoded values in Arrow's layout, but with no gaps for NULLs and a byte for each boolean.
type values struct {
	data []byte
	// offsets bound the values in data if their width varies.
	offsets []int32
}

func (v *values) reset() { v.data, v.offsets = v.data[:0], append(v.offsets[:0], 0) }

var errHugeBatch = refusal("has more than 2 GiB of one column in a few neighbouring rows; make those values smaller")

// appendPlain decodes n values and returns the rest of src.
func (v *values) appendPlain(l *leaf, src []byte, n int) ([]byte, error) {
	if n > len(src) {
		return nil, errUndecodable
	}
	if _, isDecimal := l.typ.(arrow.DecimalType); isDecimal {
		return v.appendDecimals(l, src, n)
	}
	if l.width > 0 {
		plain, rest := cut(src, n*l.width)
		v.data = append(v.data, plain...)
		return rest, nil
	}
	data, offsets := v.data, extend(v.offsets, n)
	for i := len(v.offsets); i < len(offsets); i++ {
		var value []byte
		value, src = cut(src[4:], int(binary.LittleEndian.Uint32(src)))
		data = append(data, value...)
		offsets[i] = int32(len(data))
	}
	if v.data, v.offsets = data, offsets; len(data) > math.MaxInt32 {
		return nil, errHugeBatch
	}
	return src, nil
}

func (v *values) appendDecimals(l *leaf, src []byte, n int) ([]byte, error) {
	start := len(v.data)
	v.data = extend(v.data, n*l.width)
	dst, size := v.data[start:], l.storedWidth

	// Most decimals fit in a word, and one load and shift read them. The last few take the slow way.
	if size > 0 && size <= 8 && l.width == arrow.Decimal128SizeBytes {
		words, unused := arrow.GetData[decimal128.Num](dst), uint(64-8*size)&63
		words = words[:min(n, max(len(src)-8, 0)/size)]
		bigEndian := l.physical == parquet.Types.FixedLenByteArray
		for i := range words {
			word := src[i*size : i*size+8]
			value := int64(binary.LittleEndian.Uint64(word)) << unused >> unused
			if bigEndian {
				value = int64(binary.BigEndian.Uint64(word)) >> unused
			}
			words[i] = decimal128.New(value>>63, uint64(value))
		}
		dst, src = dst[len(words)*l.width:], src[len(words)*size:]
	}

	for ; len(dst) > 0; dst = dst[l.width:] {
		if l.storedWidth == 0 {
			size, src = int(binary.LittleEndian.Uint32(src)), src[4:]
		}
		var number []byte
		number, src = cut(src, size)
		if !widen(dst[:l.width], number, l.physical == parquet.Types.Int32 || l.physical == parquet.Types.Int64) {
			return nil, errors.New("a decimal is larger than its type allows")
		}
	}
	return src, nil
}

// widen stores a two's complement number in all of dst, little end first, and reports whether it fits.
func widen(dst, number []byte, littleEndian bool) bool {
	var sign byte
	for i := range number {
		b := number[len(number)-1-i]
		if littleEndian {
			b = number[i]
		}
		if i < len(dst) {
			dst[i], sign = b, byte(int8(b)>>7)
		} else if b != sign {
			return false
		}
	}
	fill(dst[min(len(number), len(dst)):], sign)
	return true
}

// appendEntries copies entries of a dictionary.
func (v *values) appendEntries(dictionary *values, indices []uint32, width int) error {
	if width == 0 {
		return v.appendStrings(dictionary, indices)
	}
	start := len(v.data)
	v.data = extend(v.data, len(indices)*width)
	switch dst := v.data[start:]; width {
	case 1:
		gather[uint8](dst, dictionary.data, indices)
	case 4:
		gather[uint32](dst, dictionary.data, indices)
	case 8:
		gather[uint64](dst, dictionary.data, indices)
	case 16:
		gather[decimal128.Num](dst, dictionary.data, indices)
	default:
		for i, index := range indices {
			entry, _ := cut(dictionary.data[int(index)*width:], width)
			copy(dst[i*width:], entry)
		}
	}
	return nil
}

func gather[T arrow.FixedWidthType](dst, dictionary []byte, indices []uint32) {
	out, entries := arrow.GetData[T](dst)[:len(indices)], arrow.GetData[T](dictionary)
	for i, index := range indices {
		out[i] = entries[index]
	}
}

func (v *values) appendStrings(dictionary *values, indices []uint32) error {
	first, end, bounds := len(v.offsets)-1, len(v.data), dictionary.offsets
	v.offsets = extend(v.offsets, len(indices))
	starts, ends := v.offsets[first:][:len(indices)], v.offsets[first+1:][:len(indices)]
	var lengths int32 // all of them, ORed
	for i, index := range indices {
		length := bounds[int(index)+1] - bounds[index]
		lengths |= length
		end += int(length)
		ends[i] = int32(end)
	}
	if end > math.MaxInt32 {
		return errHugeBatch
	}
	v.data = extend(v.data, end-len(v.data))
	dst, src := v.data, dictionary.data
	if lengths >= slack {
		for i, index := range indices {
			copy(dst[starts[i]:], src[bounds[index]:bounds[index+1]])
		}
		return nil
	}
	// Two moves of a fixed size beat a call to copy. The next value overwrites the excess.
	for i, index := range indices {
		to, from := dst[starts[i]:][:slack], src[bounds[index]:][:slack]
		*(*[16]byte)(to), *(*[16]byte)(to[16:]) = [16]byte(from), [16]byte(from[16:])
	}
	return nil
}

// spread moves the values, which are width bytes wide, to the slots that valid marks.
func (v *values) spread(valid *bitmap, width int) {
	slots, count := valid.length, valid.length-valid.unset
	if width == 0 {
		v.offsets = extend(v.offsets, valid.unset)
		for slot := slots; slot > count; slot-- {
			v.offsets[slot] = v.offsets[count]
			if valid.isSet(slot - 1) {
				count--
			}
		}
		return
	}
	v.data = extend(v.data, valid.unset*width)
	for slot := slots - 1; slot >= count; slot-- {
		to := v.data[slot*width:][:width]
		if valid.isSet(slot) {
			count--
			copy(to, v.data[count*width:])
		} else {
			clear(to)
		}
	}
}
