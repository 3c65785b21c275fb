package hudi

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/job"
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
	// GlobalKeys says that a key is unique in the whole table, and can change its partition.
	GlobalKeys bool
	Codec      write.Codec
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
	layout := basefile.NewLayout(tableSchema, s.Lists)
	for _, column := range layout.Columns {
		column.SetCodec(s.Codec)
	}
	return layout, nil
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
	if _, err := s.clearedPartitions(d.Shape); err != nil {
		return sink.Target{}, err
	}
	tuning, err := s.tuning(d.Config)
	if err != nil {
		return sink.Target{}, err
	}
	target := sink.Target{Creates: table == nil, Settings: Settings(d.Config), Notes: slices.Concat(s.choices.notes, tuning.Notes)}
	if target.Compaction = tuning.Compaction; d.Config.Type() != hudi.MergeOnRead {
		target.Compaction = job.CompactionOff
	}
	if slices.ContainsFunc(columns, isMetaColumn) {
		target.Notes = append(target.Notes, "The source's _hoodie_ meta columns are left out, since the table makes its own.")
	}
	for _, i := range d.Shape.Keys.Timed {
		if table == nil && slices.DeleteFunc(slices.Clone(columns), isMetaColumn)[i].Type.ID() == arrow.TIMESTAMP {
			target.Notes = append(target.Notes, "Hudi 1.1 cannot read a timestamp column that partitions its table; for its readers, partition by a date column.")
		}
	}
	if d.Config.HasMetadataTable() {
		target.Notes = append(target.Notes, "The commit drops Spark's metadata table, which would otherwise be stale; Spark's next write rebuilds it.")
	}
	target.Detail, err = json.Marshal(d)
	return target, err
}

func isMetaColumn(column arrow.Field) bool { return avro.IsMeta(column.Name) }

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
	if d.Shape, err = s.newShape(d.Config, tableSchema); err == nil && table != nil {
		err = d.Shape.followStoredRows(ctx, table)
	}
	return d, err
}

func (s *Sink) newShape(config hudi.Config, tableSchema *avro.Schema) (made shape, err error) {
	set, columns := s.settings(config), tableSchema.Fields()
	made = shape{
		Schema: tableSchema.String(), Codec: write.Codec(set[setCodec]),
		GlobalKeys: set[setKeyScope] == job.KeyScopeTable && partitionOutsideKey(set) != "",
	}
	if made.Keys, err = s.keySpec(config, set, columns); err != nil {
		return made, err
	}
	if made.Precombine, err = s.findColumns(set, setPrecombine, columns); err != nil {
		return made, err
	}
	if set[setLaterWins] != "" && made.Precombine != nil {
		return made, failure.InField(s.choices.field(setLaterWins), "this lets the later row win, but the larger %s does; remove the option, or use a table without precombine", set[setPrecombine])
	}
	if i := schema.Find(columns, sink.DeleteColumn); i >= 0 && columns[i].Type.ID() != arrow.BOOL {
		return made, failure.BadInput.Errorf("the column %s marks deletes, so it must be boolean, but it is %s; state that type in the source's schema",
			sink.DeleteColumn, schema.TypeName(columns[i].Type))
	}
	return made, nil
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
	if schema.Find(extended.Fields(), "_hoodie_operation") >= 0 {
		return nil, failure.BadInput.Errorf("the column _hoodie_operation makes Hudi treat rows as a change log, which Lakeferry cannot write; leave it out of the source's schema")
	}
	return extended, nil
}
