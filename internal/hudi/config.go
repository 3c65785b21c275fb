package hudi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/magiconair/properties"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
)

const (
	configFile = ".hoodie/hoodie.properties"
	// configBackup stands in for configFile while that is being replaced.
	configBackup = configFile + ".backup"

	keyGeneratorPackage = "org.apache.hudi.keygen."
	eventTimePayload    = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
	commitTimePayload   = "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"
	eventTimeMerger     = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5"
	commitTimeMerger    = "ce9acb64-bde0-424c-9b91-f6ebba25356d"
	payloadMerger       = "00000000-0000-0000-0000-000000000000"
	eventTimeMode       = "EVENT_TIME_ORDERING"
	commitTimeMode      = "COMMIT_TIME_ORDERING"
)

// Keys of hoodie.properties.
const (
	propName            = "hoodie.table.name"
	propDatabase        = "hoodie.database.name"
	propType            = "hoodie.table.type"
	propVersion         = "hoodie.table.version"
	propKeyFields       = "hoodie.table.recordkey.fields"
	propPartitionFields = "hoodie.table.partition.fields"
	propPrecombine      = "hoodie.table.precombine.field"
	propOrderingFields  = "hoodie.table.ordering.fields"
	propKeyGenerator    = "hoodie.table.keygenerator.class"
	propKeyGeneratorID  = "hoodie.table.keygenerator.type"
	propPayload         = "hoodie.compaction.payload.class"
	propMergeMode       = "hoodie.record.merge.mode"
	propHiveStyle       = "hoodie.datasource.write.hive_style_partitioning"
	propURLEncode       = "hoodie.datasource.write.partitionpath.urlencode"
	propDropPartitions  = "hoodie.datasource.write.drop.partition.columns"
	propCreateSchema    = "hoodie.table.create.schema"
	propTimelineZone    = "hoodie.table.timeline.timezone"
	propBaseFormat      = "hoodie.table.base.file.format"
	propMetaFields      = "hoodie.populate.meta.fields"
	propMerger          = "hoodie.record.merge.strategy.id"
	propOldMerger       = "hoodie.compaction.record.merger.strategy"
	propLayout          = "hoodie.timeline.layout.version"
	propArchiveFolder   = "hoodie.archivelog.folder"
	propTimelineFolder  = "hoodie.timeline.path"
	propHistoryFolder   = "hoodie.timeline.history.path"
	propTypedPartitions = "hoodie.datasource.write.partitionpath.field"
	propKeyEncoding     = "hoodie.table.complex.keygenerator.encoding"
	propBareKeys        = "hoodie.write.complex.keygen.new.encoding"
)

// A TableType says whether updates rewrite base files or go to logs.
type TableType string

// The table types.
const (
	CopyOnWrite TableType = "COPY_ON_WRITE"
	MergeOnRead TableType = "MERGE_ON_READ"
)

// A KeyGenerator is the name of one of Hudi's key generator classes, without package or suffix.
type KeyGenerator string

// The key generators that can be written.
const (
	SimpleKeys         KeyGenerator = "Simple"
	ComplexKeys        KeyGenerator = "Complex"
	NonpartitionedKeys KeyGenerator = "Nonpartitioned"
	TimestampKeys      KeyGenerator = "TimestampBased"
	CustomKeys         KeyGenerator = "Custom"
)

// keyGeneratorIDs are the names that Hudi 1 stores instead of classes.
var keyGeneratorIDs = map[KeyGenerator]string{
	SimpleKeys: "SIMPLE", ComplexKeys: "COMPLEX", NonpartitionedKeys: "NON_PARTITION", TimestampKeys: "TIMESTAMP", CustomKeys: "CUSTOM",
}

// ParseKeyGenerator takes a class, with or without Hudi's package, or Hudi 1's name for one.
// For a generator that cannot be written it returns the name as it is, and false.
func ParseKeyGenerator(name string) (KeyGenerator, bool) {
	short := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(name, keyGeneratorPackage), "KeyGenerator"), "Avro")
	for generator, id := range keyGeneratorIDs {
		if strings.EqualFold(short, string(generator)) || strings.EqualFold(strings.TrimSuffix(name, "_AVRO"), id) {
			return generator, true
		}
	}
	return KeyGenerator(name), false
}

// Config is the content of hoodie.properties.
type Config map[string]string

// Name returns the table's name.
func (c Config) Name() string { return c[propName] }

// Version returns the table's format version.
func (c Config) Version() int {
	version, _ := strconv.Atoi(c[propVersion]) // the oldest tables, of version 0, store none
	return version
}

// TimelineLayout returns the folders of the active and the archived timeline, relative to the
// table, and whether they have the layout that came with version 8.
func (c Config) TimelineLayout() (folder, historyFolder string, v2 bool) {
	if c.Version() < 8 {
		return ".hoodie", path.Join(".hoodie", cmp.Or(c[propArchiveFolder], "archived")), false
	}
	folder = path.Join(".hoodie", cmp.Or(c[propTimelineFolder], "timeline"))
	return folder, path.Join(folder, cmp.Or(c[propHistoryFolder], "history")), true
}

// Type returns the table's type.
func (c Config) Type() TableType { return cmp.Or(TableType(c[propType]), CopyOnWrite) }

