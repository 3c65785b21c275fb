package hudi

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
)

func TestEveryVersionStoresItsDefinition(t *testing.T) {
	for version, spelling := range map[int]Config{
		6: {propPrecombine: "at", "hoodie.payload.ordering.field": "at", propPayload: eventTimePayload, propMergeMode: "", propLayout: "1",
			propKeyGenerator: "org.apache.hudi.keygen.CustomKeyGenerator", propPartitionFields: "city,at"},
		8: {propPrecombine: "at", propPayload: eventTimePayload, propMerger: eventTimeMerger, propLayout: "2", propKeyGeneratorID: "CUSTOM"},
		9: {propOrderingFields: "at", propPrecombine: "", propPayload: "", propMergeMode: eventTimeMode, propPartitionFields: "city:simple,at:timestamp"},
	} {
		store := storage.Local(t.TempDir())
		_, err := Create(t.Context(), store, NewConfig(Definition{
			Database: "default", Name: "v6_nonpartitioned", Version: version, Type: MergeOnRead, KeyFields: []string{"id"}, Precombine: "at",
			PartitionFields: []string{"city", "at"}, PartitionTypes: []string{"simple", "timestamp"}, KeyGenerator: CustomKeys,
			Properties: map[string]string{"lakeferry.note": "é: a=b"},
		}))
		require.NoError(t, err)
		table, err := Open(t.Context(), store)
		require.NoError(t, err)
		require.NoError(t, table.CheckWritable(t.Context(), false))
		c := table.Config
		maps.Copy(spelling, Config{"hoodie.table.checksum": "1363530505", "lakeferry.note": "é: a=b"})
		for key, want := range spelling {
			assert.Equal(t, want, c[key], "%s of version %d", key, version)
		}
		assert.Equal(t, version, c.Version())
		assert.Equal(t, CustomKeys, c.KeyGenerator())
		assert.Equal(t, []string{"city", "at"}, c.PartitionFields())
		assert.Equal(t, []string{"simple", "timestamp"}, c.PartitionTypes())
		assert.True(t, c.MergesByPrecombine())
	}
}

func TestTimelineLayoutObeysTheFolderKeys(t *testing.T) {
	layout := func(c Config) []any {
		folder, history, v2 := c.TimelineLayout()
		return []any{folder, history, v2}
	}
	assert.Equal(t, []any{".hoodie", ".hoodie/history", false}, layout(Config{propVersion: "6", propArchiveFolder: "history", propTimelineFolder: "timeline"}))
	assert.Equal(t, []any{".hoodie/timeline", ".hoodie/timeline/history", true}, layout(Config{propVersion: "9", propArchiveFolder: "archived"}))
}

func TestSpellingOfAComplexKeyOfOneField(t *testing.T) {
	for version, want := range map[int]bool{6: false, 8: true, 9: true} {
		c := NewConfig(Definition{Name: "t", Version: version, KeyFields: []string{"id"}, PartitionFields: []string{"a", "b"}})
		named, certain := c.NamesKeyParts()
		assert.Equal(t, want, named, version)
		assert.True(t, certain)
		assert.Equal(t, version == 6, c["hoodie.write.auto.upgrade"] == "false")
	}
	_, certain := Config{propVersion: "9", propKeyFields: "id", propKeyGeneratorID: "COMPLEX_AVRO"}.NamesKeyParts()
	assert.False(t, certain)
}

func TestUnsupportedTablesAreRefusedByName(t *testing.T) {
	refusal := func(properties map[string]string, file string, dropIndexes bool) error {
		folder := t.TempDir()
		store := storage.Local(folder)
		_, err := Create(t.Context(), store, NewConfig(Definition{Name: "t", KeyFields: []string{"id"}, Properties: properties}))
		require.NoError(t, err)
		require.NoError(t, os.MkdirAll(filepath.Join(folder, ".hoodie", file), 0o750))
		table, err := Open(t.Context(), store)
		if err != nil {
			return err
		}
		return table.CheckWritable(t.Context(), dropIndexes)
	}
	for _, c := range []struct{ key, value, file, want string }{
		{key: propVersion, value: "5", want: "table version 5"},
		{key: propVersion, value: "10", want: "table version 10"},
		{key: propBaseFormat, value: "ORC", want: "ORC base files"},
		{key: "hoodie.bootstrap.base.path", value: "/old", want: "bootstrapped"},
		{key: propMetaFields, value: "false", want: propMetaFields},
		{key: propDropPartitions, value: "true", want: propDropPartitions},
		{key: propPayload, value: "com.example.Payload", want: "com.example.Payload"},
		{key: propMergeMode, value: "CUSTOM", want: "merge mode CUSTOM"},
		{key: propMerger, value: "1234", want: "merger 1234"},
		{key: propPartialUpdates, value: "IGNORE_DEFAULTS", want: "partial update"},
		{key: propOrderingFields, value: "a,b", want: "several ordering fields"},
		{key: propKeyGenerator, value: "com.example.SimpleKeyGenerator", want: "com.example.SimpleKeyGenerator"},
		{key: "hoodie.table.cdc.enabled", value: "true", want: "change data capture"},
		{key: propMetadataUnderway, value: "files,record_index", want: "dropIndexes"},
		{file: ".schema/1.schemacommit", want: "schema on read"},
		{file: ".bucket_index/consistent_hashing_metadata/a", want: "consistent-hashing"},
	} {
		err := refusal(map[string]string{c.key: c.value}, c.file, false)
		assert.ErrorContains(t, err, c.want)
		assert.Equal(t, failure.BadInput, failure.KindOf(err))
	}
	assert.NoError(t, refusal(map[string]string{propMetadata: "files,record_index"}, "", true))
}
