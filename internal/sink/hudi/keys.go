package hudi

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/schema"
)

// keySpec says how the table spells keys and partitions, as far as its properties and the job tell.
func (s *Sink) keySpec(config hudi.Config, set settings, columns []arrow.Field) (spec keygen.Spec, err error) {
	spec = keygen.Spec{HiveStyle: config.HiveStyle(), URLEncode: config.URLEncode()}
	if spec.Key, err = s.findColumns(set, setPrimaryKey, columns); err != nil {
		return spec, err
	}
	var certain bool
	if spec.NameKeyParts, certain = config.NamesKeyParts(); set[setBareKeys] != "" && config.KeyGenerator() == hudi.ComplexKeys && len(spec.Key) == 1 {
		named := set[setBareKeys] == "false"
		if certain && named != spec.NameKeyParts {
			return spec, failure.InField(s.choices.field(setBareKeys), "this table spells its keys the other way; remove the option")
		}
		spec.NameKeyParts = named
	}
	if config.KeyGenerator() != hudi.NonpartitionedKeys {
		if err := s.addPartitions(&spec, set, columns); err != nil {
			return spec, err
		}
	}
	if isOurs(config) && !spec.URLEncode {
		// A value with a slash could put one partition inside another, where no reader looks.
		spec.Depth = len(spec.Partition) + len(spec.Timed)*strings.Count(spec.Time.Output, "/")
	}
	return spec, s.addBuckets(&spec, set, columns)
}

func (s *Sink) addPartitions(spec *keygen.Spec, set settings, columns []arrow.Field) (err error) {
	if spec.Partition, err = s.findColumns(set, setPartitionBy, columns); err != nil {
		return err
	}
	if set[setKeyGenerator] == string(hudi.CustomKeys) && len(set.list(setPartitionTypes)) != len(spec.Partition) {
		return failure.InField(s.choices.field(setPartitionBy), "the table has Custom keys, but does not store the types of its partition columns %s; "+
			"state them as its writer does, each as column:%s or column:%s", set[setPartitionBy], partitionSimple, partitionTimed)
	}
	if spec.Timed = timedColumns(set, columns); spec.Timed == nil {
		return nil
	}
	s.completeTime(set, columns[spec.Timed[0]].Type)
	spec.Time = keygen.TimeFormat{
		Type: set[setTimeType], Unit: set[setTimeUnit], Input: set[setTimeInput], Output: set[setTimeOutput],
		InputZone: set[setInputZone], OutputZone: set[setOutputZone],
	}
	for _, i := range spec.Timed {
		if err := spec.Time.Check(columns[i].Type); err != nil {
			return failure.InField(fieldPrefix+"options", "to partition by the time in %s: %v", columns[i].Name, err)
		}
	}
	return nil
}

// timedColumns returns the positions of the partition columns that are formatted as times.
func timedColumns(set settings, columns []arrow.Field) (positions []int) {
	types := set.list(setPartitionTypes)
	for i, name := range set.list(setPartitionBy) {
		switch generator := hudi.KeyGenerator(set[setKeyGenerator]); {
		case generator == hudi.TimestampKeys, generator == hudi.CustomKeys && i < len(types) && types[i] == partitionTimed:
			positions = append(positions, schema.Find(columns, name))
		}
	}
	return positions
}

// completeTime fills in the settings of a time partition that follow from its column and the job.
func (s *Sink) completeTime(set settings, t arrow.DataType) {
	zone := cmp.Or(s.Timezone, "UTC")
	if t.ID() == arrow.DATE32 {
		zone = "UTC" // Hudi takes a date for its midnight there
	}
	set[setOutputZone] = cmp.Or(set[setOutputZone], set[setInputZone], zone)
	set[setInputZone] = cmp.Or(set[setInputZone], zone)
	if set[setTimeType] == "" {
		if t.ID() == arrow.STRING {
			set[setTimeType] = "DATE_STRING"
		} else if unit := map[arrow.Type]string{arrow.DATE32: "DAYS", arrow.TIMESTAMP: "MICROSECONDS"}[t.ID()]; unit != "" {
			set[setTimeType], set[setTimeUnit] = "SCALAR", cmp.Or(set[setTimeUnit], unit)
		}
	}
}

func (s *Sink) addBuckets(spec *keygen.Spec, set settings, columns []arrow.Field) error {
	if set[setIndex] == indexKeys && set[setBuckets] != "" {
		return failure.InField(s.choices.field(setBuckets), "this applies only to a table made with %s: %s; remove it", optionIndex, indexBuckets)
	}
	if spec.Buckets = set.number(setBuckets); spec.Buckets == 0 {
		if set[setIndex] == indexBuckets {
			return errUnknownBuckets
		}
		return nil
	}
	hashed, err := s.findColumns(set, setBucketFields, columns)
	for _, i := range hashed {
		if !slices.Contains(spec.Key, i) {
			return failure.InField(s.choices.field(setBucketFields), "the column %q is not part of the primary key; hash only columns that are", columns[i].Name)
		}
	}
	spec.KeyNames, spec.BucketFields = namesAt(columns, spec.Key), namesAt(columns, hashed)
	return err
}

var errUnknownBuckets = failure.InField(fieldPrefix+"options", "the table has a bucket index, but does not store the number of buckets; "+
	"set %s as its writer does, and %s if that is not the whole key", optionBuckets, optionBucketFields)
