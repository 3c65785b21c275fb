package hudi

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/job"
)

// A setting is one thing about a table that a job field, an option or a stored property can state.
type setting string

// Settings that are fixed when a table is made.
const (
	setTable          setting = "table"
	setDatabase       setting = "database"
	setType           setting = "type"
	setVersion        setting = "tableVersion"
	setPrimaryKey     setting = "primaryKey"
	setPrecombine     setting = "precombine"
	setLaterWins      setting = "laterWins"
	setPartitionBy    setting = "partitionBy"
	setPartitionTypes setting = "partitionTypes"
	setKeyGenerator   setting = "keyGenerator"
	setBareKeys       setting = "bareKeys"
	setKeyScope       setting = "keyScope"
	setHiveStyle      setting = "hiveStyle"
	setURLEncode      setting = "urlEncode"
	setIndex          setting = "index"
	setBuckets        setting = "buckets"
	setBucketFields   setting = "bucketFields"
	// These are named as Hudi's options are, after their prefix.
	setTimeType   setting = "timestamp.type"
	setTimeUnit   setting = "timestamp.scalar.time.unit"
	setTimeInput  setting = "input.dateformat"
	setTimeOutput setting = "output.dateformat"
	setInputZone  setting = "input.timezone"
	setOutputZone setting = "output.timezone"
)

// Settings that a later job may override for its run.
const (
	setFileSize      setting = "targetFileSize"
	setSmallFile     setting = "smallFileLimit"
	setCodec         setting = "codec"
	setCompactInline setting = "compact.inline"
	setPlanInline    setting = "compact.schedule"
	setCompactAfter  setting = "compact.after"
	setClean         setting = "clean.automatic"
	setCleanPolicy   setting = "clean.policy"
	setRetainCommits setting = "retainCommits"
	setRetainFor     setting = "retainFor"
	setArchive       setting = "archive.automatic"
	setArchiveMin    setting = "archive.min"
	setArchiveMax    setting = "archive.max"
)

var (
	timeSettings   = []setting{setTimeType, setTimeUnit, setTimeInput, setTimeOutput, setInputZone, setOutputZone}
	tuningSettings = []setting{
		setFileSize, setSmallFile, setCodec, setCompactInline, setPlanInline, setCompactAfter,
		setClean, setCleanPolicy, setRetainCommits, setRetainFor, setArchive, setArchiveMin, setArchiveMax,
	}
)

// Values of some settings.
const (
	indexBuckets    = "BUCKET"
	indexKeys       = "another index"
	partitionSimple = "simple"
	partitionTimed  = "timestamp"
	keepByHours     = "KEEP_LATEST_BY_HOURS"
)

// ownPrefix begins the properties that Hudi does not know. Our settings are stored under it because
// Spark aborts when a hoodie.* option it is given differs from a stored one.
const ownPrefix = "lakeferry."

// settings holds values in one spelling each. A setting that is not stated is empty.
type settings map[setting]string

func (s settings) list(name setting) []string { return splitNames(s[name]) }

func (s settings) number(name setting) int {
	n, _ := strconv.Atoi(s[name]) // 0 if not stated
	return n
}

// layered returns each setting from the first layer that states it.
func layered(layers ...settings) settings {
	all := settings{}
	for _, layer := range layers {
		for name, value := range layer {
			all[name] = cmp.Or(all[name], value)
		}
	}
	return all
}

