package hudi

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/job"
)

// A site is a table's folder, and what jobs on it have in common.
type site struct {
	*testing.T
	store   storage.Store
	link    link.Link
	columns string
}

func newSite(t *testing.T) *site {
	return &site{T: t, store: storage.Local(t.TempDir()), columns: "id bigint, City string, month int, at timestamp"}
}

type prepared struct {
	*Sink
	definition
	notes string
}

// prepare takes a destination's fields as YAML, and creates the table if there is none.
func (s *site) prepare(fields string) (p prepared, err error) {
	j, err := job.Parse([]byte("{name: j, source: {file: {path: a}}, destination: {hudi: {location: t, autoCreate: true, " + fields + "}}}"))
	require.NoError(s, err)
	columns, err := schema.Parse(s.columns)
	require.NoError(s, err)
	if p.Sink, err = New(s.store, *j.WithDefaults().Destination.Hudi, s.link, "run", 1, 1<<20); err != nil {
		return p, err
	}
	p.Timezone = "Asia/Shanghai"
	target, err := p.Prepare(s.Context(), columns)
	if err != nil {
		return p, err
	}
	_, err = p.CreateTable(s.Context(), target)
	require.NoError(s, err)
	p.notes = strings.Join(target.Notes, "\n")
	p.definition, err = decodeDefinition(target)
	return p, err
}

func (s *site) must(fields string) prepared {
	s.Helper()
	p, err := s.prepare(fields)
	require.NoError(s, err)
	return p
}

func (s *site) refuse(fields, want string) {
	s.Helper()
	_, err := s.prepare(fields)
	assert.ErrorContains(s, err, want, fields)
	assert.Equal(s, failure.InvalidJob, failure.KindOf(err), fields)
}

func (s *site) tuned(fields string) Tuning {
	s.Helper()
	p := s.must(fields)
	tuning, err := p.tuning(p.Config)
	require.NoError(s, err)
	return tuning
}

// foreign creates the table as another writer would.
func (s *site) foreign(d hudi.Definition) *site {
	d.Name, d.KeyFields = "t", []string{"id"}
	_, err := hudi.Create(s.Context(), storage.Sub(s.store, "t"), hudi.NewConfig(d))
	require.NoError(s, err)
	return s
}

const byTime = "primaryKey: [id], partitionBy: [City, 'at:timestamp'], keyScope: table, options: {hoodie.deltastreamer.keygen.timebased.output.dateformat: yyyy/MM, " + optionURLEncode + ": false}"

func TestALaterJobFollowsWhatIsStored(t *testing.T) {
	for _, version := range []string{"6", "8", "9"} {
		for _, fields := range []string{
			byTime,
			"primaryKey: [id], partitionBy: [city, month], keyScope: partition",
			"primaryKey: [id], partitionBy: [at], keyScope: table, keyGenerator: TIMESTAMP, writeOptions: {hoodie.keygen.timebased.output.dateformat: yyyy}",
			"options: {primaryKey: 'id, city', preCombineField: AT, type: COPY_ON_WRITE, hoodie.index.type: bucket, hoodie.bucket.index.hash.field: CITY, hoodie.parquet.compression.codec: GZIP}",
		} {
			s := newSite(t)
			fields += ", tableVersion: " + version
			first := s.must(fields).Shape
			assert.Equal(t, first, s.must(fields).Shape, fields)
			assert.Equal(t, first, s.must("").Shape, fields)
		}
	}
}

