package upsert

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A column whose values are taken for the same is copied, so a mistake here would lose an update.
func TestSameValueTellsNearValuesApart(t *testing.T) {
	for typ, distinct := range map[string]string{
		"boolean":                `false, true`,
		"int":                    `0, 1, 65536`,
		"bigint":                 `0, 1, 4294967296`,
		"float":                  `0, "-0", "NaN"`,
		"double":                 `0, "-0", "NaN"`,
		"decimal(30,0)":          `"0", "1", "18446744073709551616"`,
		"string":                 `"", "a", "A", "a "`,
		"binary":                 `"", "AA==", "AAA="`,
		"date":                   `0, 1`,
		"timestamp":              `0, 1, 4294967296`,
		"array<array<int>>":      `[], [null], [[]], [[0]], [[null]], [[0], [1]], [[0, 1]]`,
		"map<string,int>":        `[], [{"key": "a", "value": 0}], [{"key": "b", "value": 0}], [{"key": "a", "value": null}]`,
		"struct<a:int,b:string>": `{"a": null, "b": null}, {"a": 0, "b": null}, {"a": 0, "b": ""}`,
	} {
		t.Run(typ, func(t *testing.T) {
			fields, err := schema.Parse("c " + typ)
			require.NoError(t, err)
			twice, _, err := array.FromJSON(memory.DefaultAllocator, fields[0].Type, strings.NewReader("[null, "+distinct+", null, "+distinct+"]"))
			require.NoError(t, err)
			n := twice.Len() / 2
			second := array.NewSlice(twice, int64(n), int64(2*n))
			for i := range n {
				for j := range n {
					assert.Equal(t, i == j, sameValue(twice, i, second, j), "%s and %s", twice.ValueStr(i), second.ValueStr(j))
				}
			}
		})
	}
}
