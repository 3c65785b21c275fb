package hudi

import (
	"cmp"
	"hash/crc32"
	"maps"
	"strconv"
	"strings"
)

// A Definition is what a new table is made from.
type Definition struct {
	Database, Name string
	// Version is 6 if left out, 8 or 9.
	Version                    int
	Type                       TableType
	KeyFields, PartitionFields []string
	// KeyGenerator is the one Hudi would choose if left out.
	KeyGenerator KeyGenerator
	// PartitionTypes holds "simple" or "timestamp" for each partition field of a table with Custom keys.
	PartitionTypes []string
	Precombine     string
	// Schema is Avro, without meta columns.
	Schema string
	// Properties are stored too, and override the defaults.
	Properties map[string]string
}

// NewConfig returns the properties of a new table, spelled as the first release of its version did.
func NewConfig(d Definition) Config {
	c := Config{
		propName: d.Name, propDatabase: d.Database, propType: string(d.Type), propVersion: strconv.Itoa(cmp.Or(d.Version, 6)),
		propKeyFields: strings.Join(d.KeyFields, ","), propPartitionFields: strings.Join(d.PartitionFields, ","),
		propCreateSchema: d.Schema, propBaseFormat: "PARQUET", propMetaFields: "true", propDropPartitions: "false",
		propHiveStyle: "false", propLayout: "1", propArchiveFolder: "archived",
		// Unescaped, a slash in a value could put one partition inside another, where no reader looks.
		propURLEncode: "true",
		// With local times, a writer in a zone further west would commit before our last commit.
		propTimelineZone: "UTC",

		"hoodie.table.checksum": strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(d.Database+"."+d.Name))), 10),
	}
	if c.Version() >= 8 {
		c[propLayout], c[propTimelineFolder], c[propHistoryFolder] = "2", "timeline", "history"
		c["hoodie.table.initial.version"] = c[propVersion]
	}
	if c.Version() >= 9 {
		c["hoodie.table.format"] = "native"
	}
	c.setMerging(d.Precombine)
	c.setKeyGenerator(cmp.Or(d.KeyGenerator, c.KeyGenerator()), d.PartitionTypes)
	maps.Copy(c, d.Properties)
	maps.DeleteFunc(c, func(_, value string) bool { return value == "" })
	return c
}

func (c Config) setMerging(precombine string) {
	mode, payload, merger := eventTimeMode, eventTimePayload, eventTimeMerger
	if precombine == "" {
		mode, payload, merger = commitTimeMode, commitTimePayload, commitTimeMerger
	}
	switch c.Version() {
	case 6:
		// Hudi 0.15 keeps the larger precombine value only if it finds the first three of these.
		c[propPrecombine], c["hoodie.payload.ordering.field"], c[propPayload], c[propOldMerger] = precombine, precombine, payload, eventTimeMerger
	case 8:
		c[propPrecombine], c[propMergeMode], c[propPayload], c[propMerger] = precombine, mode, payload, merger
	default:
		c[propOrderingFields], c[propMergeMode] = precombine, mode
	}
}

func (c Config) setKeyGenerator(generator KeyGenerator, partitionTypes []string) {
	typedKey := propPartitionFields
	if c.Version() >= 8 {
		c[propKeyGeneratorID] = keyGeneratorIDs[generator]
	} else {
		// Hudi 0.15 cannot read a table whose own list of partition fields has types.
		c[propKeyGenerator], typedKey = keyGeneratorPackage+string(generator)+"KeyGenerator", propTypedPartitions
	}
	if generator == CustomKeys {
		fields := c.PartitionFields()
		for i, kind := range partitionTypes {
			fields[i] += ":" + kind
		}
		c[typedKey] = strings.Join(fields, ",")
	}
	if generator != ComplexKeys || len(c.KeyFields()) > 1 {
		return
	}
	c[propKeyEncoding] = "FIELD_PREFIXED"
	if c.Version() < 9 {
		// Hudi 1.1 otherwise refuses to write, for fear of the two spellings.
		c["hoodie.write.complex.keygen.validation.enable"] = "false"
	}
	if c.Version() == 6 {
		// Hudi 0.15 spells such a key "1", and table version 9 "id:1". These make Hudi 1.1 agree with
		// 0.15 and keep it from upgrading the table, after which it would double every row it updates.
		c[propKeyEncoding], c[propBareKeys] = "VALUE_ONLY", "true"
		c["hoodie.write.table.version"], c["hoodie.write.auto.upgrade"] = "6", "false"
	}
}
