package parse

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"unsafe"
)

// A floatType holds what differs between float and double.
type floatType struct {
	bits int
	// wholeLimit is where the type starts to skip whole numbers.
	wholeLimit          float64
	errRange, errDigits error
}

var (
	float = floatType{32, 1 << 24,
		errors.New("is outside the range of a float; make the column a double"),
		errors.New("has more digits than a float holds; make the column a double or decimal")}
	double = floatType{64, 1 << 53,
		errors.New("is outside the range of a double; make the column a string"),
		errors.New("has more digits than a double holds; make the column a decimal or string")}
)

// Float32 is like [Float64], within 32 bits.
func Float32(text []byte) (float32, error) {
	value, err := float.parse(text)
	return float32(value), err
}

// Float64 reads a number, NaN or Infinity. A fraction becomes the nearest double, but a number
// that is out of range, or whose digits before the point would change, is an error.
func Float64(text []byte) (float64, error) {
	// Both operands are exact, so the quotient is correctly rounded. Zero may need its sign.
	if digits, places, ok := Short(text); ok && digits != 0 && max(digits, -digits) < 1<<53 {
		return float64(digits) / float64(powersOfTen[places]), nil
	}
	return double.parse(text)
}

// RoundTrips reports whether text is a number whose every digit a double gives back.
func RoundTrips(text []byte) bool {
	n, ok := ScanNumber(text)
	if !ok {
		return false
	}
	value, err := Float64(text)
	return err == nil && double.givesBack(value, &n)
}

func (t *floatType) parse(text []byte) (float64, error) {
	text = bytes.TrimSpace(text)
	n, ok := ScanNumber(text)
	if !ok {
		return nonFinite(text)
	}
	// ParseFloat keeps no reference to its argument.
	value, err := strconv.ParseFloat(unsafe.String(&text[0], len(text)), t.bits)
	if from, to := n.significant(); err != nil || value == 0 && from < to {
		return 0, t.errRange
	}
	if math.Abs(value) >= t.wholeLimit && !t.givesBack(value, &n) {
		return 0, t.errDigits
	}
	return value, nil
}

// givesBack reports whether n is how some program would print value.
func (t *floatType) givesBack(value float64, n *Number) bool {
	printsAsN := func(format byte, precision int) bool {
		var buffer [64]byte
		printed, _ := ScanNumber(strconv.AppendFloat(buffer[:0], value, format, precision, t.bits))
		return printed.sameDigits(n)
	}
	if n.Integer {
		return printsAsN('f', 0)
	}
	from, to := n.significant()
	return printsAsN('e', -1) || to-from < 800 && printsAsN('e', to-from-1) // no double has 800 digits
}

func nonFinite(text []byte) (float64, error) {
	switch word, negative := cutSign(text); {
	case isAnyOf(word, "nan"):
		return math.NaN(), nil
	case !isAnyOf(word, "inf", "infinity"):
		return 0, errNotNumber
	case negative:
		return math.Inf(-1), nil
	}
	return math.Inf(1), nil
}
