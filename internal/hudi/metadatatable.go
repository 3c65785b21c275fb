package hudi

import (
	"context"
	"maps"
)

const (
	metadataFolder       = ".hoodie/metadata"
	propMetadata         = "hoodie.table.metadata.partitions"
	propMetadataUnderway = propMetadata + ".inflight"
)

// cheapIndexes are the parts of a metadata table that Spark's next write rebuilds at little cost.
var cheapIndexes = []string{"files", "column_stats", "partition_stats", "bloom_filters"}

func (c Config) metadataPartitions() []string {
	return append(c.list(propMetadata), c.list(propMetadataUnderway)...)
}

// HasMetadataTable reports whether Spark keeps a metadata table, which a commit of ours drops.
func (c Config) HasMetadataTable() bool { return len(c.metadataPartitions()) > 0 }

// dropMetadataTable removes Spark's listing of the table's files. Hudi never notices that it is
// stale, so with it in place readers would miss our files and Spark would overwrite our changes.
func (t *Table) dropMetadataTable(ctx context.Context) error {
	// The properties go first: Spark copes with a folder they do not name, but not with the reverse.
	if t.Config.HasMetadataTable() {
		next := maps.Clone(t.Config)
		next[propMetadata], next[propMetadataUnderway] = "", ""
		if err := replaceConfig(ctx, t.Store, t.Config, next); err != nil {
			return err
		}
	}
	return t.Store.Remove(ctx, metadataFolder)
}
