package parse

import (
	"errors"

	"github.com/lakeferry/lakeferry/internal/macro"
)

// checkComplete refuses a pattern that would leave part of a value to guesswork.
func checkComplete(pattern macro.Pattern) error {
	switch {
	case !pattern.Has('y') || !pattern.Has('M') || !pattern.Has('d'):
		return errors.New("the year (yyyy), month (MM) or day (dd) is missing")
	case pattern.Has('h') != pattern.Has('a'):
		return errors.New("hh counts to 12 and goes with a for AM or PM; write HH for hours up to 23")
	}
	return nil
}

// scanPattern reports whether text has the form of a pattern.
func (w *wallTime) scanPattern(text []byte, pattern macro.Pattern) bool {
	c := cursor{text: text}
	var halfDay, afternoon bool
	for i, part := range pattern {
		// A number may lack its leading zero, unless only its width separates it from another.
		width := 1
		if i > 0 && isNumeric(pattern[i-1]) || i+1 < len(pattern) && isNumeric(pattern[i+1]) {
			width = min(part.Count, 2)
		}
		switch part.Letter {
		case 0:
			c.require(c.accept(part.Literal[0]))
		case 'y':
			if part.Count == 2 {
				w.year = 2000 + c.number(2, 2)
			} else {
				w.year = c.number(4, 4)
			}
		case 'M':
			if isNumeric(part) {
				w.month = c.number(width, 2)
			} else {
				w.month = c.month()
			}
		case 'd':
			w.day = c.number(width, 2)
		case 'E':
			c.weekday()
		case 'a':
			halfDay, afternoon = true, c.afternoon()
		case 'H', 'h':
			w.hour, w.timed = c.number(width, 2), true
		case 'm':
			w.minute, w.timed = c.number(width, 2), true
		case 's':
			w.second, w.timed = c.number(width, 2), true
		case 'S':
			w.timed = true
			w.scanFraction(&c)
		case 'X', 'Z':
			w.timed = true
			w.scanOffset(&c)
		}
		if c.failed {
			return false
		}
	}
	if halfDay {
		w.applyHalfDay(&c, afternoon)
	}
	return c.finished()
}

func isNumeric(part macro.Part) bool {
	switch part.Letter {
	case 'y', 'd', 'H', 'h', 'm', 's', 'S':
		return true
	}
	return part.Letter == 'M' && part.Count < 3
}
