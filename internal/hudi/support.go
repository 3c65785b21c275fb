package hudi

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/failure"
)

const (
	propPartialUpdates = "hoodie.table.partial.update.mode"
	propDeleteKey      = "hoodie.record.merge.property.hoodie.payload.delete.field"
)

// Unsupported returns the error that refuses to read or write the table because of a feature it has.
func (t *Table) Unsupported(verb, feature string) error {
	return failure.BadInput.Errorf("%s has %s, which Lakeferry cannot %s; it is untouched, so use Spark for it", t, feature, verb)
}

// unreadable names a feature of the table that would make us read it wrongly, if it has one.
func (c Config) unreadable() string {
	switch merger := cmp.Or(c[propMerger], c[propOldMerger]); {
	case !slices.Contains([]int{6, 8, 9}, c.Version()):
		return "table version " + cmp.Or(c[propVersion], "0")
	case !strings.EqualFold(cmp.Or(c["hoodie.table.format"], "native"), "native"):
		return "the table format " + c["hoodie.table.format"]
	case c.enabled("hoodie.table.multiple.base.file.formats.enable"):
		return "base files of several formats"
	case cmp.Or(c[propBaseFormat], "PARQUET") != "PARQUET":
		return c[propBaseFormat] + " base files"
	case c["hoodie.bootstrap.base.path"] != "":
		return "bootstrapped files"
	case strings.EqualFold(c[propMetaFields], "false"):
		return propMetaFields + "=false"
	case c.enabled(propDropPartitions):
		return propDropPartitions + "=true"
	case !slices.Contains([]string{"", eventTimePayload, commitTimePayload}, c[propPayload]):
		return "the payload class " + c[propPayload]
	case !slices.Contains([]string{"", eventTimeMode, commitTimeMode}, c[propMergeMode]):
		return "the merge mode " + c[propMergeMode]
	case !slices.Contains([]string{"", eventTimeMerger, commitTimeMerger, payloadMerger}, merger):
		return "the record merger " + merger
	case cmp.Or(c[propPartialUpdates], "NONE") != "NONE":
		return "the partial update mode " + c[propPartialUpdates]
	case c[propDeleteKey] != "":
		return "deletes marked by the column " + c[propDeleteKey]
	case strings.Contains(c.Precombine(), ","):
		return "several ordering fields"
	}
	return ""
}

// CheckWritable refuses a table that a write of ours would damage. dropIndexes allows the loss of
// indexes that are costly to rebuild.
func (t *Table) CheckWritable(ctx context.Context, dropIndexes bool) error {
	c := t.Config
	switch generator := c.KeyGenerator(); {
	case keyGeneratorIDs[generator] == "":
		return t.Unsupported("write", "the key generator "+string(generator))
	case len(c.KeyFields()) == 0:
		return t.Unsupported("write", "no record key")
	case c.enabled("hoodie.table.cdc.enabled"):
		return t.Unsupported("write", "change data capture")
	}
	for _, index := range c.metadataPartitions() {
		if !dropIndexes && !slices.Contains(cheapIndexes, index) {
			return failure.BadInput.Errorf("%s has the index %s, which Lakeferry cannot keep current; it is untouched, "+
				"so use Spark for it, or set destination.hudi.dropIndexes: true and let Spark rebuild the index", t, index)
		}
	}
	for _, sign := range []struct{ folder, feature string }{
		{".hoodie/.schema", "schema on read"},
		{".hoodie/.bucket_index/consistent_hashing_metadata", "a consistent-hashing bucket index"},
		{".hoodie/.bucket_index/configs", "bucket counts that differ by partition"},
	} {
		entries, err := t.Store.List(ctx, sign.folder)
		if len(entries) > 0 {
			return t.Unsupported("write", sign.feature)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
