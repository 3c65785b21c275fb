package write

import "github.com/apache/arrow-go/v18/arrow"

// Rows collects several columns of one row group.
type Rows struct {
	Buffers []*Buffer
	Count   int
}

// NewRows returns empty buffers for columns.
func NewRows(columns []*Column) *Rows {
	r := &Rows{Buffers: make([]*Buffer, len(columns))}
	for i, column := range columns {
		r.Buffers[i] = column.NewBuffer()
	}
	return r
}

// Append adds the given rows of one array for each column.
func (r *Rows) Append(columns []arrow.Array, rows []int32) {
	for i, buffer := range r.Buffers {
		buffer.Append(columns[i], rows)
	}
	r.Count += len(rows)
}

// Size sums [Buffer.Size].
func (r *Rows) Size() (used, held int) {
	for _, buffer := range r.Buffers {
		u, h := buffer.Size()
		used, held = used+u, held+h
	}
	return used, held
}

// Reset empties the buffers and gives up their memory.
func (r *Rows) Reset() {
	for _, buffer := range r.Buffers {
		buffer.Reset()
	}
	r.Count = 0
}

// EncodeRows appends the chunks of all columns, and empties the buffers.
func (e *Encoder) EncodeRows(chunks []Chunk, r *Rows) []Chunk {
	for _, buffer := range r.Buffers {
		chunks = e.Encode(chunks, buffer)
	}
	r.Count = 0
	return chunks
}
