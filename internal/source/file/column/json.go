package column

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
)

// maxItemBytes bounds a row's lists and maps in memory, where {} may stand for thousands of NULLs.
const maxItemBytes = 4 * schema.MaxRowBytes

// appendJSON adds a JSON value. A string may spell a number, and any value fits a string column.
func (c *Column) appendJSON(value jsonrow.Value) *Misfit {
	switch {
	case value.IsNull():
		c.appendNull()
		return nil
	case c.id == arrow.LIST && value.IsArray():
		return c.appendList(value)
	case c.id == arrow.MAP && value.IsObject():
		return c.appendMap(value)
	case c.id == arrow.STRUCT && value.IsObject():
		return c.appendStruct(value)
	case c.id == arrow.LIST:
		return c.refuse(value, "is not a JSON array; correct it, or make the column a string")
	case c.id == arrow.MAP || c.id == arrow.STRUCT:
		return c.refuse(value, "is not a JSON object; correct it, or make the column a string")
	}
	text, err := c.walker.Text(value)
	if err != nil {
		return c.refuse(value, err.Error())
	}
	if c.id == arrow.BINARY {
		if c.decoded, err = base64.StdEncoding.AppendDecode(c.decoded[:0], text); err != nil || !value.IsString() {
			return c.refuse(text, "is not a base64 string; encode it, or make the column a string")
		}
		text = c.decoded
	}
	return c.appendScalar(text)
}

func (c *Column) appendList(value jsonrow.Value) (misfit *Misfit) {
	defer c.endItems()
	for element := range c.walker.Elements(value) {
		if misfit = c.reserveItem(value); misfit == nil {
			misfit = c.items.appendJSON(element)
		}
		if misfit != nil {
			break
		}
	}
	return misfit
}

func (c *Column) appendMap(value jsonrow.Value) (misfit *Misfit) {
	defer c.endItems()
	keys, values := c.items.fields.Columns[0], c.items.fields.Columns[1]
	first := keys.length
	for name, item := range c.walker.Members(value) {
		if misfit = c.reserveItem(value); misfit != nil {
			return misfit
		}
		keys.appendScalar(name)
		c.items.length++
		if misfit = values.appendJSON(item); misfit != nil {
			return misfit.In(string(name))
		}
	}
	if key, found := keys.repeated(first); found {
		return NewMisfit(key, "is a key twice in one map; remove one")
	}
	return nil
}

func (c *Column) reserveItem(value jsonrow.Value) *Misfit {
	if c.shared.itemBytes += c.items.width; c.shared.itemBytes-c.shared.rowStart > maxItemBytes {
		return NewMisfit(value, fmt.Sprintf("takes more than %d MiB in memory, which is the limit; split the row", maxItemBytes>>20))
	}
	return nil
}

func (c *Column) endItems() {
	c.offsets = append(c.offsets, int32(c.items.length))
	c.length++
}

// repeated returns a string that occurs twice from some index on.
func (c *Column) repeated(from int) ([]byte, bool) {
	keys := c.scalars.(*byteStrings)
	c.keyOrder = c.keyOrder[:0]
	for i := from; i < c.length; i++ {
		c.keyOrder = append(c.keyOrder, i)
	}
	slices.SortFunc(c.keyOrder, func(a, b int) int { return bytes.Compare(keys.at(a), keys.at(b)) })
	for i := 1; i < len(c.keyOrder); i++ {
		if key := keys.at(c.keyOrder[i]); bytes.Equal(key, keys.at(c.keyOrder[i-1])) {
			return key, true
		}
	}
	return nil, false
}

func (c *Column) appendStruct(value jsonrow.Value) (misfit *Misfit) {
	position := 0
	for name, member := range c.walker.Members(value) {
		if field := c.fields.Index.Find(name, position); field >= 0 {
			misfit = cmp.Or(misfit, c.fields.SetJSON(field, member))
		} else if misfit == nil && !member.IsNull() {
			misfit = NewMisfit(member, "is in a field that the column's struct type lacks; "+
				"remove the field, or add it to the type in source.file.schema").In(string(name))
		}
		position++
	}
	c.fields.endRows(1)
	c.length++
	return misfit
}
