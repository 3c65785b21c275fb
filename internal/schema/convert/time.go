package convert

import (
	"errors"
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

const (
	secondsPerDay = 24 * 60 * 60
	// maxSeconds leaves room for a zone's offset in a timestamp of microseconds.
	maxSeconds = math.MaxInt64/1_000_000 - secondsPerDay
)

var (
	errTooFine   = errors.New("is finer than a microsecond, which no timestamp column holds; make the column a string")
	errTooFar    = errors.New("is too far from 1970; correct it, or make the column a string")
	errTimeOfDay = errors.New("is not at midnight in the job's timezone; make the column a timestamp")
)

func isZoned(t arrow.DataType) bool {
	timestamp, ok := t.(*arrow.TimestampType)
	return ok && timestamp.TimeZone != ""
}

// timesIn returns the values of an array of dates or timestamps, or nil. Wall times read as if in UTC.
func timesIn(a arrow.Array) func(int) time.Time {
	switch a := a.(type) {
	case *array.Date32:
		return func(i int) time.Time { return time.Unix(int64(a.Value(i))*secondsPerDay, 0).UTC() }
	case *array.Date64:
		return func(i int) time.Time { return time.UnixMilli(int64(a.Value(i))).UTC() }
	case *array.Timestamp:
		unit := a.DataType().(*arrow.TimestampType).Unit
		return func(i int) time.Time { return a.Value(i).ToTime(unit) }
	}
	return nil
}

func (p planner) offsetAt(seconds int64) int64 {
	if p.zone == time.UTC {
		return 0
	}
	_, offset := time.Unix(seconds, 0).In(p.zone).Zone()
	return int64(offset)
}

func (p planner) timeToDate(a arrow.Array) func(int) (arrow.Date32, error) {
	at, zoned := timesIn(a), isZoned(a.DataType())
	return func(i int) (arrow.Date32, error) {
		t := at(i)
		wall := t.Unix()
		if zoned {
			wall += p.offsetAt(wall)
		}
		days := wall / secondsPerDay
		switch {
		case wall%secondsPerDay != 0 || t.Nanosecond() != 0:
			return 0, errTimeOfDay
		case int64(int32(days)) != days:
			return 0, errTooFar
		}
		return arrow.Date32(days), nil
	}
}

// toTimestamp reads instants if zoned is set, else wall times.
func (p planner) toTimestamp(zoned bool) reader[arrow.Timestamp] {
	return func(a arrow.Array) func(int) (arrow.Timestamp, error) {
		micros, hasZone := microsIn(a), isZoned(a.DataType())
		if micros == nil {
			micros, hasZone = byText(nil, p.times.Timestamp)(a), true
		}
		if hasZone == zoned || p.zone == time.UTC {
			return micros
		}
		nearClockChange := byText(nil, p.wall.Timestamp)(a)
		return func(i int) (arrow.Timestamp, error) {
			value, err := micros(i)
			seconds := time.UnixMicro(int64(value)).Unix()
			if !zoned || err != nil {
				return value + arrow.Timestamp(p.offsetAt(seconds)*1e6), err
			}
			if offset := p.offsetAt(seconds - secondsPerDay); offset == p.offsetAt(seconds+secondsPerDay) {
				return value - arrow.Timestamp(offset*1e6), nil
			}
			return nearClockChange(i)
		}
	}
}

func microsIn(a arrow.Array) func(int) (arrow.Timestamp, error) {
	at := timesIn(a)
	if at == nil {
		return nil
	}
	return func(i int) (arrow.Timestamp, error) {
		switch t := at(i); {
		case t.Nanosecond()%1000 != 0:
			return 0, errTooFine
		case t.Unix() > maxSeconds || t.Unix() < -maxSeconds:
			return 0, errTooFar
		default:
			return arrow.Timestamp(t.UnixMicro()), nil
		}
	}
}
