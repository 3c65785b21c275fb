// Package render writes rows as text: for a terminal, as CSV and as JSON.
package render

import (
	"encoding/base64"
	"math"
	"math/bits"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// AppendText appends one value as a CSV cell shows it, without quotes. NULL is nothing, binary
// is base64, and a nested value is JSON. A timestamp is RFC 3339 in UTC, without the Z if its
// column has no zone.
func AppendText(dst []byte, a arrow.Array, row int) []byte {
	if a.IsNull(row) {
		return dst
	}
	switch a := a.(type) {
	case *array.String:
		return append(dst, a.Value(row)...)
	case *array.Boolean:
		return strconv.AppendBool(dst, a.Value(row))
	case *array.Int32:
		return strconv.AppendInt(dst, int64(a.Value(row)), 10)
	case *array.Int64:
		return strconv.AppendInt(dst, a.Value(row), 10)
	case *array.Float32:
		return AppendFloat(dst, float64(a.Value(row)), 32)
	case *array.Float64:
		return AppendFloat(dst, a.Value(row), 64)
	case *array.Decimal128:
		return AppendDecimal(dst, a.Value(row), int(a.DataType().(*arrow.Decimal128Type).Scale))
	case *array.Binary:
		return base64.StdEncoding.AppendEncode(dst, a.Value(row))
	case *array.Date32:
		// The time package has a fast path for RFC 3339, and none for the date alone.
		dst = a.Value(row).ToTime().AppendFormat(dst, time.RFC3339)
		return dst[:len(dst)-len("T00:00:00Z")]
	case *array.Timestamp:
		t := a.DataType().(*arrow.TimestampType)
		dst = a.Value(row).ToTime(t.Unit).AppendFormat(dst, time.RFC3339Nano)
		if t.TimeZone == "" {
			return dst[:len(dst)-len("Z")]
		}
		return dst
	case *array.List, *array.Map, *array.Struct:
		return appendJSON(dst, a, row)
	}
	return append(dst, a.ValueStr(row)...)
}

// AppendFloat writes the fewest digits that read back exactly, with an exponent where JSON writers use one.
func AppendFloat(dst []byte, value float64, bitSize int) []byte {
	switch size := math.Abs(value); {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, value, 'e', -1, bitSize)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bitSize)
}

// AppendDecimal appends a decimal with all the places of its scale. Arrow's ToString would allocate.
func AppendDecimal(dst []byte, value decimal128.Num, scale int) []byte {
	if value.Sign() < 0 {
		dst, value = append(dst, '-'), value.Negate()
	}
	var buffer [40]byte
	digits := buffer[:0]
	if value.HighBits() == 0 {
		digits = strconv.AppendUint(digits, value.LowBits(), 10)
	} else {
		upper, lower := bits.Div64(uint64(value.HighBits()), value.LowBits(), 1e19)
		digits = append(strconv.AppendUint(digits, upper, 10), "0000000000000000000"...)
		for i := len(digits) - 1; lower > 0; i, lower = i-1, lower/10 {
			digits[i] += byte(lower % 10)
		}
	}
	if scale <= 0 {
		return append(dst, digits...)
	}
	if whole := len(digits) - scale; whole > 0 {
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(appendRepeated(append(dst, "0."...), '0', scale-len(digits)), digits...)
}

func appendRepeated(dst []byte, b byte, count int) []byte {
	for range count {
		dst = append(dst, b)
	}
	return dst
}
