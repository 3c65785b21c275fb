package infer

import (
	"bytes"
	"fmt"
	"math"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/parse"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
)

// doubleDigits is how many digits any double gives back.
const doubleDigits = 15

// AddText takes in a CSV field, and reports whether the guess changed.
func (g *Guess) AddText(text []byte, times *parse.Times) bool {
	if g.IsFinal() && g.evidence.isEnough() {
		return false
	}
	// Most values are of the type that is guessed already.
	switch best := g.best(); {
	case len(text) == 0:
		return false
	case best == asBigint || best == asDouble:
		if fits, whole, scale := g.plainNumber(text); fits != 0 {
			g.evidence.typed++
			return g.narrow(fits, whole, scale)
		}
	case (best == asDate || best == asTimestamp) && g.RuledOut&asNumber == asNumber:
		if fits := moment(text, times); fits != 0 {
			g.evidence.typed++
			return g.narrow(fits, 0, 0)
		}
	}
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return false
	}
	fits, whole, scale := g.number(text)
	if fits == 0 {
		fits = word(text)
	}
	// A number is also a date if it has a pattern like yyyyMMdd.
	if fits == 0 || g.RuledOut&asTimestamp == 0 {
		fits |= moment(text, times)
	}
	g.evidence.add(text, fits != 0, times)
	return g.narrow(fits, whole, scale)
}

// plainNumber recognizes, quickly, a few digits with at most a point between them.
func (g *Guess) plainNumber(text []byte) (fits candidates, whole, scale int) {
	digits, scale, ok := parse.Short(text)
	switch {
	case !ok || len(text) > doubleDigits || text[0] < '0' || len(text) > 1 && text[0] == '0' && text[1] != '.':
		return 0, 0, 0
	case scale == 0:
		return asNumber, len(text), 0
	}
	g.evidence.addFraction(scale, !g.evidence.fraction && digits%int64(math.Pow10(scale)) != 0)
	return asDouble | asDecimal, len(text) - scale - 1, scale
}

func (g *Guess) number(text []byte) (fits candidates, whole, scale int) {
	if fits, whole, scale = g.plainNumber(text); fits != 0 {
		return fits, whole, scale
	}
	n, ok := parse.ScanNumber(text)
	// Codes that only look like numbers: 007, +4930123, 12E3.
	if !ok || text[0] == '+' || len(n.Whole) > 1 && (n.Whole[0] == '0' || !n.Integer && !bytes.ContainsAny(text[1:], ".+-")) {
		return 0, 0, 0
	}
	whole, places := n.Size()
	if !n.Integer {
		g.evidence.addFraction(len(n.Fraction), places > 0)
	}
	fits = asDecimal
	if n.Integer {
		if _, err := parse.Int64(text); err == nil {
			fits |= asBigint
		}
	}
	if n.Exponent == 0 && len(n.Whole)+len(n.Fraction) <= doubleDigits || !n.Integer && parse.RoundTrips(text) {
		fits |= asDouble
	}
	return fits, whole, len(n.Fraction) - n.Exponent
}

func word(text []byte) candidates {
	if first := text[0] | 0x20; first == 't' || first == 'f' {
		if _, err := parse.Bool(text); err == nil && len(text) > 1 {
			return asBoolean
		}
	} else if last := text[len(text)-1] | 0x20; last == 'n' || last == 'f' || last == 'y' { // NaN, Inf, Infinity
		if _, err := parse.Float64(text); err == nil {
			return asWords | asDouble
		}
	}
	return 0
}

func moment(text []byte, times *parse.Times) candidates {
	switch timed, err := times.Classify(text); {
	case err != nil:
		return 0
	case timed:
		return asTimestamp
	}
	return asDate | asTimestamp
}

var errTooDeep = fmt.Errorf("nests more than %d deep, which is the limit; flatten it, "+
	"or make the column a string in source.file.schema", schema.MaxNesting)

// AddJSON takes in a JSON value, and reports whether the guess changed. An error completes a
// sentence about the value's row.
func (g *Guess) AddJSON(value jsonrow.Value, times *parse.Times) (bool, error) {
	return g.addJSON(value, times, 0)
}

func (g *Guess) addJSON(value jsonrow.Value, times *parse.Times, depth int) (bool, error) {
	switch {
	case value.IsNull(), g.IsFinal() && g.evidence.isEnough():
		return false, nil
	case value.IsString():
		var fits candidates
		if text, err := g.walker.Text(value); err == nil {
			fits = moment(text, times)
			g.evidence.add(text, fits != 0, times)
		}
		return g.narrow(fits, 0, 0), nil
	case value.IsArray(), value.IsObject():
		return g.addNested(value, times, depth+1)
	}
	g.evidence.add(value, true, times)
	if value[0] == 't' || value[0] == 'f' {
		return g.narrow(asBoolean, 0, 0), nil
	}
	fits, whole, scale := g.number(value)
	if fits == 0 && parse.RoundTrips(value) { // in JSON, 12E3 is no code
		fits, whole = asDouble, maxPrecision+1
	}
	return g.narrow(fits, whole, scale), nil
}

func (g *Guess) addNested(value jsonrow.Value, times *parse.Times, depth int) (bool, error) {
	fits := asStruct
	if value.IsArray() {
		fits = asList
	}
	changed := g.narrow(fits, 0, 0)
	switch {
	case g.IsFinal():
		return changed, nil
	case depth > schema.MaxNesting:
		return false, errTooDeep
	case value.IsArray():
		for element := range g.walker.Elements(value) {
			elementChanged, err := g.element().addJSON(element, times, depth)
			if err != nil {
				return false, err
			}
			changed = changed || elementChanged
		}
		return changed, nil
	}
	position, known := 0, len(g.Fields)
	for name, member := range g.walker.Members(value) {
		field, err := g.Field(name, position)
		if err != nil {
			return false, err
		}
		fieldChanged, err := field.addJSON(member, times, depth)
		if err != nil {
			return false, err
		}
		changed = changed || fieldChanged
		position++
	}
	return changed || len(g.Fields) > known, nil
}
