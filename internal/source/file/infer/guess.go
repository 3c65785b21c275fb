// Package infer finds the narrowest type that holds every value of a column undamaged.
//
// Each value rules some types out, and the first that remains wins. So the order of values does
// not matter, guesses about parts of the input can be merged, and values that each leave a
// type as it is leave it so together.
package infer

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
)

// candidates is a set of types, declared in order of preference.
type candidates uint16

const (
	// asWords is string, for as long as there are only NULLs and words like NaN.
	asWords candidates = 1 << iota
	asBoolean
	asDate
	asTimestamp
	asBigint
	asDouble
	asDecimal
	asList
	asStruct

	asNumber = asBigint | asDouble | asDecimal
	anything = asStruct<<1 - 1
)

const maxPrecision = 38

// A Guess is what the values so far say about a type. It survives a trip through JSON.
type Guess struct {
	// Name is that of the column or struct field.
	Name     string     `json:",omitempty"`
	RuledOut candidates `json:",omitempty"`
	// Whole and Scale are the most digits before and after a point.
	Whole   int      `json:",omitempty"`
	Scale   int      `json:",omitempty"`
	Element *Guess   `json:",omitempty"`
	Fields  []*Guess `json:",omitempty"`

	index    *jsonrow.Index
	walker   jsonrow.Walker
	evidence evidence
}

func (g *Guess) best() candidates {
	left := anything &^ g.RuledOut
	return left & -left
}

// IsFinal reports whether no value can change the type any more.
func (g *Guess) IsFinal() bool { return g.RuledOut == anything }

// Type returns the type that the values so far need.
func (g *Guess) Type() arrow.DataType {
	switch best := g.best(); {
	case best == asBoolean:
		return arrow.FixedWidthTypes.Boolean
	case best == asDate:
		return arrow.FixedWidthTypes.Date32
	case best == asTimestamp:
		return schema.Timestamp
	case best == asBigint:
		return arrow.PrimitiveTypes.Int64
	case best == asDouble:
		return arrow.PrimitiveTypes.Float64
	case best == asDecimal:
		// The full precision leaves room for the values of later runs.
		return &arrow.Decimal128Type{Precision: maxPrecision, Scale: int32(g.Scale)}
	case best == asList:
		return arrow.ListOf(g.element().Type())
	case best == asStruct && len(g.Fields) > 0:
		fields := make([]arrow.Field, len(g.Fields))
		for i, field := range g.Fields {
			fields[i] = arrow.Field{Name: field.Name, Type: field.Type(), Nullable: true}
		}
		return arrow.StructOf(fields...)
	}
	return arrow.BinaryTypes.String
}

func (g *Guess) element() *Guess {
	if g.Element == nil {
		g.Element = &Guess{}
	}
	return g.Element
}

// ErrTooManyFields completes a sentence about a row or column.
var ErrTooManyFields = fmt.Errorf("brings the number of field names above %d, which is the limit; "+
	"state source.file.schema, with map<string,T> for an object whose names vary", schema.MaxColumns)

// Field returns the guess for the member at some position of an object, which it adds if new.
func (g *Guess) Field(name []byte, position int) (*Guess, error) {
	if g.index == nil {
		g.index = jsonrow.NewIndex(nil)
		for _, field := range g.Fields {
			g.index.Add(field.Name)
		}
	}
	if i := g.index.Find(name, position); i >= 0 {
		return g.Fields[i], nil
	}
	if len(g.Fields) == schema.MaxColumns {
		return nil, ErrTooManyFields
	}
	field := &Guess{Name: schema.CleanName(string(bytes.ToValidUTF8(name, nil)))}
	g.index.Add(field.Name)
	g.Fields = append(g.Fields, field)
	return field, nil
}

// Merge adds what another guess has seen, as if its values came later.
func (g *Guess) Merge(other *Guess) error {
	g.narrow(anything&^other.RuledOut, other.Whole, other.Scale)
	g.evidence.merge(other.evidence)
	if other.Element != nil {
		if err := g.element().Merge(other.Element); err != nil {
			return err
		}
	}
	for i, theirs := range other.Fields {
		ours, err := g.Field([]byte(theirs.Name), i)
		if err == nil {
			err = ours.Merge(theirs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// narrow takes in one value, and reports whether the guess changed.
func (g *Guess) narrow(fits candidates, whole, scale int) bool {
	ruledOut := g.RuledOut | anything&^fits
	if ruledOut == g.RuledOut && whole <= g.Whole && scale <= g.Scale {
		return false
	}
	g.Whole, g.Scale = max(g.Whole, whole), max(g.Scale, scale)
	if g.RuledOut = ruledOut; g.Whole+g.Scale > maxPrecision {
		g.RuledOut |= asDecimal
	}
	return true
}
