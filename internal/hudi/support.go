package hudi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/failure"
)

// Unsupported returns the error that refuses to read or write the table because of a feature it has.
func (t *Table) Unsupported(verb, feature string) error {
	return failure.BadInput.Errorf("%s has %s, which Lakeferry cannot %s; it is untouched, so use Spark for it", t, feature, verb)
}

// unreadable names a feature of the table that would make us read it wrongly, if it has one.
func (c Config) unreadable() string {
	switch {
	case c.Version() != tableVersion:
		return "table version " + c.Version()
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
	case c[propMergeMode] == "CUSTOM":
		return "a custom merge mode"
	case strings.Contains(c.Precombine(), ","):
		return "several ordering fields"
	}
	return ""
}

// CheckWritable refuses a table that a write of ours would damage.
func (t *Table) CheckWritable(ctx context.Context) error {
	c := t.Config
	switch generator := c.KeyGenerator(); {
	case generator != SimpleKeys && generator != ComplexKeys && generator != NonpartitionedKeys:
		return t.Unsupported("write", fmt.Sprintf("the %s key generator", generator))
	case len(c.KeyFields()) == 0:
		return t.Unsupported("write", "no record key")
	case c.enabled("hoodie.table.cdc.enabled"):
		return t.Unsupported("write", "change data capture")
	}
	for _, index := range c.metadataPartitions() {
		if !slices.Contains(cheapIndexes, index) {
			return t.Unsupported("keep current", "the index "+index)
		}
	}
	history, err := t.Store.List(ctx, ".hoodie/.schema")
	if len(history) > 0 {
		return t.Unsupported("write", "schema on read")
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
