package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// maxTypes bounds a schema's size once references are expanded, which can double it at each level.
const maxTypes = 100 * schema.MaxColumns

// scalars lists the types that need no parameters. New columns take the first entry that fits.
var scalars = []struct {
	primitive, logicalType string
	kind                   kind
	dataType               arrow.DataType
}{
	{"boolean", "", kindBoolean, arrow.FixedWidthTypes.Boolean},
	{"int", "", kindInt, arrow.PrimitiveTypes.Int32},
	{"long", "", kindLong, arrow.PrimitiveTypes.Int64},
	{"float", "", kindFloat, arrow.PrimitiveTypes.Float32},
	{"double", "", kindDouble, arrow.PrimitiveTypes.Float64},
	{"string", "", kindString, arrow.BinaryTypes.String},
	{"string", "uuid", kindString, arrow.BinaryTypes.String},
	{"bytes", "", kindBinary, arrow.BinaryTypes.Binary},
	{"int", "date", kindDate, arrow.FixedWidthTypes.Date32},
	{"long", "timestamp-micros", kindTimestamp, schema.Timestamp},
	{"long", "local-timestamp-micros", kindTimestamp, &arrow.TimestampType{Unit: arrow.Microsecond}},
}

// Parse reads a stored schema. It refuses, by column, the types that rows cannot hold exactly.
func Parse(text string) (*Schema, error) {
	var root object
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		return nil, failure.BadInput.Errorf("the table's Avro schema is damaged: %w", err)
	}
	p := parser{named: map[string]*node{}}
	record, err := p.record(root, place{depth: -1})
	if err != nil {
		return nil, err
	}
	s := &Schema{text: text, columns: record.children, named: p.named}
	s.fullName, _ = root.fullName("")
	if err := s.cutAtColumns(); err != nil {
		return nil, failure.BadInput.Errorf("the table's Avro schema is damaged: %w", err)
	}
	return s, nil
}

// cutAtColumns finds the text of each column, and the text around them all.
func (s *Schema) cutAtColumns() error {
	in := json.NewDecoder(strings.NewReader(s.text))
	if _, err := in.Token(); err != nil {
		return err
	}
	var columns []json.RawMessage
	for in.More() {
		key, err := in.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := in.Decode(&value); err != nil {
			return err
		}
		if key == "fields" {
			end := int(in.InputOffset())
			s.head, s.tail = s.text[:end-len(value)+1], s.text[end-1:]
			if err := json.Unmarshal(value, &columns); err != nil {
				return err
			}
		}
	}
	if len(columns) != len(s.columns) {
		return errors.New("it lists its fields twice")
	}
	for i, column := range columns {
		s.columns[i].text = string(column)
	}
	return nil
}

// An object is a JSON object whose missing or mistyped members read as zero.
type object map[string]any

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

func (o object) number(key string) int32 {
	n, _ := o[key].(float64)
	if n != math.Trunc(n) || math.Abs(n) > math.MaxInt32 {
		return -1
	}
	return int32(n)
}

// fullName returns a named type's full name, and the namespace of what it encloses.
func (o object) fullName(enclosing string) (full, namespace string) {
	name := o.text("name")
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
		return name, name[:dot]
	}
	if stated, ok := o["namespace"].(string); ok {
		enclosing = stated
	}
	return dotted(enclosing, name), enclosing
}

// A place is where a type stands in the schema.
type place struct {
	path, namespace string
	depth           int
}

func (at place) errorf(format string, args ...any) error {
	subject := "the table's Avro schema"
	if at.path != "" {
		subject = fmt.Sprintf("column %q", at.path)
	}
	return failure.BadInput.Errorf("%s %s", subject, fmt.Sprintf(format, args...))
}

func (at place) unsupported(format string, args ...any) error {
	return at.errorf("has %s, which is not supported; change or drop it, or use another table", fmt.Sprintf(format, args...))
}

func (at place) tooDeep() error {
	return at.unsupported("nesting deeper than %d levels", schema.MaxNesting)
}

type parser struct {
	// named maps a full name to its type, or to nil while that type is being read.
	named map[string]*node
}

func (p parser) parse(declaration any, at place) (*node, error) {
	if at.depth > schema.MaxNesting {
		return nil, at.tooDeep()
	}
	switch declaration := declaration.(type) {
	case string:
		return p.object(object{"type": declaration}, at)
	case map[string]any:
		return p.object(declaration, at)
	case []any:
		return p.union(declaration, at)
	}
	return nil, at.errorf("has no type")
}

func isNull(declaration any) bool {
	o, _ := declaration.(map[string]any)
	return declaration == "null" || o["type"] == "null"
}

func (p parser) union(branches []any, at place) (*node, error) {
	valueBranch := slices.IndexFunc(branches, func(branch any) bool { return !isNull(branch) })
	nullable := len(branches) == 2 && slices.ContainsFunc(branches, isNull)
	if valueBranch < 0 || (len(branches) > 1 && !nullable) {
		return nil, at.unsupported("an Avro union other than of one type and null")
	}
	value, err := p.parse(branches[valueBranch], at)
	if err != nil {
		return nil, err
	}
	if value.inUnion {
		return nil, at.unsupported("an Avro union within a union")
	}
	wrapped := *value // a named type is shared with its other uses
	wrapped.inUnion, wrapped.nullable, wrapped.valueBranch = true, nullable, int64(valueBranch)
	return &wrapped, nil
}

