package keygen

import (
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A speller appends a row's value as Java's toString spells it, and NULL as nothing.
type speller func(dst []byte, row int) []byte

// CanSpell reports whether values of a type have one text that every Hudi release agrees on.
func CanSpell(t arrow.DataType) bool {
	switch t.ID() {
	case arrow.BOOL, arrow.INT32, arrow.INT64, arrow.STRING, arrow.DATE32, arrow.DECIMAL128, arrow.TIMESTAMP:
		return true
	default:
		return false
	}
}

// Spell returns one value as a key or a partition spells it.
func Spell(values arrow.Array, row int) string { return string(newSpeller(values)(nil, row)) }

func newSpeller(values arrow.Array) speller {
	spell := spellerOfValues(values)
	if values.NullN() == 0 {
		return spell
	}
	return func(dst []byte, row int) []byte {
		if values.IsNull(row) {
			return dst
		}
		return spell(dst, row)
	}
}

func spellerOfValues(values arrow.Array) speller {
	switch values := values.(type) {
	case *array.String:
		return func(dst []byte, row int) []byte { return append(dst, values.Value(row)...) }
	case *array.Int32:
		return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(values.Value(row)), 10) }
	case *array.Boolean:
		return func(dst []byte, row int) []byte { return strconv.AppendBool(dst, values.Value(row)) }
	case *array.Date32:
		return func(dst []byte, row int) []byte { return values.Value(row).ToTime().AppendFormat(dst, time.DateOnly) }
	case *array.Decimal128:
		scale := int(values.DataType().(*arrow.Decimal128Type).Scale)
		return func(dst []byte, row int) []byte {
			number := values.Value(row)
			if number.Sign() < 0 {
				dst, number = append(dst, '-'), number.Negate()
			}
			var digits [40]byte
			if number.HighBits() == 0 {
				return appendBigDecimal(dst, strconv.AppendUint(digits[:0], number.LowBits(), 10), scale)
			}
			return appendBigDecimal(dst, number.BigInt().Append(nil, 10), scale)
		}
	default: // bigint, or a timestamp's microseconds
		numbers := arrow.GetValues[int64](values.Data(), 1)
		return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, numbers[row], 10) }
	}
}

// appendBigDecimal places the point in digits as BigDecimal does, with an exponent below 1e-6.
func appendBigDecimal(dst, digits []byte, scale int) []byte {
	whole := len(digits) - scale
	switch exponent := whole - 1; {
	case scale == 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	case exponent >= -6:
		return append(append(dst, "0.00000"[:2-whole]...), digits...)
	default:
		if dst = append(dst, digits[0]); len(digits) > 1 {
			dst = append(append(dst, '.'), digits[1:]...)
		}
		return strconv.AppendInt(append(dst, 'E'), int64(exponent), 10)
	}
}
