package logfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A cursor reads forward in a file through a buffer. After its first fault it reads nothing.
type cursor struct {
	file        io.ReaderAt
	offset, end int64
	readAhead   int64
	// buffer holds the file's bytes from bufferOffset on.
	buffer       []byte
	bufferOffset int64
	// damage is a fault in the bytes. ioErr is a failure to get them, which says nothing of the file.
	damage, ioErr error
}

var errCutShort = errors.New("it is cut short")

func (c *cursor) ok() bool { return c.damage == nil && c.ioErr == nil }

func (c *cursor) fail(format string, args ...any) {
	if c.ok() {
		c.damage = fmt.Errorf(format, args...)
	}
}

// skip checks a stored length against the file before anything is allocated for it.
func (c *cursor) skip(n int64) bool {
	if c.ok() && (n < 0 || n > c.end-c.offset) {
		c.damage = errCutShort
	}
	if c.ok() {
		c.offset += n
	}
	return c.ok()
}

// bytes returns the next n bytes, which are valid until the next read, or nil after a fault.
func (c *cursor) bytes(n int64) []byte {
	start := c.offset
	if !c.skip(n) {
		return nil
	}
	if start < c.bufferOffset || c.offset > c.bufferOffset+int64(len(c.buffer)) {
		size := min(max(n, c.readAhead), c.end-start)
		if int64(cap(c.buffer)) < size {
			c.buffer = make([]byte, size)
		}
		c.buffer, c.bufferOffset = c.buffer[:size], start
		if _, c.ioErr = io.ReadFull(io.NewSectionReader(c.file, start, size), c.buffer); c.ioErr != nil {
			return nil
		}
	}
	start -= c.bufferOffset
	return c.buffer[start : start+n : start+n]
}

func (c *cursor) uint32() int64 {
	if b := c.bytes(4); b != nil {
		return int64(binary.BigEndian.Uint32(b))
	}
	return 0
}

func (c *cursor) int64() int64 {
	if b := c.bytes(8); b != nil {
		return int64(binary.BigEndian.Uint64(b))
	}
	return 0
}

func (c *cursor) expectEnd() {
	if c.offset != c.end {
		c.fail("%d of its bytes belong to nothing", c.end-c.offset)
	}
}

// err returns the cursor's fault as an error about b.
func (c *cursor) err(b Block) error {
	switch {
	case c.ioErr != nil:
		return fmt.Errorf("log file %s: reading the block at byte %d: %w", b.name, b.Offset, c.ioErr)
	case c.damage != nil:
		return b.damaged(c.damage)
	}
	return nil
}
