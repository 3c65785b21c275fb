package convert

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A family is a set of types whose values convert by the same routes.
type family int

const (
	unsupported family = iota
	null
	boolean
	exact // integers and decimals
	floating
	temporal // dates and timestamps
	textual
	binary
	// spelled types have no column type of their own, only a usual text.
	spelled
	list
	mapping
	structure
)

func (f family) nested() bool { return f >= list }

var (
	intType    = arrow.PrimitiveTypes.Int32
	bigintType = arrow.PrimitiveTypes.Int64
	floatType  = arrow.PrimitiveTypes.Float32
	doubleType = arrow.PrimitiveTypes.Float64
	stringType = arrow.BinaryTypes.String
	binaryType = arrow.BinaryTypes.Binary
	dateType   = arrow.FixedWidthTypes.Date32
)

// classify returns a type's family and, for a scalar, the column type that holds it.
func classify(t arrow.DataType) (family, arrow.DataType) {
	switch t := t.(type) {
	case *extensions.UUIDType:
		return spelled, stringType
	case arrow.DecimalType:
		switch precision, scale := t.GetPrecision(), t.GetScale(); {
		case scale < 0 || scale > min(precision, decimal256.MaxScale):
			return unsupported, nil
		case precision > decimal128.MaxPrecision:
			return exact, stringType
		default:
			return exact, &arrow.Decimal128Type{Precision: precision, Scale: scale}
		}
	}
	switch t.ID() {
	case arrow.NULL:
		return null, stringType
	case arrow.BOOL:
		return boolean, t
	case arrow.INT8, arrow.INT16, arrow.INT32, arrow.UINT8, arrow.UINT16:
		return exact, intType
	case arrow.INT64, arrow.UINT32:
		return exact, bigintType
	case arrow.UINT64:
		return exact, &arrow.Decimal128Type{Precision: 20}
	case arrow.FLOAT16, arrow.FLOAT32:
		return floating, floatType
	case arrow.FLOAT64:
		return floating, doubleType
	case arrow.DATE32, arrow.DATE64:
		return temporal, dateType
	case arrow.TIMESTAMP:
		return temporal, schema.Timestamp
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW:
		return textual, stringType
	case arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return binary, binaryType
	case arrow.TIME32, arrow.TIME64:
		return spelled, stringType
	case arrow.LIST, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST:
		return list, nil
	case arrow.MAP:
		return mapping, nil
	case arrow.STRUCT:
		return structure, nil
	}
	return unsupported, nil
}

func familyOf(t arrow.DataType) family {
	f, _ := classify(t)
	return f
}

func elemOf(t arrow.DataType) arrow.DataType { return t.(arrow.ListLikeType).Elem() }

// Natural returns the column type that holds t without loss. Times of day, UUIDs, decimals of
// more than 38 digits, map keys and the type of a column of only NULLs become strings.
func Natural(t arrow.DataType) (arrow.DataType, error) { return natural(t, stringType, 0) }

func natural(t, forNull arrow.DataType, depth int) (arrow.DataType, error) {
	if depth > schema.MaxNesting {
		return nil, fmt.Errorf("its type nests more than %d deep", schema.MaxNesting)
	}
	switch family, scalar := classify(t); family {
	case unsupported:
		return nil, fmt.Errorf("no column type holds %s", t)
	case null:
		return forNull, nil
	case list:
		elem, err := natural(elemOf(t), forNull, depth+1)
		if err != nil {
			return nil, err
		}
		return arrow.ListOf(elem), nil
	case mapping:
		m := t.(*arrow.MapType)
		if key := familyOf(m.KeyType()); key == unsupported || key.nested() {
			return nil, fmt.Errorf("a map's keys must be simple values, not %s", schema.TypeName(m.KeyType()))
		}
		item, err := natural(m.ItemType(), forNull, depth+1)
		if err != nil {
			return nil, err
		}
		return arrow.MapOf(stringType, item), nil
	case structure:
		return naturalStruct(t.(*arrow.StructType).Fields(), forNull, depth)
	default:
		return scalar, nil
	}
}

