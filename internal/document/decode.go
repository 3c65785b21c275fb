package document

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxProblems = 20

// Decode fills what target points to from a YAML or JSON document, as far as it can.
// No problem quotes the value of a plain text field, so those may hold secrets.
func Decode(text []byte, target any) (Lines, Problems) {
	root, problem := parse(text)
	if problem != nil {
		return nil, Problems{*problem}
	}
	value := reflect.ValueOf(target).Elem()
	d := decoder{root: value.Type(), lines: Lines{}, budget: MaxBytes}
	if root != nil {
		d.lines[""] = root.Line
		d.decode(root, value, "", field{})
	}
	if d.budget < 0 {
		return nil, Problems{{Message: fmt.Sprintf("the document's aliases expand to more than %d KiB", MaxBytes>>10)}}
	}
	return d.lines, d.problems
}

type decoder struct {
	root     reflect.Type
	lines    Lines
	problems Problems
	budget   int // bytes left to visit
}

func (d *decoder) report(node *yaml.Node, path, format string, args ...any) {
	if len(d.problems) < maxProblems {
		d.problems = append(d.problems, Problem{node.Line, path, fmt.Sprintf(format, args...)})
	}
}

// visit follows an alias, and returns nil once the document has proved too large.
func (d *decoder) visit(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if d.budget -= max(1, len(node.Value)); d.budget < 0 {
		return nil
	}
	return node
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string, f field) {
	if node = d.visit(node); node == nil || isNull(node) && (!f.literal || node.Value == "") {
		return
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch kind := into.Kind(); {
	case kind == reflect.Slice:
		d.list(node, into, path, f)
	case kind != reflect.Struct && kind != reflect.Map:
		if err := setScalar(node, into, f); err != nil {
			d.report(node, path, "%v", err)
		}
	case node.Kind != yaml.MappingNode:
		example := "name"
		if kind == reflect.Struct {
			example = exampleField(into.Type())
		}
		d.report(node, path, "expected a block of fields, such as {%s: ...}", example)
	default:
		d.block(node, into, path)
	}
}

func (d *decoder) list(node *yaml.Node, into reflect.Value, path string, f field) {
	items := node.Content
	if node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, into.Index(i), path, f)
	}
}

func (d *decoder) block(node *yaml.Node, into reflect.Value, path string) {
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := d.visit(pair[0]), pair[1]
		if key == nil {
			return
		}
		if line, twice := seen[key.Value]; twice {
			d.report(key, path, "%.80q is stated twice, first on line %d; keep one", key.Value, line)
			continue
		}
		seen[key.Value] = key.Line
		if into.Kind() == reflect.Map {
			d.entry(key, value, into, join(path, key.Value))
		} else if f, found := d.fieldFor(key, into.Type(), path); found {
			d.lines[join(path, f.name)] = key.Line
			d.decode(value, into.Field(f.index), join(path, f.name), f)
		}
	}
}

func (d *decoder) entry(key, value *yaml.Node, into reflect.Value, path string) {
	if into.IsNil() {
		into.Set(reflect.MakeMap(into.Type()))
	}
	d.lines[path] = key.Line
	element := reflect.New(into.Type().Elem()).Elem()
	d.decode(value, element, path, field{})
	into.SetMapIndex(reflect.ValueOf(key.Value), element)
}

// fieldFor returns the field that a key names. For a misspelling it reports the problem and
// returns the field that was meant, so that what lies below is checked too.
func (d *decoder) fieldFor(key *yaml.Node, block reflect.Type, path string) (field, bool) {
	fields := fieldsOf(block)
	names := namesOf(fields)
	if i := slices.Index(names, key.Value); i >= 0 {
		return fields[i], true
	}
	if len(d.problems) == maxProblems {
		return field{}, false
	}
	nearest, near := Nearest(key.Value, names)
	if homes := homesOf(key.Value, d.root, ""); !near && len(homes) > 0 {
		d.report(key, path, "unknown field %.80q here; it belongs %s", key.Value, strings.Join(homes, " or "))
		return field{}, false
	}
	d.report(key, path, "unknown field %.80q; %s", key.Value, suggest(key.Value, names))
	return fields[slices.Index(names, nearest)], near
}

func setScalar(node *yaml.Node, into reflect.Value, f field) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("expected a single value, not a list or block; put quotes around text that starts with [ or {")
	}
	if parser, ok := into.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return parser.UnmarshalText([]byte(node.Value))
	}
	switch {
	case into.Kind() == reflect.Bool:
		truth, known := booleans[strings.ToLower(node.Value)]
		if !known {
			return fmt.Errorf("%.80q is neither true nor false", node.Value)
		}
		into.SetBool(truth)
	case into.CanInt():
		number, err := strconv.ParseInt(node.Value, 10, into.Type().Bits())
		if err != nil {
			return fmt.Errorf("%.80q is not a whole number of up to 18 digits", node.Value)
		}
		into.SetInt(number)
	default:
		text := node.Value
		if lower := strings.ToLower(text); slices.Contains(f.enum, lower) {
			text = lower
		}
		into.SetString(text)
	}
	return nil
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
