package infer

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/lakeferry/lakeferry/internal/schema/parse"
)

// evidence is what it takes to explain a type that the user may not expect.
type evidence struct {
	// typed counts values that have a type, spelled those that look as if they should, and
	// other the rest.
	typed, spelled, other int
	// example is the first value without a type, and advice says what to do about it.
	example, advice string
	// fraction says that some number is not whole, and notThousands that some point is not
	// followed by three digits.
	fraction, notThousands bool
}

func (e *evidence) addFraction(digits int, nonZero bool) {
	e.fraction = e.fraction || nonZero
	e.notThousands = e.notThousands || digits != 3
}

// MayBeGrouped reports whether every point in a column of doubles could also separate thousands.
func (g *Guess) MayBeGrouped() bool {
	return g.best() == asDouble && g.Scale == 3 && g.Whole <= 3 && !g.evidence.notThousands
}

func (e *evidence) isEnough() bool { return e.spelled+e.other >= 100 }

// localNumber matches 1.234,5 and 1 234 and (12.50) and 12.50- and $12 and 12 kg and 12%.
var localNumber = regexp.MustCompile(`^[-−(]?(\p{Sc}\p{Zs}?-?)?(\p{Nd}{1,3}([,.'\p{Zs}]\p{Nd}{3})+|\p{Nd}+)([.,．]\p{Nd}+)?` +
	`(\p{Zs}?[%\p{Sc}]|\p{Zs}\pL{1,3})?[-)]?$`)

func (e *evidence) add(text []byte, typed bool, times *parse.Times) {
	if typed {
		e.typed++
	} else if !e.isEnough() {
		e.addUntyped(text, times)
	}
}

func (e *evidence) addUntyped(text []byte, times *parse.Times) {
	const longestNumber = 48
	text = text[:min(len(text), longestNumber)]
	_, err := times.Classify(text)
	n, isNumber := parse.ScanNumber(text)
	advice := "has no other type; to make such values dirty, state the type in source.file.schema, or name them in source.file.csv.nullValue"
	switch {
	case errors.Is(err, parse.ErrAmbiguousDate), errors.Is(err, parse.ErrNanoseconds), errors.Is(err, parse.ErrSkippedTime):
		e.spelled++
		advice = err.Error()
	case isNumber && (bytes.HasPrefix(text, []byte("+")) || len(n.Whole) > 1 && n.Whole[0] == '0'):
		e.other++
		advice = "would lose its first character as a number; to load it as one, state the type in source.file.schema"
	case isNumber:
		e.spelled++
		advice = "may be a code rather than a number; to load it as a number, state the type in source.file.schema"
	case localNumber.Match(text):
		e.spelled++
		advice = "is not a number written like -1234.5; export numbers with a decimal point and without grouping, brackets or units"
	default:
		e.other++
	}
	if e.advice == "" {
		e.example, e.advice = string(text), advice
	}
}

func (e *evidence) merge(other evidence) {
	e.typed += other.typed
	e.spelled += other.spelled
	e.other += other.other
	e.fraction, e.notThousands = e.fraction || other.fraction, e.notThousands || other.notThousands
	if e.advice == "" {
		e.example, e.advice = other.example, other.advice
	}
}

// Notes explains the type of the column, and those inside it, where the values suggest another.
func (g *Guess) Notes() []string { return g.notes(g.Name) }

func (g *Guess) notes(path string) (notes []string) {
	switch e := g.evidence; g.best() {
	case 0:
		if e.advice != "" && e.typed+e.spelled >= e.other {
			return []string{fmt.Sprintf("Column %s is loaded as a string, because %q %s.", path, e.example, e.advice)}
		}
	case asDouble:
		if !e.fraction {
			return []string{fmt.Sprintf("Column %s is loaded as a double, because its whole numbers are not all written as plain digits; "+
				"for a bigint, state the type in source.file.schema.", path)}
		}
	case asList:
		return g.element().notes(path)
	case asStruct:
		for _, field := range g.Fields {
			notes = append(notes, field.notes(path+"."+field.Name)...)
		}
	}
	return notes
}
