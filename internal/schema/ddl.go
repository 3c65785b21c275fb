package schema

import (
	"fmt"
	"strconv"
	"strings"
	"text/scanner"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

// Columns is a list of nullable columns whose text form is Spark's DDL:
// "id bigint, tags array<string>".
type Columns []arrow.Field

// String returns the columns as DDL.
func (c Columns) String() string { return formatFields(c, " ", ", ") }

// MarshalText returns the columns as DDL.
func (c Columns) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText parses DDL.
func (c *Columns) UnmarshalText(ddl []byte) (err error) {
	*c = nil
	if len(ddl) > 0 {
		*c, err = Parse(string(ddl))
	}
	return err
}

func formatFields(fields []arrow.Field, colon, comma string) string {
	parts := make([]string, len(fields))
	for i, field := range fields {
		parts[i] = field.Name + colon + TypeName(field.Type)
	}
	return strings.Join(parts, comma)
}

// scalarTypes lists each type's names, the usual one first. Hudi stores no integer narrower than int.
var scalarTypes = []struct {
	names []string
	typ   arrow.DataType
}{
	{[]string{"boolean", "bool"}, arrow.FixedWidthTypes.Boolean},
	{[]string{"int", "integer", "smallint", "short", "tinyint", "byte"}, arrow.PrimitiveTypes.Int32},
	{[]string{"bigint", "long"}, arrow.PrimitiveTypes.Int64},
	{[]string{"float", "real"}, arrow.PrimitiveTypes.Float32},
	{[]string{"double"}, arrow.PrimitiveTypes.Float64},
	{[]string{"string", "varchar", "char", "text"}, arrow.BinaryTypes.String},
	{[]string{"binary"}, arrow.BinaryTypes.Binary},
	{[]string{"date"}, arrow.FixedWidthTypes.Date32},
	{[]string{"timestamp", "timestamp_ltz"}, Timestamp},
}

// TypeName returns a type as DDL. Types that differ only in what may be null have the same name.
func TypeName(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.Decimal128Type:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case *arrow.MapType:
		return fmt.Sprintf("map<%s,%s>", TypeName(t.KeyType()), TypeName(t.ItemType()))
	case *arrow.ListType:
		return fmt.Sprintf("array<%s>", TypeName(t.Elem()))
	case *arrow.StructType:
		return fmt.Sprintf("struct<%s>", formatFields(t.Fields(), ":", ","))
	}
	for _, scalar := range scalarTypes {
		if arrow.TypeEqual(t, scalar.typ) {
			return scalar.names[0]
		}
	}
	return t.String()
}

// Parse reads Spark DDL. Names, which may stand in backquotes, come back clean.
func Parse(ddl string) (Columns, error) {
	p := ddlParser{ddl: ddl}
	p.Init(strings.NewReader(ddl))
	p.Mode = scanner.ScanIdents | scanner.ScanInts | scanner.ScanRawStrings
	p.Error = func(_ *scanner.Scanner, message string) { p.fail("%s", message) }
	p.next()
	fields := p.fields(0)
	if p.token != scanner.EOF {
		p.expected("a comma")
	}
	if p.err != nil {
		return nil, p.err
	}
	return fields, nil
}

// A ddlParser keeps its first error and reads only EOF after it.
type ddlParser struct {
	scanner.Scanner
	ddl   string
	token rune
	err   error
}

func (p *ddlParser) next() {
	if p.token = p.Scan(); p.err != nil {
		p.token = scanner.EOF
	}
}

func (p *ddlParser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("at character %d: %s", utf8.RuneCountInString(p.ddl[:p.Offset])+1, fmt.Sprintf(format, args...))
	}
	p.token = scanner.EOF
}

func (p *ddlParser) expected(what string) {
	if p.token == scanner.EOF {
		p.fail("expected %s, but the schema ends", what)
	}
	p.fail("expected %s, not %q", what, p.TokenText())
}

func (p *ddlParser) accept(token rune) bool {
	found := p.token == token
	if found {
		p.next()
	}
	return found
}

func (p *ddlParser) take(token rune, what string) string {
	text := p.TokenText()
	if !p.accept(token) {
		p.expected(what)
	}
	return text
}

func (p *ddlParser) punctuation(token rune) { p.take(token, strconv.Quote(string(token))) }

func (p *ddlParser) fields(depth int) []arrow.Field {
	var fields []arrow.Field
	seen := map[string]bool{}
	for more := true; more; more = p.accept(',') {
		name := strings.Trim(p.TokenText(), "`")
		switch {
		case p.token != scanner.Ident && p.token != scanner.RawString:
			p.expected("a column name")
		case seen[FoldName(name)]:
			p.fail("the name %q is used twice", name)
		case len(fields) == MaxColumns:
			p.fail("there are more than %d columns", MaxColumns)
		}
		seen[FoldName(name)] = true
		p.next()
		p.accept(':')
		fields = append(fields, arrow.Field{Name: CleanName(name), Type: p.dataType(depth), Nullable: true})
	}
	return fields
}

func (p *ddlParser) dataType(depth int) arrow.DataType {
	if depth > MaxNesting {
		p.fail("types nest more than %d deep", MaxNesting)
	}
	if p.token != scanner.Ident {
		p.expected("a type")
		return arrow.Null
	}
	name := strings.ToLower(p.TokenText())
	switch name {
	case "decimal", "dec", "numeric":
		p.next()
		return p.decimal()
	case "array", "list", "map", "struct":
		p.next()
		p.punctuation('<')
		defer p.punctuation('>')
		return p.nested(name, depth+1)
	}
	for _, scalar := range scalarTypes {
		for _, alias := range scalar.names {
			if alias == name {
				p.next()
				if scalar.typ.ID() == arrow.STRING && p.accept('(') {
					p.number()
					p.punctuation(')')
				}
				return scalar.typ
			}
		}
	}
	p.fail("%q is not a type; use boolean, int, bigint, float, double, decimal(p,s), string, binary, "+
		"date, timestamp, array<T>, map<string,T> or struct<name:T>", p.TokenText())
	return arrow.Null
}

func (p *ddlParser) nested(kind string, depth int) arrow.DataType {
	switch kind {
	case "struct":
		return arrow.StructOf(p.fields(depth)...)
	case "map":
		if key := p.dataType(depth); key.ID() != arrow.STRING {
			p.fail("a map's keys must be string, not %s", TypeName(key))
		}
		p.punctuation(',')
		return arrow.MapOf(arrow.BinaryTypes.String, p.dataType(depth))
	}
	return arrow.ListOf(p.dataType(depth))
}

func (p *ddlParser) number() int32 {
	if strings.Trim(p.TokenText(), "0123456789") != "" { // the scanner also takes 0x10 and 1_0
		p.expected("a number")
	}
	n, _ := strconv.ParseInt(p.take(scanner.Int, "a number"), 10, 32) // too large saturates
	return int32(n)
}

func (p *ddlParser) decimal() arrow.DataType {
	t := &arrow.Decimal128Type{Precision: 10} // Spark's default
	if p.accept('(') {
		t.Precision = p.number()
		if p.accept(',') {
			t.Scale = p.number()
		}
		if t.Precision < 1 || t.Precision > 38 || t.Scale > t.Precision {
			p.fail("%s needs a precision from 1 to 38, and a scale no larger", TypeName(t))
		}
		p.punctuation(')')
	}
	return t
}
