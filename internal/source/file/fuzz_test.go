package file

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/job"
)

// requireSplittingChangesNothing also finds panics, and errors that would be retried.
func requireSplittingChangesNothing(t *testing.T, l load) {
	whole, wholeErr := l.try(t)
	l.sizes = sizes{usualSplit: 8, minSplit: 1, sample: 16}
	split, splitErr := l.try(t)
	if failure.KindOf(splitErr) == failure.WrongGuess {
		l.thorough = true
		split, splitErr = l.try(t)
	}
	if wholeErr != nil {
		require.Equal(t, failure.BadInput, failure.KindOf(wholeErr), wholeErr)
		require.Equal(t, failure.BadInput, failure.KindOf(splitErr), splitErr)
		return
	}
	require.NoError(t, splitErr)
	require.Equal(t, whole.texts, split.texts)
	require.Equal(t, whole.positions, split.positions)
	if l.thorough || l.spec.Format != job.FormatJSON { // a sample may meet JSON fields in another order
		require.Equal(t, whole.columns, split.columns)
		require.Equal(t, whole.rows, split.rows)
		require.Equal(t, whole.faults, split.faults)
	}
}

func FuzzCSV(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,\"x\ny\"\n2,5\" z\n3,\"\"\"\"\n", "t\r\n\r\na;b\r\n1;2\r007;\"\r\"\n", "a, b\n1, \"x\\\"\n\"\n1.5, 2024-01-31\n", "sep=|\na|b|\n||\n\"",
	} {
		f.Add(seed, false, true)
		f.Add(seed, true, false)
	}
	f.Fuzz(func(t *testing.T, content string, escape, header bool) {
		l := csvLoad(content, "")
		if l.spec.CSV.Header = &header; escape {
			l.spec.CSV.Escape = `\`
		}
		requireSplittingChangesNothing(t, l)
	})
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		"{\"a\":1}\n{\"a\":1.5,\"b\":[{\"c\":null}]}\n{\"b\":[{\"d\":\"2024-01-31\"}]}\n{", "[{\"a\":{}},\n2,{\"A\":\"\\u00e9\"}]", "{\n\"a\":[]}{\"a\":[[]]}",
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, content string, known bool) {
		l := jsonLoad(content, "")
		if known {
			l.known = "a map<string,array<int>>, b array<struct<c:binary,d:date>>"
		}
		requireSplittingChangesNothing(t, l)
	})
}

func TestSplittingChangesNothingInRandomText(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		var value func(depth int) string
		value = func(depth int) string {
			if depth > 0 && random.IntN(2) == 0 {
				inner := value(depth - 1)
				return pick("["+inner+"]", "["+inner+" , "+inner+"]", `{"c":`+inner+"}", `{"d":`+inner+`,"c":null}`)
			}
			return pick("1", "1", "1.5", "null", "null", `"2024-01-31"`, `"x"`, "[]", "{}", "1e400", "12345678901234567890", "tru")
		}
		var csv, json strings.Builder
		for range 40 {
			csv.WriteString(pick(",", ",", ",", ", ", ";", "\n", "\n", "\r\n", "\r", `"`, `""`, `"a"`, "\"\n\"", `\`, "1", "1", "0", ".5", "2024-01-31", "a", " "))
		}
		for range 5 {
			json.WriteString(`{"` + pick("a", "b", "A") + `":` + value(3) + pick("}\n", "}\n", "}\r\n", "}"))
		}
		l := csvLoad(csv.String(), "")
		l.spec.CSV = job.CSV{Header: new(seed%2 == 0), Escape: pick("", `\`)}
		requireSplittingChangesNothing(t, l)
		l = jsonLoad(json.String(), "")
		l.known = pick("", "a map<string,array<int>>, b array<struct<c:binary,d:date>>")
		requireSplittingChangesNothing(t, l)
	}
}
