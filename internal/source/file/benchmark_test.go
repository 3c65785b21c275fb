package file

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source"
)

const (
	lineitemRows = 200_000
	lineitemDDL  = "orderkey bigint, partkey bigint, suppkey bigint, linenumber int, quantity decimal(15,2), " +
		"extendedprice decimal(15,2), discount decimal(15,2), tax decimal(15,2), returnflag string, linestatus string, " +
		"shipdate date, commitdate date, receiptdate date, shipinstruct string, shipmode string, comment string"
)

// lineitem returns rows like those of TPC-H, as CSV and as JSON Lines.
func lineitem(b *testing.B) (csv, json string) {
	columns, err := schema.Parse(lineitemDDL)
	require.NoError(b, err)
	verbs := strings.Fields("%d %d %d %d %d %.2f %.2f %.2f %s %s %s %s %s %s %s %q")
	var members []string
	for i, column := range columns {
		members = append(members, fmt.Sprintf("%q:%s", column.Name, strings.Replace(verbs[i], "%s", "%q", 1)))
	}
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	day := func() string {
		return time.Date(1992, 1, random.IntN(2500), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	var rows, objects strings.Builder
	rows.WriteString(strings.Join(schema.Names(columns), ",") + "\n")
	for i := range lineitemRows {
		values := []any{
			i * 7, random.IntN(200_000), random.IntN(10_000), 1 + random.IntN(7), 1 + random.IntN(50),
			random.Float64() * 1e5, random.Float64() / 10, random.Float64() / 10, pick("A", "N", "R"), pick("O", "F"), day(), day(), day(),
			pick("NONE", "COLLECT COD", "TAKE BACK RETURN", "DELIVER IN PERSON"), pick("AIR", "MAIL", "TRUCK", "REG AIR"),
			"the final packages, as ever, wake up slowly"[:10+random.IntN(33)],
		}
		fmt.Fprintf(&rows, strings.Join(verbs, ",")+"\n", values...)
		fmt.Fprintf(&objects, "{"+strings.Join(members, ",")+"}\n", values...)
	}
	return rows.String(), objects.String()
}

func BenchmarkLineitem(b *testing.B) {
	csv, json := lineitem(b)
	for _, c := range []struct {
		name string
		load load
	}{
		{"CSV stated", csvLoad(csv, lineitemDDL)}, {"CSV inferred", csvLoad(csv, "")},
		{"JSON stated", jsonLoad(json, lineitemDDL)}, {"JSON inferred", jsonLoad(json, "")},
	} {
		s, _ := c.load.open(b)
		plan, err := c.load.plan(b, s)
		require.NoError(b, err)
		measure := func(step string, run func() error) {
			b.Run(c.name+"/"+step, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					require.NoError(b, run())
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*lineitemRows), "ns/row")
			})
		}
		measure("plan", func() error {
			_, err := c.load.plan(b, s)
			return err
		})
		measure("read", func() error {
			for _, split := range plan.Splits {
				if err := s.Read(b.Context(), plan, split, func(source.Batch) error { return nil }); err != nil {
					return err
				}
			}
			return nil
		})
	}
}
