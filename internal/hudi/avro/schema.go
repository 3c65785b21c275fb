// Package avro holds a Hudi table's Avro schema, and turns rows into Avro's binary encoding and back.
package avro

import (
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
)

// A Schema is the Avro record that describes a table's rows. It is immutable.
type Schema struct {
	text string
	// head and tail are the text around the columns, so that editing them changes nothing else.
	head, tail string
	columns    []field
	fullName   string
	// named holds the records and fixed types by full name.
	named map[string]*node
}

// A field is a column, or a member of a nested record.
type field struct {
	name string
	*node
	// text is the JSON that declares a column.
	text string
}

type kind uint8

const (
	kindBoolean kind = iota
	kindInt
	kindLong
	kindFloat
	kindDouble
	kindString
	kindBinary
	kindDecimal
	kindDate
	kindTimestamp
	kindList
	kindMap
	kindStruct
)

// A node is one Avro type, together with the union that wraps it.
type node struct {
	kind     kind
	dataType arrow.DataType
	// inUnion says that a branch number comes first: valueBranch, or the other one for NULL.
	inUnion, nullable bool
	valueBranch       int64
	// size is the length of a fixed, and 0 for every other type.
	size int
	// children are a record's members, or the one type of a list's elements or a map's values.
	children []field
	// depth counts the levels below, and descendants the types below, with references expanded.
	depth, descendants int
}

func (f field) arrow() arrow.Field {
	return arrow.Field{Name: f.name, Type: f.dataType, Nullable: f.nullable}
}

func arrowFields(fields []field) []arrow.Field {
	converted := make([]arrow.Field, len(fields))
	for i, f := range fields {
		converted[i] = f.arrow()
	}
	return converted
}

// String returns the schema as JSON. A parsed schema comes back verbatim.
func (s *Schema) String() string { return s.text }

// Fields returns the columns, nullable at each level exactly where the Avro schema is.
func (s *Schema) Fields() []arrow.Field { return arrowFields(s.columns) }

var metaColumns = []field{
	metaColumn("_hoodie_commit_time"),
	metaColumn("_hoodie_commit_seqno"),
	metaColumn("_hoodie_record_key"),
	metaColumn("_hoodie_partition_path"),
	metaColumn("_hoodie_file_name"),
}

func metaColumn(name string) field {
	return field{
		name: name,
		node: &node{kind: kindString, dataType: arrow.BinaryTypes.String, inUnion: true, nullable: true, valueBranch: 1},
		text: `{"name":"` + name + `","type":["null","string"],"doc":"","default":null}`,
	}
}

// IsMeta reports whether a name, in any letter case, is that of a meta column.
func IsMeta(name string) bool {
	return slices.ContainsFunc(metaColumns, func(meta field) bool { return strings.EqualFold(meta.name, name) })
}

func isMeta(column field) bool { return IsMeta(column.name) }

// WithMeta returns the schema with Hudi's five meta columns in front, once, each as ["null","string"].
func (s *Schema) WithMeta() *Schema {
	return s.withColumns(slices.Concat(metaColumns, s.WithoutMeta().columns))
}

// WithoutMeta returns the schema without Hudi's five meta columns.
func (s *Schema) WithoutMeta() *Schema {
	if !slices.ContainsFunc(s.columns, isMeta) {
		return s
	}
	return s.withColumns(slices.DeleteFunc(slices.Clone(s.columns), isMeta))
}

func (s *Schema) withColumns(columns []field) *Schema {
	texts := make([]string, len(columns))
	for i := range columns {
		texts[i] = columns[i].text
	}
	edited := *s
	edited.columns = columns
	edited.text = s.head + strings.Join(texts, ",") + s.tail
	return &edited
}

// Append returns the schema with more nullable columns at its end, declared as [New] does.
func (s *Schema) Append(columns []arrow.Field) (*Schema, error) {
	if len(columns) == 0 {
		return s, nil
	}
	if err := checkNames("", slices.Concat(s.WithMeta().Fields(), columns), len(s.WithMeta().columns)); err != nil {
		return nil, err
	}
	d := declarer{taken: maps.Clone(s.named)}
	all := slices.Clone(s.columns)
	for _, column := range columns {
		text, err := d.field(column, s.fullName, column.Name)
		if err != nil {
			return nil, err
		}
		all = append(all, field{text: text})
	}
	return Parse(s.withColumns(all).text)
}

// CheckWritable refuses a schema that can be read, but that base files of ours would contradict:
// they hold every decimal in the smallest fixed size, and nothing else in a fixed size.
func (s *Schema) CheckWritable() error {
	for _, column := range s.columns {
		if err := column.checkWritable(column.name); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) checkWritable(path string) error {
	const wayOut = "write this table with Spark, or load into a new one"
	if t, ok := n.dataType.(*arrow.Decimal128Type); ok && n.size != decimalSize(t.Precision) {
		return failure.BadInput.Errorf("column %q stores its decimals in another form than Avro's fixed of %d bytes, "+
			"which can be read but not written; %s", path, decimalSize(t.Precision), wayOut)
	}
	if n.kind == kindBinary && n.size > 0 {
		return failure.BadInput.Errorf("column %q has Avro's fixed type, which can be read but not written; %s", path, wayOut)
	}
	for _, child := range n.children {
		if err := child.checkWritable(dotted(path, child.name)); err != nil {
			return err
		}
	}
	return nil
}

// dotted joins the parts of a column path or full name, either of which may be empty.
func dotted(outer, inner string) string {
	if outer == "" || inner == "" {
		return outer + inner
	}
	return outer + "." + inner
}
