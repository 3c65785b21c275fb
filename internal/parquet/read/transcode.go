package read

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	format "github.com/xitongsys/parquet-go/parquet"
)

// appendAsPlain rewrites a page of at most limit values from a rarer encoding into the plain
// one, so that each type needs only one decoder.
func (l *leaf) appendAsPlain(dst, src []byte, encoding format.Encoding, limit int) ([]byte, error) {
	switch {
	case encoding == format.Encoding_BYTE_STREAM_SPLIT:
		count := len(src) / l.storedWidth
		dst = extend(dst, count*l.storedWidth)
		for stream := range l.storedWidth {
			for i, b := range src[stream*count:][:count] {
				dst[i*l.storedWidth+stream] = b
			}
		}
		return dst, nil
	case limit > maxPageBytes/8:
		return nil, errHugePage
	case encoding == format.Encoding_DELTA_BINARY_PACKED && l.storedWidth == 4:
		dst, _ = appendDeltas[int32](dst, src, limit)
		return dst, nil
	case encoding == format.Encoding_DELTA_BINARY_PACKED && l.storedWidth == 8:
		dst, _ = appendDeltas[int64](dst, src, limit)
		return dst, nil
	case encoding == format.Encoding_DELTA_LENGTH_BYTE_ARRAY:
		return l.appendSuffixes(dst, src, make([]int32, limit))
	case encoding == format.Encoding_DELTA_BYTE_ARRAY:
		prefixes, suffixes := appendDeltas[int32](nil, src, limit)
		return l.appendSuffixes(dst, suffixes, arrow.GetData[int32](prefixes))
	}
	return nil, refuse("stores column %q in an encoding that is not supported (number %d); write it with the default encodings",
		l.path, encoding)
}

// appendSuffixes appends byte arrays that each begin with a prefix of the one before.
func (l *leaf) appendSuffixes(dst, src []byte, prefixes []int32) ([]byte, error) {
	lengths, src := appendDeltas[int32](nil, src, len(prefixes))
	var previous, suffix []byte
	for i, length := range arrow.GetData[int32](lengths) {
		if l.storedWidth == 0 {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(prefixes[i]+length))
		}
		start := len(dst)
		prefix, _ := cut(previous, int(prefixes[i]))
		suffix, src = cut(src, int(length))
		dst = append(append(dst, prefix...), suffix...)
		if previous = dst[start:]; len(dst) > maxPageBytes {
			return nil, errHugePage
		}
	}
	return dst, nil
}

// appendDeltas decodes at most limit delta-packed integers, and returns the bytes after them too.
func appendDeltas[T int32 | int64](dst, src []byte, limit int) (plain, rest []byte) {
	unsigned := func() uint64 {
		value, n := binary.Uvarint(src)
		if n <= 0 {
			panic(errUndecodable)
		}
		src = src[n:]
		return value
	}
	signed := func() T { zigzag := unsigned(); return T(zigzag>>1 ^ -(zigzag & 1)) }

	if len(src) == 0 { // Every value is NULL.
		return dst, src
	}
	blockSize, miniblocks, count, value := unsigned(), unsigned(), unsigned(), signed()
	if count > uint64(limit) || miniblocks == 0 || blockSize < miniblocks || blockSize > maxPageBytes {
		panic(errUndecodable)
	}
	if count == 0 {
		return dst, src
	}
	start, perMiniblock := len(dst), uint(blockSize/miniblocks)
	dst = extend(dst, int(count)*binary.Size(value))
	out := arrow.GetData[T](dst[start:])
	out[0], out = value, out[1:]
	for len(out) > 0 {
		least := signed()
		var widths []byte
		widths, src = cut(src, int(miniblocks))
		for ; len(widths) > 0 && len(out) > 0; widths = widths[1:] {
			n, width := min(perMiniblock, uint(len(out))), uint(widths[0])
			for i := range n {
				value += least + T(bitsAt(src, i*width, width))
				out[i] = value
			}
			out, src = out[n:], src[min(perMiniblock*width/8, uint(len(src))):]
		}
	}
	return dst, src
}
