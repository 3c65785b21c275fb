package parse

import (
	"bytes"
	"time"
)

// scan reads the spellings that have only one meaning.
func (w *wallTime) scan(text []byte) error {
	c := cursor{text: text}
	if err := w.scanDate(&c); err != nil {
		return err
	}
	if len(c.text) > 0 {
		w.scanClock(&c)
	}
	if !c.finished() {
		return errNotTime
	}
	return nil
}

func (w *wallTime) scanDate(c *cursor) error {
	switch digits, rest := cutDigits(c.text); len(digits) {
	case 8: // 20240131
		w.year, w.month, w.day, w.bareDigits = c.number(4, 4), c.number(2, 2), c.number(2, 2), len(rest) == 0
	case 4: // 2024-01-31, 2024/1/31, 2024.01.31
		w.year = c.number(4, 4)
		separator := c.oneOf("-/.")
		width := 1
		if separator == '.' {
			width = 2 // 2024.1.2 is a version number
		}
		w.month = c.number(width, 2)
		c.require(c.accept(separator))
		w.day = c.number(width, 2)
	case 1, 2: // 31 Jan 2024, 31-JAN-2024
		w.day = c.number(1, 2)
		separator := c.oneOf(" -/.")
		if separator != ' ' && len(c.text) > 0 && isDigit(c.text[0]) {
			c.number(1, 2)
			c.require(c.accept(separator))
			if c.number(2, 4); !c.failed {
				return ErrAmbiguousDate
			}
		}
		w.month = c.month()
		c.require(c.accept(separator))
		w.year = c.number(4, 4)
	default: // January 31, 2024
		w.month = c.month()
		c.oneOf(" ")
		w.day = c.number(1, 2)
		c.accept(',')
		c.oneOf(" ")
		w.year = c.number(4, 4)
	}
	return nil
}

func (w *wallTime) scanClock(c *cursor) {
	w.timed = true
	c.oneOf("T t")
	w.hour = c.number(1, 2)
	c.require(c.accept(':'))
	w.minute = c.number(2, 2)
	if c.accept(':') {
		w.second = c.number(2, 2)
		if c.accept('.') || c.accept(',') {
			w.scanFraction(c)
		}
	}
	if c.accept(' '); len(c.text) > 1 && c.text[1]|0x20 == 'm' && c.text[0]|0x20 != 'g' {
		w.applyHalfDay(c, c.afternoon())
		c.accept(' ')
	}
	if len(c.text) > 0 {
		w.scanOffset(c)
	}
}

func (w *wallTime) scanFraction(c *cursor) {
	var digits []byte
	digits, c.text = cutDigits(c.text)
	c.require(len(digits) > 0)
	for i, digit := range digits {
		if i < 6 {
			w.micros += int(digit-'0') * int(powersOfTen[5-i])
		} else if digit != '0' {
			w.tooFine = true
		}
	}
}

func (w *wallTime) applyHalfDay(c *cursor, afternoon bool) {
	c.require(w.hour >= 1 && w.hour <= 12)
	if w.hour %= 12; afternoon {
		w.hour += 12
	}
}

// scanOffset reads Z, UTC, GMT, +05, +0530 or +05:30.
func (w *wallTime) scanOffset(c *cursor) {
	w.hasOffset = true
	if c.word("z") || c.word("utc") || c.word("gmt") {
		return
	}
	sign := c.oneOf("+-")
	hours, minutes := c.number(2, 2), 0
	if c.accept(':') || len(c.text) > 0 && isDigit(c.text[0]) {
		minutes = c.number(2, 2)
	}
	c.require(hours <= 18 && minutes <= 59)
	if w.offset = hours*3600 + minutes*60; sign == '-' {
		w.offset = -w.offset
	}
}

// A cursor reads text from the left, and remembers if anything it required was missing.
type cursor struct {
	text   []byte
	failed bool
}

func (c *cursor) require(ok bool) { c.failed = c.failed || !ok }

func (c *cursor) finished() bool { return !c.failed && len(c.text) == 0 }

func (c *cursor) accept(char byte) bool {
	found := len(c.text) > 0 && c.text[0] == char
	if found {
		c.text = c.text[1:]
	}
	return found
}

func (c *cursor) oneOf(chars string) byte {
	for i := range len(chars) {
		if c.accept(chars[i]) {
			return chars[i]
		}
	}
	c.failed = true
	return 0
}

func (c *cursor) number(minDigits, maxDigits int) int {
	value, i := 0, 0
	for ; i < maxDigits && i < len(c.text) && isDigit(c.text[i]); i++ {
		value = value*10 + int(c.text[i]-'0')
	}
	c.text = c.text[i:]
	c.require(i >= minDigits)
	return value
}

// word accepts a word in any letter case.
func (c *cursor) word(word string) bool {
	found := len(c.text) >= len(word) && bytes.EqualFold(c.text[:len(word)], []byte(word))
	if found {
		c.text = c.text[len(word):]
	}
	return found
}

// name accepts an English name, or its first three letters.
func (c *cursor) name(name string) bool { return c.word(name) || c.word(name[:3]) }

func (c *cursor) month() int {
	for month := time.January; month <= time.December && !c.failed; month++ {
		if c.name(month.String()) {
			return int(month)
		}
	}
	c.failed = true
	return 0
}

func (c *cursor) weekday() {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if c.name(day.String()) {
			return
		}
	}
	c.failed = true
}

func (c *cursor) afternoon() bool {
	afternoon := c.word("pm")
	c.require(afternoon || c.word("am"))
	return afternoon
}