func (p parser) object(o object, at place) (*node, error) {
	typeName, logicalType := o.text("type"), o.text("logicalType")
	switch {
	case typeName == "record":
		return p.record(o, at)
	case typeName == "array":
		return p.collection(kindList, o["items"], at)
	case typeName == "map":
		return p.collection(kindMap, o["values"], at)
	case typeName == "fixed" && (logicalType == "" || logicalType == "decimal"):
		return p.fixed(o, at)
	case typeName == "bytes" && logicalType == "decimal":
		return parseDecimal(o, at)
	}
	for _, scalar := range scalars {
		if scalar.primitive == typeName && scalar.logicalType == logicalType {
			return &node{kind: scalar.kind, dataType: scalar.dataType}, nil
		}
	}
	if logicalType != "" {
		return nil, at.unsupported("the Avro type %q", logicalType)
	}
	return p.reference(typeName, at)
}

func (p parser) reference(name string, at place) (*node, error) {
	fullName, _ := object{"name": name}.fullName(at.namespace)
	for _, candidate := range []string{fullName, name} {
		switch n, known := p.named[candidate]; {
		case !known:
		case n == nil:
			return nil, at.unsupported("the recursive Avro type %q", name)
		case at.depth+n.depth > schema.MaxNesting:
			return nil, at.tooDeep()
		default:
			return n, nil
		}
	}
	return nil, at.unsupported("the Avro type %q", name)
}

// declare reserves the name of a record or fixed.
func (p parser) declare(o object, at place) (fullName, namespace string, err error) {
	fullName, namespace = o.fullName(at.namespace)
	if o.text("name") == "" {
		return "", "", at.errorf("has an Avro %s without a name", o.text("type"))
	}
	if _, taken := p.named[fullName]; taken {
		return "", "", at.errorf("declares the Avro type %q a second time", fullName)
	}
	p.named[fullName] = nil
	return fullName, namespace, nil
}

func (p parser) record(o object, at place) (*node, error) {
	// Parquet cannot hold an empty record, and the decoder relies on every value taking a byte.
	members, _ := o["fields"].([]any)
	if o.text("type") != "record" || len(members) == 0 {
		return nil, at.errorf("is not a record with at least one field")
	}
	fullName, namespace, err := p.declare(o, at)
	if err != nil {
		return nil, err
	}
	n := &node{kind: kindStruct}
	seen := make(map[string]bool, len(members))
	for _, member := range members {
		member, _ := member.(map[string]any)
		name := object(member).text("name")
		if name == "" || seen[name] {
			return nil, at.errorf("has a field whose name, %q, is empty or repeated", name)
		}
		seen[name] = true
		child, err := p.parse(member["type"], place{dotted(at.path, name), namespace, at.depth + 1})
		if err != nil {
			return nil, err
		}
		if n.adopt(name, child); n.descendants > maxTypes {
			return nil, at.unsupported("more than %d nested fields", maxTypes)
		}
	}
	n.dataType = arrow.StructOf(arrowFields(n.children)...)
	p.named[fullName] = n
	return n, nil
}

func (n *node) adopt(name string, child *node) {
	n.children = append(n.children, field{name: name, node: child})
	n.depth = max(n.depth, child.depth+1)
	n.descendants += child.descendants + 1
}

func (p parser) collection(kind kind, declaration any, at place) (*node, error) {
	at.depth++
	child, err := p.parse(declaration, at)
	if err != nil {
		return nil, err
	}
	n := &node{kind: kind}
	n.adopt("", child)
	if kind == kindList {
		list := arrow.ListOf(child.dataType)
		list.SetElemNullable(child.nullable)
		n.dataType = list
	} else {
		entries := arrow.MapOf(arrow.BinaryTypes.String, child.dataType)
		entries.SetItemNullable(child.nullable)
		n.dataType = entries
	}
	return n, nil
}

func (p parser) fixed(o object, at place) (*node, error) {
	fullName, _, err := p.declare(o, at)
	if err != nil {
		return nil, err
	}
	n, smallest := &node{kind: kindBinary, dataType: arrow.BinaryTypes.Binary}, 1
	if o.text("logicalType") == "decimal" {
		if n, err = parseDecimal(o, at); err != nil {
			return nil, err
		}
		smallest = decimalSize(o.number("precision"))
	}
	if n.size = int(o.number("size")); n.size < smallest || n.size > schema.MaxRowBytes {
		return nil, at.unsupported("an Avro fixed of size %v", o["size"])
	}
	p.named[fullName] = n
	return n, nil
}

func parseDecimal(o object, at place) (*node, error) {
	t := &arrow.Decimal128Type{Precision: o.number("precision"), Scale: o.number("scale")}
	if t.Precision < 1 || t.Precision > 38 || t.Scale < 0 || t.Scale > t.Precision {
		return nil, at.unsupported("the type %s", schema.TypeName(t))
	}
	return &node{kind: kindDecimal, dataType: t}, nil
}
