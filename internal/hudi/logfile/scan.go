package logfile

import (
	"bytes"
	"io"
	"strings"
	"unique"
)

const (
	// headerReadAhead lets one read fetch a block's end together with the next block's header.
	headerReadAhead = 16 << 10
	// These bound what a damaged header can make us read. Hudi has ten keys.
	maxHeaderEntries = 64
	maxHeaderValue   = 64 << 20
	maxInstantSize   = 64
)

// Blocks lists a log file's blocks without reading their content. name is for errors.
//
// Bytes that are not a whole block, which Hudi passes over in silence, come back as a Corrupt
// block that reaches to the next magic. That is normal at the end of a write that was never
// committed, and lost data otherwise, so the caller must decide. The error is only ever r's.
func Blocks(r io.ReaderAt, size int64, name string) ([]Block, error) {
	var blocks []Block
	c := &cursor{file: r, end: size, readAhead: headerReadAhead}
	for c.offset < size {
		b := Block{Offset: c.offset, name: name, file: r}
		if c.readBlock(&b); c.damage != nil {
			b = Block{Type: Corrupt, Offset: b.Offset, Instant: b.Instant, Damage: c.err(b), name: name, file: r}
			c.damage, c.offset = nil, b.Offset+1
			c.seekMagic()
		}
		if c.ioErr != nil {
			return nil, c.err(b)
		}
		blocks = append(blocks, b)
	}
	return blocks, nil
}

// readBlock reads the header before it judges the lengths, so that a torn block has its instant.
func (c *cursor) readBlock(b *Block) {
	if string(c.bytes(int64(len(magic)))) != magic {
		c.fail("it does not begin with %s", magic)
	}
	length := c.int64()
	version := c.uint32()
	b.Type = Type(c.uint32())
	command := c.readHeader(b)
	b.contentSize = c.int64()
	b.contentOffset = c.offset
	c.skip(b.contentSize)
	c.readHeader(&Block{}) // the footer
	trailer := c.int64()
	switch size := c.offset - b.Offset; {
	case length != size-leadSize || trailer != size-trailerSize:
		c.fail("its lengths disagree")
	case version != formatVersion:
		c.fail("it has the unknown format version %d", version)
	case b.Type == Corrupt || b.Type > CDCBlock:
		c.fail("it has the unknown type %d", uint32(b.Type))
	case b.Instant == "":
		c.fail("it names no instant")
	case b.Type == CommandBlock && (command != "0" || b.TargetInstant == ""):
		c.fail("it is not a rollback of an instant")
	case b.Type != CommandBlock && b.Type != DeleteBlock && b.Schema == "":
		c.fail("it has no schema")
	}
	// Hudi skips a block that is followed by anything but a block, so its rows are not the table's.
	if next := c.offset; c.end-next >= int64(len(magic)) {
		if string(c.bytes(int64(len(magic)))) != magic {
			c.fail("what follows it is not a block")
		}
		c.offset = next
	}
}

func (c *cursor) readHeader(b *Block) (command string) {
	entries := c.uint32()
	if entries > maxHeaderEntries {
		c.fail("its header has %d entries", entries)
	}
	for ; entries > 0; entries-- {
		key, size := c.uint32(), c.uint32()
		if !c.ok() {
			break
		}
		switch key {
		case keyInstant:
			b.Instant = c.instant(size)
		case keyTargetInstant:
			b.TargetInstant = c.instant(size)
		case keySchema:
			b.Schema = unique.Make(c.text(size, maxHeaderValue)).Value() // most blocks repeat it
		case keyCommand:
			command = c.text(size, maxHeaderValue)
		case keyCompactedInstants:
			b.CompactedInstants = strings.FieldsFunc(c.text(size, maxHeaderValue), func(r rune) bool { return r == ',' })
		case keyPartial:
			b.Partial = strings.EqualFold(c.text(size, maxHeaderValue), "true")
		default:
			c.skip(size)
		}
	}
	return command
}

func (c *cursor) text(size, limit int64) string {
	if size > limit {
		c.fail("a header value has %d bytes", size)
	}
	return string(c.bytes(size))
}

// instant refuses what cannot be a time, which would otherwise pass for an uncommitted write.
func (c *cursor) instant(size int64) string {
	instant := c.text(size, maxInstantSize)
	if strings.Trim(instant, "0123456789") != "" {
		c.fail("%q is not an instant", instant)
		return ""
	}
	return instant
}

// seekMagic moves to the next magic, or else to the end.
func (c *cursor) seekMagic() {
	// Steps much smaller than the buffer keep a file full of magics from being read many times.
	const step = 256
	for c.ok() && c.offset < c.end {
		start := c.offset
		if i := bytes.Index(c.bytes(min(step, c.end-start)), []byte(magic)); i >= 0 {
			c.offset = start + int64(i)
			return
		}
		if c.offset < c.end {
			c.offset -= int64(len(magic)) - 1
		}
	}
}
