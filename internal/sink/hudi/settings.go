package hudi

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/job"
)

const fieldPrefix = "destination.hudi."

var tableTypes = map[string]hudi.TableType{"": hudi.MergeOnRead, job.MergeOnRead: hudi.MergeOnRead, job.CopyOnWrite: hudi.CopyOnWrite}

// A role is a job field that names columns.
type role struct {
	field  string
	stated func(job.Hudi) []string
	stored func(hudi.Config) []string
	takes  func(arrow.DataType) bool
	types  string
}

var (
	keyRole = role{
		field: "primaryKey", stated: func(h job.Hudi) []string { return h.PrimaryKey }, stored: hudi.Config.KeyFields,
		takes: keygen.CanSpell, types: "an integer, string, decimal, date, timestamp or boolean",
	}
	partitionRole = role{
		field: "partitionBy", stated: func(h job.Hudi) []string { return h.PartitionBy }, stored: hudi.Config.PartitionFields,
		// Spark reads a partition's value from its folder's name, and cannot parse Hudi's spelling of a timestamp.
		takes: func(t arrow.DataType) bool { return keygen.CanSpell(t) && t.ID() != arrow.TIMESTAMP },
		types: "an integer, string, decimal, date or boolean",
	}
	precombineRole = role{
		field: "precombine", stated: func(h job.Hudi) []string { return oneOrNone(h.Precombine) },
		stored: func(c hudi.Config) []string { return oneOrNone(c.Precombine()) },
		takes:  merge.CanRank, types: "a number, string, date, timestamp or boolean",
	}
	roles = []role{keyRole, partitionRole, precombineRole}
)

func oneOrNone(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

// find returns the positions of the named columns.
func (r role) find(names []string, columns []arrow.Field) ([]int, error) {
	var positions []int
	for _, name := range names {
		i := schema.Find(columns, name)
		switch {
		case i < 0:
			return nil, failure.InField(fieldPrefix+r.field, "there is no column %q; the columns are %s", name, listNames(schema.Names(columns)))
		case slices.Contains(positions, i):
			return nil, failure.InField(fieldPrefix+r.field, "the column %q is named twice; remove one", name)
		case !r.takes(columns[i].Type):
			return nil, failure.InField(fieldPrefix+r.field, "the column %q is %s, but must be %s; state another type in the source's schema, or choose another column",
				name, schema.TypeName(columns[i].Type), r.types)
		}
		positions = append(positions, i)
	}
	return positions, nil
}

func listNames(names []string) string {
	const most = 40
	if len(names) > most {
		names = append(names[:most:most], "…")
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// checkAgainst refuses stated settings that contradict the table.
func (s *Sink) checkAgainst(table *hudi.Table) error {
	contradiction := func(field, stated, stored string) error {
		return failure.InField(fieldPrefix+field, "the job says %s, but %s has %s, which cannot change; leave the field out, or load another table", stated, table, stored)
	}
	if stored := table.Config.Type(); s.spec.Type != "" && tableTypes[s.spec.Type] != stored {
		return contradiction("type", s.spec.Type, TypeName(stored))
	}
	sameName := func(a, b string) bool { return schema.FoldName(a) == schema.FoldName(b) }
	for _, r := range roles {
		if stated, stored := r.stated(s.spec), r.stored(table.Config); len(stated) > 0 && !slices.EqualFunc(stated, stored, sameName) {
			return contradiction(r.field, listNames(stated), listNames(stored))
		}
	}
	return nil
}

// TypeName returns a table type as a job spells it.
func TypeName(t hudi.TableType) string {
	if t == hudi.MergeOnRead {
		return job.MergeOnRead
	}
	return job.CopyOnWrite
}

func (s *Sink) tableName() string { return cmp.Or(s.spec.Table, path.Base(s.URL())) }

// newConfig returns the properties of the table that the job would create.
func (s *Sink) newConfig(tableSchema *avro.Schema) (hudi.Config, error) {
	if len(s.spec.PrimaryKey) == 0 {
		return nil, failure.InField(fieldPrefix+keyRole.field, "a new table needs the columns that identify a row; choose among %s", listNames(schema.Names(tableSchema.Fields())))
	}
	spelled := map[string][]string{}
	for _, r := range roles {
		positions, err := r.find(r.stated(s.spec), tableSchema.Fields())
		if err != nil {
			return nil, err
		}
		for _, i := range positions {
			spelled[r.field] = append(spelled[r.field], tableSchema.Fields()[i].Name)
		}
	}
	d := hudi.Definition{
		Database: s.spec.Database, Name: s.tableName(), Type: tableTypes[s.spec.Type], Schema: tableSchema.String(),
		KeyFields: spelled[keyRole.field], PartitionFields: spelled[partitionRole.field], Precombine: strings.Join(spelled[precombineRole.field], ""),
	}
	for _, name := range d.PartitionFields {
		if s.spec.KeyScope == "" && !slices.Contains(d.KeyFields, name) {
			return nil, failure.InField(fieldPrefix+"keyScope", "say what a row whose %s changes should do: with keyScope: partition it is a second row, "+
				"since a key is unique only within its partition; moving it instead (keyScope: table) is not supported yet", name)
		}
	}
	return hudi.NewConfig(d), nil
}

// Settings describes a table in the words of a job.
func Settings(config hudi.Config) []sink.Setting {
	settings := []sink.Setting{{Name: "type", Value: TypeName(config.Type())}}
	for _, r := range roles {
		settings = append(settings, sink.Setting{Name: r.field, Value: listNames(r.stored(config))})
	}
	return append(settings, sink.Setting{Name: "tableVersion", Value: strconv.Itoa(config.Version())})
}
