package convert

import (
	"errors"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/parse"
)

// scalarRoute returns nil if there is none. The general route writes a value's exact text and
// parses it, so that a typed source obeys the same rules, in the same words, as a CSV file.
// Shortcuts take the common values past it.
func (p planner) scalarRoute(from, to arrow.DataType) route {
	source := familyOf(from)
	isText, isNumber := source == textual, source == exact || source == floating
	switch id := to.ID(); {
	case id == arrow.STRING, id == arrow.BINARY && (isText || source == binary):
		return p.toBytes(to)
	case id == arrow.BOOL && isText:
		return toBool
	case id == arrow.INT32 && (isText || isNumber):
		return toFixed(to, byText(wholeShortcut[int32], parse.Int32))
	case id == arrow.INT64 && (isText || isNumber):
		return toFixed(to, byText(wholeShortcut[int64], parse.Int64))
	case id == arrow.DECIMAL128 && (isText || isNumber):
		t := to.(*arrow.Decimal128Type)
		return toFixed(to, byText(decimalShortcut(t), func(text []byte) (decimal128.Num, error) {
			return parse.Decimal(text, t.Precision, t.Scale)
		}))
	case id == arrow.FLOAT32 && isText:
		return toFixed(to, byText(nil, parse.Float32))
	case id == arrow.FLOAT64 && isText:
		return toFixed(to, byText(nil, parse.Float64))
	case id == arrow.FLOAT32 && isNumber:
		return toFixed(to, numberToFloat[float32](32))
	case id == arrow.FLOAT64 && isNumber:
		return toFixed(to, numberToFloat[float64](64))
	case id == arrow.DATE32 && isText:
		return toFixed(to, byText(nil, p.times.Date))
	case id == arrow.DATE32 && source == temporal:
		return toFixed(to, p.timeToDate)
	case id == arrow.TIMESTAMP && to.(*arrow.TimestampType).Unit == arrow.Microsecond && (isText || source == temporal):
		return toFixed(to, p.toTimestamp(isZoned(to)))
	}
	return nil
}

// A reader binds to an array, and then converts its values one at a time.
type reader[T any] func(a arrow.Array) func(i int) (T, error)

// A shortcut is a reader that may decline: a value by false, or the whole array by nil.
type shortcut[T any] func(a arrow.Array) func(i int) (T, bool)

func byText[T any](short shortcut[T], parseText func([]byte) (T, error)) reader[T] {
	return func(a arrow.Array) func(int) (T, error) {
		var direct func(int) (T, bool)
		if short != nil {
			direct = short(a)
		}
		appendText := textOf(a)
		var text []byte
		return func(i int) (T, error) {
			if direct != nil {
				if value, ok := direct(i); ok {
					return value, nil
				}
			}
			text = appendText(text[:0], i)
			return parseText(text)
		}
	}
}

func toFixed[T arrow.FixedWidthType](to arrow.DataType, read reader[T]) route {
	return func(a arrow.Array) (arrow.Array, []schema.Fault) {
		values, value := make([]T, a.Len()), read(a)
		faults := eachValue(a, func(i int) (err error) {
			values[i], err = value(i)
			return err
		})
		return rebuild(a, to, nil, arrow.GetBytes(values)), faults
	}
}

func toBool(a arrow.Array) (arrow.Array, []schema.Fault) {
	bits, value := make([]byte, bitutil.BytesForBits(int64(a.Len()))), byText(nil, parse.Bool)(a)
	faults := eachValue(a, func(i int) error {
		truth, err := value(i)
		bitutil.SetBitTo(bits, i, truth)
		return err
	})
	return rebuild(a, arrow.FixedWidthTypes.Boolean, nil, bits), faults
}

var errNoRoom = errors.New("does not fit in a batch, whose values in this column exceed 2 GiB; shorten them")

func (p planner) toBytes(to arrow.DataType) route {
	return func(a arrow.Array) (arrow.Array, []schema.Fault) {
		appendText, offsets := textOf(a), make([]int32, a.Len()+1)
		var data []byte
		faults := eachValue(a, func(i int) error {
			longer := appendText(data, i)
			switch value := longer[len(data):]; {
			case len(longer) > math.MaxInt32:
				return errNoRoom
			case p.checking && len(value) > schema.MaxRowBytes:
				return errTooLarge
			case to.ID() == arrow.STRING && !utf8.Valid(value):
				return errNotUTF8
			}
			data, offsets[i+1] = longer, int32(len(longer))
			return nil
		})
		for i := range a.Len() {
			offsets[i+1] = max(offsets[i+1], offsets[i]) // for the slots passed over
		}
		return rebuild(a, to, nil, arrow.GetBytes(offsets), data), faults
	}
}

// eachValue visits the values that are not NULL, and makes a fault of each error.
func eachValue(a arrow.Array, visit func(i int) error) (faults []schema.Fault) {
	dense := a.NullN() == 0
	for i := range a.Len() {
		if dense || a.IsValid(i) {
			if err := visit(i); err != nil {
				faults = append(faults, schema.Fault{Row: i, Value: shown(textOf(a)(nil, i)), Reason: err.Error()})
			}
		}
	}
	return faults
}
