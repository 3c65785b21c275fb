package hudi

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/schema"
)

const notNullable = "is NULL, which the table does not allow there; give it a value"

// A nullCheck returns the fault of a value that is or holds a NULL where the table allows none.
type nullCheck func(i int) *schema.Fault

// newNullCheck returns nil if no value of the array can have such a fault.
func newNullCheck(field arrow.Field, path string, values arrow.Array, lists write.ListLayout, reason string) nullCheck {
	var inner nullCheck
	switch t := field.Type.(type) {
	case *arrow.StructType:
		for i, child := range t.Fields() {
			inner = either(inner, newNullCheck(child, path+"."+child.Name, values.(*array.Struct).Field(i), lists, notNullable))
		}
	case *arrow.MapType:
		m := values.(*array.Map)
		inner = anyElement(m, newNullCheck(t.ItemField(), path, m.Items(), lists, "holds a NULL value, which the table does not allow; remove it"))
	case *arrow.ListType:
		element, list := t.ElemField(), values.(*array.List)
		element.Nullable = element.Nullable && lists == write.ThreeLevelLists
		inner = anyElement(list, newNullCheck(element, path, list.ListValues(), lists, "holds a NULL element, which Hudi's lists cannot store; remove it"))
	}
	if inner == nil && (field.Nullable || values.NullN() == 0) {
		return nil
	}
	return func(i int) *schema.Fault {
		switch null := values.IsNull(i); {
		case null && !field.Nullable:
			return &schema.Fault{Column: path, Reason: reason}
		case null || inner == nil:
			return nil
		}
		return inner(i)
	}
}

func either(a, b nullCheck) nullCheck {
	if a == nil {
		return b
	} else if b == nil {
		return a
	}
	return func(i int) *schema.Fault { return cmp.Or(a(i), b(i)) }
}

func anyElement(list array.ListLike, check nullCheck) nullCheck {
	if check == nil {
		return nil
	}
	return func(i int) (fault *schema.Fault) {
		for element, end := list.ValueOffsets(i); element < end && fault == nil; element++ {
			fault = check(int(element))
		}
		return fault
	}
}
