package hudi

import (
	"cmp"
	"path"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/job"
)

// defaultBuckets is Spark's.
const defaultBuckets = "256"

func (s *Sink) tableName() string { return cmp.Or(s.choices.job[setTable], path.Base(s.URL())) }

// newConfig returns the properties of the table that the job would create.
func (s *Sink) newConfig(tableSchema *avro.Schema) (hudi.Config, error) {
	set, columns := layered(s.choices.job, s.choices.link), tableSchema.Fields()
	if set[setPrimaryKey] == "" {
		return nil, failure.InField(s.choices.field(setPrimaryKey), "a new table needs the columns that identify a row; choose among %s", listNames(schema.Names(columns)))
	}
	if len(set.list(setPrecombine)) > 1 {
		return nil, failure.InField(s.choices.field(setPrecombine), "rows can be ordered by one column only; choose one")
	}
	if set[setPartitionTypes] != "" {
		set[setKeyGenerator] = cmp.Or(set[setKeyGenerator], string(hudi.CustomKeys))
	}
	// The properties spell each column as the schema does.
	for _, name := range []setting{setPrimaryKey, setPartitionBy, setPrecombine, setBucketFields} {
		positions, err := s.findColumns(set, name, columns)
		if err != nil {
			return nil, err
		}
		set[name] = joinNames(namesAt(columns, positions))
	}
	if set[setKeyGenerator] == string(hudi.CustomKeys) && set[setPartitionTypes] == "" {
		set[setPartitionTypes] = joinNames(slices.Repeat([]string{partitionSimple}, len(set.list(setPartitionBy))))
	}
	if err := cmp.Or(s.checkGenerator(set), s.checkScope(set)); err != nil {
		return nil, err
	}
	properties, err := s.newProperties(set, columns)
	return hudi.NewConfig(hudi.Definition{
		Database: set[setDatabase], Name: s.tableName(), Version: set.number(setVersion), Type: tableTypes[set[setType]],
		KeyFields: set.list(setPrimaryKey), PartitionFields: set.list(setPartitionBy), PartitionTypes: set.list(setPartitionTypes),
		KeyGenerator: hudi.KeyGenerator(set[setKeyGenerator]), Precombine: set[setPrecombine], Schema: tableSchema.String(), Properties: properties,
	}), err
}

// checkGenerator refuses a key generator that Hudi would not run on these fields.
func (s *Sink) checkGenerator(set settings) error {
	keys, partitions := len(set.list(setPrimaryKey)), len(set.list(setPartitionBy))
	needs := ""
	switch generator := hudi.KeyGenerator(set[setKeyGenerator]); {
	case generator != hudi.CustomKeys && set[setPartitionTypes] != "":
		needs = "partition columns without a type"
	case (generator == hudi.SimpleKeys || generator == hudi.TimestampKeys) && (keys != 1 || partitions != 1):
		needs = "one key column and one partition column"
	case generator == hudi.NonpartitionedKeys && partitions > 0:
		needs = "no partition column"
	case generator == hudi.CustomKeys && partitions == 0:
		needs = "at least one partition column"
	default:
		return nil
	}
	return failure.InField(s.choices.field(setKeyGenerator), "the %s key generator takes %s; choose another, or leave it out to get one that fits", set[setKeyGenerator], needs)
}

func (s *Sink) checkScope(set settings) error {
	if column := partitionOutsideKey(set); column != "" && set[setKeyScope] == "" {
		return failure.InField(s.choices.field(setKeyScope), "say what a row whose %s changes should do: with keyScope: %s it moves, since a key is unique in the whole table; "+
			"with keyScope: %s it becomes a second row, since a key is unique only within its partition", column, job.KeyScopeTable, job.KeyScopePartition)
	}
	return nil
}

// partitionOutsideKey returns a column by which a key can change its partition, if there is one.
func partitionOutsideKey(set settings) string {
	for _, name := range set.list(setPartitionBy) {
		if !slices.Contains(set.list(setPrimaryKey), name) {
			return name
		}
	}
	return ""
}

// newProperties returns what a new table stores beside its [hudi.Definition]. What decides where a
// row goes is stored under Hudi's names, so that Spark follows it too, or aborts.
func (s *Sink) newProperties(set settings, columns []arrow.Field) (map[string]string, error) {
	properties := map[string]string{ownPrefix + string(setVersion): cmp.Or(set[setVersion], "6")}
	kept := layered(s.choices.kept, s.choices.link)
	for _, name := range tuningSettings {
		properties[ownPrefix+string(name)] = kept[name]
	}
	if partitionOutsideKey(set) != "" {
		properties[ownPrefix+string(setKeyScope)] = set[setKeyScope]
	}
	timed := timedColumns(set, columns)
	properties[optionHiveStyle] = cmp.Or(set[setHiveStyle], "false")
	// The slashes of a time's pattern are meant as folders, but beside another column Spark cannot parse those.
	properties[optionURLEncode] = cmp.Or(set[setURLEncode], strconv.FormatBool(len(timed) == 0 || len(set.list(setPartitionBy)) > 1))
	if len(timed) > 0 {
		s.completeTime(set, columns[timed[0]].Type)
	}
	for _, name := range timeSettings {
		if len(timed) > 0 {
			properties[keygen.TimeOptionPrefix+string(name)] = set[name]
		} else if s.choices.job[name] != "" {
			return nil, failure.InField(s.choices.field(name), "no partition column is a time; set keyGenerator: TimestampBased, or write one in partitionBy as column:timestamp")
		}
	}
	if set[setIndex] == indexBuckets {
		properties[optionIndex], properties[optionBuckets] = indexBuckets, cmp.Or(set[setBuckets], defaultBuckets)
		properties[optionBucketFields] = cmp.Or(set[setBucketFields], set[setPrimaryKey])
	}
	return properties, nil
}