// KeyFields returns the columns of the record key.
func (c Config) KeyFields() []string { return c.list(propKeyFields) }

// PartitionFields returns the columns that partition the table.
func (c Config) PartitionFields() []string {
	names, _ := SplitPartitionTypes(c.list(propPartitionFields))
	return names
}

// PartitionTypes returns "simple" or "timestamp" for each partition field of a table with Custom
// keys, or nil if the table does not say.
func (c Config) PartitionTypes() []string {
	for _, key := range []string{propPartitionFields, propTypedPartitions} {
		if names, types := SplitPartitionTypes(c.list(key)); types != nil && slices.Equal(names, c.PartitionFields()) {
			return types
		}
	}
	return nil
}

// SplitPartitionTypes takes fields such as ts:timestamp apart. types is nil if no field has one.
func SplitPartitionTypes(fields []string) (names, types []string) {
	typed := false
	for _, field := range fields {
		name, kind, found := strings.Cut(field, ":")
		names, types, typed = append(names, name), append(types, cmp.Or(strings.ToLower(kind), "simple")), typed || found
	}
	if !typed {
		types = nil
	}
	return names, types
}

// Precombine returns the column whose larger value wins, or "".
func (c Config) Precombine() string { return cmp.Or(c[propOrderingFields], c[propPrecombine]) }

// HiveStyle reports whether a partition's folder is named field=value.
func (c Config) HiveStyle() bool { return c.enabled(propHiveStyle) }

// URLEncode reports whether partition values are escaped.
func (c Config) URLEncode() bool { return c.enabled(propURLEncode) }

// MergesByPrecombine reports whether readers let the larger precombine value win, not the later write.
func (c Config) MergesByPrecombine() bool {
	return c.Precombine() != "" && (c[propMergeMode] == eventTimeMode || c[propMergeMode] == "" && c[propPayload] == eventTimePayload)
}

// KeyGenerator returns the stored key generator, or the one Hudi would choose.
func (c Config) KeyGenerator() KeyGenerator {
	if name := cmp.Or(c[propKeyGenerator], c[propKeyGeneratorID]); name != "" {
		generator, _ := ParseKeyGenerator(name)
		return generator
	}
	switch partitions := len(c.PartitionFields()); {
	case partitions == 0:
		return NonpartitionedKeys
	case partitions == 1 && len(c.KeyFields()) == 1:
		return SimpleKeys
	}
	return ComplexKeys
}

// NamesKeyParts reports whether a key is spelled "id:1" rather than "1". Hudi's releases disagree on
// Complex keys of one field; unless the answer is certain, stored keys know better.
func (c Config) NamesKeyParts() (named, certain bool) {
	switch {
	case len(c.KeyFields()) > 1 || c.KeyGenerator() != ComplexKeys:
		return len(c.KeyFields()) > 1, true
	case c[propKeyEncoding] != "":
		return c[propKeyEncoding] != "VALUE_ONLY", true
	case c.Version() < 9 && c[propBareKeys] != "":
		return !c.enabled(propBareKeys), false
	}
	// Hudi 1.1 names the field, and is the first release to store ordering fields.
	return c.Version() >= 9 || c[propOrderingFields] != "", false
}

func (c Config) enabled(key string) bool { return strings.EqualFold(c[key], "true") }

func (c Config) list(key string) []string {
	return strings.FieldsFunc(c[key], func(r rune) bool { return r == ',' || r == ' ' })
}

func (c Config) encode() ([]byte, error) {
	p := properties.NewProperties()
	p.DisableExpansion, p.WriteSeparator = true, "="
	for _, key := range slices.Sorted(maps.Keys(c)) {
		p.MustSet(key, c[key])
	}
	// Asked for ISO-8859-1, the library still writes a letter such as é in UTF-8, so the escaping is ours.
	var text strings.Builder
	_, err := p.Write(&text, properties.UTF8)
	var content []byte
	for _, unit := range utf16.Encode([]rune(text.String())) {
		if unit <= unicode.MaxASCII {
			content = append(content, byte(unit))
		} else {
			content = fmt.Appendf(content, `\u%04X`, unit)
		}
	}
	return content, err
}

// readConfig fails with fs.ErrNotExist if there is no table.
func readConfig(ctx context.Context, store storage.Store) (Config, error) {
	content, err := storage.ReadFile(ctx, store, configFile)
	if errors.Is(err, fs.ErrNotExist) {
		content, err = storage.ReadFile(ctx, store, configBackup)
	}
	if err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}
	p, err := loader.LoadBytes(content)
	if err != nil || p.GetString(propName, "") == "" {
		return nil, failure.BadInput.Errorf("%s is damaged; restore it from a backup", storage.Display(store, configFile))
	}
	return p.Map(), nil
}

// replaceConfig swaps the properties in Hudi's own steps, after any of which readers find a whole file.
func replaceConfig(ctx context.Context, store storage.Store, old, next Config) error {
	put := func(name string, c Config) error {
		content, err := c.encode()
		if err != nil {
			return err
		}
		return storage.Publish(ctx, store, tempFolder, name, content)
	}
	if err := put(configBackup, old); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := store.Remove(ctx, configFile); err != nil {
		return err
	}
	if err := put(configFile, next); err != nil {
		return err
	}
	return store.Remove(ctx, configBackup)
}
