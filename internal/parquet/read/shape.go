package read

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	stored "github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A node is one Arrow array of a column, and says how to find its slots among the levels of
// any leaf below it.
type node struct {
	name string
	typ  arrow.DataType
	levels
	children []*node
	leaves   []*leaf
}

// levels locate a node. An entry of a leaf opens a slot of the node if its repetition level is
// at most rep and its definition level is at least slot. The slot is NULL below defined.
type levels struct{ rep, slot, defined uint32 }

func (l levels) opens(rep, def uint32) bool { return rep <= l.rep && def >= l.slot }

// elements returns the levels of the elements of a list that has levels l.
func (l levels) elements() levels {
	return levels{rep: l.rep + 1, slot: l.defined + 1, defined: l.defined + 1}
}

func fieldsOf(nodes []*node) []arrow.Field {
	fields := make([]arrow.Field, len(nodes))
	for i, n := range nodes {
		fields[i] = arrow.Field{Name: n.name, Type: n.typ, Nullable: true}
	}
	return fields
}

// A planner turns the stored schema into nodes. It keeps its first error.
type planner struct {
	calendars calendars
	leaves    int
	err       error
}

// A place is where the planner stands in the schema.
type place struct {
	levels
	path  string
	depth int
}

func (at place) elements() place { return place{at.levels.elements(), at.path, at.depth + 1} }

func (f *File) planColumns() ([]*node, error) {
	p := planner{calendars: f.calendars()}
	root := f.footer.Schema.Root()
	if root.NumFields() > schema.MaxColumns {
		return nil, refuse("has more than %d columns; write it with fewer", schema.MaxColumns)
	}
	columns := make([]*node, root.NumFields())
	for i := range columns {
		columns[i] = p.field(root.Field(i), place{path: root.Field(i).Name()})
	}
	return columns, p.err
}

// field plans a field with its own repetition. One that repeats outside a LIST is a list too.
func (p *planner) field(n stored.Node, at place) *node {
	switch n.RepetitionType() {
	case parquet.Repetitions.Repeated:
		return listNode(n.Name(), at, p.value(n, at.elements()))
	case parquet.Repetitions.Optional:
		at.defined++
	}
	return p.value(n, at)
}

// value plans a field whose repetition is already counted in at.
func (p *planner) value(n stored.Node, at place) *node {
	if at.depth > schema.MaxNesting {
		p.fail(refuse("nests column %q more than %d deep; flatten it", at.path, schema.MaxNesting))
		return &node{typ: arrow.Null}
	}
	group, isGroup := n.(*stored.GroupNode)
	if !isGroup {
		return p.primitive(n.(*stored.PrimitiveNode), at)
	}
	_, isList := group.LogicalType().(stored.ListLogicalType)
	_, isMap := group.LogicalType().(stored.MapLogicalType)
	if !isList && !isMap {
		at.depth++
		fields := make([]*node, group.NumFields())
		for i := range fields {
			member := at
			member.path += "." + group.Field(i).Name()
			fields[i] = p.field(group.Field(i), member)
		}
		return parentNode(n.Name(), arrow.StructOf(fieldsOf(fields)...), at, fields...)
	}

	repeated, inside := group.Field(0), at.elements()
	if group.NumFields() != 1 || repeated.RepetitionType() != parquet.Repetitions.Repeated {
		p.fail(fmt.Errorf("the list or map %q does not hold one repeated field", at.path))
	}
	wrapper, _ := repeated.(*stored.GroupNode)
	switch {
	case isMap && wrapper != nil && wrapper.NumFields() == 2:
		key, item := p.field(wrapper.Field(0), inside), p.field(wrapper.Field(1), inside)
		typ := arrow.MapOf(key.typ, item.typ)
		return parentNode(n.Name(), typ, at, parentNode("", typ.Elem(), inside, key, item))
	case wrapsElement(wrapper, n.Name()):
		return listNode(n.Name(), at, p.field(wrapper.Field(0), inside))
	}
	return listNode(n.Name(), at, p.value(repeated, inside))
}

// wrapsElement tells a three-level list, whose repeated group only wraps the element, from a
// two-level one, whose repeated field is the element. The rules are the format's.
func wrapsElement(repeated *stored.GroupNode, list string) bool {
	return repeated != nil && repeated.NumFields() == 1 &&
		repeated.Field(0).RepetitionType() != parquet.Repetitions.Repeated &&
		repeated.Name() != "array" && repeated.Name() != list+"_tuple"
}

func (p *planner) primitive(n *stored.PrimitiveNode, at place) *node {
	l := newLeaf(n, p.calendars)
	l.index, l.path, l.levels = p.leaves, at.path, at.levels
	p.leaves++
	if l.storedWidth > schema.MaxRowBytes {
		p.fail(refuse("has values of more than %d MiB in column %q; shorten them", schema.MaxRowBytes>>20, at.path))
	}
	return &node{name: n.Name(), typ: l.typ, levels: at.levels, leaves: []*leaf{l}}
}

func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func listNode(name string, at place, element *node) *node {
	return parentNode(name, arrow.ListOf(element.typ), at, element)
}

func parentNode(name string, typ arrow.DataType, at place, children ...*node) *node {
	n := &node{name: name, typ: typ, levels: at.levels, children: children}
	for _, child := range children {
		n.leaves = append(n.leaves, child.leaves...)
	}
	return n
}
