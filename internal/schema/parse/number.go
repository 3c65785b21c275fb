package parse

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
)

var errNotNumber = errors.New("is not a number written like -1234.5, without grouping or units; correct it, or make the column a string")

// A Number is the spelling of a decimal number, taken apart.
type Number struct {
	Negative bool
	// Whole and Fraction are the digits before and after the point, as written.
	Whole, Fraction []byte
	Exponent        int
	// Integer says that there is neither a point nor an exponent.
	Integer bool
}

// maxExponent stands for every larger one. No row has enough digits to make up for it.
const maxExponent = 1 << 27

// ScanNumber takes apart a number such as -12, 1.50 or 1.2E3, and reports whether text is one.
func ScanNumber(text []byte) (n Number, ok bool) {
	text, n.Negative = cutSign(bytes.TrimSpace(text))
	n.Whole, text = cutDigits(text)
	n.Integer = len(text) == 0
	if len(text) > 0 && text[0] == '.' {
		n.Fraction, text = cutDigits(text[1:])
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		var digits []byte
		rest, negative := cutSign(text[1:])
		if digits, text = cutDigits(rest); len(digits) == 0 {
			return n, false
		}
		for _, c := range digits {
			n.Exponent = min(n.Exponent*10+int(c-'0'), maxExponent)
		}
		if negative {
			n.Exponent = -n.Exponent
		}
	}
	return n, len(text) == 0 && len(n.Whole)+len(n.Fraction) > 0
}

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func cutDigits(text []byte) (digits, rest []byte) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// digit returns the i-th digit written, counting through the point.
func (n *Number) digit(i int) byte {
	if i < len(n.Whole) {
		return n.Whole[i] - '0'
	}
	return n.Fraction[i-len(n.Whole)] - '0'
}

// significant returns the range of digits without the zeros at both ends.
func (n *Number) significant() (from, to int) {
	to = len(n.Whole) + len(n.Fraction)
	for from < to && n.digit(from) == 0 {
		from++
	}
	for from < to && n.digit(to-1) == 0 {
		to--
	}
	return from, to
}

// Size returns how many digits the value needs before and after the point. One of the two is
// negative if zeros stand between the point and the digits: 1200 gives 4 and -2.
func (n *Number) Size() (whole, places int) {
	from, to := n.significant()
	if from == to {
		return 0, 0
	}
	point := len(n.Whole) + n.Exponent
	return point - from, to - point
}

func (n *Number) sameDigits(other *Number) bool {
	from, to := n.significant()
	otherFrom, otherTo := other.significant()
	if to-from != otherTo-otherFrom {
		return false
	}
	for i := range to - from {
		if n.digit(from+i) != other.digit(otherFrom+i) {
			return false
		}
	}
	return true
}

// Short is the fast path of every parser: it reads digits with an optional minus and point, in
// at most 18 characters, and returns their value without the point.
func Short(text []byte) (digits int64, places int, ok bool) {
	// A loop over the digits would mispredict its end for nearly every value. This takes eight
	// bytes at once, and shifts out those beyond the text.
	if uint(len(text)-1) >= 8 || cap(text) < 8 {
		return shortByLoop(text)
	}
	const ones = 0x0101010101010101
	word := (binary.LittleEndian.Uint64(text[:8]) ^ '0'*ones) << ((64 - 8*len(text)) & 63)
	if others := ((word + (0x80-10)*ones) | word) & (0x80 * ones); others != 0 {
		point := bits.TrailingZeros64(others) & 56
		if others&(others-1) != 0 || byte(word>>point) != '.'^'0' || point == 56 {
			return shortByLoop(text)
		}
		whole := uint64(1)<<point - 1
		word, places = word&^(whole<<8|0xFF)|word&whole<<8, 7-point>>3
	}
	word = (word*10 + word>>8) & 0x00FF00FF00FF00FF
	word = (word*100 + word>>16) & 0x0000FFFF0000FFFF
	return int64(uint32(word*10000 + word>>32)), places, true
}

func shortByLoop(text []byte) (digits int64, places int, ok bool) {
	if len(text) == 0 || len(text) > 18 {
		return 0, 0, false
	}
	negative := text[0] == '-'
	if negative {
		text = text[1:]
	}
	for i, c := range text {
		switch {
		case isDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == '.' && places == 0 && i < len(text)-1:
			places = len(text) - 1 - i
		default:
			return 0, 0, false
		}
	}
	if negative {
		digits = -digits
	}
	return digits, places, len(text) > 0
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}
