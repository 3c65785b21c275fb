package read

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/parquet"
	stored "github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A leaf is a stored column of primitive values.
type leaf struct {
	// index is the leaf's place among the chunks of a row group.
	index int
	path  string
	levels
	typ      arrow.DataType
	physical parquet.Type
	// storedWidth and width are the bytes of one value in a page and in memory, or 0 if they vary.
	storedWidth, width int
	// mend, if set, corrects a batch's decoded values in place.
	mend mender
}

func newLeaf(n *stored.PrimitiveNode, c calendars) *leaf {
	l := &leaf{physical: n.PhysicalType(), typ: leafType(n)}
	switch l.physical {
	case parquet.Types.ByteArray:
	case parquet.Types.FixedLenByteArray:
		l.storedWidth = n.TypeLength()
	default:
		l.storedWidth = l.physical.ByteSize()
	}
	l.width = l.storedWidth
	if decimal, ok := l.typ.(arrow.DecimalType); ok {
		l.width = decimal.BitWidth() / 8
	}
	l.mend = c.mender(l)
	return l
}

var timeUnits = map[stored.TimeUnitType]arrow.TimeUnit{
	stored.TimeUnitMillis: arrow.Millisecond,
	stored.TimeUnitMicros: arrow.Microsecond,
	stored.TimeUnitNanos:  arrow.Nanosecond,
}

// leafType relies on the footer's parser to have refused annotations that do not suit the physical type.
func leafType(n *stored.PrimitiveNode) arrow.DataType {
	switch t := n.LogicalType().(type) {
	case stored.NullLogicalType:
		return arrow.Null
	case stored.StringLogicalType, stored.EnumLogicalType, stored.JSONLogicalType:
		return arrow.BinaryTypes.String
	case stored.UUIDLogicalType:
		return extensions.NewUUIDType()
	case stored.Float16LogicalType:
		return arrow.FixedWidthTypes.Float16
	case stored.DateLogicalType:
		return arrow.FixedWidthTypes.Date32
	case stored.DecimalLogicalType:
		if t.Precision() > decimal128.MaxPrecision {
			return &arrow.Decimal256Type{Precision: t.Precision(), Scale: t.Scale()}
		}
		return &arrow.Decimal128Type{Precision: t.Precision(), Scale: t.Scale()}
	case stored.TimeLogicalType:
		if t.TimeUnit() == stored.TimeUnitMillis {
			return arrow.FixedWidthTypes.Time32ms
		}
		return &arrow.Time64Type{Unit: timeUnits[t.TimeUnit()]}
	case stored.TimestampLogicalType:
		if t.IsAdjustedToUTC() {
			return &arrow.TimestampType{Unit: timeUnits[t.TimeUnit()], TimeZone: "UTC"}
		}
		return &arrow.TimestampType{Unit: timeUnits[t.TimeUnit()]}
	case stored.IntLogicalType:
		switch {
		case !t.IsSigned() && t.BitWidth() == 32:
			return arrow.PrimitiveTypes.Uint32
		case !t.IsSigned() && t.BitWidth() == 64:
			return arrow.PrimitiveTypes.Uint64
		}
	}
	switch n.PhysicalType() {
	case parquet.Types.Boolean:
		return arrow.FixedWidthTypes.Boolean
	case parquet.Types.Int32:
		return arrow.PrimitiveTypes.Int32
	case parquet.Types.Int64:
		return arrow.PrimitiveTypes.Int64
	case parquet.Types.Int96:
		return schema.Timestamp
	case parquet.Types.Float:
		return arrow.PrimitiveTypes.Float32
	case parquet.Types.Double:
		return arrow.PrimitiveTypes.Float64
	case parquet.Types.FixedLenByteArray:
		return &arrow.FixedSizeBinaryType{ByteWidth: n.TypeLength()}
	}
	return arrow.BinaryTypes.Binary
}
