package convert

import (
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/lakeferry/lakeferry/internal/schema/render"
)

// textOf returns a function that appends the exact, usual text of a scalar. Binary values are
// appended as they are.
func textOf(a arrow.Array) func(dst []byte, i int) []byte {
	if digits, scale := digitsIn(a); digits != nil {
		return func(dst []byte, i int) []byte { return render.AppendDecimal(dst, digits(i), int(scale)) }
	}
	if float := floatsIn(a); float != nil {
		bits := max(a.DataType().(arrow.FixedWidthDataType).BitWidth(), 32)
		return func(dst []byte, i int) []byte { return render.AppendFloat(dst, float(i), bits) }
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
		scale := int(a.DataType().(*arrow.Decimal256Type).Scale)
		unit := decimal256.GetScaleMultiplier(scale).BigInt()
		return func(dst []byte, i int) []byte {
			return append(dst, new(big.Rat).SetFrac(a.Value(i).BigInt(), unit).FloatString(scale)...)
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
