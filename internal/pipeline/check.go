package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/job"
)

// How much a report shows.
const (
	sampleRows     = 5
	firstDirtyRows = 20
)

// A Report is what a run would do, found without changing anything.
type Report struct {
	Table string
	// Creates says that the table does not exist yet.
	Creates bool
	// Compaction is the mode that the job and its options come to.
	Compaction string
	// Settings describe the table, as it is or would be created: type, key and so on.
	Settings []sink.Setting
	Columns  []ColumnMapping
	// Sample is the first few rows, as the table would hold them. It is nil if there are none.
	Sample                 arrow.RecordBatch
	Splits                 int
	Bytes, Rows, DirtyRows int64
	// FirstDirtyRows describes the first few of DirtyRows.
	FirstDirtyRows []string
	Notes          []string
}

// A ColumnMapping says where one column of the table gets its values.
type ColumnMapping struct {
	Name, Type string
	// SourceType is empty if the source lacks the column.
	SourceType string
	// Added says that an existing table gains the column.
	Added bool
}

// Check reads the whole source as a run would, and writes nothing.
func (p Pipeline) Check(ctx context.Context, j job.Job) (Report, error) {
	r, err := p.openUnnamed(j)
	if err != nil {
		return Report{}, err
	}
	if _, err := p.rejects(r); err != nil {
		return Report{}, err
	}
	report, err := r.check(ctx, false)
	if failure.KindOf(err) == failure.WrongGuess {
		return r.check(ctx, true)
	}
	return report, err
}

func (r *run) check(ctx context.Context, thorough bool) (Report, error) {
	plan, err := r.plan(ctx, thorough)
	splits := plan.source.Splits
	report := Report{
		Table: r.sink.URL(), Creates: plan.target.Creates, Compaction: plan.target.Compaction, Settings: plan.target.Settings,
		Splits: len(splits), Bytes: plan.bytes(), Notes: plan.notes,
	}
	if err != nil || len(splits) == 0 {
		return report, err
	}
	plan.source.Splits = nil
	parts := make([]Report, len(splits))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.Parallelism)
	for i, split := range splits {
		group.Go(func() error { return r.checkSplit(ctx, plan, split, &parts[i]) })
	}
	if err := group.Wait(); err != nil {
		return report, err
	}
	report.Columns = parts[0].Columns
	for _, part := range parts {
		report.Rows, report.DirtyRows = report.Rows+part.Rows, report.DirtyRows+part.DirtyRows
		report.noteDirtyRows(part.FirstDirtyRows...)
		report.Sample = cmp.Or(report.Sample, part.Sample)
	}
	return report, nil
}

func (r *Report) noteDirtyRows(rows ...string) {
	r.FirstDirtyRows = append(r.FirstDirtyRows, rows[:min(len(rows), firstDirtyRows-len(r.FirstDirtyRows))]...)
}

func (r *run) checkSplit(ctx context.Context, plan plan, split source.Split, report *Report) error {
	writer, err := r.sink.NewWriter(plan.target, nil)
	if err != nil {
		return err
	}
	report.Columns = plan.mapColumns(writer.Columns())
	return r.transfer(ctx, plan.source, split, writer, func(batch carried) (err error) {
		report.Rows, report.DirtyRows = report.Rows+batch.rows.NumRows(), report.DirtyRows+int64(len(batch.dirty))
		for _, row := range batch.dirty[:min(len(batch.dirty), firstDirtyRows)] {
			report.noteDirtyRows(row.String())
		}
		var clean []int32
		for row := 0; report.Sample == nil && row < int(batch.rows.NumRows()) && len(clean) < sampleRows; row++ {
			if !slices.ContainsFunc(batch.dirty[:min(len(batch.dirty), row+1)], func(d dirtyRow) bool { return d.index == row }) {
				clean = append(clean, int32(row))
			}
		}
		if len(clean) > 0 {
			report.Sample, err = schema.Take(ctx, batch.rows, clean)
		}
		return err
	})
}

func (p plan) mapColumns(columns []arrow.Field) []ColumnMapping {
	sourceTypes := map[string]string{}
	for _, column := range p.source.columns() {
		sourceTypes[schema.FoldName(column.Name)] = schema.TypeName(column.Type)
	}
	mappings := make([]ColumnMapping, len(columns))
	for i, column := range columns {
		mappings[i] = ColumnMapping{
			Name: column.Name, Type: schema.TypeName(column.Type), SourceType: sourceTypes[schema.FoldName(column.Name)],
			Added: len(p.known) > 0 && i >= len(p.known),
		}
	}
	return mappings
}
