// Package read reads Parquet files into Arrow.
//
// Arrow's Parquet library parses the footer. Pages are decoded here, straight into reused
// buffers: the library's reader is several times slower, ignores page checksums, and refuses
// INT96 dates such as 9999-12-31 and some of the lists that Hudi writes.
package read

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/lakeferry/lakeferry/internal/failure"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// The file ends with the footer's length and the magic.
	tailBytes = 4 + len(magic)
)

// A File is a Parquet file whose footer has been read. It is safe for concurrent use.
type File struct {
	r       io.ReaderAt
	size    int64
	name    string
	footer  *metadata.FileMetaData
	columns []*node
	// decodedBytes estimates the Arrow size of each row group's columns.
	decodedBytes func() [][]int64
}

// Open reads a file's footer. The name is for messages. Here and in [File.Read], a fault of the
// file is a [failure.BadInput], and an error of r is returned as it is.
func Open(r io.ReaderAt, size int64, name string) (*File, error) {
	f := &File{r: r, size: size, name: name}
	f.decodedBytes = sync.OnceValue(f.estimateSizes)
	err := f.guard(func() (err error) {
		if f.footer, err = f.readFooter(); err != nil {
			return err
		}
		if f.columns, err = f.planColumns(); err != nil {
			return err
		}
		return f.checkRowGroups()
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *File) readFooter() (*metadata.FileMetaData, error) {
	const unfinished = refusal("is not a Parquet file, or is truncated: it does not end with a Parquet footer; write or copy it again")
	tail := make([]byte, tailBytes)
	end := f.size - int64(tailBytes)
	if end < int64(len(magic)) {
		return nil, unfinished
	}
	if err := f.readAt(tail, end); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	switch {
	case string(tail[4:]) == encryptedMagic:
		return nil, errEncrypted
	case string(tail[4:]) != magic || length > end:
		return nil, unfinished
	}
	footer := make([]byte, length)
	if err := f.readAt(footer, end-length); err != nil {
		return nil, err
	}
	return metadata.NewFileMetaData(footer, nil)
}

func (f *File) checkRowGroups() error {
	if f.footer.IsSetEncryptionAlgorithm() {
		return errEncrypted
	}
	var rows int64
	for _, group := range f.footer.RowGroups {
		rows += group.NumRows
		if group.NumRows < 0 || len(group.Columns) != f.footer.Schema.NumColumns() {
			return errors.New("a row group does not match the schema")
		}
		for _, chunk := range group.Columns {
			if chunk.MetaData == nil {
				return errors.New("a column chunk has no description")
			}
		}
	}
	if rows != f.Rows() {
		return fmt.Errorf("the footer counts %d rows, but its row groups %d", f.Rows(), rows)
	}
	return nil
}

// Fields returns the top-level columns with their stored names and types. Every field is
// nullable. Integers narrower than 32 bits are Int32, INT96 is a microsecond timestamp, and a
// decimal of more than 38 digits is a Decimal256. An embedded Arrow schema is ignored.
func (f *File) Fields() []arrow.Field { return fieldsOf(f.columns) }

// Rows returns the number of rows in the file.
func (f *File) Rows() int64 { return f.footer.GetNumRows() }

// KeyValue returns an entry of the footer's metadata.
func (f *File) KeyValue(key string) (string, bool) {
	for _, entry := range f.footer.GetKeyValueMetadata() {
		if entry.Key == key {
			return entry.GetValue(), true
		}
	}
	return "", false
}

// A refusal completes a sentence about a file that may be sound but cannot be read.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

const errEncrypted = refusal("is encrypted; write it without Parquet encryption")

// A storageError is no fault of the file.
type storageError struct{ error }

func (f *File) readAt(p []byte, offset int64) error {
	switch n, err := f.r.ReadAt(p, offset); {
	case n == len(p):
		return nil
	case err == io.EOF: // A wrapped EOF is a lost connection, not the file's end.
		return errors.New("it ends too soon")
	default:
		return storageError{err}
	}
}

// guard runs a step that trusts the file's bytes, and turns its error or panic into a sentence.
func (f *File) guard(step func() error) error {
	err := recovered(step)
	if err == nil {
		return nil
	}
	if storage, ok := errors.AsType[storageError](err); ok {
		return storage.error
	}
	if reason, ok := errors.AsType[refusal](err); ok {
		return failure.BadInput.Errorf("%s %s", f.name, reason)
	}
	return failure.BadInput.Errorf("%s is a truncated or damaged Parquet file (%s); write or copy it again", f.name, err.Error())
}

func recovered(step func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = errUndecodable
		default:
			err = fmt.Errorf("%v", cause)
		}
	}()
	return step()
}

var errUndecodable = errors.New("its bytes do not decode")
