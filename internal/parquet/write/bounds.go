package write

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/xitongsys/parquet-go/parquet"
)

// maxBoundBytes keeps footers small. A chunk with a longer bound states none.
const maxBoundBytes = 512

// bounds tracks the least and greatest value of a chunk, each PLAIN encoded without a length.
type bounds struct {
	least, greatest   []byte
	known, unknowable bool
}

// add takes in a run of buffered values.
func (b *bounds) add(l *leaf, values []byte) {
	if len(values) == 0 || b.unknowable {
		return
	}
	switch l.physical {
	case parquet.Type_BYTE_ARRAY:
		b.addBinaries(values)
	case parquet.Type_INT32:
		b.addFixed(values, 4, func(v []byte) int64 { return int64(int32(binary.LittleEndian.Uint32(v))) })
	case parquet.Type_INT64:
		b.addFixed(values, 8, func(v []byte) int64 { return int64(binary.LittleEndian.Uint64(v)) })
	case parquet.Type_FLOAT:
		b.addFixed(values, 4, func(v []byte) int64 { return b.rankFloat(float64(math.Float32frombits(binary.LittleEndian.Uint32(v)))) })
	case parquet.Type_DOUBLE:
		b.addFixed(values, 8, func(v []byte) int64 { return b.rankFloat(math.Float64frombits(binary.LittleEndian.Uint64(v))) })
	default:
		b.addBigEndian(values, l.width)
	}
}

// rankFloat orders numbers as integers, with -0 below +0.
func (b *bounds) rankFloat(f float64) int64 {
	// Spark orders NaN above every number, so bounds that leave it out would hide it from filters.
	b.unknowable = b.unknowable || math.IsNaN(f)
	rank := int64(math.Float64bits(f))
	return rank ^ int64(uint64(rank>>63)>>1)
}

func (b *bounds) start(first []byte) {
	if !b.known {
		b.least, b.greatest, b.known = first, first, true
	}
}

func (b *bounds) addFixed(values []byte, width int, rank func([]byte) int64) {
	b.start(values[:width])
	least, greatest := rank(b.least), rank(b.greatest)
	for ; len(values) > 0; values = values[width:] {
		if r := rank(values); r < least {
			least, b.least = r, values[:width]
		} else if r > greatest {
			greatest, b.greatest = r, values[:width]
		}
	}
}

// addBigEndian takes signed numbers of any width.
func (b *bounds) addBigEndian(values []byte, width int) {
	less := func(x, y []byte) bool {
		for i := range x {
			if x[i] != y[i] {
				return i == 0 && int8(x[0]) < int8(y[0]) || i > 0 && x[i] < y[i]
			}
		}
		return false
	}
	b.start(values[:width])
	for ; len(values) > 0; values = values[width:] {
		if value := values[:width]; less(value, b.least) {
			b.least = value
		} else if less(b.greatest, value) {
			b.greatest = value
		}
	}
}

func (b *bounds) addBinaries(values []byte) {
	for len(values) > 0 {
		end := 4 + int(binary.LittleEndian.Uint32(values))
		value := values[4:end]
		values = values[end:]
		b.start(value)
		if bytes.Compare(value, b.greatest) > 0 {
			b.greatest = value
		} else if bytes.Compare(value, b.least) < 0 {
			b.least = value
		}
	}
}

func (b *bounds) statistics(nulls int) *parquet.Statistics {
	stats := &parquet.Statistics{NullCount: new(int64(nulls))}
	if b.known && !b.unknowable && max(len(b.least), len(b.greatest)) <= maxBoundBytes {
		stats.MinValue, stats.MaxValue = slices.Clone(b.least), slices.Clone(b.greatest)
	}
	return stats
}
