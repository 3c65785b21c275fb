package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/convert"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/internal/transform"
	"github.com/lakeferry/lakeferry/job"
)

// An input is a source's plan, with what the job does to its rows.
type input struct {
	source.Plan
	Transform transform.Transform
}

// columns are those of the rows once they are transformed.
func (in input) columns() []arrow.Field { return in.Transform.Columns(in.Columns) }

// A plan fits a source to a table.
type plan struct {
	source input
	target sink.Target
	// known are the table's columns before the run.
	known []arrow.Field
	notes []string
}

func (p plan) bytes() (total int64) {
	for _, split := range p.source.Splits {
		total += split.Bytes
	}
	return total
}

// plan finds every fault of the job that shows without reading all rows. It has no target if there
// is nothing to do.
func (r *run) plan(ctx context.Context, thorough bool) (p plan, err error) {
	if r.source == nil {
		return p, failure.InField("source", "say where rows come from")
	}
	if p.known, err = r.sink.Columns(ctx); err != nil {
		return p, err
	}
	p.source.Plan, err = r.source.Plan(ctx, source.Request{Known: p.known, Thorough: thorough, Parallelism: r.Parallelism, MaxSplits: step.MaxTasks})
	if p.notes = p.source.Notes; err != nil {
		return p, err
	}
	if len(p.source.Splits) == 0 || len(p.source.Columns) == 0 {
		p.source.Splits = nil
		if err = r.sink.CheckEmpty(); err == nil && r.Job.Destination.Hudi.Clears() && len(p.known) > 0 {
			p.target, err = r.sink.Prepare(ctx, nil)
		}
		return p, err
	}
	if p.source.Transform, err = transform.New(r.Job, p.source.Columns, p.known, time.Now()); err != nil {
		return p, err
	}
	wanted, err := p.pairColumns(r.Job)
	if err != nil {
		return p, err
	}
	if p.target, err = r.sink.Prepare(ctx, wanted); err != nil {
		return p, err
	}
	p.notes = append(p.notes, p.target.Notes...)
	writer, err := r.sink.NewWriter(p.target, nil)
	if err != nil {
		return p, err
	}
	if added := schema.Without(writer.Columns(), p.known); len(p.known) > 0 && len(added) > 0 {
		p.notes = append(p.notes, fmt.Sprintf("The table gains %s.", describeColumns(added)))
	}
	_, err = r.newBinder(p.source, writer)
	return p, err
}

// pairColumns applies the job's rules for columns that only one side has, and returns those to load.
func (p *plan) pairColumns(j job.Job) ([]arrow.Field, error) {
	columns := p.source.columns()
	if len(p.known) == 0 {
		return columns, nil
	}
	if j.MissingColumns == job.ColumnsFail {
		const remedy = "; add it there, or set missingColumns: fill to write NULL"
		for _, gap := range p.source.Gaps {
			if i := schema.Find(p.known, gap.Column); i >= 0 && !isDeleteColumn(p.known[i]) && p.known[i].Name != p.source.Transform.ImportTimeField {
				return nil, failure.BadInput.Errorf("%s lacks the table's column %s"+remedy, gap.Where, gap.Column)
			}
		}
		if missing := schema.Without(p.known, columns); len(missing) > 0 {
			return nil, failure.BadInput.Errorf("the source lacks the table's %s"+remedy, describeColumns(missing))
		}
	}
	// Without the column that marks them, deletes would be loaded as rows.
	switch extra := slices.DeleteFunc(schema.Without(columns, p.known), isDeleteColumn); {
	case len(extra) == 0 || j.NewColumns == job.ColumnsAdd:
		return columns, nil
	case j.NewColumns == job.ColumnsFail:
		return nil, failure.BadInput.Errorf("the table lacks the source's %s; set newColumns to add or ignore", describeColumns(extra))
	default:
		p.notes = append(p.notes, fmt.Sprintf("The table lacks the source's %s, which newColumns says to ignore.", describeColumns(extra)))
		return schema.Without(columns, extra), nil
	}
}

func isDeleteColumn(column arrow.Field) bool {
	return schema.FoldName(column.Name) == schema.FoldName(sink.DeleteColumn)
}

func describeColumns(columns []arrow.Field) string {
	const most = 10
	names := schema.Names(columns)
	switch {
	case len(names) == 1:
		return "column " + names[0]
	case len(names) > most:
		return fmt.Sprintf("columns %s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return "columns " + strings.Join(names, ", ")
}

func (r *run) newBinder(from input, to sink.Writer) (*convert.Binder, error) {
	binder, err := convert.NewBinder(from.columns(), to.Columns(), nil, r.zone)
	if err != nil {
		return nil, failure.BadInput.Errorf("the source does not fit the table: %w", err)
	}
	return binder, nil
}

// A storedPlan is the output of PlanSplits. Each split is a blob of its own, so that reading one
// does not cost as much as all.
type storedPlan struct {
	// Source is an [input] without splits, as JSON.
	Source []byte
	Splits []scratch.Ref
	// Input is the same for two plans that have the same splits.
	Input  string
	Target sink.Target
}

func (p plan) store(out *scratch.Writer) (any, error) {
	input, err := digest(p.source.Splits)
	if err != nil {
		return nil, err
	}
	stored := storedPlan{Input: input, Target: p.target}
	for _, split := range p.source.Splits {
		ref, err := out.PutValue(split)
		if err != nil {
			return nil, err
		}
		stored.Splits = append(stored.Splits, ref)
	}
	p.source.Splits = nil
	stored.Source, err = json.Marshal(p.source)
	return stored, err
}
