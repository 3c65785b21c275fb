package schema

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Take copies some rows of a batch into a new one.
func Take(ctx context.Context, batch arrow.RecordBatch, rows []int32) (arrow.RecordBatch, error) {
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(rows))}
	indices := array.NewInt32Data(array.NewData(arrow.PrimitiveTypes.Int32, len(rows), buffers, nil, 0, 0))
	columns := make([]arrow.Array, batch.NumCols())
	for i, column := range batch.Columns() {
		var err error
		if columns[i], err = compute.TakeArray(ctx, column, indices); err != nil {
			return nil, err
		}
	}
	return array.NewRecordBatch(batch.Schema(), columns, int64(len(rows))), nil
}
