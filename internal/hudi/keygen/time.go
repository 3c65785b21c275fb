package keygen

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/macro"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/parse"
)

// TimeOptionPrefix begins the names of the options that make up a [TimeFormat].
const TimeOptionPrefix = "hoodie.keygen.timebased."

// A TimeFormat says how a column's value becomes a time, and that time a partition.
type TimeFormat struct {
	// Type and Unit are Hudi's timestamp.type and timestamp.scalar.time.unit, in upper case.
	Type, Unit string
	// Input is a list of patterns with commas between, and Output is one.
	Input, Output         string
	InputZone, OutputZone string
}

var timeUnits = map[string]time.Duration{
	"NANOSECONDS": time.Nanosecond, "MICROSECONDS": time.Microsecond, "MILLISECONDS": time.Millisecond,
	"SECONDS": time.Second, "MINUTES": time.Minute, "HOURS": time.Hour, "DAYS": 24 * time.Hour,
}

// Check says why values of a type cannot be formatted, if they cannot.
func (f TimeFormat) Check(t arrow.DataType) error {
	c, err := f.newClock()
	if err != nil {
		return err
	}
	// Hudi takes a date or timestamp as the number that stores it, whatever the unit says.
	fits, way := false, "it must be an integer, string, date or timestamp"
	switch t.ID() {
	case arrow.STRING:
		fits, way = c.input != nil, "set timestamp.type to DATE_STRING"
	case arrow.INT32, arrow.INT64:
		fits, way = c.input == nil, "set timestamp.type to UNIX_TIMESTAMP, EPOCHMILLISECONDS or SCALAR"
	case arrow.DATE32:
		fits, way = c.unit == timeUnits["DAYS"], "set timestamp.type to SCALAR and timestamp.scalar.time.unit to DAYS"
	case arrow.TIMESTAMP:
		fits, way = c.unit == time.Microsecond, "set timestamp.type to EPOCHMICROSECONDS"
	default:
	}
	if !fits {
		return fmt.Errorf("a column of type %s does not fit %stimestamp.type %s; %s", schema.TypeName(t), TimeOptionPrefix, f.Type, way)
	}
	return nil
}

// A clock applies a TimeFormat. Its times are milliseconds since 1970.
type clock struct {
	unit   time.Duration // of numbers
	input  *parse.Times  // of strings
	output macro.Pattern
	zone   *time.Location
	grain  int64
	// null is the time of NULL, which Hudi counts as the value 1.
	null int64
	// The zone has this offset in [from, until).
	from, until, offset int64
	text                []byte
}

func (f TimeFormat) newClock() (c *clock, err error) {
	c = &clock{}
	if f.Output == "" {
		return nil, errors.New("set " + TimeOptionPrefix + "output.dateformat to the partition's pattern, such as yyyy/MM/dd")
	}
	if c.output, err = parseJodaPattern(f.Output); err != nil {
		return nil, err
	}
	if c.zone, err = loadJavaZone(f.OutputZone); err != nil {
		return nil, err
	}
	c.grain = grainOf(c.output).Milliseconds()
	if f.Type == "DATE_STRING" || f.Type == "MIXED" {
		return c, c.readStrings(f)
	}
	unit, known := map[string]string{
		"UNIX_TIMESTAMP": "SECONDS", "EPOCHMILLISECONDS": "MILLISECONDS", "EPOCHMICROSECONDS": "MICROSECONDS", "SCALAR": cmp.Or(f.Unit, "SECONDS"),
	}[f.Type]
	if !known {
		return nil, errors.New("set " + TimeOptionPrefix + "timestamp.type to DATE_STRING, UNIX_TIMESTAMP, EPOCHMILLISECONDS, EPOCHMICROSECONDS or SCALAR")
	}
	if c.unit = timeUnits[unit]; c.unit == 0 {
		return nil, fmt.Errorf("%q is not a unit of time; use one from NANOSECONDS to DAYS", unit)
	}
	c.null = c.unit.Milliseconds()
	return c, nil
}

func (c *clock) readStrings(f TimeFormat) error {
	if f.Input == "" {
		return errors.New("set " + TimeOptionPrefix + "input.dateformat to the pattern of the column's text, such as yyyy-MM-dd")
	}
	zone, err := loadJavaZone(f.InputZone)
	if err != nil {
		return err
	}
	patterns := strings.Split(f.Input, ",")
	for i := range patterns {
		patterns[i] = plainYears(strings.TrimSpace(patterns[i]))
	}
	first, err := parseJodaPattern(patterns[0])
	if err != nil {
		return err
	}
	if c.input, err = parse.NewTimes(zone, patterns); err != nil {
		return fmt.Errorf("%sinput.dateformat: %w", TimeOptionPrefix, err)
	}
	// For NULL, Hudi spells the first millisecond in the first pattern, and reads that.
	null, err := c.input.Timestamp([]byte(formatJoda(first, time.UnixMilli(1).In(zone))))
	c.null = int64(null) / 1000
	return err
}

// The times of the years 1 to 9999.
const earliest, latest = -62135596800000, 253402300799999

func (c *clock) read(values arrow.Array, row int) (at int64, ok bool) {
	if values.IsNull(row) {
		return c.null, true
	}
	switch values := values.(type) {
	case *array.String:
		c.text = append(c.text[:0], values.Value(row)...)
		micros, err := c.input.Timestamp(c.text)
		return floorDiv(int64(micros), 1000), err == nil
	case *array.Int32:
		at = int64(values.Value(row))
	case *array.Date32:
		at = int64(values.Value(row))
	case *array.Int64:
		at = values.Value(row)
	case *array.Timestamp:
		at = int64(values.Value(row))
	}
	if millis := c.unit.Milliseconds(); millis > 0 {
		return at * millis, at >= earliest/millis && at <= latest/millis
	}
	at /= int64(time.Millisecond / c.unit) // towards zero, as Java's TimeUnit does
	return at, at >= earliest && at <= latest
}

// identify returns a speller whose bytes are equal only for rows with the same text, and which is
// much quicker than making that text.
func (c *clock) identify(values arrow.Array) speller {
	return func(dst []byte, row int) []byte {
		at, ok := c.read(values, row)
		if !ok {
			return dst
		}
		if at < c.from || at >= c.until {
			c.lookUpOffset(at)
		}
		dst = binary.LittleEndian.AppendUint64(dst, uint64(floorDiv(at+c.offset, c.grain)))
		return binary.LittleEndian.AppendUint32(dst, uint32(c.offset))
	}
}

func (c *clock) lookUpOffset(at int64) {
	t := time.UnixMilli(at).In(c.zone)
	_, seconds := t.Zone()
	start, end := t.ZoneBounds()
	c.from, c.until, c.offset = start.UnixMilli(), end.UnixMilli(), int64(seconds)*1000
	if end.IsZero() {
		c.until = math.MaxInt64
	}
}

func (c *clock) format(values arrow.Array, row int) (string, bool) {
	at, ok := c.read(values, row)
	return formatJoda(c.output, time.UnixMilli(at).In(c.zone)), ok
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}
