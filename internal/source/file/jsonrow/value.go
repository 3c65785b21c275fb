// Package jsonrow reads JSON objects as rows, and takes their values apart.
package jsonrow

import (
	"bytes"
	"encoding/json"
	"errors"
	"iter"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A Value is valid JSON without spaces around it, so its first byte tells its kind.
type Value []byte

// IsNull reports whether the value is null.
func (v Value) IsNull() bool { return v[0] == 'n' }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v[0] == '"' }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v[0] == '[' }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v[0] == '{' }

// A Walker takes one value apart at a time. Values are valid, so its decoder cannot fail.
type Walker struct {
	decoder jx.Decoder
	text    []byte
}

// Check returns text as a Value, if it is one.
func (w *Walker) Check(text []byte) (Value, bool) {
	text = bytes.Trim(text, spaces)
	w.decoder.ResetBytes(text)
	return text, w.decoder.Validate() == nil
}

// Members yields an object's names and values.
func (w *Walker) Members(object Value) iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		w.decoder.ResetBytes(object)
		for members, _ := w.decoder.ObjIter(); members.Next(); {
			if value, _ := w.decoder.Raw(); !yield(members.Key(), Value(value)) {
				return
			}
		}
	}
}

// Elements yields an array's values.
func (w *Walker) Elements(array Value) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		w.decoder.ResetBytes(array)
		for elements, _ := w.decoder.ArrIter(); elements.Next(); {
			w.decoder.Next() // skips spaces
			if value, _ := w.decoder.Raw(); !yield(Value(value)) {
				return
			}
		}
	}
}

var errHalfCharacter = errors.New(`holds half of a \u surrogate pair, which is no character; correct it`)

// Text returns a string's content, or any other value as compact JSON. It is valid until the next call.
func (w *Walker) Text(value Value) ([]byte, error) {
	switch {
	case value.IsArray(), value.IsObject():
		compact := bytes.NewBuffer(w.text[:0])
		err := json.Compact(compact, value)
		w.text = compact.Bytes()
		return w.text, err
	case !value.IsString():
		return value, nil
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1], nil
	}
	w.decoder.ResetBytes(value)
	w.text, _ = w.decoder.StrAppend(w.text[:0])
	// The decoder puts U+FFFD in place of half a pair.
	if replacement := []byte(string(utf8.RuneError)); bytes.Contains(w.text, replacement) &&
		bytes.Count(w.text, replacement) > bytes.Count(value, replacement)+bytes.Count(bytes.ToLower(value), []byte(`\ufffd`)) {
		return nil, errHalfCharacter
	}
	return w.text, nil
}

// An Index finds fields by name in any spelling. It is fastest when objects name their members
// in the same order.
type Index struct {
	folded  map[string]int
	spelled map[string]spelling
	// recent is what the last object had at each position.
	recent []spelling
}

type spelling struct {
	name  string
	field int
}

// NewIndex returns an index of these fields.
func NewIndex(names []string) *Index {
	x := &Index{folded: map[string]int{}, spelled: map[string]spelling{}}
	for _, name := range names {
		x.Add(name)
	}
	return x
}

// Add appends a field.
func (x *Index) Add(name string) {
	field := len(x.folded)
	x.folded[schema.FoldName(name)] = field
	x.spelled, x.recent = map[string]spelling{}, x.recent[:0] // they may say that it is missing
}

// Find returns the field for the member at some position of an object, or -1.
func (x *Index) Find(name []byte, position int) int {
	if position < len(x.recent) && x.recent[position].name == string(name) {
		return x.recent[position].field
	}
	found, ok := x.spelled[string(name)]
	if !ok {
		found.name = string(name)
		if found.field, ok = x.folded[schema.FoldName(found.name)]; !ok {
			found.field = -1
		}
		if len(name) > 1<<10 {
			return found.field
		}
		if len(x.spelled) < 2*schema.MaxColumns {
			x.spelled[found.name] = found
		}
	}
	if position < len(x.recent) {
		x.recent[position] = found
	} else if position == len(x.recent) && position < schema.MaxColumns {
		x.recent = append(x.recent, found)
	}
	return found.field
}
