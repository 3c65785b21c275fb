package hudi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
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

	tableVersion = "6"

	keyGeneratorPackage = "org.apache.hudi.keygen."
	eventTimePayload    = "org.apache.hudi.common.model.DefaultHoodieRecordPayload"
	commitTimePayload   = "org.apache.hudi.common.model.OverwriteWithLatestAvroPayload"
	eventTimeMerger     = "eeb8d96f-b1e4-49fd-bbf8-28ac514178e5"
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
)

// Config is the content of hoodie.properties.
type Config map[string]string

// A Definition is what a new table is made from.
type Definition struct {
	Database, Name             string
	Type                       TableType
	KeyFields, PartitionFields []string
	Precombine                 string
	// Schema is Avro, without meta columns.
	Schema string
}

// NewConfig returns the properties of a new table.
func NewConfig(d Definition) Config {
	c := Config{
		propName: d.Name, propDatabase: d.Database, propType: string(d.Type), propVersion: tableVersion,
		propKeyFields: strings.Join(d.KeyFields, ","), propPartitionFields: strings.Join(d.PartitionFields, ","),
		propCreateSchema: d.Schema, propBaseFormat: "PARQUET", propMetaFields: "true", propDropPartitions: "false",
		propHiveStyle: "false",
		// Unescaped, a slash in a value could put one partition inside another, where no reader looks.
		propURLEncode: "true",
		// With local times, a writer in a zone further west would commit before our last commit.
		propTimelineZone: "UTC",
		// Hudi 0.15 keeps the larger precombine value only if it finds all three of these.
		propPrecombine: d.Precombine, "hoodie.payload.ordering.field": d.Precombine, propPayload: eventTimePayload,

		"hoodie.compaction.record.merger.strategy": eventTimeMerger,
		"hoodie.timeline.layout.version":           "1",
		"hoodie.archivelog.folder":                 "archived",
		"hoodie.table.checksum":                    strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(d.Database+"."+d.Name))), 10),
	}
	if d.Precombine == "" {
		c[propPayload] = commitTimePayload
	}
	c[propKeyGenerator] = keyGeneratorPackage + string(c.KeyGenerator()) + "KeyGenerator"
	if c.KeyGenerator() == ComplexKeys && len(d.KeyFields) == 1 {
		// Hudi 0.15 spells such a key "1", and table version 9 "id:1". These make Hudi 1.1 agree with
		// 0.15 and keep it from upgrading the table, after which it would double every row it updates.
		c["hoodie.write.complex.keygen.new.encoding"], c["hoodie.write.complex.keygen.validation.enable"] = "true", "false"
		c["hoodie.write.table.version"], c["hoodie.write.auto.upgrade"] = tableVersion, "false"
	}
	maps.DeleteFunc(c, func(_, value string) bool { return value == "" })
	return c
}

// Name returns the table's name.
func (c Config) Name() string { return c[propName] }

// Version returns the table's format version.
func (c Config) Version() string { return cmp.Or(c[propVersion], "0") }

// Type returns the table's type.
func (c Config) Type() TableType { return cmp.Or(TableType(c[propType]), CopyOnWrite) }

// KeyFields returns the columns of the record key.
func (c Config) KeyFields() []string { return c.list(propKeyFields) }

// PartitionFields returns the columns that partition the table.
func (c Config) PartitionFields() []string { return c.list(propPartitionFields) }

// Precombine returns the column whose larger value wins, or "".
func (c Config) Precombine() string { return cmp.Or(c[propOrderingFields], c[propPrecombine]) }

// HiveStyle reports whether a partition's folder is named field=value.
func (c Config) HiveStyle() bool { return c.enabled(propHiveStyle) }

// URLEncode reports whether partition values are escaped.
func (c Config) URLEncode() bool { return c.enabled(propURLEncode) }

// MergesByPrecombine reports whether readers let the larger precombine value win, not the later write.
func (c Config) MergesByPrecombine() bool {
	return c.Precombine() != "" && (c[propMergeMode] == "EVENT_TIME_ORDERING" || c[propMergeMode] == "" && c[propPayload] == eventTimePayload)
}

// KeyGenerator returns the stored key generator, or the one Hudi would choose.
func (c Config) KeyGenerator() KeyGenerator {
	if class := c[propKeyGenerator]; class != "" {
		if name, builtIn := strings.CutPrefix(class, keyGeneratorPackage); builtIn {
			return KeyGenerator(strings.TrimSuffix(strings.TrimSuffix(name, "KeyGenerator"), "Avro"))
		}
		return KeyGenerator(class)
	}
	if id := strings.TrimSuffix(c[propKeyGeneratorID], "_AVRO"); id != "" {
		known := map[string]KeyGenerator{"SIMPLE": SimpleKeys, "COMPLEX": ComplexKeys, "NON_PARTITION": NonpartitionedKeys}
		return cmp.Or(known[id], KeyGenerator(id))
	}
	switch partitions := len(c.PartitionFields()); {
	case partitions == 0:
		return NonpartitionedKeys
	case partitions == 1 && len(c.KeyFields()) == 1:
		return SimpleKeys
	}
	return ComplexKeys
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
