// Package logfile reads and writes the bytes of Hudi's log files.
//
// A log file is blocks back to back. Integers are big-endian:
//
//	6      #HUDI#
//	8      length of everything after this field
//	4      format version
//	4      type
//	4+…    header: a count, then per entry a 4-byte key, a 4-byte length and text
//	8+…    length of the content, content
//	4+…    footer, laid out like the header
//	8      length of everything before this field
package logfile

import (
	"fmt"
	"io"

	"github.com/lakeferry/lakeferry/internal/failure"
)

const (
	magic          = "#HUDI#"
	formatVersion  = 1
	contentVersion = 3
	// leadSize covers the magic and the first length, trailerSize the last length.
	leadSize, trailerSize = 6 + 8, 8
)

// The header keys that matter to us.
const (
	keyInstant           = 0
	keyTargetInstant     = 1
	keySchema            = 2
	keyCommand           = 3
	keyCompactedInstants = 4
	keyPartial           = 7
)

// A Type says what a block holds.
type Type uint32

// The types of block, by their stored numbers.
const (
	// CommandBlock cancels the earlier blocks of its TargetInstant.
	CommandBlock Type = iota
	DeleteBlock
	// Corrupt stands for bytes that are not a whole block.
	Corrupt
	AvroBlock
	HFileBlock
	ParquetBlock
	CDCBlock
)

var typeNames = [...]string{"command", "delete", "corrupt", "Avro", "HFile", "Parquet", "CDC"}

func (t Type) String() string {
	if t > CDCBlock {
		return fmt.Sprintf("type %d", uint32(t))
	}
	return typeNames[t]
}

// A Block is the header of one block. Its content is read on demand from the file given to [Blocks].
type Block struct {
	Type Type
	// Offset is where the block begins in its file.
	Offset int64
	// Instant is the write that made the block. A Corrupt block may have none.
	Instant       string
	TargetInstant string
	// Schema is the Avro schema, with meta columns, that this block's records were written with.
	Schema string
	// CompactedInstants are the writes whose blocks this one supersedes.
	CompactedInstants []string
	// Partial says that the records hold only the columns that changed.
	Partial bool
	// Damage is the error to give if a Corrupt block turns out to matter.
	Damage error

	name                       string
	file                       io.ReaderAt
	contentOffset, contentSize int64
}

// Content returns a new reader of the content, which for a ParquetBlock is a whole Parquet file.
func (b Block) Content() *io.SectionReader {
	return io.NewSectionReader(b.file, b.contentOffset, b.contentSize)
}

// Errorf returns a BadInput error whose text continues "log file NAME: the block at byte N".
func (b Block) Errorf(format string, args ...any) error {
	return failure.BadInput.Errorf("log file %s: the block at byte %d %w", b.name, b.Offset, fmt.Errorf(format, args...))
}

func (b Block) damaged(reason error) error {
	return b.Errorf("is damaged (%w); restore the file from a copy", reason)
}
