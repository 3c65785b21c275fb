package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/schema"
	hudisink "github.com/lakeferry/lakeferry/internal/sink/hudi"
	"github.com/lakeferry/lakeferry/job"
)

const shownPartitions = 10

func newTableInfoCommand() *cobra.Command {
	return takeTable(&cobra.Command{
		Use:     "info LOCATION",
		Short:   "Show a table's settings, size and columns, and what needs doing",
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

// content sums the current slices of a table or of a partition.
type content struct {
	rows        int64
	bases, logs fileTally
	// unplanned counts the slices whose logs no pending plan covers.
	unplanned int64
}

func (c *content) add(slice hudi.Slice, rows int64) {
	c.rows += rows
	c.bases.add(slice.Base)
	c.logs.add(slice.Logs...)
	if len(slice.Logs) > 0 && slice.Compacting == "" && slice.Clustering == "" {
		c.unplanned++
	}
}

func (c *content) bytes() int64 { return c.bases.bytes + c.logs.bytes }

// A sheet prints sections of aligned cells.
type sheet struct{ *tabwriter.Writer }

func (s sheet) section(title string) { fmt.Fprintf(s, "\n%s\n", title) }

func (s sheet) line(cells ...any) {
	separator := "  "
	for _, cell := range cells {
		fmt.Fprint(s, separator, printable(fmt.Sprint(cell)))
		separator = "\t"
	}
	fmt.Fprintln(s)
}

func printInfo(ctx context.Context, out io.Writer, table *hudi.Table) error {
	tableSchema, view, err := openRows(ctx, table)
	if err != nil {
		return err
	}
	reader := merge.NewReader(table, tableSchema.WithMeta().Fields())
	var whole content
	partitions := map[string]content{}
	err = view.EachSlice(ctx, func(slice hudi.Slice) error {
		rows, err := reader.Count(ctx, slice)
		partition := partitions[slice.Partition]
		partition.add(slice, rows)
		partitions[slice.Partition] = partition
		whole.add(slice, rows)
		return err
	})
	if err != nil {
		return err
	}
	tuning, err := hudisink.StoredTuning(table.Config)
	if err != nil {
		return err
	}
	chores, err := findChores(ctx, table, tuning, whole.unplanned)
	if err != nil {
		return err
	}

	s := sheet{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	fmt.Fprintln(s, "Table", displayURL(table.Store.URL(".")))
	s.settings(table.Config, tuning)
	s.section("Content")
	s.line("rows", humanize.Comma(whole.rows))
	partitioned := len(table.Config.PartitionFields()) > 0
	if partitioned {
		s.line("partitions", humanize.Comma(int64(len(partitions))))
	}
	s.line("base files", whole.bases)
	s.line("log files", whole.logs)
	writes := table.Timeline.Writes()
	s.line("commits", len(writes))
	if len(writes) > 0 {
		s.line("last commit", writes[len(writes)-1].Time)
	}
	if partitioned && len(partitions) > 0 {
		s.partitions(partitions)
	}
	s.section("Columns")
	for _, column := range tableSchema.Fields() {
		s.line(column.Name, schema.TypeName(column.Type))
	}
	s.pending(table)
	s.chores(table, chores)
	return s.Flush()
}

func (s sheet) settings(config hudi.Config, tuning hudisink.Tuning) {
	s.line("name", config.Name())
	for _, setting := range hudisink.Settings(config) {
		s.line(setting.Name, setting.Value)
	}
	s.line("targetFileSize", job.ByteSize(tuning.TargetFileSize))
	retention := tuning.Retention
	if !tuning.MayClean {
		s.line("retainCommits", "all")
	} else if s.line("retainCommits", retention.Commits); retention.For > 0 {
		s.line("retainFor", retention.For)
	}
	if !tuning.MayArchive {
		s.line("archive", "never")
	} else {
		s.line("archive", fmt.Sprintf("min %d, max %d", retention.ArchiveMin, retention.ArchiveMax))
	}
}

func (s sheet) partitions(partitions map[string]content) {
	names := slices.SortedFunc(maps.Keys(partitions), func(a, b string) int {
		first, second := partitions[a], partitions[b]
		return cmp.Or(cmp.Compare(second.bytes(), first.bytes()), cmp.Compare(a, b))
	})
	if len(names) > shownPartitions {
		s.section(fmt.Sprintf("Partitions (the largest %d)", shownPartitions))
		names = names[:shownPartitions]
	} else {
		s.section("Partitions")
	}
	slices.Sort(names)
	s.line("path", "rows", "base files", "log files")
	for _, name := range names {
		partition := partitions[name]
		s.line(name, humanize.Comma(partition.rows), partition.bases, partition.logs)
	}
}