func TestShapes(t *testing.T) {
	timed := newSite(t).must(byTime).Shape
	assert.True(t, timed.GlobalKeys)
	assert.Equal(t, keygen.Spec{Key: []int{0}, Partition: []int{1, 3}, Timed: []int{3}, Depth: 3, Time: keygen.TimeFormat{
		Type: "SCALAR", Unit: "MICROSECONDS", Output: "yyyy/MM", InputZone: "Asia/Shanghai", OutputZone: "Asia/Shanghai",
	}}, timed.Keys)

	escaped := newSite(t).must(strings.Replace(byTime, ", "+optionURLEncode+": false", "", 1))
	assert.True(t, escaped.Shape.Keys.URLEncode)
	assert.Contains(t, escaped.notes, "Hudi 1.1 cannot read")

	buckets := newSite(t).must("primaryKey: [id, city], partitionBy: [city], keyScope: table, options: {hoodie.index.type: BUCKET, hoodie.bucket.index.num.buckets: 4, hoodie.bucket.index.hash.field: id}").Shape
	assert.False(t, buckets.GlobalKeys, "no key can change its partition")
	assert.Equal(t, keygen.Spec{
		Key: []int{0, 1}, Partition: []int{1}, NameKeyParts: true, URLEncode: true, Buckets: 4, KeyNames: []string{"id", "City"}, BucketFields: []string{"id"},
	}, buckets.Keys)

	s := newSite(t)
	s.columns = "id int, _hoodie_is_deleted string"
	_, err := s.prepare("primaryKey: [id]")
	require.ErrorContains(t, err, "must be boolean")
	s.columns = "id int, _hoodie_is_deleted boolean"
	s.must("primaryKey: [id]")
}

func TestNewTablesThatAreRefused(t *testing.T) {
	s := newSite(t)
	for fields, want := range map[string]string{
		"partitionBy: [city]":                                                       "keyScope: table it moves",
		"partitionBy: [at], keyScope: table":                                        "TimestampBased",
		"partitionBy: ['at:hour']":                                                  "unknown type",
		"partitionBy: ['at:timestamp'], keyScope: table":                            "output.dateformat",
		"keyGenerator: com.example.Keys":                                            "com.example.Keys",
		"keyGenerator: Simple":                                                      "one partition column",
		"options: {primaryKey: city}":                                               "destination.hudi.primaryKey says id",
		"retainCommits: 3, writeOptions: {hoodie.clean.commits.retained: 4}":        "keep one of the two",
		"options: {type: cow}, writeOptions: {type: mor}":                           "keep one of the two",
		"keyScope: partition, options: {hoodie.index.type: GLOBAL_BLOOM}":           "keep one of the two",
		"compaction: 'off', options: {hoodie.compact.inline: true}":                 "keep one of the two",
		"options: {hoodie.index.typ: BUCKET}":                                       "you meant hoodie.index.type",
		"options: {hoodie.datasource.write.operation: bulk_insert}":                 `"bulk_insert" cannot be honoured`,
		"options: {hoodie.write.concurrency.mode: x}":                               "options.hoodie.write.concurrency.mode: this option is not",
		"options: {hoodie.bloom.index.update.partition.path: false}":                "cannot be honoured",
		"options: {hoodie.parquet.compression.codec: brotli}":                       "snappy",
		"options: {hoodie.bucket.index.num.buckets: 4}":                             "hoodie.index.type: BUCKET",
		"options: {index: BUCKET, hoodie.bucket.index.num.buckets: 0}":              "from 1 to",
		"options: {index: BUCKET, hoodie.bucket.index.hash.field: city}":            "not part of the primary key",
		"options: {hoodie.keygen.timebased.timezone: UTC}":                          "no partition column is a time",
		"options: {hoodie.keep.min.commits: 9, hoodie.keep.max.commits: 9}":         "must be more than",
		"precombine: at, options: {hoodie.record.merge.mode: COMMIT_TIME_ORDERING}": "later row",
	} {
		s.refuse("primaryKey: [id], "+fields, want)
	}
	s.link.Options = map[string]string{"hoodie.index.type": "HBASE"}
	s.refuse("primaryKey: [id]", "link's options, hoodie.index.type")
}

