package render

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// AppendJSONRow appends one row as a JSON object, without a line break. Decimals are exact
// numbers and maps are objects. What JSON has no type for, NaN included, is a string of its [AppendText].
func AppendJSONRow(dst []byte, rows arrow.RecordBatch, row int) []byte {
	dst = append(dst, '{')
	for i, column := range rows.Columns() {
		dst = appendMember(dst, i > 0, rows.ColumnName(i), column, row)
	}
	return append(dst, '}')
}

func appendMember(dst []byte, comma bool, name string, a arrow.Array, row int) []byte {
	if comma {
		dst = append(dst, ',')
	}
	return appendJSON(append(appendJSONString(dst, name), ':'), a, row)
}

// appendJSONString is by hand because encoding/json and jx both allocate to append one string.
func appendJSONString(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	for _, b := range []byte(text) {
		switch {
		case b == '"' || b == '\\':
			dst = append(dst, '\\', b)
		case b >= ' ':
			dst = append(dst, b)
		case b == '\n':
			dst = append(dst, `\n`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[b>>4], hex[b&0xf])
		}
	}
	return append(dst, '"')
}

func appendJSON(dst []byte, a arrow.Array, row int) []byte {
	if a.IsNull(row) {
		return append(dst, "null"...)
	}
	switch a := a.(type) {
	case *array.String:
		return appendJSONString(dst, a.Value(row))
	case *array.Boolean, *array.Int32, *array.Int64, *array.Decimal128:
		return AppendText(dst, a, row)
	case *array.Float32:
		return appendJSONFloat(dst, float64(a.Value(row)), 32)
	case *array.Float64:
		return appendJSONFloat(dst, a.Value(row), 64)
	case *array.Binary, *array.Date32, *array.Timestamp:
		return append(AppendText(append(dst, '"'), a, row), '"')
	case *array.List:
		dst = append(dst, '[')
		start, end := a.ValueOffsets(row)
		for i := start; i < end; i++ {
			if i > start {
				dst = append(dst, ',')
			}
			dst = appendJSON(dst, a.ListValues(), int(i))
		}
		return append(dst, ']')
	case *array.Map:
		dst = append(dst, '{')
		start, end := a.ValueOffsets(row)
		entries := a.ListValues().(*array.Struct)
		for i := start; i < end; i++ {
			dst = appendMember(dst, i > start, entries.Field(0).ValueStr(int(i)), entries.Field(1), int(i))
		}
		return append(dst, '}')
	case *array.Struct:
		dst = append(dst, '{')
		t := a.DataType().(*arrow.StructType)
		for i := range a.NumField() {
			dst = appendMember(dst, i > 0, t.Field(i).Name, a.Field(i), row)
		}
		return append(dst, '}')
	}
	return appendJSONString(dst, a.ValueStr(row))
}

func appendJSONFloat(dst []byte, value float64, bitSize int) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return append(AppendFloat(append(dst, '"'), value, bitSize), '"')
	}
	return AppendFloat(dst, value, bitSize)
}
