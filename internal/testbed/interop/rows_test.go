//go:build interop

package interop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A row holds values as JSON spells them: dates, timestamps and binary (in base64) are strings.
// A column that is left out is null.
type row = map[string]any

func with(r, changes row) row {
	changed := maps.Clone(r)
	maps.Copy(changed, changes)
	return changed
}

func jsonLines(t *testing.T, rows []row) string {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, r := range rows {
		require.NoError(t, encoder.Encode(r))
	}
	return lines.String()
}

func parseRows(t *testing.T, text string) []row {
	var rows []row
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		var r row
		require.NoError(t, decoder.Decode(&r))
		rows = append(rows, r)
	}
	return rows
}

func parseColumns(t *testing.T, ddl string) schema.Columns {
	columns, err := schema.Parse(ddl)
	require.NoError(t, err)
	return columns
}

// requireSameRows compares rows in any order, by the meaning that the columns give their values.
func requireSameRows(t *testing.T, reader, ddl string, want, got []row) {
	t.Helper()
	rowType := arrow.StructOf(parseColumns(t, ddl)...)
	surplus := map[string]int{}
	for _, r := range got {
		surplus[canonical(t, rowType, r)]++
	}
	for _, r := range want {
		surplus[canonical(t, rowType, r)]--
	}
	var differences []string
	for text, n := range surplus {
		if n != 0 {
			differences = append(differences, fmt.Sprintf("%.2000s %+d", text, n))
		}
	}
	if len(differences) > 0 {
		slices.Sort(differences)
		t.Fatalf("%s returned %d rows for %d, and %d differ (-1 is missing, +1 is extra):\n%s", reader,
			len(got), len(want), len(differences), strings.Join(differences[:min(12, len(differences))], "\n"))
	}
}

// canonical gives one text to all spellings of a value, such as 1.0E10 and 10000000000.
func canonical(t *testing.T, typ arrow.DataType, value any) string {
	if value == nil {
		return "null"
	}
	var parts []string
	switch typ := typ.(type) {
	case *arrow.StructType:
		fields := value.(row)
		for name := range fields {
			if _, known := typ.FieldIdx(name); !known {
				t.Fatalf("unexpected field %q in %v", name, value)
			}
		}
		for _, field := range typ.Fields() {
			parts = append(parts, field.Name+"="+canonical(t, field.Type, fields[field.Name]))
		}
		return "{" + strings.Join(parts, " ") + "}"
	case *arrow.MapType:
		for key, item := range value.(row) {
			parts = append(parts, strconv.Quote(key)+"="+canonical(t, typ.ItemType(), item))
		}
		slices.Sort(parts)
		return "{" + strings.Join(parts, " ") + "}"
	case *arrow.ListType:
		for _, element := range value.([]any) {
			parts = append(parts, canonical(t, typ.Elem(), element))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case *arrow.Float32Type, *arrow.Float64Type:
		bits := typ.(arrow.FixedWidthDataType).BitWidth()
		number, err := strconv.ParseFloat(fmt.Sprint(value), bits)
		require.NoError(t, err)
		return strconv.FormatFloat(number, 'g', -1, bits)
	case *arrow.Decimal128Type:
		number, ok := new(big.Rat).SetString(fmt.Sprint(value))
		require.True(t, ok, "%v is not a decimal", value)
		return number.RatString()
	case *arrow.TimestampType:
		instant, err := time.Parse(time.RFC3339Nano, value.(string))
		require.NoError(t, err)
		return instant.UTC().Format(time.RFC3339Nano)
	}
	if text, ok := value.(string); ok {
		return strconv.Quote(text)
	}
	return fmt.Sprint(value)
}