func TestContradictionsAreRefused(t *testing.T) {
	s := newSite(t)
	s.must(byTime + ", precombine: month, tableVersion: 8")
	for _, fields := range []string{
		"type: cow", "primaryKey: [city]", "partitionBy: [city]", "partitionBy: ['city:simple', 'at:simple']", "precombine: at", "keyGenerator: Complex",
		"keyScope: partition", "tableVersion: 6", "tableVersion: 9", "options: {hoodie.index.type: BUCKET}",
		"writeOptions: {" + optionHiveStyle + ": true}", "options: {" + optionURLEncode + ": true}", "options: {hoodie.keygen.timebased.timezone: UTC}",
	} {
		s.refuse(fields, "cannot change")
	}
	s.must("partitionBy: [CITY, at], keyGenerator: org.apache.hudi.keygen.CustomAvroKeyGenerator")
}

func TestAJobOutlivesAnUpgrade(t *testing.T) {
	upgraded := map[string]string{"hoodie.table.initial.version": "6"}
	newSite(t).foreign(hudi.Definition{Version: 9, Properties: upgraded}).must("tableVersion: 6")
	newSite(t).foreign(hudi.Definition{Version: 9, Properties: map[string]string{"lakeferry.tableVersion": "6"}}).must("tableVersion: 6")
}

func TestTuningComesFromJobThenTableThenLink(t *testing.T) {
	s := newSite(t)
	s.link.Options = map[string]string{"hoodie.parquet.max.file.size": "1MiB", "hoodie.compact.inline.max.delta.commits": "7", "type": "cow"}
	first := s.must(`primaryKey: [id], type: mor, targetFileSize: 6MiB, retainFor: 7d, archive: {min: 60},
		options: {hoodie.compact.inline: false, hoodie.parquet.compression.codec: gzip},
		writeOptions: {hoodie.parquet.compression.codec: snappy, hoodie.upsert.shuffle.parallelism: 2}`)
	assert.Equal(t, write.Snappy, first.Shape.Codec)
	assert.Contains(t, first.notes, "passed over: hoodie.upsert.shuffle.parallelism")

	s.link.Options["hoodie.compact.inline.max.delta.commits"] = "8"
	assert.Equal(t, write.Gzip, s.must("").Shape.Codec)
	want := Tuning{
		TargetFileSize: 6 << 20, SmallFileLimit: 5 << 20, CompactAfter: 7, Compaction: job.CompactionOff, MayClean: true, MayArchive: true,
		Retention: hudi.Retention{Commits: 10, For: 7 * 24 * time.Hour, ArchiveMin: 60, ArchiveMax: 70, CompactAfter: 7},
	}
	assert.Equal(t, want, s.tuned(""))
	stored, err := StoredTuning(first.Config)
	require.NoError(t, err)
	assert.Equal(t, want, stored)

	want.TargetFileSize, want.SmallFileLimit, want.Compaction = 2<<20, 0, job.CompactionSync
	assert.Equal(t, want, s.tuned("targetFileSize: 2MiB, writeOptions: {hoodie.compact.inline: true, hoodie.parquet.small.file.limit: 0}"))
	assert.Equal(t, job.CompactionAsync, s.tuned("compaction: async").Compaction)
}

func TestTheVendorsRetentionIsRaised(t *testing.T) {
	s := newSite(t)
	assert.Contains(t, s.must("primaryKey: [id], retainCommits: 1, archive: {min: 1, max: 100}").notes, "raised to 2 to 101")
	retention := s.tuned("").Retention
	assert.Equal(t, []int{1, 2, 101}, []int{retention.Commits, retention.ArchiveMin, retention.ArchiveMax})
}

