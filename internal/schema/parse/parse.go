// Package parse turns text into values, exactly or not at all.
//
// Spaces around a value are ignored. The text of every error about a value is a
// [schema.Fault] Reason. Nothing is allocated for a value that parses.
package parse

import (
	"bytes"
	"errors"
)

var errNotBool = errors.New("is not true or false; correct it, or make the column a string")

// Bool reads true, t, yes, y and 1, or false, f, no, n and 0, in any letter case.
func Bool(text []byte) (bool, error) {
	text = bytes.TrimSpace(text)
	switch {
	case isAnyOf(text, "true", "t", "yes", "y", "1"):
		return true, nil
	case isAnyOf(text, "false", "f", "no", "n", "0"):
		return false, nil
	}
	return false, errNotBool
}

func isAnyOf(text []byte, words ...string) bool {
	for _, word := range words {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return c-'0' <= 9 }
