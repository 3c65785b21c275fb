package read

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/zstd"
	format "github.com/xitongsys/parquet-go/parquet"
)

const (
	maxPageBytes   = 256 << 20
	maxHeaderBytes = 16 << 20
	// readAhead keeps small pages from costing a call to the store each.
	readAhead = 64 << 10
)

var errHugePage = refuse("has a page of more than %d MiB; write it with smaller pages or row groups", maxPageBytes>>20)

// A pageReader reads the pages of one column chunk in order.
type pageReader struct {
	file  *File
	codec compress.Compression
	// window, a part of buffer, is what has been fetched and not used. The chunk goes on from next to end.
	window, buffer []byte
	next, end      int64
	decompressed   []byte
}

func (p *pageReader) start(f *File, rowGroup, leaf int) error {
	chunk := f.footer.RowGroups[rowGroup].Columns[leaf].MetaData
	p.file, p.codec, p.window, p.next = f, compress.Compression(chunk.Codec), nil, chunk.DataPageOffset
	if offset := chunk.GetDictionaryPageOffset(); offset > 0 && offset < p.next {
		p.next = offset
	}
	p.end = p.next + chunk.TotalCompressedSize
	if p.next < 0 || p.end < p.next || p.end > f.size {
		return errors.New("a column lies outside the file")
	}
	return nil
}

// fetch makes the window at least n bytes long, unless the chunk ends first.
func (p *pageReader) fetch(n int) error {
	have := len(p.window)
	if have >= n || p.next == p.end {
		return nil
	}
	more := min(int64(n-have+readAhead), p.end-p.next)
	p.buffer = extend(append(p.buffer[:0], p.window...), int(more))
	p.window = p.buffer
	p.next += more
	return p.file.readAt(p.window[have:], p.next-more)
}

func (p *pageReader) header() (*format.PageHeader, error) {
	// A header does not state its length, and statistics can make it long.
	for size := 256; size <= maxHeaderBytes; size *= 16 {
		if err := p.fetch(size); err != nil {
			return nil, err
		}
		header, rest := format.NewPageHeader(), bytes.NewBuffer(p.window)
		protocol := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: rest}, nil)
		if header.Read(context.Background(), protocol) == nil {
			p.window = rest.Bytes()
			return header, nil
		}
	}
	return nil, errors.New("a page header does not decode")
}

// page returns the next page, decompressed. It is valid until the next call.
func (p *pageReader) page() (*format.PageHeader, []byte, error) {
	header, err := p.header()
	if err != nil {
		return nil, nil, err
	}
	length, size := int(header.CompressedPageSize), int(header.UncompressedPageSize)
	if size > maxPageBytes {
		return nil, nil, errHugePage
	}
	if err := p.fetch(length); err != nil {
		return nil, nil, err
	}
	body, rest := cut(p.window, length)
	p.window = rest
	if header.Crc != nil && uint32(*header.Crc) != crc32.ChecksumIEEE(body) {
		return nil, nil, errors.New("a page fails its checksum")
	}

	// Version 2 leaves the levels uncompressed, and may leave the values so too.
	v2, levels := header.DataPageHeaderV2, 0
	if v2 != nil {
		levels = int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength)
	}
	if p.codec == compress.Codecs.Uncompressed || v2 != nil && !v2.IsCompressed || size == levels {
		return header, body, nil
	}
	p.decompressed = extend(p.decompressed[:0], size)
	copy(p.decompressed, body[:levels])
	return header, p.decompressed[:size:size], decompress(p.codec, p.decompressed[levels:], body[levels:])
}

// Arrow's own zstd decoder serves only four goroutines at once.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompress fills dst exactly.
func decompress(compression compress.Compression, dst, src []byte) error {
	var out []byte
	switch compression {
	case compress.Codecs.Lz4:
		return decompressHadoopLZ4(dst, src)
	case compress.Codecs.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return err
		}
		if out, err = decoder.DecodeAll(src, dst[:0]); err != nil {
			return err
		}
	default:
		codec, err := compress.GetCodec(compression)
		if err != nil {
			return refuse("is compressed with %s; write it with zstd, Snappy, gzip, LZ4 or Brotli", compression)
		}
		if out, err = compress.Decode(codec, dst, src); err != nil {
			return err
		}
	}
	if len(out) != len(dst) {
		return errors.New("a page is not of the size that its header states")
	}
	return nil
}

// decompressHadoopLZ4 reads what Spark calls lz4: blocks that state their size, each made of
// raw pieces that state their length.
func decompressHadoopLZ4(dst, src []byte) error {
	codec, err := compress.GetCodec(compress.Codecs.Lz4Raw)
	if err != nil {
		return err
	}
	for len(dst) > 0 {
		var block, piece []byte
		block, dst = cut(dst, int(binary.BigEndian.Uint32(src)))
		for src = src[4:]; len(block) > 0; {
			piece, src = cut(src[4:], int(binary.BigEndian.Uint32(src)))
			out, err := compress.Decode(codec, block, piece)
			if err != nil {
				return err
			}
			block = block[len(out):]
		}
	}
	return nil
}

// cut splits b after n bytes. It panics if b is shorter, whatever its capacity.
func cut(b []byte, n int) (head, rest []byte) { return b[:n:n], b[n:] }

// slack is spare capacity that lets short copies overshoot.
const slack = 32

// extend lengthens s by n elements of any value.
func extend[T any](s []T, n int) []T { return slices.Grow(s, n+slack)[:len(s)+n] }
