package avro

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// unsafeInTableName matches what Hudi replaces to make an Avro name of a table's.
var unsafeInTableName = regexp.MustCompile(`^[0-9]|[^A-Za-z0-9_]|^$`)

// New returns the schema of a new table, without meta columns, named as Spark would name it.
// Everything is nullable except the elements of lists, which Parquet's two-level lists require.
func New(table string, columns []arrow.Field) (*Schema, error) {
	if len(columns) == 0 {
		return nil, failure.BadInput.Errorf("table %q would have no columns; give it at least one", table)
	}
	name := unsafeInTableName.ReplaceAllString(table, "__")
	empty := &Schema{
		head:     fmt.Sprintf(`{"type":"record","name":"%s_record","namespace":"hoodie.%s","fields":[`, name, name),
		tail:     "]}",
		fullName: fmt.Sprintf("hoodie.%s.%s_record", name, name),
		named:    map[string]*node{},
	}
	return empty.Append(columns)
}

// checkNames judges the fields from index firstNew on. Spark ignores case, so this does too.
func checkNames(path string, fields []arrow.Field, firstNew int) error {
	seen := make(map[string]string, len(fields))
	for i, f := range fields {
		folded := strings.ToLower(f.Name)
		switch earlier, taken := seen[folded]; {
		case i < firstNew:
		case f.Name != schema.CleanName(f.Name):
			return failure.BadInput.Errorf("column %q has a name that Avro does not allow; rename it, for example to %s",
				dotted(path, f.Name), schema.CleanName(f.Name))
		case taken:
			return failure.BadInput.Errorf("column %q has the same name as the table's column %q; rename or drop it",
				dotted(path, f.Name), dotted(path, earlier))
		}
		seen[folded] = f.Name
	}
	return nil
}

// A declarer writes the JSON of new fields. Their names have been checked, and need no escaping.
type declarer struct {
	// taken holds the full names in use.
	taken map[string]*node
}

func (d declarer) field(f arrow.Field, namespace, path string) (string, error) {
	declared, err := d.dataType(f.Type, namespace, f.Name, path)
	return fmt.Sprintf(`{"name":"%s","type":["null",%s],"default":null}`, f.Name, declared), err
}

func (d declarer) dataType(t arrow.DataType, namespace, name, path string) (string, error) {
	switch t := t.(type) {
	case *arrow.Decimal128Type:
		namespace = dotted(namespace, name)
		return fmt.Sprintf(`{"type":"fixed","name":"%s","namespace":"%s","size":%d,"logicalType":"decimal","precision":%d,"scale":%d}`,
			d.freeName(namespace, "fixed"), namespace, decimalSize(t.Precision), t.Precision, t.Scale), nil
	case *arrow.ListType:
		items, err := d.dataType(t.Elem(), namespace, name, path)
		return `{"type":"array","items":` + items + `}`, err
	case *arrow.MapType:
		if t.KeyType().ID() == arrow.STRING {
			values, err := d.dataType(t.ItemType(), namespace, name, path)
			return `{"type":"map","values":["null",` + values + `]}`, err
		}
	case *arrow.StructType:
		return d.record(t.Fields(), namespace, d.freeName(namespace, name), path)
	}
	for _, scalar := range scalars {
		switch {
		case !arrow.TypeEqual(t, scalar.dataType):
		case scalar.logicalType == "":
			return `"` + scalar.primitive + `"`, nil
		default:
			return fmt.Sprintf(`{"type":"%s","logicalType":"%s"}`, scalar.primitive, scalar.logicalType), nil
		}
	}
	return "", failure.BadInput.Errorf("column %q has type %s, which a Hudi table cannot hold; convert or drop it",
		path, schema.TypeName(t))
}

func (d declarer) record(fields []arrow.Field, namespace, name, path string) (string, error) {
	if err := checkNames(path, fields, 0); err != nil {
		return "", err
	}
	members := make([]string, len(fields))
	for i, f := range fields {
		var err error
		if members[i], err = d.field(f, dotted(namespace, name), dotted(path, f.Name)); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf(`{"type":"record","name":"%s","namespace":"%s","fields":[%s]}`,
		name, namespace, strings.Join(members, ",")), nil
}

// freeName claims a full name. Names that follow column paths cannot clash with each other, but
// a stored schema may have named its types in any way.
func (d declarer) freeName(namespace, name string) string {
	for d.taken[dotted(namespace, name)] != nil {
		name += "_"
	}
	d.taken[dotted(namespace, name)] = &node{}
	return name
}

// decimalSize returns the fewest bytes that hold this many digits and a sign.
func decimalSize(precision int32) int {
	return int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
}
