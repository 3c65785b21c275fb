// Package macro understands Java's date patterns, in which jobs spell dates.
package macro

import (
	"errors"
	"fmt"
	"strings"
)

// A Pattern is a Java date pattern such as dd.MM.yyyy, taken apart.
type Pattern []Part

// A Part is either literal text or a run of one pattern letter.
type Part struct {
	Literal string
	Letter  byte
	Count   int
}

const patternLetters = "yMdEaHhmsSXZ"

// ParsePattern takes a pattern apart. It accepts the letters y, M, d, E, a, H, h, m, s, S, X and Z.
func ParsePattern(text string) (Pattern, error) {
	var pattern Pattern
	quoted := false
	for text != "" {
		c, length := text[0], 1
		switch {
		case strings.HasPrefix(text, "''"):
			pattern, length = append(pattern, Part{Literal: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case quoted || c|0x20 < 'a' || c|0x20 > 'z':
			pattern = append(pattern, Part{Literal: text[:1]})
		case c == 'Y':
			return nil, errors.New("the letter Y is the week-based year, which is wrong around New Year; write yyyy")
		case c == 'D':
			return nil, errors.New("the letter D is the day of the year; write dd for the day of the month")
		case strings.IndexByte(patternLetters, c) < 0:
			return nil, fmt.Errorf("the letter %c is not one of %s; put literal text in single quotes", c, patternLetters)
		default:
			length = len(text) - len(strings.TrimLeft(text, text[:1]))
			pattern = append(pattern, Part{Letter: c, Count: length})
		}
		text = text[length:]
	}
	if quoted {
		return nil, errors.New("a single quote is not closed")
	}
	return pattern, nil
}

// Has reports whether the pattern uses a letter.
func (p Pattern) Has(letter byte) bool {
	for _, part := range p {
		if part.Letter == letter {
			return true
		}
	}
	return false
}
