package convert

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A member says how one field of a struct or record gets its values.
type member struct {
	arrow.Field
	// source is the place of the field that it is converted from, or -1 if it is all NULL.
	source int
	route  route
}

// pair matches fields by name.
func (p planner) pair(from, to []arrow.Field) ([]member, error) {
	names := indexNames(from)
	members := make([]member, len(to))
	for i, field := range to {
		source, err := names.find(field.Name)
		if err != nil {
			return nil, err
		}
		if members[i] = (member{Field: field, source: source}); source >= 0 {
			if members[i].route, err = p.route(from[source].Type, field.Type); err != nil {
				return nil, fmt.Errorf("in %q, %w", field.Name, err)
			}
		}
	}
	return members, nil
}

// convertMembers returns an array for each member, and faults whose paths start with its name.
func convertMembers(members []member, source func(int) arrow.Array, length int) ([]arrow.Array, []schema.Fault) {
	arrays := make([]arrow.Array, len(members))
	var all []schema.Fault
	for i, m := range members {
		if m.source < 0 {
			arrays[i] = nulls(m.Type, length)
			continue
		}
		var faults []schema.Fault
		arrays[i], faults = m.route(source(m.source))
		for _, fault := range faults {
			if m.Name != "" && fault.Column != "" {
				fault.Column = "." + fault.Column
			}
			fault.Column = m.Name + fault.Column
			all = append(all, fault)
		}
	}
	return arrays, schema.FirstFaults(all)
}

func (p planner) structRoute(from, to *arrow.StructType) (route, error) {
	members, err := p.pair(from.Fields(), to.Fields())
	if err != nil {
		return nil, err
	}
	kept := indexNames(to.Fields())
	for _, field := range from.Fields() {
		if i, _ := kept.find(field.Name); i < 0 {
			return nil, fmt.Errorf("the field %q has no place in %s", field.Name, schema.TypeName(to))
		}
	}
	return membersRoute(members, to, slices.Equal(schema.Names(from.Fields()), schema.Names(to.Fields()))), nil
}

func membersRoute(members []member, to arrow.DataType, sameNames bool) route {
	return func(a arrow.Array) (arrow.Array, []schema.Fault) {
		s := a.(*array.Struct)
		fields, faults := convertMembers(members, s.Field, s.Len())
		// Below a NULL, a field may hold anything.
		faults = slices.DeleteFunc(faults, func(fault schema.Fault) bool { return s.IsNull(fault.Row) })
		same, children := sameNames, make([]arrow.ArrayData, len(fields))
		for i, field := range fields {
			same, children[i] = same && field == s.Field(i), field.Data()
		}
		if same {
			return a, faults
		}
		return rebuild(a, to, children), faults
	}
}

// entriesRoute converts the keys and items of maps, which go by position.
func (p planner) entriesRoute(from, to *arrow.MapType) (route, error) {
	keys, err := p.route(from.KeyType(), to.KeyType())
	if err != nil {
		return nil, err
	}
	items, err := p.route(from.ItemType(), to.ItemType())
	if err != nil {
		return nil, err
	}
	return membersRoute([]member{{source: 0, route: keys}, {source: 1, route: items}}, to.Elem(), true), nil
}

// listRoute converts lists, and maps as lists of entries.
func (p planner) listRoute(from, to arrow.DataType) (route, error) {
	var inner route
	var err error
	if from.ID() == arrow.MAP {
		inner, err = p.entriesRoute(from.(*arrow.MapType), to.(*arrow.MapType))
	} else {
		inner, err = p.route(elemOf(from), elemOf(to))
	}
	if err != nil {
		return nil, err
	}
	return func(a arrow.Array) (arrow.Array, []schema.Fault) {
		lists := a.(array.ListLike)
		var first, last int64
		if a.Len() > 0 {
			first, _ = lists.ValueOffsets(0)
			_, last = lists.ValueOffsets(a.Len() - 1)
		}
		before := array.NewSlice(lists.ListValues(), first, last)
		after, faults := inner(before)
		same := after == before && from.ID() == to.ID()
		if same && len(faults) == 0 {
			return a, nil
		}
		offsets := make([]int32, a.Len()+1)
		for row := range a.Len() {
			_, end := lists.ValueOffsets(row)
			offsets[row+1] = int32(end - first)
		}
		for i := range faults {
			faults[i].Row, _ = slices.BinarySearch(offsets[1:], int32(faults[i].Row)+1)
		}
		faults = slices.DeleteFunc(faults, func(fault schema.Fault) bool { return a.IsNull(fault.Row) })
		return rebuild(a, to, []arrow.ArrayData{after.Data()}, arrow.GetBytes(offsets)), faults
	}, nil
}
