package write

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/xitongsys/parquet-go/parquet"
)

// A Chunk is the encoded values of one leaf in one row group.
type Chunk struct {
	data []byte
	meta parquet.ColumnMetaData // with offsets relative to data
}

// An Encoder makes chunks. They stay valid until it is reset or released.
type Encoder struct {
	// Hasty skips dictionaries, statistics and compression, for chunks that are read once and dropped.
	Hasty bool

	output     []byte
	body       []byte // of the page being made
	dictionary dictionary
	zstd       *zstd.Encoder
	gzip       *gzip.Writer
	block      []byte // snappy's output
	thrift     *thrift.TSerializer
}

var encoders = sync.Pool{New: func() any {
	// The frame's checksum is what reveals a damaged page, to every reader.
	compressor, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithEncoderCRC(true), zstd.WithWindowSize(pageBytes), zstd.WithZeroFrames(true))
	if err != nil {
		panic(err) // the options are constants
	}
	return &Encoder{zstd: compressor, thrift: newSerializer()}
}}

// NewEncoder returns an encoder, which should be released after use.
func NewEncoder() *Encoder { return encoders.Get().(*Encoder) }

// Release lets another caller have the encoder's memory.
func (e *Encoder) Release() {
	e.Reset()
	e.Hasty = false
	encoders.Put(e)
}

// Reset reuses the memory of the chunks made so far.
func (e *Encoder) Reset() { e.output = e.output[:0] }

func newSerializer() *thrift.TSerializer {
	transport := thrift.NewTMemoryBuffer()
	return &thrift.TSerializer{Transport: transport, Protocol: thrift.NewTCompactProtocolConf(transport, nil)}
}

func serialize(s *thrift.TSerializer, message thrift.TStruct) []byte {
	encoded, err := s.Write(context.Background(), message)
	if err != nil {
		panic(err) // writing a complete struct to memory cannot fail
	}
	return encoded
}

// Encode appends a chunk for each leaf of the buffer's column, and empties the buffer.
func (e *Encoder) Encode(chunks []Chunk, b *Buffer) []Chunk {
	for i := range b.leaves {
		chunks = append(chunks, e.encodeLeaf(&b.leaves[i]))
	}
	b.Reset()
	return chunks
}

func (e *Encoder) encodeLeaf(l *leafBuffer) Chunk {
	count, levels := 0, 0
	for _, p := range l.pages {
		count, levels = count+p.count, levels+p.levels
	}
	limits := bounds{unknowable: e.Hasty}
	c := e.startChunk(l.leaf)
	indexed := !e.Hasty && l.physical != parquet.Type_BOOLEAN && e.dictionary.build(l, count)
	if indexed {
		limits.add(l.leaf, e.dictionary.values)
		c.addDictionary(e.dictionary.values, e.dictionary.len())
	}
	indexes := e.dictionary.indexes
	for _, p := range l.pages {
		if p.levels == 0 {
			continue
		}
		body := appendLevels(e.body[:0], p.repetitions, p.levels, l.maxRepetition)
		body = appendLevels(body, p.definitions, p.levels, l.maxDefinition)
		switch {
		case indexed:
			width := e.dictionary.indexWidth()
			body = appendHybrid(append(body, byte(width)), indexes[:p.count], width)
			indexes = indexes[p.count:]
		case l.physical == parquet.Type_BOOLEAN:
			limits.add(l.leaf, p.values)
			body = appendBits(body, p.values, 1)
		default:
			limits.add(l.leaf, p.values)
			body = append(body, p.values...)
		}
		c.addData(body, p.levels)
		e.body = body
	}
	return c.finish(limits.statistics(levels - count))
}

// Constant returns a chunk of a string column in which every row has the same value.
// Its cost does not depend on the number of rows.
func (e *Encoder) Constant(column *Column, value string, rows int) Chunk {
	l := column.leaves[0]
	plain := append(binary.LittleEndian.AppendUint32(nil, uint32(len(value))), value...)
	var limits bounds
	limits.add(l, plain)
	c := e.startChunk(l)
	c.addDictionary(plain, 1)
	const width = 1
	c.addData(appendRun(append(appendLevels(nil, nil, rows, l.maxDefinition), width), 0, rows, width), rows)
	return c.finish(limits.statistics(0))
}

// A chunkBuilder adds the pages of one chunk to its encoder's output.
type chunkBuilder struct {
	*Encoder
	start    int
	codec    Codec
	meta     parquet.ColumnMetaData
	encoding parquet.Encoding
}

func (e *Encoder) startChunk(l *leaf) chunkBuilder {
	return chunkBuilder{Encoder: e, start: len(e.output), codec: l.codec, encoding: parquet.Encoding_PLAIN, meta: parquet.ColumnMetaData{
		Type: l.physical, PathInSchema: l.path,
	}}
}

func (c *chunkBuilder) addDictionary(values []byte, count int) {
	c.encoding = parquet.Encoding_PLAIN_DICTIONARY
	c.addPage(values, &parquet.PageHeader{
		Type:                 parquet.PageType_DICTIONARY_PAGE,
		DictionaryPageHeader: &parquet.DictionaryPageHeader{NumValues: int32(count), Encoding: c.encoding},
	})
	c.meta.DictionaryPageOffset, c.meta.DataPageOffset = new(int64(0)), int64(len(c.output)-c.start)
}

func (c *chunkBuilder) addData(body []byte, levels int) {
	c.addPage(body, &parquet.PageHeader{Type: parquet.PageType_DATA_PAGE, DataPageHeader: &parquet.DataPageHeader{
		NumValues:               int32(levels),
		Encoding:                c.encoding,
		DefinitionLevelEncoding: parquet.Encoding_RLE,
		RepetitionLevelEncoding: parquet.Encoding_RLE,
	}})
	c.meta.NumValues += int64(levels)
}

func (c *chunkBuilder) addPage(body []byte, header *parquet.PageHeader) {
	start := len(c.output)
	c.meta.Codec = c.compress(c.codec, body)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(c.output)-start)
	encoded := serialize(c.thrift, header)
	c.output = slices.Insert(c.output, start, encoded...)
	c.meta.TotalUncompressedSize += int64(len(encoded) + len(body))
}

func (c *chunkBuilder) finish(statistics *parquet.Statistics) Chunk {
	c.meta.Statistics = statistics
	c.meta.Encodings = []parquet.Encoding{c.encoding, parquet.Encoding_RLE}
	c.meta.TotalCompressedSize = int64(len(c.output) - c.start)
	return Chunk{data: c.output[c.start:], meta: c.meta}
}
