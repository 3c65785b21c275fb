package file

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// Compressions, named by their extensions.
const (
	gzipped   = ".gz"
	zstandard = ".zst"
)

// A piece is a run of rows in one file.
type piece struct {
	listed
	Compression string `json:",omitempty"`
	Encoding    string `json:",omitempty"`
	// Layout indexes [detail.Layouts].
	Layout int `json:",omitempty"`
	// FreeForm says that JSON objects are not one to a line.
	FreeForm bool `json:",omitempty"`

	// Start and End are offsets in the decoded text, or indexes of row groups. A stream is read
	// to its end.
	Start, End int64
	// Line is the number of the first line or Parquet row.
	Line int64
	// Bytes is the size in the store.
	Bytes int64

	// work estimates the size as text.
	work int64
}

// isStream reports whether the text can be reached only from the start of the file.
func (p *piece) isStream() bool { return p.Compression != "" || p.Encoding != "" }

func (s *Source) open(ctx context.Context, name string) (storage.File, error) {
	f, err := s.store.Open(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, failure.BadInput.Errorf("%s is listed but cannot be opened; remove it if it is a broken link, and run the job again", s.display(name))
	}
	return f, err
}

// A textFile is a piece of text, open for reading.
type textFile struct {
	*text.Window
	stored storedReader
	// release frees a decompressor.
	release func()
	file    storage.File
}

func (s *Source) openText(ctx context.Context, p piece) (*textFile, error) {
	f, err := s.open(ctx, p.Name)
	if err != nil {
		return nil, err
	}
	t := &textFile{file: f, release: func() {}}
	t.stored = storedReader{ctx: ctx, section: io.NewSectionReader(f, p.Start, p.End-p.Start)}
	var reader io.Reader = &t.stored
	if p.isStream() {
		t.stored.section = io.NewSectionReader(f, 0, p.Size)
		if reader, err = t.decode(p, s.display(p.Name)); err == nil {
			_, err = io.CopyN(io.Discard, reader, p.Start)
		}
		if err != nil {
			return nil, errors.Join(err, t.Close())
		}
	}
	t.Window = text.NewWindow(reader, s.display(p.Name), p.Line)
	return t, nil
}

func (t *textFile) Close() error {
	t.release()
	return t.file.Close()
}

func (t *textFile) decode(p piece, name string) (io.Reader, error) {
	var reader io.Reader = bufio.NewReaderSize(&t.stored, 64<<10)
	if p.Compression != "" {
		unpacker := &unpacker{stored: &t.stored, name: name}
		var err error
		if p.Compression == gzipped {
			unpacker.reader, err = gzip.NewReader(reader)
		} else {
			var decoder *zstd.Decoder
			const maxWindow = 128 << 20 // what the zstd command accepts
			if decoder, err = zstd.NewReader(reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
				unpacker.reader, t.release = decoder, decoder.Close
			}
		}
		if err != nil {
			return nil, unpacker.explain(err)
		}
		reader = unpacker
	}
	if p.Encoding == "" {
		return reader, nil
	}
	encoding, err := htmlindex.Get(p.Encoding)
	if err != nil {
		return nil, err
	}
	return transform.NewReader(reader, unicode.BOMOverride(encoding.NewDecoder())), nil
}

// A storedReader reads a file's bytes, counts them, and stops when its context ends.
type storedReader struct {
	ctx     context.Context
	section *io.SectionReader
	count   int64
	err     error
}

func (r *storedReader) Read(buffer []byte) (n int, err error) {
	if err = r.ctx.Err(); err == nil {
		n, err = r.section.Read(buffer)
	}
	if r.count += int64(n); err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// An unpacker tells a damaged archive from a failing store.
type unpacker struct {
	reader io.Reader
	stored *storedReader
	name   string
}

func (u *unpacker) Read(buffer []byte) (int, error) {
	n, err := u.reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		err = u.explain(err)
	}
	return n, err
}

func (u *unpacker) explain(err error) error {
	switch {
	case u.stored.err != nil:
		return u.stored.err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return failure.BadInput.Errorf("%s is cut short: it ends in the middle of its compressed data; copy or export it again", u.name)
	}
	return failure.BadInput.Errorf("%s cannot be decompressed (%w); copy or export it again", u.name, err)
}

// openStart opens a file's text after any byte-order mark, and completes what p says of it.
func (s *Source) openStart(ctx context.Context, p *piece) (*textFile, error) {
	for {
		t, err := s.openText(ctx, *p)
		if err != nil {
			return nil, err
		}
		start, err := t.Peek(4)
		if err != nil {
			return nil, errors.Join(err, t.Close())
		}
		switch starts := func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) }; {
		case p.Compression == "" && starts("\x1f\x8b"):
			p.Compression = gzipped
		case p.Compression == "" && starts("\x28\xb5\x2f\xfd"):
			p.Compression = zstandard
		case p.Encoding == "" && (starts("\xff\xfe") || starts("\xfe\xff")):
			p.Encoding = "utf-16"
		default:
			t.Skip(len(start) - len(bytes.TrimPrefix(start, []byte("\ufeff"))))
			return t, nil
		}
		if err := t.Close(); err != nil {
			return nil, err
		}
	}
}
