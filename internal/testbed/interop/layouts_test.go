//go:build interop

package interop

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func ordersBy(key, partition []string) layout { return layout{orders.columns, key, partition} }

// Hudi spells keys differently for each of these.
var layouts = map[string]layout{
	"one key, unpartitioned":   ordersBy([]string{"id"}, nil),
	"two keys, unpartitioned":  ordersBy([]string{"line", "id"}, nil),
	"one key, one partition":   orders,
	"two keys, one partition":  ordersBy([]string{"id", "line"}, []string{"region"}),
	"one key, two partitions":  ordersBy([]string{"id"}, []string{"region", "year"}),
	"two keys, two partitions": ordersBy([]string{"id", "line"}, []string{"year", "region"}),
}

func TestSparkAndLakeferryTakeTurns(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		for name, l := range layouts {
			parallel(t, name, func(t *testing.T) {
				tb := newTable(t, tableType, l)
				tb.upsert(slices.Concat(orderRows(1, 120, 1, "loaded"), orderRows(5, 9, 2, "repeated")))
				tb.upsert(orderRows(100, 130, 3, "ours"))
				require.Equal(t, tableType == mor, tb.hasLogs())
				tb.check()

				for turn, spark := range sparks {
					version, last := 4+2*turn, 140+20*turn
					tb.sparkUpsert(spark, slices.Concat(orderRows(1, 12, version, "Spark's"), orderRows(110, last, version, "Spark's")), nil)
					tb.upsert(slices.Concat(orderRows(10, 20, version+1, "ours"), orderRows(last-5, last+10, version+1, "ours")))
					tb.check()
				}
			})
		}
	})
}

// Users let Hudi 1.1 upgrade a table by leaving its options alone. Keys must keep their spelling.
func TestSparkWritesWithItsDefaults(t *testing.T) {
	t.Parallel()
	for name, l := range layouts {
		parallel(t, name, func(t *testing.T) {
			tb := newTable(t, mor, l)
			tb.upsert(orderRows(1, 20, 2, "loaded"))
			tb.upsert(orderRows(15, 25, 3, "ours"))
			for turn, spark := range sparks {
				late := orderRows(15, 17, 1, "late")
				tb.sparkWrite(spark, slices.Concat(late, orderRows(18, 30+turn, 4+turn, "Spark's")),
					options{"hoodie.metadata.enable": "false", "hoodie.parquet.small.file.limit": "0"})
				tb.checkRead(spark, nil, "true", tb.rows())
			}
		})
	}
}
