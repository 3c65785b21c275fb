// Package cli is the lakeferry command.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/failure"
)

// Exit statuses other than success.
const (
	exitFailed = 1
	exitUsage  = 2
)

// A usageError is a fault in the command line, the job or the links, not in the data.
type usageError struct{ error }

// Main runs the command that the process was started with, and returns its exit status.
func Main() int {
	root := newRootCommand()
	parsed := false
	root.PersistentPreRun = func(*cobra.Command, []string) { parsed = true }
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "lakeferry:", printableLines(err.Error()))
	if !parsed {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", command.CommandPath())
	}
	if _, usage := errors.AsType[usageError](err); usage || !parsed || failure.KindOf(err) == failure.InvalidJob {
		return exitUsage
	}
	return exitFailed
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "lakeferry",
		Short: "Load files into Apache Hudi tables",
		Long: `Lakeferry loads and upserts CSV, JSON and Parquet files into Apache Hudi tables.

Exit status: 0 done, 1 failed, 2 wrong usage or an invalid job.`,
		Example: `  lakeferry check examples/orders/job.yaml
  lakeferry run examples/orders/job.yaml`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("lakeferry {{.Version}}\n")
	root.AddCommand(newRunCommand(), newCheckCommand(), newTableCommand(), newSchemaCommand(), newVersionCommand())
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		if command.Name() == "completion" {
			command.Example = "  source <(lakeferry completion bash)"
		}
		// Cobra answers an unknown subcommand of a group with help and success.
		if !command.Runnable() {
			command.Args = cobra.NoArgs
			command.RunE = func(group *cobra.Command, _ []string) error { return group.Help() }
		}
	}
	return root
}
