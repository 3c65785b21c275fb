package hudi

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeferry/lakeferry/internal/document"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/job"
)

// An option turns the value of a hoodie.* key into the settings it stands for.
type option func(value string) (settings, error)

const (
	optionIndex        = "hoodie.index.type"
	optionBuckets      = "hoodie.bucket.index.num.buckets"
	optionBucketFields = "hoodie.bucket.index.hash.field"
	optionHiveStyle    = "hoodie.datasource.write.hive_style_partitioning"
	optionURLEncode    = "hoodie.datasource.write.partitionpath.urlencode"

	maxBuckets = 100_000
)

// optionTable lists what is honoured. Keys with one meaning share an entry.
var optionTable = map[string]option{
	"primaryKey hoodie.datasource.write.recordkey.field hoodie.table.recordkey.fields": names(setPrimaryKey),
	"preCombineField combineKey orderingFields hoodie.datasource.write.precombine.field hoodie.table.precombine.field " +
		"hoodie.table.ordering.fields hoodie.payload.ordering.field": names(setPrecombine),
	"hoodie.datasource.write.partitionpath.field hoodie.table.partition.fields": partitionOption,
	"type hoodie.datasource.write.table.type hoodie.table.type": among(map[string]settings{
		"cow": {setType: job.CopyOnWrite}, "COPY_ON_WRITE": {setType: job.CopyOnWrite},
		"mor": {setType: job.MergeOnRead}, "MERGE_ON_READ": {setType: job.MergeOnRead},
	}),
	"hoodie.table.name hoodie.datasource.write.table.name": text(setTable),
	"hoodie.database.name":                                 text(setDatabase),
	"hoodie.write.table.version hoodie.table.version":      oneOf(setVersion, "6", "8", "9"),
	"hoodie.datasource.write.keygenerator.class hoodie.datasource.write.keygenerator.type " +
		"hoodie.table.keygenerator.class hoodie.table.keygenerator.type": generatorOption,
	"hoodie.write.complex.keygen.new.encoding": oneOf(setBareKeys, "true", "false"),
	optionHiveStyle: oneOf(setHiveStyle, "true", "false"),
	optionURLEncode: oneOf(setURLEncode, "true", "false"),

	timeKeys(setTimeType):                             upper(setTimeType),
	timeKeys(setTimeUnit):                             upper(setTimeUnit),
	timeKeys(setTimeInput):                            text(setTimeInput),
	timeKeys(setTimeOutput):                           text(setTimeOutput),
	timeKeys(setInputZone):                            text(setInputZone),
	timeKeys(setOutputZone):                           text(setOutputZone),
	timeKeys("timezone"):                              text(setInputZone, setOutputZone),
	timeKeys("input.dateformat.list.delimiter.regex"): only(","),

	"index " + optionIndex: among(map[string]settings{
		"BUCKET": {setIndex: indexBuckets}, "SIMPLE": {setIndex: indexKeys}, "BLOOM": {setIndex: indexKeys},
		"GLOBAL_SIMPLE": globalIndex, "GLOBAL_BLOOM": globalIndex, "RECORD_INDEX": globalIndex, "GLOBAL_RECORD_LEVEL_INDEX": globalIndex,
	}),
	optionBuckets:      number(setBuckets, 1, maxBuckets, ""),
	optionBucketFields: names(setBucketFields),

	"hoodie.parquet.max.file.size":    size(setFileSize, job.MinFileSize),
	"hoodie.parquet.small.file.limit": size(setSmallFile, 0),
	"hoodie.parquet.compression.codec": among(map[string]settings{
		"zstd": {setCodec: string(write.Zstd)}, "snappy": {setCodec: string(write.Snappy)}, "gzip": {setCodec: string(write.Gzip)},
		"none": {setCodec: string(write.Uncompressed)}, "uncompressed": {setCodec: string(write.Uncompressed)},
	}),
	"hoodie.compact.inline":                                         oneOf(setCompactInline, "true", "false"),
	"hoodie.compact.schedule.inline":                                oneOf(setPlanInline, "true", "false"),
	"hoodie.compact.inline.max.delta.commits":                       number(setCompactAfter, 1, job.MaxCommits, ""),
	"hoodie.cleaner.commits.retained hoodie.clean.commits.retained": number(setRetainCommits, 1, job.MaxCommits, ""),
	"hoodie.cleaner.hours.retained hoodie.clean.hours.retained":     number(setRetainFor, 1, 1_000_000, "h"),
	"hoodie.cleaner.policy hoodie.clean.policy":                     oneOf(setCleanPolicy, "KEEP_LATEST_COMMITS", keepByHours),
	"hoodie.clean.automatic":                                        oneOf(setClean, "true", "false"),
	"hoodie.archive.automatic":                                      oneOf(setArchive, "true", "false"),
	"hoodie.keep.min.commits":                                       number(setArchiveMin, 1, job.MaxCommits, ""),
	"hoodie.keep.max.commits":                                       number(setArchiveMax, 2, job.MaxCommits, ""),

	"hoodie.datasource.write.payload.class hoodie.compaction.payload.class": among(map[string]settings{
		"org.apache.hudi.common.model.DefaultHoodieRecordPayload":     nil,
		"org.apache.hudi.common.model.OverwriteWithLatestAvroPayload": {setLaterWins: "true"},
	}),
	"hoodie.record.merge.mode hoodie.write.record.merge.mode": among(map[string]settings{
		"EVENT_TIME_ORDERING": nil, "COMMIT_TIME_ORDERING": {setLaterWins: "true"},
	}),

	// These are accepted with the value that says what Lakeferry does anyway.
	"hoodie.datasource.write.operation hoodie.spark.sql.insert.into.operation hoodie.sql.insert.mode": only("upsert"),
	"hoodie.index.bucket.engine":                            only("SIMPLE"),
	"hoodie.table.base.file.format hoodie.base.file.format": only("PARQUET"),
	"hoodie.table.timeline.timezone":                        only("UTC"),
	"hoodie.compact.inline.trigger.strategy":                only("NUM_COMMITS"),
	"hoodie.parquet.outputtimestamptype":                    only("TIMESTAMP_MICROS"),
	"hoodie.populate.meta.fields hoodie.combine.before.upsert hoodie.combine.before.insert hoodie.bloom.index.update.partition.path " +
		"hoodie.simple.index.update.partition.path hoodie.record.index.update.partition.path": only("true"),
	"hoodie.table.cdc.enabled hoodie.schema.on.read.enable hoodie.datasource.write.drop.partition.columns " +
		"hoodie.datasource.write.insert.drop.duplicates hoodie.sql.bulk.insert.enable hoodie.clustering.inline " +
		"hoodie.clustering.async.enabled hoodie.datasource.hive_sync.enable hoodie.datasource.meta.sync.enable " +
		"hoodie.datasource.write.keygenerator.consistent.logical.timestamp.enabled": only("false"),
}

