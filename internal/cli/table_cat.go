package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/render"
)

func newTableCatCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "cat LOCATION",
		Short: "Print a table's rows",
		Long:  "Print a table's current rows, with logs merged and without Hudi's own columns, in no set order.",
		Example: `  lakeferry table cat examples/orders/lake/orders --limit 10
  lakeferry table cat examples/orders/lake/orders --format csv > orders.csv
  lakeferry table cat examples/orders/lake/orders --as-of 2026-03-02T09:15:00Z`,
	}
	format := command.Flags().String("format", render.Formats[0], "one of "+strings.Join(render.Formats, ", "))
	limit := command.Flags().Uint64("limit", 0, "print at most this many rows (default all)")
	asOf := command.Flags().String("as-of", "", "print the rows as of `WHEN`: an instant, an RFC 3339 time, or the start of a date")
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if !command.Flags().Changed("limit") {
			*limit = math.MaxUint64
		}
		if !slices.Contains(render.Formats, *format) {
			return usageError{fmt.Errorf("unknown format %q; use one of %s", *format, strings.Join(render.Formats, ", "))}
		}
		return nil
	}
	return takeTable(command, func(ctx context.Context, out io.Writer, table *hudi.Table) error {
		if command.Flags().Changed("as-of") {
			instant, err := instantAt(*asOf, table.Clock(time.Local).Location())
			if err == nil {
				table, err = table.AsOf(ctx, instant)
			}
			if err != nil {
				return err
			}
		}
		return printRows(ctx, out, table, *format, *limit)
	})
}

var instantTime = regexp.MustCompile(`^\d{14}(\d{3})?$`)

// instantAt spells a time as a timeline in this zone does.
func instantAt(when string, zone *time.Location) (string, error) {
	if instantTime.MatchString(when) {
		return when, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.ParseInLocation(layout, when, zone); err == nil {
			return timeline.FormatTime(at.In(zone)), nil
		}
	}
	return "", usageError{fmt.Errorf("--as-of cannot read %.80q; write 20260302091500000, 2026-03-02T09:15:00Z or 2026-03-02", when)}
}

func printRows(ctx context.Context, out io.Writer, table *hudi.Table, format string, limit uint64) error {
	tableSchema, view, err := openRows(ctx, table)
	if err != nil {
		return err
	}
	writer, err := render.NewWriter(out, format, tableSchema.Fields())
	if err != nil {
		return err
	}
	reader := merge.NewReader(table, tableSchema.WithMeta().Fields())
	err = view.EachSlice(ctx, func(slice hudi.Slice) error {
		return reader.Snapshot(ctx, slice, func(stored arrow.RecordBatch, rows []int32) (err error) {
			if limit == 0 {
				return hudi.SkipAll
			}
			rows = rows[:min(uint64(len(rows)), limit)]
			limit -= uint64(len(rows))
			batch := basefile.WithoutMeta(stored)
			if int64(len(rows)) < batch.NumRows() {
				if batch, err = schema.Take(ctx, batch, rows); err != nil {
					return err
				}
			}
			return writer.Write(batch)
		})
	})
	return cmp.Or(err, writer.Close())
}
