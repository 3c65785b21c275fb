package convert

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// digitsIn returns the unscaled values of an array of exact numbers and their scale, or nil.
func digitsIn(a arrow.Array) (digits func(int) decimal128.Num, scale int32) {
	switch a := a.(type) {
	case *array.Int32:
		return func(i int) decimal128.Num { return decimal128.FromI64(int64(a.Value(i))) }, 0
	case *array.Int64:
		return func(i int) decimal128.Num { return decimal128.FromI64(a.Value(i)) }, 0
	case *array.Uint32:
		return func(i int) decimal128.Num { return decimal128.FromU64(uint64(a.Value(i))) }, 0
	case *array.Uint64:
		return func(i int) decimal128.Num { return decimal128.FromU64(a.Value(i)) }, 0
	case *array.Decimal128:
		return a.Value, a.DataType().(*arrow.Decimal128Type).Scale
	}
	return nil, 0
}

// floatsIn returns the values of an array of floats, or nil.
func floatsIn(a arrow.Array) func(int) float64 {
	switch a := a.(type) {
	case *array.Float16:
		return func(i int) float64 { return halfToFloat(a.Value(i).Uint16()) }
	case *array.Float32:
		return func(i int) float64 { return float64(a.Value(i)) }
	case *array.Float64:
		return a.Value
	}
	return nil
}

// halfToFloat exists because Arrow gets the smallest half floats wrong.
func halfToFloat(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	value := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		value = math.Inf(1)
	case exponent == 31:
		value = math.NaN()
	}
	return math.Copysign(value, float64(int16(bits)))
}

func asInt64(n decimal128.Num) (int64, bool) {
	low := int64(n.LowBits())
	return low, n.HighBits() == low>>63
}

func wholeShortcut[T int32 | int64](a arrow.Array) func(int) (T, bool) {
	if float := floatsIn(a); float != nil {
		// The shortest text of a large double ends in zeros that its value does not have.
		return func(i int) (T, bool) {
			value := float(i)
			return T(value), value >= math.MinInt64 && value < -math.MinInt64 && float64(T(value)) == value
		}
	}
	digits, scale := digitsIn(a)
	if digits == nil || scale != 0 {
		return nil
	}
	return func(i int) (T, bool) {
		value, ok := asInt64(digits(i))
		return T(value), ok && int64(T(value)) == value
	}
}

func decimalShortcut(to *arrow.Decimal128Type) shortcut[decimal128.Num] {
	return func(a arrow.Array) func(int) (decimal128.Num, bool) {
		digits, scale := digitsIn(a)
		zeros := to.Scale - scale
		if digits == nil || zeros < 0 || zeros >= to.Precision {
			return nil
		}
		factor, high := decimal128.GetScaleMultiplier(int(zeros)), decimal128.GetMaxValue(to.Precision-zeros)
		low := high.Negate()
		return func(i int) (decimal128.Num, bool) {
			value := digits(i)
			return value.Mul(factor), !value.Less(low) && !high.Less(value)
		}
	}
}

var (
	errNotFloat  = errors.New("has more digits than a float holds; make the column a double or a decimal")
	errNotDouble = errors.New("has more digits than a double holds; make the column a decimal or a string")
)

// numberToFloat takes a float or a whole number only if its value stays the same, and a decimal
// fraction if the float's shortest text gives its digits back.
func numberToFloat[T float32 | float64](bits int) reader[T] {
	inexact := errNotDouble
	if bits == 32 {
		inexact = errNotFloat
	}
	small := func(a arrow.Array) func(int) (T, bool) {
		whole := wholeShortcut[int32](a)
		if whole == nil {
			return nil
		}
		return func(i int) (T, bool) {
			value, ok := whole(i)
			return T(value), ok && int64(T(value)) == int64(value)
		}
	}
	fromExact := byText(small, func(text []byte) (T, error) {
		places := 0
		if bytes.IndexByte(text, '.') >= 0 {
			text = bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
		}
		if bytes.IndexByte(text, '.') >= 0 {
			places = -1
		}
		var buffer [64]byte
		value, err := strconv.ParseFloat(string(text), bits)
		if err != nil || !bytes.Equal(text, strconv.AppendFloat(buffer[:0], value, 'f', places, bits)) {
			return 0, inexact
		}
		return T(value), nil
	})
	return func(a arrow.Array) func(int) (T, error) {
		float := floatsIn(a)
		if float == nil {
			return fromExact(a)
		}
		return func(i int) (T, error) {
			value := float(i)
			if float64(T(value)) != value && !math.IsNaN(value) {
				return 0, inexact
			}
			return T(value), nil
		}
	}
}