func naturalStruct(fields []arrow.Field, forNull arrow.DataType, depth int) (arrow.DataType, error) {
	if len(fields) == 0 || len(fields) > schema.MaxColumns {
		return nil, fmt.Errorf("a struct must have from 1 to %d fields", schema.MaxColumns)
	}
	names := indexNames(fields)
	clean := make([]arrow.Field, len(fields))
	for i, field := range fields {
		if _, err := names.find(field.Name); err != nil {
			return nil, err
		}
		t, err := natural(field.Type, forNull, depth+1)
		if err != nil {
			return nil, err
		}
		clean[i] = arrow.Field{Name: schema.CleanName(field.Name), Type: t, Nullable: true}
	}
	return arrow.StructOf(clean...), nil
}

// Widen returns the narrowest column type for the values of both a and b, which may be any
// Arrow types. Structs merge by name, and scalars that have nothing else in common meet in string.
// Floats and exact numbers meet in double, where each value is checked as it converts.
//
// The null type gives way to any other, and stays where both have it: to merge many types,
// widen them as they are stored and take [Natural] of the result.
func Widen(a, b arrow.DataType) (arrow.DataType, bool) {
	a, errA := natural(a, arrow.Null, 0)
	b, errB := natural(b, arrow.Null, 0)
	if errA != nil || errB != nil {
		return nil, false
	}
	wide := widen(a, b)
	return wide, wide != nil
}

func widen(a, b arrow.DataType) arrow.DataType {
	fa, fb := familyOf(a), familyOf(b)
	if fa > fb {
		a, b, fa, fb = b, a, fb, fa
	}
	switch {
	case fa == null || arrow.TypeEqual(a, b):
		return b
	case fb.nested() && fa != fb:
		return nil
	case fa == list:
		if elem := widen(elemOf(a), elemOf(b)); elem != nil {
			return arrow.ListOf(elem)
		}
	case fa == mapping:
		if item := widen(a.(*arrow.MapType).ItemType(), b.(*arrow.MapType).ItemType()); item != nil {
			return arrow.MapOf(stringType, item)
		}
	case fa == structure:
		return widenStructs(a.(*arrow.StructType).Fields(), b.(*arrow.StructType).Fields())
	case fb == exact && fa == exact:
		return widenExact(a, b)
	case fb == floating && fa >= exact:
		return doubleType
	case fb == temporal && fa == temporal:
		return schema.Timestamp
	case fb == binary && fa == textual:
		return binaryType
	case fb != binary:
		return stringType
	}
	return nil
}

func widenStructs(a, b []arrow.Field) arrow.DataType {
	names, merged := indexNames(a), slices.Clone(a)
	for _, field := range b {
		i, _ := names.find(field.Name)
		if i < 0 {
			merged = append(merged, field)
		} else if merged[i].Type = widen(a[i].Type, field.Type); merged[i].Type == nil {
			return nil
		}
	}
	return arrow.StructOf(merged...)
}

func widenExact(a, b arrow.DataType) arrow.DataType {
	if arrow.IsInteger(a.ID()) && arrow.IsInteger(b.ID()) {
		return bigintType
	}
	wholeA, scaleA := digitsOf(a)
	wholeB, scaleB := digitsOf(b)
	scale := max(scaleA, scaleB)
	_, wide := classify(&arrow.Decimal256Type{Precision: max(wholeA, wholeB) + scale, Scale: scale})
	return wide
}

// digitsOf returns how many digits an exact type has room for before and after the point.
func digitsOf(t arrow.DataType) (whole, scale int32) {
	switch t := t.(type) {
	case arrow.DecimalType:
		return t.GetPrecision() - t.GetScale(), t.GetScale()
	case *arrow.Int32Type:
		return 10, 0
	}
	return 19, 0
}

// A nameIndex finds fields by folded name.
type nameIndex struct {
	fields []arrow.Field
	places map[string][]int
}

func indexNames(fields []arrow.Field) nameIndex {
	places := make(map[string][]int, len(fields))
	for i, field := range fields {
		folded := schema.FoldName(field.Name)
		places[folded] = append(places[folded], i)
	}
	return nameIndex{fields, places}
}

// find returns the place of the only field with this name, or -1.
func (n nameIndex) find(name string) (int, error) {
	switch places := n.places[schema.FoldName(name)]; len(places) {
	case 0:
		return -1, nil
	case 1:
		return places[0], nil
	default:
		return -1, fmt.Errorf("%q and %q count as the same name", n.fields[places[0]].Name, n.fields[places[1]].Name)
	}
}
