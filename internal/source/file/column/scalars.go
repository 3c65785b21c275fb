package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/lakeferry/lakeferry/internal/schema/parse"
)

// scalars are the values of a column that is not nested.
type scalars interface {
	// add appends the value that text spells, or nothing if there is an error.
	add(text []byte) error
	// addRun appends values up to the first text that is nil or spells none, and returns their number.
	addRun(texts [][]byte) int
	// addZero fills the place of a NULL.
	addZero()
	reset()
	// buffers returns Arrow's buffers after the validity bitmap.
	buffers() [][]byte
}

// newScalars returns nil for a nested type.
func newScalars(typ arrow.DataType, times *parse.Times) scalars {
	switch typ := typ.(type) {
	case *arrow.StringType, *arrow.BinaryType:
		return &byteStrings{}
	case *arrow.BooleanType:
		return &booleans{fixed: fixed[uint8]{parse: func(text []byte) (uint8, error) {
			if value, err := parse.Bool(text); !value {
				return 0, err
			}
			return 1, nil
		}}}
	case *arrow.Int32Type:
		return &fixed[int32]{parse: parse.Int32}
	case *arrow.Int64Type:
		return &fixed[int64]{parse: parse.Int64}
	case *arrow.Float32Type:
		return &fixed[float32]{parse: parse.Float32}
	case *arrow.Float64Type:
		return &fixed[float64]{parse: parse.Float64}
	case *arrow.Date32Type:
		return &fixed[arrow.Date32]{parse: times.Date}
	case *arrow.TimestampType:
		return &fixed[arrow.Timestamp]{parse: times.Timestamp}
	case *arrow.Decimal128Type:
		precision, scale := typ.Precision, typ.Scale
		return &fixed[decimal128.Num]{parse: func(text []byte) (decimal128.Num, error) { return parse.Decimal(text, precision, scale) }}
	}
	return nil
}

type fixed[T arrow.FixedWidthType] struct {
	values []T
	parse  func([]byte) (T, error)
}

func (f *fixed[T]) add(text []byte) error {
	value, err := f.parse(text)
	if err == nil {
		f.values = append(f.values, value)
	}
	return err
}

func (f *fixed[T]) addRun(texts [][]byte) int {
	for i, text := range texts {
		if text == nil {
			return i
		}
		value, err := f.parse(text)
		if err != nil {
			return i
		}
		f.values = append(f.values, value)
	}
	return len(texts)
}

func (f *fixed[T]) addZero() {
	var zero T
	f.values = append(f.values, zero)
}

func (f *fixed[T]) reset()            { f.values = emptied(f.values) }
func (f *fixed[T]) buffers() [][]byte { return [][]byte{arrow.GetBytes(f.values)} }

// booleans take a byte each until they are handed over.
type booleans struct {
	fixed[uint8]
	packed []byte
}

func (b *booleans) buffers() [][]byte {
	b.packed = bitmap(b.packed, len(b.values), 0)
	for i, value := range b.values {
		b.packed[i/8] |= value << (i % 8)
	}
	return [][]byte{b.packed}
}

type byteStrings struct {
	offsets []int32
	bytes   []byte
}

func (s *byteStrings) add(text []byte) error {
	s.bytes = append(s.bytes, text...)
	s.addZero()
	return nil
}

func (s *byteStrings) addRun(texts [][]byte) int {
	bytes, offsets, count := s.bytes, s.offsets, 0
	for ; count < len(texts) && texts[count] != nil; count++ {
		// Copying a fixed size, with some bytes too many, needs no call and no guess at the length.
		if text, end := texts[count], len(bytes); len(text) <= 16 && cap(text) >= 16 && cap(bytes)-end >= 16 {
			*(*[16]byte)(bytes[end : end+16]) = [16]byte(text[:16])
			bytes = bytes[:end+len(text)]
		} else {
			bytes = append(bytes, text...)
		}
		offsets = append(offsets, int32(len(bytes)))
	}
	s.bytes, s.offsets = bytes, offsets
	return count
}

func (s *byteStrings) addZero()          { s.offsets = append(s.offsets, int32(len(s.bytes))) }
func (s *byteStrings) reset()            { s.offsets, s.bytes = append(emptied(s.offsets), 0), emptied(s.bytes) }
func (s *byteStrings) buffers() [][]byte { return [][]byte{arrow.GetBytes(s.offsets), s.bytes} }
func (s *byteStrings) at(i int) []byte   { return s.bytes[s.offsets[i]:s.offsets[i+1]] }

// emptied keeps a slice's memory unless it is mostly idle, as it is after one huge value.
func emptied[T any](values []T) []T {
	if cap(values) > 1<<16 && cap(values) > 8*len(values) {
		return nil
	}
	return values[:0]
}

func bitmap(reused []byte, bits int, fill byte) []byte {
	reused = reused[:0]
	for range (bits + 7) / 8 {
		reused = append(reused, fill)
	}
	return reused
}
