package parse

import (
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

var (
	errNotWhole   = errors.New("is not a whole number; make the column a decimal or double")
	errInt32Range = errors.New("does not fit in an int; make the column a bigint")
	errInt64Range = errors.New("does not fit in a bigint; make the column a decimal(38,0) or string")
)

// Int32 is like [Int64], within 32 bits.
func Int32(text []byte) (int32, error) {
	value, err := Int64(text)
	if value != int64(int32(value)) {
		return 0, errInt32Range
	}
	return int32(value), err
}

// Int64 reads any spelling of a whole number: 12, 12.0, 1.2E1.
func Int64(text []byte) (int64, error) {
	if value, places, ok := Short(text); ok && places == 0 {
		return value, nil
	}
	n, ok := ScanNumber(text)
	if !ok {
		return 0, errNotNumber
	}
	switch whole, places := n.Size(); {
	case places > 0:
		return 0, errNotWhole
	case whole > 19:
		return 0, errInt64Range
	}
	value := n.scaled(0)
	if (value.LowBits() > math.MaxInt64) != (value.HighBits() < 0) {
		return 0, errInt64Range
	}
	return int64(value.LowBits()), nil
}

// Decimal reads a number that fits decimal(precision,scale) without rounding.
func Decimal(text []byte, precision, scale int32) (decimal128.Num, error) {
	if digits, places, ok := Short(text); ok {
		shift := int(scale) - places
		if room := min(int(precision), 18) - shift; shift >= 0 && room >= 0 && max(digits, -digits) < powersOfTen[room] {
			return decimal128.FromI64(digits * powersOfTen[shift]), nil
		}
	}
	n, ok := ScanNumber(text)
	if !ok {
		return decimal128.Num{}, errNotNumber
	}
	switch whole, places := n.Size(); {
	case places > int(scale):
		return decimal128.Num{}, fmt.Errorf("has more than %d decimal places; widen the column's scale", scale)
	case whole > int(precision-scale):
		return decimal128.Num{}, fmt.Errorf("is too large for decimal(%d,%d); widen the column's precision", precision, scale)
	}
	return n.scaled(int(scale)), nil
}

// scaled returns the number times 10^scale, which must be whole and have at most 38 digits.
func (n *Number) scaled(scale int) decimal128.Num {
	from, to := n.significant()
	_, places := n.Size()
	var high, low uint64
	for i := from; i < to+scale-places; i++ {
		var over, carry uint64
		over, low = bits.Mul64(low, 10)
		if i < to {
			low, carry = bits.Add64(low, uint64(n.digit(i)), 0)
		}
		high = high*10 + over + carry
	}
	value := decimal128.New(int64(high), low)
	if n.Negative {
		return value.Negate()
	}
	return value
}
