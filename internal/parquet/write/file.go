package write

import (
	"encoding/binary"
	"io"
	"maps"
	"slices"

	"github.com/xitongsys/parquet-go/parquet"
)

const magic = "PAR1"

// createdBy has the form that parquet-mr must be able to parse before it trusts statistics.
const createdBy = "lakeferry version 1 (build 0)"

// A File writes row groups one after another, and then their footer.
type File struct {
	w      io.Writer
	size   int64
	err    error
	footer parquet.FileMetaData
}

// NewFile starts a file whose schema has the given name.
func NewFile(w io.Writer, name string, columns []*Column) *File {
	f := &File{w: w, footer: parquet.FileMetaData{
		Version:   1,
		Schema:    []*parquet.SchemaElement{{Name: name, NumChildren: new(int32(len(columns)))}},
		CreatedBy: new(createdBy),
	}}
	for _, column := range columns {
		f.footer.Schema = append(f.footer.Schema, column.elements...)
		for range column.leaves {
			f.footer.ColumnOrders = append(f.footer.ColumnOrders, &parquet.ColumnOrder{TYPE_ORDER: &parquet.TypeDefinedOrder{}})
		}
	}
	f.write([]byte(magic))
	return f
}

func (f *File) write(data []byte) {
	if f.err == nil {
		_, f.err = f.w.Write(data)
		f.size += int64(len(data))
	}
}

// Size returns the bytes written so far.
func (f *File) Size() int64 { return f.size }

// Rows returns the rows written so far.
func (f *File) Rows() int64 { return f.footer.NumRows }

// WriteRowGroup adds a row group from one chunk for each leaf, in order.
func (f *File) WriteRowGroup(rows int, chunks []Chunk) error {
	start := f.size
	group := &parquet.RowGroup{NumRows: int64(rows), FileOffset: &start}
	for _, chunk := range chunks {
		meta := shifted(chunk.meta, f.size)
		group.Columns = append(group.Columns, &parquet.ColumnChunk{FileOffset: f.size, MetaData: &meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		f.write(chunk.data)
	}
	group.TotalCompressedSize = new(f.size - start)
	f.footer.RowGroups = append(f.footer.RowGroups, group)
	f.footer.NumRows += group.NumRows
	return f.err
}

// shifted describes a chunk that has moved by some bytes.
func shifted(meta parquet.ColumnMetaData, by int64) parquet.ColumnMetaData {
	meta.DataPageOffset += by
	if meta.DictionaryPageOffset != nil {
		meta.DictionaryPageOffset = new(*meta.DictionaryPageOffset + by)
	}
	return meta
}

// Finish writes the footer, with the given keys and values.
func (f *File) Finish(keyValues map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(keyValues)) {
		f.footer.KeyValueMetadata = append(f.footer.KeyValueMetadata, &parquet.KeyValue{Key: key, Value: new(keyValues[key])})
	}
	footer := serialize(newSerializer(), &f.footer)
	f.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return f.err
}