var globalIndex = settings{setIndex: indexKeys, setKeyScope: job.KeyScopeTable}

// sparkTuning matches the options that change only how fast Spark gets its result.
var sparkTuning = regexp.MustCompile(`^spark\.|^hoodie\.(.*(parallelism|storage\.level|\.async|buffer\.\w+\.?\w*)$|` +
	`(memory|metadata|metrics|embed|filesystem|bloom|index\.bloom|simple\.index|markers|write\.markers|write\.executor|bulkinsert|` +
	`copyonwrite|logfile|consistency|common|archive\.merge|datasource\.hive_sync)\.|` +
	`parquet\.(block\.size|page\.size|compression\.ratio|dictionary\.enabled)$|commits\.archival\.batch$|` +
	`datasource\.(write\.row\.writer|compaction\.async)\.enable$|write\.complex\.keygen\.validation\.enable$)`)

// options holds optionTable by single key, in lower case.
var options = func() map[string]option {
	byKey := map[string]option{}
	for keys, o := range optionTable {
		for key := range strings.FieldsSeq(strings.ToLower(keys)) {
			byKey[key] = o
		}
	}
	return byKey
}()

var errOnlyTunesSpark = errors.New("this option only tunes Spark")

func readOption(key, value string) (settings, error) {
	key = strings.ToLower(key)
	if o := options[key]; o != nil {
		return o(strings.TrimSpace(value))
	}
	if sparkTuning.MatchString(key) {
		return nil, errOnlyTunesSpark
	}
	way := "remove it"
	if nearest, near := document.Nearest(key, slices.Sorted(maps.Keys(options))); near {
		way += ", unless you meant " + nearest
	}
	return nil, errors.New("this option is not one that Lakeferry honours, and ignoring it could change the result; " + way)
}

