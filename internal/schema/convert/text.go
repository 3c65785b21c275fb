package convert

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// textOf returns a function that appends the exact, usual text of a scalar. Binary values are
// appended as they are.
func textOf(a arrow.Array) func(dst []byte, i int) []byte {
	if digits, scale := digitsIn(a); digits != nil {
		return func(dst []byte, i int) []byte {
			if small, ok := asInt64(digits(i)); ok {
				return placePoint(strconv.AppendInt(dst, small, 10), len(dst), scale)
			}
			return placePoint(digits(i).BigInt().Append(dst, 10), len(dst), scale)
		}
	}
	if float := floatsIn(a); float != nil {
		bits := max(a.DataType().(arrow.FixedWidthDataType).BitWidth(), 32)
		return func(dst []byte, i int) []byte { return appendFloat(dst, float(i), bits) }
	}
	if at := timesIn(a); at != nil {
		layout := time.DateOnly
		if isZoned(a.DataType()) {
			layout = time.RFC3339Nano
		} else if a.DataType().ID() == arrow.TIMESTAMP {
			layout = "2006-01-02T" + clockLayout
		}
		return func(dst []byte, i int) []byte { return at(i).AppendFormat(dst, layout) }
	}
	switch a := a.(type) {
	case interface{ Value(int) string }:
		return func(dst []byte, i int) []byte { return append(dst, a.Value(i)...) }
	case interface{ Value(int) []byte }:
		return func(dst []byte, i int) []byte { return append(dst, a.Value(i)...) }
	case *array.Decimal256:
		scale := a.DataType().(*arrow.Decimal256Type).Scale
		return func(dst []byte, i int) []byte {
			return placePoint(a.Value(i).BigInt().Append(dst, 10), len(dst), scale)
		}
	case *array.Time32:
		unit := a.DataType().(*arrow.Time32Type).Unit.Multiplier()
		return func(dst []byte, i int) []byte { return appendClock(dst, time.Duration(a.Value(i))*unit) }
	case *array.Time64:
		unit := a.DataType().(*arrow.Time64Type).Unit.Multiplier()
		return func(dst []byte, i int) []byte { return appendClock(dst, time.Duration(a.Value(i))*unit) }
	}
	return func(dst []byte, i int) []byte { return append(dst, a.ValueStr(i)...) }
}

// placePoint scales the whole number that starts at text[start].
func placePoint(text []byte, start int, scale int32) []byte {
	if scale <= 0 {
		return append(text, strings.Repeat("0", int(-scale))...)
	}
	if text[start] == '-' {
		start++
	}
	for len(text)-start <= int(scale) {
		text = slices.Insert(text, start, '0')
	}
	return slices.Insert(text, len(text)-int(scale), '.')
}

// appendFloat writes the shortest text that reads back as the same value.
func appendFloat(dst []byte, value float64, bits int) []byte {
	switch size := math.Abs(value); {
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, value, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bits)
}

const clockLayout = "15:04:05.999999999"

func appendClock(dst []byte, sinceMidnight time.Duration) []byte {
	if sinceMidnight == 24*time.Hour { // DuckDB and PostgreSQL allow it.
		return append(dst, "24:00:00"...)
	}
	return time.Time{}.Add(sinceMidnight).AppendFormat(dst, clockLayout)
}

// shown returns a value as a fault may hold it: short, and in UTF-8.
func shown(text []byte) string {
	const maxBytes = 1000
	if len(text) > maxBytes {
		return strings.ToValidUTF8(string(text[:maxBytes]), "") + "…"
	}
	if utf8.Valid(text) {
		return string(text)
	}
	quoted := strconv.Quote(string(text))
	return quoted[1 : len(quoted)-1]
}
