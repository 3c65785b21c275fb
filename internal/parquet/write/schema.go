// Package write makes Parquet files out of column chunks, which it encodes from Arrow arrays,
// generates from a constant, or copies from another file byte for byte.
//
// It writes version 1 data pages, PLAIN or dictionary encoded, which every Spark release reads.
package write

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/xitongsys/parquet-go/parquet"
)

// ListLayout says how lists are nested in a file.
type ListLayout int

const (
	// TwoLevelLists is the layout of parquet-avro, and so of Hudi. Elements cannot be NULL.
	TwoLevelLists ListLayout = iota
	// ThreeLevelLists is the standard layout.
	ThreeLevelLists
)

// A Column is the layout of one top-level field.
type Column struct {
	root     *node
	leaves   []*leaf
	elements []*parquet.SchemaElement // depth first, as a footer lists them
}

// A node is one level of a column's type.
type node struct {
	optional bool
	// repetition is the level of every entry of a list or map but its first.
	repetition uint8
	children   []*node
	// The node's values are in Column.leaves[firstLeaf:endLeaf].
	firstLeaf, endLeaf int
}

// A leaf is a column as Parquet stores it: one chunk in each row group.
type leaf struct {
	path     []string
	physical parquet.Type
	// width is the size of a buffered value, or 0 if each is prefixed with its length.
	width                        int
	maxDefinition, maxRepetition uint8
	codec                        Codec
}

// NewColumns lays out fields, whose types are those of package schema.
func NewColumns(fields []arrow.Field, lists ListLayout) []*Column {
	columns := make([]*Column, len(fields))
	for i, field := range fields {
		b := columnBuilder{Column: &Column{}, lists: lists}
		b.root = b.add(field.Name, field.Type, repetitionOf(field), leaf{})
		columns[i] = b.Column
	}
	return columns
}

func repetitionOf(field arrow.Field) parquet.FieldRepetitionType {
	if field.Nullable {
		return parquet.FieldRepetitionType_OPTIONAL
	}
	return parquet.FieldRepetitionType_REQUIRED
}

type columnBuilder struct {
	*Column
	lists ListLayout
}

// enter adds a schema element below the place that parent describes, and returns its own place.
func (b columnBuilder) enter(name string, repetition parquet.FieldRepetitionType, parent leaf) (*parquet.SchemaElement, leaf) {
	element := &parquet.SchemaElement{Name: name, RepetitionType: &repetition}
	b.elements = append(b.elements, element)
	place := parent
	place.path = slices.Concat(parent.path, []string{name})
	if repetition != parquet.FieldRepetitionType_REQUIRED {
		place.maxDefinition++
	}
	if repetition == parquet.FieldRepetitionType_REPEATED {
		place.maxRepetition++
	}
	return element, place
}

func (b columnBuilder) add(name string, t arrow.DataType, repetition parquet.FieldRepetitionType, parent leaf) *node {
	element, place := b.enter(name, repetition, parent)
	n := &node{
		optional:   repetition == parquet.FieldRepetitionType_OPTIONAL,
		repetition: place.maxRepetition + 1,
		firstLeaf:  len(b.leaves),
	}
	addFields := func(group *parquet.SchemaElement, place leaf, fields ...arrow.Field) {
		group.NumChildren = new(int32(len(fields)))
		for _, field := range fields {
			n.children = append(n.children, b.add(field.Name, field.Type, repetitionOf(field), place))
		}
	}
	switch t := t.(type) {
	case *arrow.StructType:
		addFields(element, place, t.Fields()...)
	case *arrow.MapType:
		element.NumChildren = new(int32(1))
		annotate(element, parquet.ConvertedType_MAP, parquet.LogicalType{MAP: &parquet.MapType{}})
		entries, place := b.enter("key_value", parquet.FieldRepetitionType_REPEATED, place)
		// Hudi 0.15 cannot rewrite a file whose entries lack this older annotation.
		entries.ConvertedType = new(parquet.ConvertedType_MAP_KEY_VALUE)
		addFields(entries, place,
			arrow.Field{Name: "key", Type: t.KeyType()},
			arrow.Field{Name: "value", Type: t.ItemType(), Nullable: t.ItemField().Nullable})
	case *arrow.ListType:
		element.NumChildren = new(int32(1))
		annotate(element, parquet.ConvertedType_LIST, parquet.LogicalType{LIST: &parquet.ListType{}})
		if b.lists == TwoLevelLists {
			n.children = []*node{b.add("array", t.Elem(), parquet.FieldRepetitionType_REPEATED, place)}
		} else {
			entries, place := b.enter("list", parquet.FieldRepetitionType_REPEATED, place)
			addFields(entries, place, arrow.Field{Name: "element", Type: t.Elem(), Nullable: t.ElemField().Nullable})
		}
	default:
		place.physical, place.width = describeScalar(element, t)
		element.Type = &place.physical
		b.leaves = append(b.leaves, &place)
	}
	n.endLeaf = len(b.leaves)
	return n
}

func annotate(element *parquet.SchemaElement, converted parquet.ConvertedType, logical parquet.LogicalType) {
	element.ConvertedType, element.LogicalType = &converted, &logical
}

func describeScalar(element *parquet.SchemaElement, t arrow.DataType) (physical parquet.Type, width int) {
	switch t := t.(type) {
	case *arrow.BooleanType:
		return parquet.Type_BOOLEAN, 1
	case *arrow.Int32Type:
		return parquet.Type_INT32, 4
	case *arrow.Int64Type:
		return parquet.Type_INT64, 8
	case *arrow.Float32Type:
		return parquet.Type_FLOAT, 4
	case *arrow.Float64Type:
		return parquet.Type_DOUBLE, 8
	case *arrow.BinaryType:
		return parquet.Type_BYTE_ARRAY, 0
	case *arrow.StringType:
		annotate(element, parquet.ConvertedType_UTF8, parquet.LogicalType{STRING: &parquet.StringType{}})
		return parquet.Type_BYTE_ARRAY, 0
	case *arrow.Date32Type:
		annotate(element, parquet.ConvertedType_DATE, parquet.LogicalType{DATE: &parquet.DateType{}})
		return parquet.Type_INT32, 4
	case *arrow.TimestampType:
		annotate(element, parquet.ConvertedType_TIMESTAMP_MICROS, parquet.LogicalType{TIMESTAMP: &parquet.TimestampType{
			IsAdjustedToUTC: t.TimeZone != "",
			Unit:            &parquet.TimeUnit{MICROS: &parquet.MicroSeconds{}},
		}})
		return parquet.Type_INT64, 8
	case *arrow.Decimal128Type:
		annotate(element, parquet.ConvertedType_DECIMAL, parquet.LogicalType{DECIMAL: &parquet.DecimalType{Scale: t.Scale, Precision: t.Precision}})
		size := pqarrow.DecimalSize(t.Precision)
		element.Precision, element.Scale, element.TypeLength = &t.Precision, &t.Scale, &size
		return parquet.Type_FIXED_LEN_BYTE_ARRAY, int(size)
	}
	panic(fmt.Sprintf("parquet: %s is not a column type", t))
}
