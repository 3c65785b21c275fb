package cli

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

func newTableTimelineCommand() *cobra.Command {
	return takeTable(&cobra.Command{
		Use:     "timeline LOCATION",
		Short:   "List a table's commits and other instants, oldest first",
		Example: "  lakeferry table timeline examples/orders/lake/orders",
	}, printTimeline)
}

func printTimeline(ctx context.Context, out io.Writer, table *hudi.Table) error {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(aligned, "instant\taction\tstate\toperation\tinserts\tupdates\tdeletes\tfiles")
	for _, instant := range table.Timeline.Instants {
		fmt.Fprintf(aligned, "%s\t%s\t%s\t", instant.Time, instant.Action, instant.State)
		if !instant.IsWrite() || instant.State != timeline.Completed {
			fmt.Fprintln(aligned, "-\t-\t-\t-\t-")
			continue
		}
		commit, err := table.Timeline.ReadCommit(ctx, instant)
		if err != nil {
			return err
		}
		var inserts, updates, deletes int64
		var files fileTally
		for _, stats := range commit.WriteStats {
			for _, stat := range stats {
				inserts, updates, deletes = inserts+stat.Inserts, updates+stat.Updates, deletes+stat.Deletes
				files.add(hudi.File{Name: stat.Path, Size: stat.FileSize})
			}
		}
		fmt.Fprintf(aligned, "%s\t%s\t%s\t%s\t%s\n",
			printable(commit.Operation), humanize.Comma(inserts), humanize.Comma(updates), humanize.Comma(deletes), files)
	}
	return aligned.Flush()
}
