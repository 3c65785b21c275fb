package hudi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/job"
)

const fieldPrefix = "destination.hudi."

var tableTypes = map[string]hudi.TableType{"": hudi.MergeOnRead, job.MergeOnRead: hudi.MergeOnRead, job.CopyOnWrite: hudi.CopyOnWrite}

// findColumns returns the positions of the columns that a setting names.
func (s *Sink) findColumns(set settings, name setting, columns []arrow.Field) (positions []int, err error) {
	field := s.choices.field(name)
	for _, column := range set.list(name) {
		i := schema.Find(columns, column)
		switch {
		case i < 0:
			return nil, failure.InField(field, "there is no column %q; the columns are %s", column, listNames(schema.Names(columns)))
		case slices.Contains(positions, i):
			return nil, failure.InField(field, "the column %q is named twice; remove one", column)
		}
		t := columns[i].Type
		fits, types := keygen.CanSpell(t), "an integer, string, decimal, date, timestamp or boolean"
		if name == setPrecombine {
			fits, types = merge.CanRank(t), "a number, string, date, timestamp or boolean"
		} else if name == setPartitionBy && !slices.Contains(timedColumns(set, columns), i) {
			// Spark reads a partition's value from its folder's name, and cannot parse Hudi's spelling of a timestamp.
			fits, types = fits && t.ID() != arrow.TIMESTAMP, "an integer, string, decimal, date or boolean (a timestamp needs keyGenerator: TimestampBased)"
		}
		if !fits {
			return nil, failure.InField(field, "the column %q is %s, but must be %s; state another type in the source's schema, or choose another column",
				column, schema.TypeName(t), types)
		}
		positions = append(positions, i)
	}
	return positions, nil
}

func namesAt(columns []arrow.Field, positions []int) (names []string) {
	for _, i := range positions {
		names = append(names, columns[i].Name)
	}
	return names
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
	stated, stored := s.choices.job, storedSettings(table.Config)
	contradiction := func(name setting, stored string) error {
		return failure.InField(s.choices.field(name), "the job says %s, but %s has %s, which cannot change; leave the field out, or load another table",
			listNames(stated.list(name)), table, listNames(splitNames(stored)))
	}
	for _, name := range []setting{setType, setPrimaryKey, setPartitionBy, setPrecombine, setKeyGenerator, setHiveStyle, setURLEncode} {
		if stated[name] != "" && !name.same(stated[name], stored[name]) {
			return contradiction(name, stored[name])
		}
	}
	if stated[setPartitionTypes] != "" && table.Config.KeyGenerator() != hudi.CustomKeys {
		return contradiction(setPartitionTypes, stored[setKeyGenerator]+" keys")
	}
	// Another writer may not have stored these, and then the job supplies them.
	for _, name := range append([]setting{setPartitionTypes, setKeyScope, setIndex, setBuckets, setBucketFields}, timeSettings...) {
		if stated[name] != "" && stored[name] != "" && !name.same(stated[name], stored[name]) {
			return contradiction(name, stored[name])
		}
	}
	// A job that made the table goes on working once Spark has upgraded it.
	first, _ := strconv.Atoi(cmp.Or(table.Config[ownPrefix+string(setVersion)], table.Config["hoodie.table.initial.version"]))
	if version := stated.number(setVersion); version != 0 && (version < first || version > table.Config.Version()) {
		return contradiction(setVersion, strconv.Itoa(table.Config.Version()))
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

// Settings describes a table in the words of a job.
func Settings(config hudi.Config) []sink.Setting {
	stored := storedSettings(config)
	stored[setVersion] = strconv.Itoa(config.Version())
	shown := []setting{setType, setPrimaryKey, setPartitionBy, setPrecombine, setVersion}
	if generator := config.KeyGenerator(); generator == hudi.TimestampKeys || generator == hudi.CustomKeys {
		shown = append(shown, setKeyGenerator)
	}
	for _, name := range []setting{setKeyScope, setBuckets} {
		if stored[name] != "" {
			shown = append(shown, name)
		}
	}
	var described []sink.Setting
	for _, name := range shown {
		described = append(described, sink.Setting{Name: string(name), Value: listNames(stored.list(name))})
	}
	return described
}
