package file

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
)

func csvColumn(values ...string) load {
	return csvLoad("k;v\nx;"+strings.Join(values, "\nx;")+"\n", "")
}

func jsonColumn(values ...string) load {
	return jsonLoad(`{"k":"x","v":`+strings.Join(values, "}\n"+`{"k":"x","v":`)+"}\n", "")
}

func TestInferredTypes(t *testing.T) {
	for _, c := range []struct {
		column            func(...string) load
		values, typ, note string
	}{
		{csvColumn, "true|FALSE", "boolean", ""},
		{csvColumn, "t|f", "string", ""},
		{csvColumn, "0| -12 |9223372036854775807|", "bigint", ""},
		{csvColumn, "1|1.50|-2e-3|0.30000000000000004", "double", ""},
		{csvColumn, "12.0|13.00", "double", "for a bigint"},
		{csvColumn, "1.234|12", "double", "if the point separates thousands"},
		{csvColumn, "10000000000000000000|1", "decimal(38,0)", ""},
		{csvColumn, "9007199254740993|0.50", "decimal(38,2)", ""},
		{csvColumn, "0.1234567890123456789", "decimal(38,19)", ""},
		{csvColumn, strings.Repeat("9", 39), "string", ""},
		{csvColumn, "007|008", "string", ""},
		{csvColumn, "+4930123", "string", ""},
		{csvColumn, "12|007", "string", `"007" would lose its first character`},
		{csvColumn, "12E3", "string", "may be a code"},
		{csvColumn, "INF|Nan", "string", ""},
		{csvColumn, "1|2|n/a", "string", "nullValue"},
		{csvColumn, "1,5|2", "string", "decimal point"},
		{csvColumn, "1,234.50|$3", "string", "grouping"},
		{csvColumn, "2024-01-31|1 Feb 2024", "date", ""},
		{csvColumn, "2024-01-31|2024-01-31T10:00:00Z", "timestamp", ""},
		{csvColumn, "20240131", "bigint", ""},
		{csvColumn, "31.01.2024", "string", "source.file.timeFormats"},
		{csvColumn, "2024-01-31 10:00:00.1234567", "string", "microseconds"},
		{csvColumn, "|", "string", ""},
		{jsonColumn, "1|null", "bigint", ""},
		{jsonColumn, "1.5|12E3", "double", ""},
		{jsonColumn, `"1"|"2"`, "string", "state the type"},
		{jsonColumn, `"true"`, "string", ""},
		{jsonColumn, `"2024-01-31"`, "date", ""},
		{jsonColumn, `[]|[1]|[2.5]`, "array<double>", ""},
		{jsonColumn, `{"a b":1}|{"c":[]}|{"A B":2}`, "struct<a_b:bigint,c:array<string>>", ""},
		{jsonColumn, `{}`, "string", ""},
		{jsonColumn, `[1]|{"a":1}|true`, "string", ""},
	} {
		got := c.column(strings.Split(c.values, "|")...).run(t)
		assert.Equal(t, "k string, v "+c.typ, got.columns, c.values)
		assert.Empty(t, got.faults, c.values)
		assert.Equal(t, c.note == "", got.notes == "", "%s: %s", c.values, got.notes)
		assert.Contains(t, got.notes, c.note)
	}
}

func TestTimeFormatsGuideInference(t *testing.T) {
	l := csvLoad("a,b,c\n01.02.2024,20240131,20240131\n02.02.2024,20240201,20249999\n", "")
	l.spec.TimeFormats = []string{"dd.MM.yyyy", "yyyyMMdd"}
	got := l.run(t)
	assert.Equal(t, "a date, b date, c bigint", got.columns)
	assert.Equal(t, `["2024-02-01","2024-01-31",20240131]`, got.rows[0])
}

func TestLateValueIsNeitherDamagedNorFatal(t *testing.T) {
	for _, c := range []struct {
		column           func(...string) load
		usual, late, typ string
		// loaded is how the late value arrives; wrong says that the sample misleads.
		loaded string
		wrong  bool
	}{
		{csvColumn, "1", "007", "string", `"007"`, true},
		{csvColumn, "1", "+7", "string", `"+7"`, true},
		{csvColumn, "1", "abc", "string", `"abc"`, true},
		{csvColumn, "1", "1.5", "double", "1.5", true},
		{csvColumn, "1", "12345678901234567891", "decimal(38,0)", `"12345678901234567891"`, true},
		{csvColumn, "1", "-9007199254740993", "bigint", "-9007199254740993", false},
		{csvColumn, "1.5", "0.1234567890123456789", "decimal(38,19)", `"0.1234567890123456789"`, true},
		{csvColumn, "1.5", "1234.56789", "double", "1234.56789", false},
		{csvColumn, "true", "1", "string", `"1"`, true},
		{csvColumn, "2024-01-31", "2024-01-31 10:00", "timestamp", `"2024-01-31T10:00:00Z"`, true},
		{csvColumn, "2024-01-31", "20240131", "string", `"20240131"`, true},
		{csvColumn, "", "5", "bigint", "5", true},
		{csvColumn, "", "abc", "string", `"abc"`, false},
		{jsonColumn, "1", `"1"`, "string", `"1"`, true},
		{jsonColumn, "1", `1,"late":true`, "bigint, late boolean", "1,true", true},
		{jsonColumn, `{"a":1}`, `{"b":2}`, "struct<a:bigint,b:bigint>", `{"a":null,"b":2}`, true},
		{jsonColumn, "[]", "[1]", "array<bigint>", "[1]", true},
		{jsonColumn, `"a"`, "[1]", "string", `"[1]"`, false},
	} {
		l := c.column(append(strings.Split(strings.Repeat(c.usual+"|", 3000), "|")[:3000], c.late)...)
		l.sizes = sizes{usualSplit: 1 << 20, minSplit: 1 << 20, sample: 100}
		got, err := l.try(t)
		if c.wrong {
			require.Equal(t, failure.WrongGuess, failure.KindOf(err), c.late)
			l.thorough, l.sizes = true, tiny
			got, err = l.try(t)
		}
		require.NoError(t, err, c.late)
		assert.Equal(t, "k string, v "+c.typ, got.columns)
		assert.Empty(t, got.faults)
		assert.Equal(t, `["x",`+c.loaded+"]", got.rows[3000])
	}
}

func TestKnownTypeIsNoGuess(t *testing.T) {
	l := csvLoad("id,s\n"+strings.Repeat("1,a\n", 3000)+"abc,a\n", "")
	l.known, l.sizes = "id int", tiny
	assertFaults(t, l.run(t), "a.csv line 3002|id|abc|")
}
