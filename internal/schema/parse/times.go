package parse

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/macro"
)

// Errors for text that is plainly a date or time, but cannot be read as one.
var (
	ErrAmbiguousDate = errors.New("does not show which number is the day and which the month; " +
		"give its pattern in source.file.timeFormats, such as dd/MM/yyyy")
	ErrNanoseconds = errors.New("is finer than the microseconds that a timestamp holds; shorten it, or keep the column a string")
	ErrSkippedTime = errors.New("correct it, or set the job's timezone")
)

var (
	errNotTime    = errors.New("is not a date or time like 2024-01-31 09:30:00; correct it, or give its pattern in source.file.timeFormats")
	errNoSuchTime = errors.New("is not a day or time that exists; correct it, or make the column a string")
	errTimeOfDay  = errors.New("has a time of day; make the column a timestamp")
)

const secondsPerDay = 24 * 60 * 60

// Times reads dates and timestamps. It is safe for concurrent use.
type Times struct {
	zone       *time.Location
	patterns   []macro.Pattern
	errSkipped error
}

// NewTimes returns a reader that tries the Java patterns in order, then the spellings that have
// only one meaning. A time without an offset is in zone.
func NewTimes(zone *time.Location, javaPatterns []string) (*Times, error) {
	t := &Times{
		zone:       zone,
		errSkipped: fmt.Errorf("does not exist in %s, whose clocks skip it; %w", zone, ErrSkippedTime),
	}
	for _, text := range javaPatterns {
		pattern, err := macro.ParsePattern(text)
		if err == nil {
			err = checkComplete(pattern)
		}
		if err != nil {
			return nil, fmt.Errorf("in the pattern %q, %w", text, err)
		}
		t.patterns = append(t.patterns, pattern)
	}
	return t, nil
}

// Date reads a date, or a timestamp at midnight.
func (t *Times) Date(text []byte) (arrow.Date32, error) {
	if days, ok := t.isoDate(text); ok {
		return arrow.Date32(days), nil
	}
	var w wallTime
	if err := t.read(text, &w); err != nil {
		return 0, err
	}
	if w.hour|w.minute|w.second|w.micros != 0 {
		return 0, errTimeOfDay
	}
	return arrow.Date32(epochDays(w.year, w.month, w.day)), nil
}

// Timestamp reads a timestamp, or a date as the start of its day. Of a wall time that occurs
// twice, it takes the first, as Spark does.
func (t *Times) Timestamp(text []byte) (arrow.Timestamp, error) {
	var w wallTime
	if err := t.read(text, &w); err != nil {
		return 0, err
	}
	return t.instant(&w)
}

// Classify says whether text of unknown type is a date or, if timed, a timestamp. Bare digits
// are one only by a pattern.
func (t *Times) Classify(text []byte) (timed bool, err error) {
	if _, ok := t.isoDate(text); ok {
		return false, nil
	}
	var w wallTime
	if err := t.read(text, &w); err != nil {
		return false, err
	}
	if w.bareDigits {
		return false, errNotTime
	}
	_, err = t.instant(&w)
	return w.timed, err
}

// isoDate is the fast path for 2024-01-31.
func (t *Times) isoDate(text []byte) (days int, ok bool) {
	if len(text) != 10 || text[4] != '-' || text[7] != '-' || len(t.patterns) > 0 {
		return 0, false
	}
	y0, y1, y2, y3 := text[0]-'0', text[1]-'0', text[2]-'0', text[3]-'0'
	m0, m1, d0, d1 := text[5]-'0', text[6]-'0', text[8]-'0', text[9]-'0'
	if y0 > 9 || y1 > 9 || y2 > 9 || y3 > 9 || m0 > 9 || m1 > 9 || d0 > 9 || d1 > 9 {
		return 0, false
	}
	year, month, day := int(y0*10+y1)*100+int(y2*10+y3), int(m0*10+m1), int(d0*10+d1)
	if !dayExists(year, month, day) {
		return 0, false
	}
	return epochDays(year, month, day), true
}

func (t *Times) read(text []byte, w *wallTime) error {
	text = bytes.TrimSpace(text)
	var patternErr error
	for _, pattern := range t.patterns {
		if *w = (wallTime{}); w.scanPattern(text, pattern) {
			if patternErr = w.check(); patternErr == nil {
				return nil
			}
		}
	}
	if patternErr != nil {
		return patternErr
	}
	*w = wallTime{}
	if err := w.scan(text); err != nil {
		return err
	}
	return w.check()
}

func (t *Times) instant(w *wallTime) (arrow.Timestamp, error) {
	seconds := int64(epochDays(w.year, w.month, w.day))*secondsPerDay + int64(w.hour*3600+w.minute*60+w.second)
	offset := int64(w.offset)
	if !w.hasOffset && t.zone != time.UTC {
		offset = t.offsetAt(seconds - secondsPerDay)
		if t.offsetAt(seconds-offset) != offset { // the clocks changed within the last day
			if later := t.offsetAt(seconds + secondsPerDay); t.offsetAt(seconds-later) == later {
				offset = later
			} else if w.timed {
				return 0, t.errSkipped
			}
		}
	}
	return arrow.Timestamp((seconds-offset)*1e6 + int64(w.micros)), nil
}

func (t *Times) offsetAt(seconds int64) int64 {
	_, offset := time.Unix(seconds, 0).In(t.zone).Zone()
	return int64(offset)
}

// A wallTime is a date and time as written.
type wallTime struct {
	year, month, day             int
	hour, minute, second, micros int
	// offset is in seconds east of UTC.
	offset int

	timed, hasOffset, tooFine, bareDigits bool
}

func (w *wallTime) check() error {
	switch {
	case !dayExists(w.year, w.month, w.day) || w.hour > 23 || w.minute > 59 || w.second > 59:
		return errNoSuchTime
	case w.tooFine:
		return ErrNanoseconds
	}
	return nil
}

var monthLengths = [...]int{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func dayExists(year, month, day int) bool {
	return year >= 1 && uint(month) <= 12 && day >= 1 &&
		(day <= monthLengths[month] || month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0))
}

// epochDays counts the days from 1970 to a day that exists, several times faster than time.Date.
func epochDays(year, month, day int) int {
	// In years that start in March, the leap day comes last and the months' lengths have a formula.
	y, m := uint32(year), uint32(month)
	if m <= 2 {
		y, m = y-1, m+12
	}
	const daysBefore1970 = 719469
	return int(365*y+y/4-y/100+y/400+(153*(m-3)+2)/5) + day - daysBefore1970
}
