package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/pipeline"
	"github.com/lakeferry/lakeferry/internal/schema/render"
	"github.com/lakeferry/lakeferry/job"
)

func newCheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check JOB",
		Short: "Show what a job would do, and change nothing",
		Long: `Read the whole source as a run would, and change nothing.

Prints the table, the columns with their types, sample rows, the steps a run would take and
the first dirty rows. Exits with 1 if the data would fail a run, and 2 if the job is invalid.`,
		Example: "  lakeferry check examples/orders/job.yaml",
	}
	return takeJob(command, func(command *cobra.Command, file jobFile) error {
		j := file.job.WithDefaults()
		report, err := pipeline.Pipeline{Links: file.links}.Check(command.Context(), j)
		if err != nil {
			return err
		}
		fails := report.DirtyRows > j.Dirty.Max
		if err := printReport(command.OutOrStdout(), report, stepsOf(j, report, fails)); err != nil || !fails {
			return err
		}
		return fmt.Errorf("a run would fail on %s, since dirty.max is %d; mend the data or raise dirty.max",
			counted(report.DirtyRows, "dirty row"), j.Dirty.Max)
	})
}

func printReport(out io.Writer, report pipeline.Report, steps []string) error {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, "Table", displayURL(report.Table))
	for _, setting := range report.Settings {
		fmt.Fprintf(aligned, "  %s\t%s\n", setting.Name, printable(setting.Value))
	}
	if len(report.Columns) > 0 {
		fmt.Fprint(aligned, "\nColumns\n  name\tin the source\tin the table\n")
	}
	for _, column := range report.Columns {
		source, table := column.SourceType, column.Type
		if source == "" {
			source = "(missing: NULL)"
		}
		if column.Added {
			table += " (new)"
		}
		fmt.Fprintf(aligned, "  %s\t%s\t%s\n", printable(column.Name), printable(source), printable(table))
	}
	if err := aligned.Flush(); err != nil {
		return err
	}
	if err := printSample(out, report.Sample); err != nil {
		return err
	}
	if report.DirtyRows > 0 {
		fmt.Fprintln(out, "\nDirty rows")
	}
	for _, row := range report.FirstDirtyRows {
		fmt.Fprintln(out, " ", printable(row))
	}
	if more := report.DirtyRows - int64(len(report.FirstDirtyRows)); more > 0 {
		fmt.Fprintf(out, "  and %s more\n", humanize.Comma(more))
	}
	fmt.Fprintf(out, "\nA run would\n  %s\n", strings.Join(steps, "\n  "))
	printNotes(out, report.Notes)
	return nil
}

func printSample(out io.Writer, rows arrow.RecordBatch) error {
	if rows == nil || rows.NumRows() == 0 {
		return nil
	}
	fmt.Fprintln(out, "\nSample")
	table, err := render.NewWriter(out, "table", rows.Schema().Fields())
	if err != nil {
		return err
	}
	return errors.Join(table.Write(rows), table.Close())
}

func stepsOf(j job.Job, report pipeline.Report, fails bool) []string {
	table := j.Destination.Hudi
	if report.Splits == 0 && !table.AllowEmpty {
		return []string{"find nothing to load"}
	}
	steps := []string{fmt.Sprintf("read %s (%s) in %s",
		counted(report.Rows, "row"), humanize.IBytes(uint64(report.Bytes)), counted(int64(report.Splits), "split"))}
	if fails && table.CommitMode == job.CommitMicrobatch {
		return append(steps, "commit the microbatches before the split that has too many dirty rows, and fail")
	} else if fails {
		return append(steps, "fail, and leave the table as it is")
	}
	if report.DirtyRows > 0 {
		steps = append(steps, "set aside "+counted(report.DirtyRows, "dirty row"))
	}
	if report.Creates {
		steps = append(steps, "create the table")
	}
	clean := report.Rows - report.DirtyRows
	if clean == 0 && !table.Clears() {
		return steps
	}
	if !report.Creates {
		steps = append(steps, "roll back dead writes, if there are any")
	}
	if table.Clear {
		steps = append(steps, "clear the table, in the same commit as the first rows")
	} else if table.Clears() {
		steps = append(steps, "clear "+printable(strings.Join(table.ClearPartitions, ", "))+", in the same commit as the first rows")
	}
	commits := "one commit"
	if table.CommitMode == job.CommitMicrobatch {
		commits = "commits of at most " + counted(table.BatchSize, "row")
	}
	steps = append(steps, "upsert "+counted(clean, "row")+" by key, in "+commits)
	switch report.Compaction {
	case job.CompactionAsync:
		return append(steps, "plan a compaction, for `lakeferry table compact` to execute")
	case job.CompactionSync:
		steps = append(steps, "compact the logs")
	}
	return append(steps, "clean and archive, as far as the table's retention allows")
}
