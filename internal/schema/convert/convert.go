// Package convert maps Arrow arrays to the column types of package schema, exactly: a value
// that does not fit becomes NULL and a [schema.Fault].
//
// Results live in Go's memory and need no Release, but may share the buffers of their input.
// Converters and Binders are safe for concurrent use.
package convert

import (
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/parse"
)

// A route converts an array. It reports the values that do not fit in order, but leaves their
// slots valid, because only a whole top-level value becomes NULL.
type route func(arrow.Array) (arrow.Array, []schema.Fault)

func unchanged(a arrow.Array) (arrow.Array, []schema.Fault) { return a, nil }

// A planner finds the route between two types.
type planner struct {
	// times reads users' text, and wall the text that this package writes.
	times, wall *parse.Times
	zone        *time.Location
	// checking looks at values whose type already fits.
	checking bool
}

func newPlanner(times *parse.Times, zone *time.Location) planner {
	if zone == nil {
		zone = time.UTC
	}
	wall, _ := parse.NewTimes(zone, nil) // Only a pattern can be wrong.
	if times == nil {
		times = wall
	}
	return planner{times: times, wall: wall, zone: zone}
}

func (p planner) route(from, to arrow.DataType) (route, error) {
	var r route
	switch source, target := familyOf(from), familyOf(to); {
	case source == null:
		r = func(a arrow.Array) (arrow.Array, []schema.Fault) { return nulls(to, a.Len()), nil }
	case source == structure && target == structure:
		return p.structRoute(from.(*arrow.StructType), to.(*arrow.StructType))
	case source == list && to.ID() == arrow.LIST, source == mapping && target == mapping:
		return p.listRoute(from, to)
	case arrow.TypeEqual(from, to):
		r = p.checkRoute(to)
	case source != unsupported && !source.nested():
		r = p.scalarRoute(from, to)
	}
	if r == nil {
		return nil, fmt.Errorf("%s cannot become %s", schema.TypeName(from), schema.TypeName(to))
	}
	return r, nil
}

// A Converter converts arrays of one type to another.
type Converter struct{ route route }

// New returns a converter to a column type, or to a microsecond timestamp without a zone. It
// fails if no value could convert, or if a struct would lose a field.
//
// Dates and timestamps without a zone are wall times in zone, and times reads them from
// strings. Nil stands for UTC, and for the default spellings. Types that differ only in
// nullability or the names of list elements count as the same.
func New(from, to arrow.DataType, times *parse.Times, zone *time.Location) (*Converter, error) {
	r, err := newPlanner(times, zone).route(from, to)
	if err != nil {
		return nil, err
	}
	return &Converter{r}, nil
}

// Convert returns a itself if nothing differs. A value with a part that does not fit becomes NULL
// as a whole, and has one fault, whose Column is the path below the value.
func (c *Converter) Convert(a arrow.Array) (arrow.Array, []schema.Fault) {
	out, faults := c.route(a)
	if len(faults) == 0 {
		return out, nil
	}
	faults = schema.FirstFaults(faults)
	data := out.Data()
	valid := make([]byte, bitutil.BytesForBits(int64(data.Offset()+data.Len())))
	if memory.Set(valid, 0xFF); out.NullN() > 0 {
		copy(valid, out.NullBitmapBytes())
	}
	for _, fault := range faults {
		bitutil.ClearBit(valid, data.Offset()+fault.Row)
	}
	buffers := append([]*memory.Buffer{memory.NewBufferBytes(valid)}, data.Buffers()[1:]...)
	return array.MakeFromData(array.NewData(data.DataType(), data.Len(), buffers, data.Children(),
		out.NullN()+len(faults), data.Offset())), faults
}

func nulls(t arrow.DataType, length int) arrow.Array {
	return array.MakeArrayOfNull(memory.NewGoAllocator(), t, length)
}

// rebuild returns an array with the length and NULLs of like.
func rebuild(like arrow.Array, t arrow.DataType, children []arrow.ArrayData, contents ...[]byte) arrow.Array {
	buffers := []*memory.Buffer{nil}
	if like.NullN() > 0 {
		valid := make([]byte, bitutil.BytesForBits(int64(like.Len())))
		bitutil.CopyBitmap(like.NullBitmapBytes(), like.Data().Offset(), like.Len(), valid, 0)
		buffers[0] = memory.NewBufferBytes(valid)
	}
	for _, content := range contents {
		buffers = append(buffers, memory.NewBufferBytes(content))
	}
	return array.MakeFromData(array.NewData(t, like.Len(), buffers, children, like.NullN(), 0))
}