func TestAnotherWritersTable(t *testing.T) {
	s := newSite(t).foreign(hudi.Definition{PartitionFields: []string{"City"}})
	assert.False(t, s.tuned("").MayClean)
	assert.True(t, s.tuned("retainCommits: 5").MayClean)
	assert.False(t, s.must("").Shape.GlobalKeys)
	assert.True(t, s.must("keyScope: table").Shape.GlobalKeys)
	s.refuse("options: {hoodie.index.type: BUCKET}", optionBuckets)

	s = newSite(t).foreign(hudi.Definition{PartitionFields: []string{"City", "month"}, KeyGenerator: hudi.CustomKeys})
	s.refuse("", "column:timestamp")
	s.refuse("partitionBy: [city, 'month:timestamp'], options: {hoodie.keygen.timebased.output.dateformat: yyyy}", "timestamp.type")
	s.must("partitionBy: ['city:SIMPLE', 'month:SIMPLE']")
}

func TestStoredRowsDecide(t *testing.T) {
	s := newSite(t).foreign(hudi.Definition{
		PartitionFields: []string{"City"}, KeyGenerator: hudi.ComplexKeys, Properties: map[string]string{"hoodie.table.complex.keygenerator.encoding": ""},
	})
	p := s.must("options: {hoodie.bucket.index.num.buckets: 256}")
	layout, err := p.Shape.layout()
	require.NoError(t, err)
	row := func(key string) arrow.RecordBatch {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(layout.Fields, nil), strings.NewReader(`[{"_hoodie_record_key":"`+key+`","id":1,"City":"a"}]`))
		require.NoError(t, err)
		return batch
	}
	table := &hudi.Table{Store: s.store, Config: maps.Clone(p.Config)}
	for _, key := range []string{"id:1", "1"} {
		require.NoError(t, p.Shape.followRow(table, "a", row(key)))
		assert.Equal(t, key != "1", p.Shape.Keys.NameKeyParts)
	}
	assert.ErrorContains(t, p.Shape.followRow(table, "City=a", row("1")), `partitions spelled as "City=a"`)
	table.Config["hoodie.table.complex.keygenerator.encoding"] = "VALUE_ONLY"
	assert.ErrorContains(t, p.Shape.followRow(table, "a", row("id:1")), `keys spelled as "id:1"`)

	assert.NoError(t, p.Shape.checkBucket(table, "00000080-2298-0", row("1"), []int32{0}))
	assert.ErrorContains(t, p.Shape.checkBucket(table, "00000000-2298-0", row("1"), []int32{0}), optionBuckets)
}

func TestClearedPartitions(t *testing.T) {
	const plain = "primaryKey: [id], partitionBy: [city, month], keyScope: partition"
	for _, c := range []struct {
		table, entries string
		in, out        []string
	}{
		{plain, `"city=a/month=01", "MONTH=2, city=b,c/d"`, []string{"a/1", "b,c%2Fd/2"}, []string{"a/10", "a/2", "a", "a/1/x"}},
		{plain + ", options: {" + optionHiveStyle + ": true}", `"city=a/", "city="`, []string{"City=a/month=1", "City=" + keygen.DefaultPartition + "/month=1"}, []string{"City=ab/month=1"}},
		{byTime, `"city=a/at=2024", "city=b,at=2024/01"`, []string{"a/2024/02", "b/2024/01"}, []string{"a/2025/01", "b/2024/02"}},
	} {
		p := newSite(t).must(c.table + ", clearPartitions: [" + c.entries + "]")
		cleared, err := p.clearedPartitions(p.Shape)
		require.NoError(t, err)
		for _, path := range c.in {
			assert.True(t, cleared(path), path)
		}
		for _, path := range c.out {
			assert.False(t, cleared(path), path)
		}
	}
	s := newSite(t)
	s.refuse("primaryKey: [id], clearPartitions: [city=a]", "no partitions")
	for entry, want := range map[string]string{
		"a/1": "City=VALUE/month=VALUE", "month=1": "skipped", "city=a,city=b": "twice", "city=a/mnth=1": "mnth is not a partition column", "city=a/month=May": "the value of month",
	} {
		s.refuse(plain+", clearPartitions: ['"+entry+"']", want)
	}
}
