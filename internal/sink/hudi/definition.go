package hudi

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/sink"
)

// A definition is the detail of a [sink.Target].
type definition struct {
	Config hudi.Config
	Shape  shape
}

// A shape is all that staged rows depend on.
type shape struct {
	// Schema is Avro, with the columns that the run adds.
	Schema     string
	Lists      write.ListLayout
	Keys       keygen.Spec
	Precombine []int
}

func decodeDefinition(target sink.Target) (d definition, err error) {
	err = json.Unmarshal(target.Detail, &d)
	return d, err
}

func (s shape) layout() (*basefile.Layout, error) {
	tableSchema, err := avro.Parse(s.Schema)
	if err != nil {
		return nil, err
	}
	return basefile.NewLayout(tableSchema, s.Lists), nil
}

// Prepare describes the table as it will be once it has these columns too. It changes nothing.
func (s *Sink) Prepare(ctx context.Context, columns []arrow.Field) (sink.Target, error) {
	table, stored, err := s.open(ctx)
	if err != nil {
		return sink.Target{}, err
	}
	d, err := s.define(ctx, table, stored, columns)
	if err != nil {
		return sink.Target{}, err
	}
	target := sink.Target{Creates: table == nil, Settings: Settings(d.Config)}
	if slices.ContainsFunc(columns, isMetaColumn) {
		target.Notes = append(target.Notes, "The source's _hoodie_ meta columns are left out, since the table makes its own.")
	}
	if d.Config.HasMetadataTable() {
		target.Notes = append(target.Notes, "The commit drops Spark's metadata table, which would otherwise be stale; Spark's next write rebuilds it.")
	}
	target.Detail, err = json.Marshal(d)
	return target, err
}

func isMetaColumn(column arrow.Field) bool {
	return slices.Contains([]string{"_hoodie_commit_time", "_hoodie_commit_seqno", "_hoodie_record_key", "_hoodie_partition_path", "_hoodie_file_name"},
		strings.ToLower(column.Name))
}

// define takes a table and schema as [Sink.open] returns them.
func (s *Sink) define(ctx context.Context, table *hudi.Table, stored *avro.Schema, columns []arrow.Field) (d definition, err error) {
	tableSchema, err := s.extend(stored, columns)
	if err != nil {
		return d, err
	}
	if table != nil {
		d.Config = table.Config
	} else if d.Config, err = s.newConfig(tableSchema); err != nil {
		return d, err
	}
	config := d.Config
	d.Shape = shape{Schema: tableSchema.String(), Keys: keygen.Spec{
		NameKeyParts: len(config.KeyFields()) > 1, HiveStyle: config.HiveStyle(), URLEncode: config.URLEncode(),
	}}
	for i, positions := range []*[]int{&d.Shape.Keys.Key, &d.Shape.Keys.Partition, &d.Shape.Precombine} {
		if *positions, err = roles[i].find(roles[i].stored(config), tableSchema.Fields()); err != nil {
			return d, err
		}
	}
	if config.KeyGenerator() == hudi.NonpartitionedKeys {
		d.Shape.Keys.Partition = nil
	}
	if table != nil {
		err = d.Shape.followStoredRows(ctx, table)
	}
	return d, err
}

// extend returns a schema with the columns it lacks added.
func (s *Sink) extend(stored *avro.Schema, columns []arrow.Field) (extended *avro.Schema, err error) {
	columns = slices.DeleteFunc(slices.Clone(columns), isMetaColumn)
	if stored == nil {
		extended, err = avro.New(s.tableName(), columns)
	} else if added := schema.Without(columns, stored.Fields()); len(added) > 0 {
		extended, err = stored.Append(added)
	} else {
		extended = stored
	}
	if err == nil {
		err = extended.CheckWritable()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.URL(), err)
	}
	for _, name := range []string{"_hoodie_is_deleted", "_hoodie_operation"} {
		if schema.Find(extended.Fields(), name) >= 0 {
			return nil, failure.BadInput.Errorf("the column %s makes Hudi treat rows as deletes, which Lakeferry cannot write; leave it out of the source's schema", name)
		}
	}
	return extended, nil
}
