package write

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/xitongsys/parquet-go/parquet"
)

// A Donor is an existing file whose chunks can go into a new one without being decoded.
type Donor struct {
	r       io.ReaderAt
	size    int64
	footer  parquet.FileMetaData
	columns map[string]donorColumn
}

type donorColumn struct {
	elements  []*parquet.SchemaElement
	firstLeaf int
}

// OpenDonor reads a file's footer.
func OpenDonor(r io.ReaderAt, size int64) (*Donor, error) {
	d := &Donor{r: r, size: size, columns: map[string]donorColumn{}}
	tail, err := d.read(nil, size-8, 8)
	if err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	footer, err := d.read(nil, size-8-length, length)
	if err != nil {
		return nil, err
	}
	transport := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(footer)}
	if err := d.footer.Read(context.Background(), thrift.NewTCompactProtocolConf(transport, nil)); err != nil {
		return nil, fmt.Errorf("read the Parquet footer: %w", err)
	}
	// The dates of such a file mean something else under a footer without the mark.
	if slices.ContainsFunc(d.footer.KeyValueMetadata, func(kv *parquet.KeyValue) bool { return kv.Key == "org.apache.spark.legacyDateTime" }) {
		return d, nil
	}
	leaves := 0
	for next := 1; next < len(d.footer.Schema); {
		start, column := next, donorColumn{firstLeaf: leaves}
		for open := 1; open > 0 && next < len(d.footer.Schema); next++ {
			children := int(d.footer.Schema[next].GetNumChildren())
			if open += children - 1; children == 0 {
				leaves++
			}
		}
		column.elements = d.footer.Schema[start:next]
		d.columns[column.elements[0].Name] = column
	}
	return d, nil
}

func (d *Donor) read(dst []byte, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > d.size-offset {
		return nil, errors.New("the Parquet footer points outside the file")
	}
	end := len(dst)
	dst = slices.Grow(dst, int(length))[:end+int(length)]
	_, err := io.ReadFull(io.NewSectionReader(d.r, offset, length), dst[end:])
	return dst, err
}

// Lists returns the layout of the file's first list, or TwoLevelLists if it has none.
func (d *Donor) Lists() ListLayout {
	for i, element := range d.footer.Schema {
		if element.IsSetConvertedType() && *element.ConvertedType == parquet.ConvertedType_LIST && i+1 < len(d.footer.Schema) {
			if d.footer.Schema[i+1].Name == "list" {
				return ThreeLevelLists
			}
			return TwoLevelLists
		}
	}
	return TwoLevelLists
}

// Has reports whether the file stores a column exactly as it is laid out.
func (d *Donor) Has(column *Column) bool {
	return slices.EqualFunc(d.columns[column.elements[0].Name].elements, column.elements, storedAlike)
}

func storedAlike(a, b *parquet.SchemaElement) bool {
	essence := func(e *parquet.SchemaElement) parquet.SchemaElement {
		essence := parquet.SchemaElement{Name: e.Name, RepetitionType: e.RepetitionType, NumChildren: new(e.GetNumChildren())}
		if e.IsSetType() {
			essence.Type, essence.ConvertedType = e.Type, e.ConvertedType
			essence.TypeLength, essence.Scale = new(e.GetTypeLength()), new(e.GetScale())
		}
		if e.IsSetLogicalType() && e.LogicalType.IsSetTIMESTAMP() {
			essence.LogicalType = e.LogicalType
		}
		return essence
	}
	return reflect.DeepEqual(essence(a), essence(b))
}

// Copy appends the chunks of a column that the donor has.
func (e *Encoder) Copy(chunks []Chunk, d *Donor, rowGroup int, column *Column) ([]Chunk, error) {
	first := d.columns[column.elements[0].Name].firstLeaf
	for _, stored := range d.footer.RowGroups[rowGroup].Columns[first : first+len(column.leaves)] {
		// Page indexes and Parquet's own Bloom filters lie outside the chunk, and stay behind.
		meta := *stored.MetaData
		meta.IndexPageOffset, meta.BloomFilterOffset = nil, nil
		offset := meta.DataPageOffset
		if dictionary := meta.GetDictionaryPageOffset(); dictionary > 0 && dictionary < offset {
			offset = dictionary
		} else {
			meta.DictionaryPageOffset = nil
		}
		start := len(e.output)
		output, err := d.read(e.output, offset, meta.TotalCompressedSize)
		if err != nil {
			return nil, err
		}
		e.output = output
		chunks = append(chunks, Chunk{data: output[start:], meta: shifted(meta, -offset)})
	}
	return chunks, nil
}
