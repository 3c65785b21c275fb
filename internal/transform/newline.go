package transform

import (
	"bytes"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// A lineJoiner replaces the line breaks in text, at any depth.
type lineJoiner struct {
	replacer *strings.Replacer
	// with is the length of the replacement.
	with int
	// keysChanged and tooLarge are about the column in hand.
	keysChanged, tooLarge bool
}

// column returns values itself if it holds no line break.
func (j *lineJoiner) column(name string, values arrow.Array) (joined arrow.Array, faults []schema.Fault, err error) {
	j.keysChanged = false
	data := j.join(values.Data())
	if j.tooLarge {
		return nil, nil, failure.InField("newline.with", "replacing the line breaks in the column %s makes its text too large; use a shorter replacement", name)
	} else if data == values.Data() {
		return values, nil, nil
	}
	joined = array.MakeFromData(data)
	for row := 0; j.keysChanged && row < joined.Len(); row++ {
		if repeatsKey(joined, row) {
			faults = append(faults, schema.Fault{Row: row, Column: name, Reason: "holds a map whose keys differ only in line breaks; change one, or set newline.mode: ignore"})
		}
	}
	return joined, faults, nil
}

func (j *lineJoiner) join(data arrow.ArrayData) arrow.ArrayData {
	if data.DataType().ID() == arrow.STRING {
		return j.joinText(data)
	}
	children := slices.Clone(data.Children())
	for i, child := range children {
		children[i] = j.join(child)
	}
	if slices.Equal(children, data.Children()) {
		return data
	}
	if data.DataType().ID() == arrow.MAP && children[0].Children()[0] != data.Children()[0].Children()[0] {
		j.keysChanged = true
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

func (j *lineJoiner) joinText(data arrow.ArrayData) arrow.ArrayData {
	if data.Len() == 0 {
		return data
	}
	values := array.NewStringData(data)
	text := values.ValueBytes()
	breaks := bytes.Count(text, []byte{'\n'}) + bytes.Count(text, []byte{'\r'})
	if breaks == 0 {
		return data
	}
	if breaks*(j.with-1) > 4*schema.MaxRowBytes {
		j.tooLarge = true
		return data
	}
	joined := bytes.NewBuffer(make([]byte, 0, len(text)+breaks*j.with))
	// The result keeps the array's offset, so that it can share the bitmap of NULLs.
	offsets := make([]int32, data.Offset()+1, data.Offset()+1+data.Len())
	for row := range data.Len() {
		_, _ = j.replacer.WriteString(joined, values.Value(row)) // writing to memory cannot fail
		offsets = append(offsets, int32(joined.Len()))
	}
	buffers := []*memory.Buffer{data.Buffers()[0], memory.NewBufferBytes(arrow.GetBytes(offsets)), memory.NewBufferBytes(joined.Bytes())}
	return array.NewData(data.DataType(), data.Len(), buffers, nil, data.NullN(), data.Offset())
}

// repeatsKey reports whether a value is or holds a map with two equal keys.
func repeatsKey(values arrow.Array, i int) bool {
	if values.IsNull(i) {
		return false
	}
	switch values := values.(type) {
	case *array.Struct:
		for field := range values.NumField() {
			if repeatsKey(values.Field(field), i) {
				return true
			}
		}
	case array.ListLike:
		seen := map[string]bool{}
		for entry, end := values.ValueOffsets(i); entry < end; entry++ {
			if m, isMap := values.(*array.Map); isMap {
				key := m.Keys().ValueStr(int(entry))
				if seen[key] {
					return true
				}
				seen[key] = true
			}
			if repeatsKey(values.ListValues(), int(entry)) {
				return true
			}
		}
	}
	return false
}
