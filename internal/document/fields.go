package document

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A field is what the tags of a struct field say.
type field struct {
	index    int
	name     string
	required bool
	enum     []string
	literal  bool
}

func fieldsOf(block reflect.Type) []field {
	fields := make([]field, block.NumField())
	for i := range fields {
		tag := block.Field(i).Tag
		name, _, optional := strings.Cut(tag.Get("json"), ",omit")
		fields[i] = field{index: i, name: name, required: !optional, literal: tag.Get("document") == "literal"}
		for option := range strings.SplitSeq(tag.Get("jsonschema"), ",") {
			if value, found := strings.CutPrefix(option, "enum="); found {
				fields[i].enum = append(fields[i].enum, value)
			}
		}
	}
	return fields
}

func namesOf(fields []field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.name
	}
	return names
}

// exampleField names the first field that a block requires, or else its first.
func exampleField(block reflect.Type) string {
	fields := fieldsOf(block)
	return fields[max(0, slices.IndexFunc(fields, func(f field) bool { return f.required }))].name
}

// homesOf describes the blocks that have a field of this name, for a field indented wrongly.
func homesOf(name string, block reflect.Type, path string) []string {
	if block.Kind() == reflect.Pointer {
		block = block.Elem()
	}
	if block.Kind() != reflect.Struct {
		return nil
	}
	var homes []string
	for _, f := range fieldsOf(block) {
		if f.name == name && path == "" {
			homes = append(homes, "at the top level")
		} else if f.name == name {
			homes = append(homes, "under "+path)
		}
		homes = append(homes, homesOf(name, block.Field(f.index).Type, join(path, f.name))...)
	}
	return homes
}

// CheckTags reports the required text fields of a struct that are blank, and the values that
// are outside their field's enum. A field is required unless its json tag omits it.
func CheckTags(block any) Problems { return checkTags(reflect.ValueOf(block), "") }

func checkTags(block reflect.Value, path string) Problems {
	var problems Problems
	for _, f := range fieldsOf(block.Type()) {
		value, path := reflect.Indirect(block.Field(f.index)), join(path, f.name)
		switch {
		case value.Kind() == reflect.Struct:
			problems = append(problems, checkTags(value, path)...)
		case value.Kind() != reflect.String:
		case f.required && strings.TrimSpace(value.String()) == "":
			problems = append(problems, Problem{Field: path, Message: "this field is required"})
		case f.enum != nil && value.String() != "" && !slices.Contains(f.enum, value.String()):
			message := fmt.Sprintf("unknown value %.80q; %s", value.String(), suggest(value.String(), f.enum))
			problems = append(problems, Problem{Field: path, Message: message})
		}
	}
	return problems
}
