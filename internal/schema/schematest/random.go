// Package schematest makes rows for tests.
package schematest

import (
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// RandomBatch returns rows in which about nullShare of the values that may be NULL are.
func RandomBatch(random *rand.Rand, fields []arrow.Field, rows int, nullShare float64) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for range rows {
		for i, column := range builder.Fields() {
			appendRandom(column, fields[i].Nullable, random, nullShare)
		}
	}
	return builder.NewRecordBatch()
}

func appendRandom(b array.Builder, nullable bool, random *rand.Rand, nullShare float64) {
	if random.Float64() < nullShare && nullable {
		b.AppendNull()
		return
	}
	number := int64(random.Uint64()) >> random.IntN(64)
	switch b := b.(type) {
	case *array.BooleanBuilder:
		b.Append(number < 0)
	case *array.Int32Builder:
		b.Append(int32(number))
	case *array.Int64Builder:
		b.Append(number)
	case *array.Float32Builder:
		b.Append(random.Float32())
	case *array.Float64Builder:
		b.Append(random.Float64())
	case *array.StringBuilder:
		b.Append(strings.Repeat("é", random.IntN(16)))
	case *array.BinaryBuilder:
		b.AppendString(strings.Repeat("\xff", random.IntN(70)))
	case *array.Date32Builder:
		b.Append(arrow.Date32(number % 50000))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(number % 1e15))
	case *array.Decimal128Builder:
		limit := decimal128.GetScaleMultiplier(int(b.Type().(*arrow.Decimal128Type).Precision))
		_, value := decimal128.FromI64(number).Mul(decimal128.FromI64(random.Int64())).Div(limit)
		b.Append(value)
	case *array.StructBuilder:
		b.Append(true)
		for i := range b.NumField() {
			appendRandom(b.FieldBuilder(i), b.Type().(*arrow.StructType).Field(i).Nullable, random, nullShare)
		}
	case *array.MapBuilder:
		b.Append(true)
		for range random.IntN(3) {
			appendRandom(b.KeyBuilder(), false, random, 0)
			appendRandom(b.ItemBuilder(), b.Type().(*arrow.MapType).ItemField().Nullable, random, nullShare)
		}
	case *array.ListBuilder:
		b.Append(true)
		for range random.IntN(4) {
			appendRandom(b.ValueBuilder(), b.Type().(*arrow.ListType).ElemField().Nullable, random, nullShare)
		}
	}
}
