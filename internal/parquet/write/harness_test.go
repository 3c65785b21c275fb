package write

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/parquet/read"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// randomField returns a field that the layout can store, nested at most depth deep.
func randomField(random *rand.Rand, name string, depth int, lists ListLayout) arrow.Field {
	field := arrow.Field{Name: name, Nullable: random.IntN(4) > 0}
	switch kind := random.IntN(5); {
	case depth == 0 || kind > 2:
		precision := 1 + random.Int32N(38)
		scalars := []arrow.DataType{
			arrow.FixedWidthTypes.Boolean, arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float32,
			arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String, arrow.BinaryTypes.Binary, arrow.FixedWidthTypes.Date32,
			schema.Timestamp, &arrow.Decimal128Type{Precision: precision, Scale: random.Int32N(precision + 1)},
		}
		field.Type = scalars[random.IntN(len(scalars))]
	case kind == 0:
		element := randomField(random, "element", depth-1, lists)
		element.Nullable = element.Nullable && lists == ThreeLevelLists
		field.Type = arrow.ListOfField(element)
	case kind == 1:
		field.Type = arrow.MapOf(arrow.BinaryTypes.String, randomField(random, "value", depth-1, lists).Type)
	default:
		field.Type = arrow.StructOf(randomFields(random, 1+random.IntN(3), depth-1, lists)...)
	}
	return field
}

func randomFields(random *rand.Rand, n, depth int, lists ListLayout) []arrow.Field {
	fields := make([]arrow.Field, n)
	for i := range fields {
		fields[i] = randomField(random, fmt.Sprint("c", i), depth, lists)
	}
	return fields
}

func parse(t *testing.T, ddl string) []arrow.Field {
	fields, err := schema.Parse(ddl)
	require.NoError(t, err)
	return fields
}

func batchOf(values arrow.Array) arrow.RecordBatch {
	fields := []arrow.Field{{Name: "c", Type: values.DataType(), Nullable: true}}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), []arrow.Array{values}, int64(values.Len()))
}

func allRows(batch arrow.RecordBatch) []int32 {
	rows := make([]int32, batch.NumRows())
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// spell writes a value exactly, and alike for types that differ only in what may be NULL.
func spell(text *strings.Builder, values arrow.Array, i int) {
	defer text.WriteByte(' ')
	if values.IsNull(i) {
		text.WriteString("NULL")
		return
	}
	switch values := values.(type) {
	case *array.Struct:
		for field := range values.NumField() {
			spell(text, values.Field(field), i)
		}
	case array.ListLike:
		text.WriteByte('[')
		for entry, end := values.ValueOffsets(i); entry < end; entry++ {
			spell(text, values.ListValues(), int(entry))
		}
		text.WriteByte(']')
	case *array.Decimal128:
		text.WriteString(values.Value(i).BigInt().String())
	default:
		text.WriteString(values.ValueStr(i))
	}
}

func spellRows(batch arrow.RecordBatch, rows []int32) []string {
	spelled := make([]string, len(rows))
	for i, row := range rows {
		var text strings.Builder
		for _, column := range batch.Columns() {
			spell(&text, column, int(row))
		}
		spelled[i] = text.String()
	}
	return spelled
}

// fileOf returns a file with a row group for each of groups.
func fileOf(t *testing.T, e *Encoder, columns []*Column, groups ...*Rows) []byte {
	var content bytes.Buffer
	f := NewFile(&content, "test", columns)
	for _, rows := range groups {
		count := rows.Count
		require.NoError(t, f.WriteRowGroup(count, e.EncodeRows(nil, rows)))
		e.Reset()
	}
	require.NoError(t, f.Finish(nil))
	require.EqualValues(t, content.Len(), f.Size())
	return content.Bytes()
}

func newEncoder(t *testing.T) *Encoder {
	e := NewEncoder()
	t.Cleanup(e.Release)
	return e
}

// roundTrip writes a batch as one row group, checks it with both readers, and returns the file.
func roundTrip(t *testing.T, batch arrow.RecordBatch) []byte {
	t.Helper()
	columns := NewColumns(batch.Schema().Fields(), ThreeLevelLists)
	rows := NewRows(columns)
	rows.Append(batch.Columns(), allRows(batch))
	content := fileOf(t, newEncoder(t), columns, rows)
	want := spellRows(batch, allRows(batch))
	requireRows(t, want, ownRows(t, content))
	requireRows(t, want, arrowRows(t, content))
	return content
}

// requireRows shows only the first difference.
func requireRows(t *testing.T, want, got []string) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			require.Equal(t, want[i], got[i], "row %d", i)
		}
	}
	require.Equal(t, len(want), len(got), "rows")
}

func ownRows(t *testing.T, content []byte) (rows []string) {
	f, err := read.Open(bytes.NewReader(content), int64(len(content)), "test.parquet")
	require.NoError(t, err)
	columns := make([]int, len(f.Fields()))
	for i := range columns {
		columns[i] = i
	}
	for group := range openWithArrow(t, content).NumRowGroups() {
		require.NoError(t, f.Read(t.Context(), group, columns, 0, func(batch arrow.RecordBatch) error {
			rows = append(rows, spellRows(batch, allRows(batch))...)
			return nil
		}))
	}
	return rows
}

func openWithArrow(t *testing.T, content []byte) *file.Reader {
	f, err := file.NewParquetReader(bytes.NewReader(content))
	require.NoError(t, err)
	return f
}

// arrowRows reads with Arrow's own reader, which shares no code with this writer.
func arrowRows(t *testing.T, content []byte) (rows []string) {
	f, err := pqarrow.NewFileReader(openWithArrow(t, content), pqarrow.ArrowReadProperties{BatchSize: 1 << 16}, memory.DefaultAllocator)
	require.NoError(t, err)
	batches, err := f.GetRecordReader(t.Context(), nil, nil)
	require.NoError(t, err)
	for batches.Next() {
		rows = append(rows, spellRows(batches.RecordBatch(), allRows(batches.RecordBatch()))...)
	}
	require.NoError(t, batches.Err())
	return rows
}
