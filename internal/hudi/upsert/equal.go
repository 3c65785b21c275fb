package upsert

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// sameValue reports whether a row of a and a row of b, which are of one type, would be stored as
// the same bytes. Arrow's own comparison allocates for each value, and takes -0 for 0.
func sameValue(a arrow.Array, i int, b arrow.Array, j int) bool {
	if a.IsNull(i) || b.IsNull(j) {
		return a.IsNull(i) == b.IsNull(j)
	}
	switch a := a.(type) {
	case *array.String:
		return a.Value(i) == b.(*array.String).Value(j)
	case *array.Binary:
		return bytes.Equal(a.Value(i), b.(*array.Binary).Value(j))
	case *array.Boolean:
		return a.Value(i) == b.(*array.Boolean).Value(j)
	case *array.Decimal128:
		return a.Value(i) == b.(*array.Decimal128).Value(j)
	case *array.Int32, *array.Date32, *array.Float32:
		return arrow.GetValues[uint32](a.Data(), 1)[i] == arrow.GetValues[uint32](b.Data(), 1)[j]
	case *array.Struct:
		for field := range a.NumField() {
			if !sameValue(a.Field(field), i, b.(*array.Struct).Field(field), j) {
				return false
			}
		}
		return true
	case array.ListLike:
		b := b.(array.ListLike)
		aStart, aEnd := a.ValueOffsets(i)
		bStart, bEnd := b.ValueOffsets(j)
		same := aEnd-aStart == bEnd-bStart
		for k := int64(0); same && k < aEnd-aStart; k++ {
			same = sameValue(a.ListValues(), int(aStart+k), b.ListValues(), int(bStart+k))
		}
		return same
	default:
		return arrow.GetValues[uint64](a.Data(), 1)[i] == arrow.GetValues[uint64](b.Data(), 1)[j]
	}
}
