package cli

import (
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/schema"
	hudisink "github.com/lakeferry/lakeferry/internal/sink/hudi"
)

func newTableInfoCommand() *cobra.Command {
	return takeTable(&cobra.Command{
		Use:     "info LOCATION",
		Short:   "Show a table's settings, size and columns",
		Example: "  lakeferry table info examples/orders/lake/orders",
	}, printInfo)
}

// fileTally counts files and their bytes.
type fileTally struct{ count, bytes int64 }

func (t *fileTally) add(files ...hudi.File) {
	for _, file := range files {
		if file.Name != "" {
			t.count, t.bytes = t.count+1, t.bytes+file.Size
		}
	}
}

func (t fileTally) String() string {
	return fmt.Sprintf("%s (%s)", humanize.Comma(t.count), humanize.IBytes(uint64(t.bytes)))
}

func printInfo(ctx context.Context, out io.Writer, table *hudi.Table) error {
	tableSchema, view, err := openRows(ctx, table)
	if err != nil {
		return err
	}
	reader := merge.NewReader(table, tableSchema.WithMeta().Fields())
	var rows int64
	var bases, logs fileTally
	partitions := map[string]bool{}
	err = view.EachSlice(ctx, func(slice hudi.Slice) error {
		count, err := reader.Count(ctx, slice)
		rows, partitions[slice.Partition] = rows+count, true
		bases.add(slice.Base)
		logs.add(slice.Logs...)
		return err
	})
	if err != nil {
		return err
	}

	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(name string, value any) {
		fmt.Fprintf(aligned, "  %s\t%s\n", printable(name), printable(fmt.Sprint(value)))
	}
	fmt.Fprintln(aligned, "Table", displayURL(table.Store.URL(".")))
	line("name", table.Config.Name())
	for _, setting := range hudisink.Settings(table.Config) {
		line(setting.Name, setting.Value)
	}
	fmt.Fprintln(aligned, "\nContent")
	line("rows", humanize.Comma(rows))
	if len(table.Config.PartitionFields()) > 0 {
		line("partitions", humanize.Comma(int64(len(partitions))))
	}
	line("base files", bases)
	line("log files", logs)
	writes := table.Timeline.Writes()
	line("commits", len(writes))
	if len(writes) > 0 {
		line("last commit", writes[len(writes)-1].Time)
	}
	fmt.Fprintln(aligned, "\nColumns")
	for _, column := range tableSchema.Fields() {
		line(column.Name, schema.TypeName(column.Type))
	}
	return aligned.Flush()
}
