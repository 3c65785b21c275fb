package merge

import (
	"math/big"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
)

func TestRanksOrderEveryType(t *testing.T) {
	for _, c := range []struct {
		typ, ascending string
		// last is the last value as a delete block holds it.
		last any
	}{
		{"boolean", `false, true`, true},
		{"int", `-2147483648, -1, 0, 2147483647`, int64(2147483647)},
		{"bigint", `"-9223372036854775808", -1, 0, 4294967296`, int64(1 << 32)},
		{"float", `"-Inf", -1.5, "-0", 0, 1.5`, 1.5},
		{"double", `-2, -1, "-0", 0, "+Inf", "NaN"`, nil},
		{"decimal(38,2)", `"-999999999999999999999999999999999999.99", "-0.01", "0", "92233720368547758.08", "1000000000000000000"`, big.NewRat(1e18, 1)},
		{"string", `"", "10", "9", "a", "ab", "é"`, "é"},
		{"date", `"1969-12-31", "1970-01-01", "1970-01-03"`, int64(2)},
		{"timestamp", `"1969-12-31T23:59:59Z", "1970-01-01T00:00:01Z"`, int64(1e6)},
	} {
		t.Run(c.typ, func(t *testing.T) {
			fields, err := schema.Parse("c " + c.typ)
			require.NoError(t, err)
			require.True(t, CanRank(fields[0].Type))
			values, _, err := array.FromJSON(memory.DefaultAllocator, fields[0].Type, strings.NewReader("[null, "+c.ascending+"]"))
			require.NoError(t, err)
			rank := Ranks(array.NewRecordBatch(arrow.NewSchema(fields, nil), []arrow.Array{values}, int64(values.Len())), 0)
			for i := range values.Len() {
				for j := range values.Len() {
					assert.Equal(t, i > j, rank(i).Above(rank(j)), "%s above %s", values.ValueStr(i), values.ValueStr(j))
				}
				spilled, rest := CutRank(append(rank(i).Append(nil), "rest"...))
				assert.Equal(t, rank(i), spilled)
				assert.Equal(t, "rest", string(rest))
			}
			if c.last != nil {
				assert.Equal(t, rank(values.Len()-1), deleteRank(c.last, fields[0].Type))
			}
		})
	}
}