func timeKeys(name setting) string {
	return keygen.TimeOptionPrefix + string(name) + " hoodie.deltastreamer.keygen.timebased." + string(name)
}

func text(targets ...setting) option {
	return func(value string) (settings, error) {
		set := settings{}
		for _, name := range targets {
			set[name] = value
		}
		return set, nil
	}
}

func upper(name setting) option {
	return func(value string) (settings, error) { return settings{name: strings.ToUpper(value)}, nil }
}

func names(name setting) option {
	return func(value string) (settings, error) { return settings{name: joinNames(splitNames(value))}, nil }
}

func among(meanings map[string]settings) option {
	return func(value string) (settings, error) {
		for spelling, meaning := range meanings {
			if strings.EqualFold(value, spelling) {
				return meaning, nil
			}
		}
		return nil, fmt.Errorf("%.100q cannot be honoured; use %s, or remove the option", value, strings.Join(slices.Sorted(maps.Keys(meanings)), " or "))
	}
}

func oneOf(name setting, values ...string) option {
	meanings := map[string]settings{}
	for _, value := range values {
		meanings[value] = settings{name: value}
	}
	return among(meanings)
}

func only(value string) option { return among(map[string]settings{value: nil}) }

func number(name setting, least, most int, unit string) option {
	return func(value string) (settings, error) {
		n, err := strconv.Atoi(value)
		if err != nil || n < least || n > most {
			return nil, fmt.Errorf("%.80q is not a whole number from %d to %d", value, least, most)
		}
		return settings{name: strconv.Itoa(n) + unit}, nil
	}
}

func size(name setting, least job.ByteSize) option {
	return func(value string) (settings, error) {
		var bytes job.ByteSize
		if err := bytes.UnmarshalText([]byte(value)); err != nil || bytes < least || bytes > job.MaxFileSize {
			return nil, fmt.Errorf("%.80q is not a size from %s to %s", value, least, job.MaxFileSize)
		}
		return settings{name: strconv.FormatInt(int64(bytes), 10)}, nil
	}
}

func partitionOption(value string) (settings, error) { return partitionSettings(splitNames(value)) }

func partitionSettings(fields []string) (settings, error) {
	columns, types := hudi.SplitPartitionTypes(fields)
	for i, kind := range types {
		if kind != partitionSimple && kind != partitionTimed {
			return nil, fmt.Errorf("%.80q has an unknown type; write column:%s or column:%s", fields[i], partitionSimple, partitionTimed)
		}
	}
	return settings{setPartitionBy: joinNames(columns), setPartitionTypes: joinNames(types)}, nil
}

func generatorOption(value string) (settings, error) {
	generator, known := hudi.ParseKeyGenerator(value)
	if !known && value != "" {
		return nil, fmt.Errorf("the key generator %.200s is not one that Lakeferry can run; use Simple, Complex, Nonpartitioned, TimestampBased or Custom", value)
	}
	return settings{setKeyGenerator: string(generator)}, nil
}
