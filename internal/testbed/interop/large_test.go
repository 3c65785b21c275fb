//go:build interop

package interop

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/stretchr/testify/require"
)

// measurements has columns that rise with the id, so that their statistics differ between row groups.
var measurements = layout{
	columns: `id bigint, version bigint, amount decimal(20,2), ratio double, label string, day date, at timestamp,
		rare int, filler string`,
	key: []string{"id"},
}

const measurementCount = 120_000

func measurement(id, version int) row {
	centred := id - measurementCount/2 // statistics must order negative numbers first
	at := time.Unix(int64(centred)*600, 0).UTC()
	r := row{
		"id": id, ordering: version, "amount": centred, "ratio": float64(centred) / 4,
		"label": fmt.Sprintf("%c%06d", []rune("aé東")[id*3/(measurementCount+1)%3], id), // and bytes as unsigned
		"day":   at.Format(time.DateOnly), "at": at.Format(time.RFC3339),
		"filler": fmt.Sprintf("%0600d", id*version), // row groups are cut by size
	}
	if id%50_000 == 7 {
		r["rare"] = version
	}
	return r
}

// Many row groups and log blocks: a wrong offset, length or statistic loses rows without an error.
func TestLargeFiles(t *testing.T) {
	eachType(t, func(t *testing.T, tableType string) {
		random := rand.New(rand.NewPCG(1, 2))
		scattered := func(count, first, last, version int) (rows []row) {
			for range count {
				rows = append(rows, measurement(first+random.IntN(last-first), version+random.IntN(3)))
			}
			return rows
		}
		var rows []row
		for id := range measurementCount {
			rows = append(rows, measurement(id, 2))
		}
		tb := newTable(t, tableType, measurements)
		tb.upsert(append(rows, scattered(5000, 0, measurementCount, 1)...))
		require.Greater(t, mostRowGroups(tb), 2)
		checkFilters(tb)

		groups := fileGroups(tb)
		// The first row groups stay untouched, and are copied as they are.
		tb.upsert(scattered(30_000, measurementCount*2/3, measurementCount+1000, 2))
		require.Equal(t, groups, fileGroups(tb), "updates stay in their file groups")
		for turn, spark := range sparks {
			tb.sparkUpsert(spark, scattered(1, 0, 10, 10+turn), nil)
		}
		tb.check()
	})
}

func mostRowGroups(tb *table) (most int) {
	for _, name := range tb.dataFiles() {
		reader, err := file.OpenParquetFile(filepath.Join(tb.path, name), false)
		require.NoError(tb.t, err)
		most = max(most, reader.NumRowGroups())
		require.NoError(tb.t, reader.Close())
	}
	return most
}

// fileGroups sums the loaded ids of each file group.
func fileGroups(tb *table) []row {
	_, groups := tb.query(sparks[0], nil, fmt.Sprintf(`select split(_hoodie_file_name, '_')[0] as file, sum(id) as ids
		from t where id < %d group by 1 order by 1`, measurementCount))
	return groups
}

// checkFilters reads with filters that Spark tests against the statistics of row groups and pages.
func checkFilters(tb *table) {
	filters := map[string]func(row) bool{"rare is not null": func(r row) bool { return r["rare"] != nil }}
	for _, name := range []string{"id", "amount", "ratio", "label", "day", "at"} {
		var values []string
		wanted := map[any]bool{}
		for _, id := range []int{0, measurementCount/2 - 1, measurementCount / 2, measurementCount * 2 / 3, measurementCount - 1} {
			value := measurement(id, 0)[name]
			wanted[value] = true
			values = append(values, fmt.Sprintf("%s = '%v'", name, value))
		}
		filters[strings.Join(values, " or ")] = func(r row) bool { return wanted[r[name]] }
	}
	for where, keep := range filters {
		for _, spark := range sparks {
			tb.checkRead(spark, nil, where, tb.rowsWhere(keep))
		}
	}
}
