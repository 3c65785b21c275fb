// Package schema defines the column types that rows have between a source and a sink.
//
// They are these Arrow types and no others: Boolean, Int32, Int64, Float32, Float64, Decimal128,
// String, Binary, Date32, [Timestamp], List, Map with String keys, and Struct. Strings hold
// valid UTF-8.
package schema

import (
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"
)

// Limits on what is loaded.
const (
	MaxRowBytes = 32 << 20
	MaxNesting  = 32
	MaxColumns  = 5000
)

// Timestamp is an instant, in microseconds.
var Timestamp = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}

// A Fault is the reason why one row of a batch is dirty.
type Fault struct {
	Row int
	// Column is empty if the row as a whole is malformed. A nested place reads as address.zip.
	Column string
	// Value is the offending value as text, if there is one.
	Value string
	// Reason completes a sentence about the value, or about the column or row if there is no
	// value, and gives the way out: "has more than 2 decimal places; widen the column's scale".
	Reason string
}

// CleanName turns a header into a name that every store accepts: "Order ID" becomes Order_ID.
func CleanName(name string) string {
	clean := strings.Map(func(r rune) rune {
		if r <= 0xFFFF && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '_'
	}, strings.TrimSpace(name))
	if clean == "" || unicode.IsDigit([]rune(clean)[0]) {
		return "_" + clean
	}
	return clean
}

// FoldName returns the form in which two spellings of one column name are equal.
func FoldName(name string) string {
	return strings.ToLower(CleanName(name))
}

// Find returns the index of the field with this name in any spelling, or -1.
func Find(fields []arrow.Field, name string) int {
	folded := FoldName(name)
	for i := range fields {
		if FoldName(fields[i].Name) == folded {
			return i
		}
	}
	return -1
}

// Names lists the names of fields.
func Names(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i := range fields {
		names[i] = fields[i].Name
	}
	return names
}

// Without returns the fields that others have under no spelling.
func Without(fields, others []arrow.Field) []arrow.Field {
	taken := make(map[string]bool, len(others))
	for _, other := range others {
		taken[FoldName(other.Name)] = true
	}
	return slices.DeleteFunc(slices.Clone(fields), func(field arrow.Field) bool { return taken[FoldName(field.Name)] })
}
