package write

import (
	"bytes"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/xitongsys/parquet-go/parquet"
)

// A Codec compresses pages. The zero Codec is [Zstd].
type Codec string

// The codecs that every Spark release reads.
const (
	Zstd         Codec = "zstd"
	Snappy       Codec = "snappy"
	Gzip         Codec = "gzip"
	Uncompressed Codec = "none"
)

// SetCodec chooses the codec of the column's chunks. It must come before any is encoded.
func (c *Column) SetCodec(codec Codec) {
	for _, l := range c.leaves {
		l.codec = codec
	}
}

// compress appends a page's body to the output, and returns the codec as a footer names it.
func (e *Encoder) compress(codec Codec, body []byte) parquet.CompressionCodec {
	switch {
	case e.Hasty || codec == Uncompressed:
		e.output = append(e.output, body...)
		return parquet.CompressionCodec_UNCOMPRESSED
	case codec == Snappy:
		e.block = snappy.Encode(e.block[:cap(e.block)], body)
		e.output = append(e.output, e.block...)
		return parquet.CompressionCodec_SNAPPY
	case codec == Gzip:
		output := bytes.NewBuffer(e.output)
		if e.gzip == nil {
			e.gzip = gzip.NewWriter(nil)
		}
		e.gzip.Reset(output)
		_, _ = e.gzip.Write(body) // writing to memory cannot fail
		_ = e.gzip.Close()
		e.output = output.Bytes()
		return parquet.CompressionCodec_GZIP
	}
	e.output = e.zstd.EncodeAll(body, e.output)
	return parquet.CompressionCodec_ZSTD
}
