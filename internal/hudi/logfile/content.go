package logfile

import (
	"bytes"
	"errors"
	"math/big"

	"github.com/lakeferry/lakeferry/internal/hudi/avro"
)

const contentReadAhead = 1 << 20

// openContent returns a cursor after the content's version, and that version.
func (b Block) openContent(want Type) (*cursor, int64, error) {
	if b.Type != want {
		return nil, 0, b.Errorf("has the type %s, not %s", b.Type, want)
	}
	c := &cursor{file: b.file, offset: b.contentOffset, end: b.contentOffset + b.contentSize, readAhead: contentReadAhead}
	version := c.uint32()
	return c, version, c.err(b)
}

// Records calls yield with each datum of an AvroBlock, which is valid only during the call.
// An error from yield ends the reading and is returned as it is.
func (b Block) Records(yield func(datum []byte) error) error {
	c, version, err := b.openContent(AvroBlock)
	if err != nil {
		return err
	}
	if version != 2 && version != contentVersion { // they are laid out alike
		return b.unsupportedVersion(version)
	}
	for count := c.uint32(); count > 0; count-- {
		datum := c.bytes(c.uint32())
		if !c.ok() {
			break
		}
		if err := yield(datum); err != nil {
			return err
		}
	}
	c.expectEnd()
	return c.err(b)
}

func (b Block) unsupportedVersion(version int64) error {
	return b.Errorf("has content version %d, which is not supported; compact the table with Spark first", version)
}

// A Delete removes one key.
type Delete struct {
	Key, Partition string
	// Ordering is the precombine value that the delete carries, or nil if it is unconditional.
	// It is a bool, an int64 (also for dates, in days, and times, in microseconds), a float64,
	// a string, a []byte or, for a decimal, a *big.Rat.
	Ordering any
}

// The branches of the union that holds a delete's ordering value. No schema is stored with it.
const (
	orderingNull = iota
	orderingBoolean
	orderingInt
	orderingLong
	orderingFloat
	orderingDouble
	orderingBytes
	orderingString
	orderingDate
	orderingDecimal
	orderingTime
	orderingTimestamp
	orderingList
)

var errOrderingList = errors.New("orders its deletes by several fields, which is not supported; compact the table with Spark first")

// Deletes returns the entries of a DeleteBlock.
func (b Block) Deletes() ([]Delete, error) {
	c, version, err := b.openContent(DeleteBlock)
	switch {
	case err != nil:
		return nil, err
	case version == 1 || version == 2:
		return nil, b.Errorf("holds deletes in Java's Kryo format, as Hudi wrote them before 0.14; compact the table with Spark first")
	case version != contentVersion:
		return nil, b.unsupportedVersion(version)
	}
	r := avro.NewReader(c.bytes(c.uint32()))
	if c.expectEnd(); !c.ok() {
		return nil, c.err(b)
	}
	var deletes []Delete
	var partition string
	for range r.Items {
		key := nullableString(r)
		if len(key) == 0 {
			r.Fail(errors.New("a delete has no key"))
		}
		if next := nullableString(r); string(next) != partition { // one copy serves them all
			partition = string(next)
		}
		deletes = append(deletes, Delete{Key: string(key), Partition: partition, Ordering: ordering(r)})
	}
	switch r.End(); {
	case errors.Is(r.Err(), errOrderingList):
		return nil, b.Errorf("%w", r.Err())
	case r.Err() != nil:
		return nil, b.damaged(r.Err())
	}
	return deletes, nil
}

func nullableString(r *avro.Reader) []byte {
	if r.Branch(2) == 0 {
		return nil
	}
	return r.Bytes()
}

func ordering(r *avro.Reader) any {
	switch r.Branch(orderingList + 1) {
	case orderingBoolean:
		return r.Boolean()
	case orderingInt:
		if value := r.Int(); value != 0 { // only an int 0 is unconditional, not a long 0
			return int64(value)
		}
	case orderingLong, orderingDate, orderingTime, orderingTimestamp:
		return r.Long()
	case orderingFloat:
		return float64(r.Float())
	case orderingDouble:
		return r.Double()
	case orderingBytes:
		return bytes.Clone(r.Bytes())
	case orderingString:
		return string(r.Bytes())
	case orderingDecimal: // always at scale 15
		return new(big.Rat).SetFrac(r.Decimal(0, 38).BigInt(), big.NewInt(1e15))
	case orderingList:
		r.Fail(errOrderingList)
	}
	return nil
}
