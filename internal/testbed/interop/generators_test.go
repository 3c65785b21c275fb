//go:build interop

package interop

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

const (
	keyGenerators = "org.apache.hudi.keygen."
	timeBased     = "hoodie.keygen.timebased."
	generator     = "hoodie.datasource.write.keygenerator.class"
	partitionPath = "hoodie.datasource.write.partitionpath.field"
	hiveStyle     = "hoodie.datasource.write.hive_style_partitioning"
	urlEncode     = "hoodie.datasource.write.partitionpath.urlencode"
)

// A keyCase is a way to spell keys and partitions. Both writers get the same options.
type keyCase struct {
	key, partition []string
	options        options
	// folder is a partition that the table must have.
	folder string
}

const eventColumns = "id bigint, line int, version bigint, city string, millis bigint, clock string"

func events(last, version int) (rows []row) {
	for id := 1; id <= last; id++ {
		rows = append(rows, row{
			"id": id, "line": id % 4, ordering: version, "city": []string{"Köln", "a=b c%"}[id%2],
			// The last millisecond of 2023 in Shanghai, and the first of 2024.
			"millis": 1704038399999 + id%2, "clock": []string{"2023-12-31 15:59:59", "2023-12-31 16:00:00"}[id%2],
		})
	}
	return rows
}

var keyCases = map[string]keyCase{
	"time from a number": {[]string{"id"}, []string{"millis"}, options{
		generator: keyGenerators + "TimestampBasedKeyGenerator", timeBased + "timestamp.type": "EPOCHMILLISECONDS",
		timeBased + "output.dateformat": "yyyy/MM/dd", timeBased + "timezone": "Asia/Shanghai",
	}, "2024/01/01"},
	"time from text": {[]string{"id"}, []string{"clock"}, options{
		generator: keyGenerators + "TimestampBasedKeyGenerator", timeBased + "timestamp.type": "DATE_STRING", hiveStyle: "true",
		timeBased + "input.dateformat": "yyyy-MM-dd HH:mm:ss", timeBased + "input.timezone": "UTC",
		timeBased + "output.dateformat": "yyyyMMddHH", timeBased + "output.timezone": "GMT+8:00",
	}, "clock=2024010100"},
	"custom": {[]string{"id"}, []string{"city", "millis"}, options{
		generator: keyGenerators + "CustomKeyGenerator", partitionPath: "city:simple,millis:timestamp",
		timeBased + "timestamp.type": "EPOCHMILLISECONDS", timeBased + "output.dateformat": "yyyyMM", timeBased + "timezone": "Asia/Shanghai",
	}, "Köln/202312"},
	"complex of one field": {[]string{"id"}, []string{"line"}, options{
		generator: keyGenerators + "ComplexKeyGenerator", "hoodie.write.complex.keygen.validation.enable": "false",
	}, "3"},
	"hive style, encoded":   {[]string{"id", "line"}, []string{"city"}, options{hiveStyle: "true", urlEncode: "true"}, "city=a%3Db c%25"},
	"hive style, unencoded": {[]string{"id"}, []string{"city"}, options{hiveStyle: "true", urlEncode: "false"}, "city=Köln"},
	"buckets": {[]string{"id"}, []string{"city"}, options{
		"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": "3", urlEncode: "true",
	}, "Köln/00000002-*"},
	"buckets of a key part": {[]string{"id", "line"}, nil, options{
		"hoodie.index.type": "BUCKET", "hoodie.bucket.index.num.buckets": "5", "hoodie.bucket.index.hash.field": "line",
	}, "00000001-*"},
}

// eachKeyCase runs a test in some table versions, each with a Hudi release.
func eachKeyCase(t *testing.T, formats map[int]string, test func(*table, *testbed.Spark, keyCase)) {
	t.Parallel()
	for name, c := range keyCases {
		for format, hudi := range formats {
			parallel(t, fmt.Sprint(name, " ", format), func(t *testing.T) {
				tb := newTable(t, mor, layout{eventColumns, c.key, c.partition})
				tb.format = format
				tb.settings = func(h *job.Hudi) {
					if h.Options = c.options; c.options[partitionPath] != "" && h.AutoCreate {
						h.PartitionBy = strings.Split(c.options[partitionPath], ",")
					}
				}
				spark := sparkWith(hudi)
				test(tb, spark, c)
				require.NotEmpty(t, tb.glob(c.folder), "%v", tb.dataFiles())
				tb.checkCat()
				tb.checkKeys(spark)
			})
		}
	}
}

// checkKeys is checkRead without the partition columns: Spark takes those from the folders' names,
// which hold only part of a time.
func (tb *table) checkKeys(spark *testbed.Spark) {
	tb.t.Helper()
	_, got := tb.query(spark, nil, "select id, version from t")
	var want []row
	for _, r := range tb.rows() {
		want = append(want, row{"id": r["id"], ordering: r[ordering]})
	}
	requireSameRows(tb.t, "Hudi "+spark.Hudi, "id bigint, version bigint", want, got)
}

func weCreate(tb *table, spark *testbed.Spark, c keyCase) {
	tb.upsert(events(8, 1))
	tb.sparkUpsert(spark, events(12, 2), c.options)
	tb.settings = func(*job.Hudi) {} // the table has them
	tb.upsert(events(16, 3)[6:])
}

func sparkCreates(tb *table, spark *testbed.Spark, c keyCase) {
	tb.sparkUpsert(spark, events(8, 1), c.options.With(options{"hoodie.datasource.write.table.type": sparkTableTypes[mor]}))
	tb.upsert(events(16, 2)[2:])
	if c.options["hoodie.index.type"] != "" { // only Spark's next write tells whether new keys are in their buckets
		tb.sparkUpsert(spark, events(16, 3)[4:], c.options)
	}
}

var (
	usualKeyFormats = map[int]string{6: testbed.Hudi0, 9: testbed.Hudi1}
	otherKeyFormats = map[int]string{6: testbed.Hudi1}
)

func TestKeyGeneratorsInOurTables(t *testing.T)        { eachKeyCase(t, usualKeyFormats, weCreate) }
func TestKeyGeneratorsInSparksTables(t *testing.T)     { eachKeyCase(t, usualKeyFormats, sparkCreates) }
func TestKeyGeneratorsInOurTablesSoak(t *testing.T)    { eachKeyCase(t, otherKeyFormats, weCreate) }
func TestKeyGeneratorsInSparksTablesSoak(t *testing.T) { eachKeyCase(t, otherKeyFormats, sparkCreates) }
