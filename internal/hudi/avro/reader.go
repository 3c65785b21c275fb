package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A Reader reads the values of one binary datum. It keeps its first error, and reads zeros after it.
type Reader struct {
	rest []byte
	err  error
}

var errCutShort = errors.New("it ends in the middle of a value")

// NewReader returns a reader at the start of datum.
func NewReader(datum []byte) *Reader { return &Reader{rest: datum} }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Fail records an error, unless there is one already.
func (r *Reader) Fail(err error) {
	if r.err == nil {
		r.err = err
	}
	r.rest = nil
}

// End fails if anything is left to read.
func (r *Reader) End() {
	if len(r.rest) > 0 {
		r.Fail(fmt.Errorf("%d bytes follow its last value", len(r.rest)))
	}
}

// Long reads a long.
func (r *Reader) Long() int64 {
	value, n := binary.Varint(r.rest)
	switch {
	case n == 0:
		r.Fail(errCutShort)
	case n < 0:
		r.Fail(errors.New("a number has more than 64 bits"))
	default:
		r.rest = r.rest[n:]
	}
	return value
}

// Int reads an int.
func (r *Reader) Int() int32 {
	value := r.Long()
	if value != int64(int32(value)) {
		r.Fail(fmt.Errorf("%d is too large for an int", value))
	}
	return int32(value)
}

// Branch reads the branch number of a union of this many types.
func (r *Reader) Branch(branches int64) int64 {
	branch := r.Long()
	if branch < 0 || branch >= branches {
		r.Fail(fmt.Errorf("a union has no branch %d", branch))
		return 0
	}
	return branch
}

// Boolean reads a boolean.
func (r *Reader) Boolean() bool {
	b := r.fixed(1)
	if b != nil && b[0] > 1 {
		r.Fail(fmt.Errorf("%d is not a boolean", b[0]))
	}
	return b != nil && b[0] == 1
}

// Float reads a float.
func (r *Reader) Float() float32 {
	var b [4]byte
	copy(b[:], r.fixed(4))
	return math.Float32frombits(binary.LittleEndian.Uint32(b[:]))
}

// Double reads a double.
func (r *Reader) Double() float64 {
	var b [8]byte
	copy(b[:], r.fixed(8))
	return math.Float64frombits(binary.LittleEndian.Uint64(b[:]))
}

// Bytes reads a string or bytes. The result is part of the datum.
func (r *Reader) Bytes() []byte { return r.fixed(r.Long()) }

func (r *Reader) fixed(size int64) []byte {
	if size < 0 || size > int64(len(r.rest)) {
		r.Fail(errCutShort)
		return nil
	}
	value := r.rest[:size:size]
	r.rest = r.rest[size:]
	return value
}

// sized reads a fixed of this size, or bytes if it is 0.
func (r *Reader) sized(size int) []byte {
	if size == 0 {
		return r.Bytes()
	}
	return r.fixed(int64(size))
}

// Decimal reads the digits of a decimal: a fixed of this size, or bytes if it is 0.
func (r *Reader) Decimal(size int, precision int32) decimal128.Num {
	b := r.sized(size)
	if len(b) == 0 {
		r.Fail(errors.New("a decimal has no digits"))
		return decimal128.Num{}
	}
	high := int64(int8(b[0]) >> 7)
	low, fits := uint64(high), true
	for _, digit := range b {
		fits = fits && high<<8>>8 == high
		high, low = high<<8|int64(low>>56), low<<8|uint64(digit)
	}
	value := decimal128.New(high, low)
	if !fits || high == math.MinInt64 || !value.FitsInPrecision(precision) {
		r.Fail(fmt.Errorf("a decimal has more than %d digits", precision))
	}
	return value
}

// Items yields once for each item of an array or map, which the loop's body must read. It stops
// at the first error, and every item takes a byte, so a damaged count costs nothing.
func (r *Reader) Items(yield func() bool) {
	for count := r.Long(); count != 0; count = r.Long() {
		if count < 0 {
			count = -count
			r.Long() // the block's length in bytes
		}
		if count < 0 || count > int64(len(r.rest)) {
			r.Fail(errCutShort)
		}
		for ; count > 0 && r.err == nil; count-- {
			if !yield() {
				return
			}
		}
	}
}
