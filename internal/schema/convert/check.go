package convert

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/lakeferry/lakeferry/internal/schema"
)

var (
	errNotUTF8  = errors.New("is not UTF-8 text; correct it, or make the column binary")
	errTooLarge = fmt.Errorf("is larger than the %d MiB that a row may be; shorten it", schema.MaxRowBytes>>20)
)

// checkRoute is the route for values that already have their type.
func (p planner) checkRoute(t arrow.DataType) route {
	if p.checking {
		switch t.ID() {
		case arrow.STRING, arrow.BINARY:
			return checkBytes
		case arrow.DECIMAL128:
			return checkDecimals
		}
	}
	return unchanged
}

func checkBytes(a arrow.Array) (arrow.Array, []schema.Fault) {
	if a.Len() == 0 {
		return a, nil
	}
	values := a.(interface {
		ValueBytes() []byte
		ValueOffsets() []int32
	})
	data, offsets, isText := values.ValueBytes(), values.ValueOffsets(), a.DataType().ID() == arrow.STRING
	if len(data) <= schema.MaxRowBytes && (!isText || allUTF8(data, offsets)) {
		return a, nil
	}
	return a, eachValue(a, func(i int) error {
		switch value := data[offsets[i]-offsets[0] : offsets[i+1]-offsets[0]]; {
		case len(value) > schema.MaxRowBytes:
			return errTooLarge
		case isText && !utf8.Valid(value):
			return errNotUTF8
		}
		return nil
	})
}

// allUTF8 checks many values in one pass: each is valid if their join is, and none starts within a character.
func allUTF8(data []byte, offsets []int32) bool {
	for _, offset := range offsets {
		if start := uint(offset - offsets[0]); start < uint(len(data)) && !utf8.RuneStart(data[start]) {
			return false
		}
	}
	return utf8.Valid(data)
}

func checkDecimals(a arrow.Array) (arrow.Array, []schema.Fault) {
	t, values := a.DataType().(*arrow.Decimal128Type), a.(*array.Decimal128).Values()
	high := decimal128.GetMaxValue(t.Precision)
	low := high.Negate()
	for _, value := range values {
		if value.Less(low) || high.Less(value) {
			tooLarge := fmt.Errorf("is too large for its own type, %s; correct it", schema.TypeName(t))
			return a, eachValue(a, func(i int) error {
				if values[i].Less(low) || high.Less(values[i]) {
					return tooLarge
				}
				return nil
			})
		}
	}
	return a, nil
}
