package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/storage"
)

func newTableCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "table",
		Short:   "Inspect or maintain a Hudi table",
		Example: "  lakeferry table info examples/orders/lake/orders",
	}
	command.AddCommand(newTableInfoCommand(), newTableTimelineCommand(), newTableCatCommand(),
		newTableCompactCommand(), newTableCleanCommand(), newTableArchiveCommand())
	return command
}

// takeTable makes a command run on the table whose location is its argument.
func takeTable(command *cobra.Command, run func(context.Context, io.Writer, *hudi.Table) error) *cobra.Command {
	command.Args = cobra.ExactArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		table, err := hudi.Open(command.Context(), storage.Local(strings.TrimPrefix(args[0], "file://")))
		if err != nil {
			return err
		}
		return run(command.Context(), command.OutOrStdout(), table)
	}
	return command
}

func folderOf(table *hudi.Table) string { return strings.TrimPrefix(table.Store.URL("."), "file://") }

// openRows returns what reading a table's rows takes.
func openRows(ctx context.Context, table *hudi.Table) (*avro.Schema, *hudi.View, error) {
	schema, err := table.Schema(ctx)
	if err != nil {
		return nil, nil, err
	} else if schema == nil {
		return nil, nil, errors.New(table.String() + " has no columns or rows yet")
	}
	view, err := table.View(ctx)
	return schema, view, err
}
