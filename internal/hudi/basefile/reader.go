package basefile

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/bloom"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/parquet/read"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// A Reader reads a base file, or a Parquet block of a log.
type Reader struct {
	*read.File
	content *io.SectionReader
	name    string
}

// NewReader reads a file's footer. The name is for messages.
func NewReader(content *io.SectionReader, name string) (*Reader, error) {
	file, err := read.Open(content, content.Size(), name)
	return &Reader{File: file, content: content, name: name}, err
}

// With opens a base file for the duration of use.
func With(ctx context.Context, store storage.Store, name string, use func(*Reader) error) error {
	file, err := store.Open(ctx, name)
	if err != nil {
		return err
	}
	defer file.Close()
	r, err := NewReader(io.NewSectionReader(file, 0, file.Size()), storage.Display(store, name))
	if err != nil {
		return err
	}
	return use(r)
}

// Donor returns the file as a source of chunks.
func (r *Reader) Donor() (*write.Donor, error) { return write.OpenDonor(r.content, r.content.Size()) }

// KeyRange returns the bounds of the file's keys, if it states them.
func (r *Reader) KeyRange() (keygen.Range, bool) {
	least, _ := r.KeyValue(footerMinKey)
	greatest, _ := r.KeyValue(footerMaxKey)
	return keygen.Range{Min: least, Max: greatest}, least != "" && greatest != ""
}

// Filter returns the file's Bloom filter, or nil if it has none.
func (r *Reader) Filter() (*bloom.Filter, error) {
	text, found := r.KeyValue(footerFilter)
	if !found {
		return nil, nil
	}
	typeCode, _ := r.KeyValue(footerFilterType)
	filter, err := bloom.Decode(text, typeCode)
	if err != nil {
		return nil, failure.BadInput.Errorf("the Bloom filter of %s is damaged: %w", r.name, err)
	}
	return filter, nil
}

// ReadGroup emits a row group's values of the wanted fields, as [Projection] describes.
func (r *Reader) ReadGroup(ctx context.Context, rowGroup int, wanted []arrow.Field, emit func(arrow.RecordBatch) error) error {
	p, err := NewProjection(r.Fields(), wanted, r.name)
	if err != nil {
		return err
	}
	return r.Read(ctx, rowGroup, p.Columns, 0, func(stored arrow.RecordBatch) error { return p.Emit(stored, emit) })
}

// ReadAll is [Reader.ReadGroup] for every row group in turn.
func (r *Reader) ReadAll(ctx context.Context, wanted []arrow.Field, emit func(arrow.RecordBatch) error) error {
	for rowGroup := range r.RowGroups() {
		if err := r.ReadGroup(ctx, rowGroup, wanted, emit); err != nil {
			return err
		}
	}
	return nil
}