func splitNames(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func joinNames(names []string) string { return strings.Join(names, ",") }

// same reports whether two values of a setting mean the same.
func (name setting) same(a, b string) bool {
	switch name {
	case setPrimaryKey, setPrecombine, setPartitionBy, setBucketFields:
		return slices.EqualFunc(splitNames(a), splitNames(b), func(a, b string) bool { return schema.FoldName(a) == schema.FoldName(b) })
	case setRetainFor:
		first, _ := job.ParseDuration(a)
		second, _ := job.ParseDuration(b)
		return first == second
	default:
		return a == b
	}
}

// choices are what a job and its link state.
type choices struct {
	// kept go into a new table's properties. job is those, under what writeOptions state.
	kept, job settings
	link      settings
	// fields holds the job field that states each of job.
	fields map[setting]string
	notes  []string
}

// field returns the job field to blame for a setting.
func (c choices) field(name setting) string {
	if field := c.fields[name]; field != "" {
		return field
	}
	if slices.Contains([]setting{setPrimaryKey, setPrecombine, setPartitionBy, setKeyGenerator, setKeyScope, setArchiveMax}, name) {
		return fieldPrefix + string(name)
	}
	return fieldPrefix + "options"
}

func readChoices(spec job.Hudi, linkOptions map[string]string) (choices, error) {
	c := choices{job: settings{}, fields: map[setting]string{}}
	if err := c.addFields(spec); err != nil {
		return c, err
	}
	if err := c.addOptions(fieldPrefix+"options.", spec.Options); err != nil {
		return c, err
	}
	c.kept = maps.Clone(c.job)
	if err := c.addOptions(fieldPrefix+"writeOptions.", spec.WriteOptions); err != nil {
		return c, err
	}
	link := choices{job: settings{}, fields: map[setting]string{}}
	if err := link.addOptions("", linkOptions); err != nil {
		var fault *failure.Error
		errors.As(err, &fault)
		return c, failure.InField(fieldPrefix+"link", "in the link's options, %s: %v", fault.Field, errors.Unwrap(fault))
	}
	c.link, c.notes = link.job, append(c.notes, link.notes...)
	return c, nil
}

func (c *choices) addFields(spec job.Hudi) error {
	count := func(n int) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n)
	}
	generator, err := generatorOption(spec.KeyGenerator)
	if err != nil {
		return failure.InField(c.field(setKeyGenerator), "%v", err)
	}
	partitions, err := partitionSettings(spec.PartitionBy)
	if err != nil {
		return failure.InField(c.field(setPartitionBy), "%v", err)
	}
	for name, value := range layered(generator, partitions, settings{
		setTable: spec.Table, setDatabase: spec.Database, setType: spec.Type, setVersion: count(spec.TableVersion),
		setPrimaryKey: joinNames(spec.PrimaryKey), setPrecombine: spec.Precombine, setKeyScope: spec.KeyScope,
		setFileSize: count(int(spec.TargetFileSize)), setRetainCommits: count(spec.RetainCommits), setRetainFor: spec.RetainFor,
		setArchiveMin: count(spec.Archive.Min), setArchiveMax: count(spec.Archive.Max),
	}) {
		if value != "" {
			c.job[name], c.fields[name] = value, fieldPrefix+string(name)
		}
	}
	if partitions[setPartitionTypes] != "" {
		c.fields[setPartitionTypes] = c.fields[setPartitionBy]
	}
	return nil
}

func (c *choices) addOptions(prefix string, stated map[string]string) error {
	var passedOver []string
	for _, key := range slices.Sorted(maps.Keys(stated)) {
		meaning, err := readOption(key, stated[key])
		if errors.Is(err, errOnlyTunesSpark) {
			passedOver = append(passedOver, key)
		} else if err != nil {
			return failure.InField(prefix+key, "%v", err)
		}
		for name, value := range meaning {
			if value == "" {
				continue
			}
			earlier := c.fields[name]
			// writeOptions may tune one run otherwise than the table's options do.
			overrides := slices.Contains(tuningSettings, name) && strings.HasPrefix(earlier, fieldPrefix+"options.") && !strings.HasPrefix(earlier, prefix)
			if earlier != "" && !overrides && !name.same(value, c.job[name]) {
				return failure.InField(prefix+key, "this says %.80s, but %s says %.80s; keep one of the two", value, earlier, c.job[name])
			}
			c.job[name], c.fields[name] = value, prefix+key
		}
	}
	if len(passedOver) > 0 {
		c.notes = append(c.notes, fmt.Sprintf("Options that only tune Spark are passed over: %s.", listNames(passedOver)))
	}
	return nil
}

// isOurs reports whether Lakeferry made the table, whose properties then hold all that is fixed.
func isOurs(config hudi.Config) bool { return config[ownPrefix+string(setVersion)] != "" }

// storedSettings returns what a table's properties state.
func storedSettings(config hudi.Config) settings {
	stored := settings{
		setType: TypeName(config.Type()), setPrimaryKey: joinNames(config.KeyFields()), setPrecombine: config.Precombine(),
		setPartitionBy: joinNames(config.PartitionFields()), setPartitionTypes: joinNames(config.PartitionTypes()),
		setKeyGenerator: string(config.KeyGenerator()),
		setHiveStyle:    strconv.FormatBool(config.HiveStyle()), setURLEncode: strconv.FormatBool(config.URLEncode()),
	}
	for _, name := range append([]setting{setKeyScope}, tuningSettings...) {
		stored[name] = config[ownPrefix+string(name)]
	}
	// Hudi lets the one zone override the two, so it comes first.
	keys := append(strings.Fields(timeKeys("timezone")), optionIndex, optionBuckets, optionBucketFields)
	for _, name := range timeSettings {
		keys = append(keys, strings.Fields(timeKeys(name))...)
	}
	for _, key := range keys {
		if meaning, err := readOption(key, config[key]); err == nil {
			stored = layered(stored, meaning)
		}
	}
	if isOurs(config) {
		stored[setIndex] = cmp.Or(stored[setIndex], indexKeys)
	}
	return stored
}
