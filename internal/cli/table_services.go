package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/embedded"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/starter"
)

func newTableCompactCommand() *cobra.Command {
	var m job.Maintenance
	return takeService(job.ServiceCompact, &m, &cobra.Command{
		Short:   "Merge a table's logs into new base files",
		Long:    "Execute a merge-on-read table's pending compaction plans, and then compact the logs that are left.",
		Example: "  lakeferry table compact examples/events/lake/events",
	})
}

func newTableCleanCommand() *cobra.Command {
	var m job.Maintenance
	return takeService(job.ServiceClean, &m, &cobra.Command{
		Short: "Delete the files that no retained commit needs",
		Long: `Delete the files that no retained commit needs. Older commits can then no longer be read.

Without flags, the retention stored with the table applies. A table that another program made
is cleaned only if its retention is stated.`,
		Example: `  lakeferry table clean examples/orders/lake/orders
  lakeferry table clean examples/orders/lake/orders --retain-commits 1 --retain-for 6h`,
	})
}

func newTableArchiveCommand() *cobra.Command {
	var m job.Maintenance
	command := takeService(job.ServiceArchive, &m, &cobra.Command{
		Short:   "Move old instants off a table's active timeline",
		Long:    "Move old instants off the active timeline. Retained commits stay, so the bounds may be raised.",
		Example: "  lakeferry table archive examples/orders/lake/orders --retain-commits 1 --archive-min 2 --archive-max 3",
	})
	command.Flags().IntVar(&m.Archive.Min, "archive-min", 0, "leave `N` commits on the timeline (default: the table's)")
	command.Flags().IntVar(&m.Archive.Max, "archive-max", 0, "archive only if there are more than `N` commits (default: the table's)")
	return command
}

// fieldsAsFlags rewords a message about a maintenance for one who gave flags.
var fieldsAsFlags = strings.NewReplacer("destination.hudi.", "",
	"retainCommits", "--retain-commits", "retainFor", "--retain-for", "dropIndexes", "--drop-indexes",
	"archive.min", "--archive-min", "archive.max", "--archive-max")

// takeService makes a command run one service on its table, with what its flags put in m.
func takeService(service string, m *job.Maintenance, command *cobra.Command) *cobra.Command {
	command.Use, m.Services = service+" LOCATION", []string{service}
	flags := command.Flags()
	asJSON := flags.Bool("json", false, "print only the result on stdout, as JSON")
	flags.BoolVar(&m.DropIndexes, "drop-indexes", false, "allow dropping a metadata table that holds a record, secondary or expression index")
	if service != job.ServiceCompact {
		flags.IntVar(&m.RetainCommits, "retain-commits", 0, "keep the last `N` commits readable (default: the table's)")
		flags.StringVar(&m.RetainFor, "retain-for", "", "also keep the commits of this `DURATION`, such as 6h (default: the table's)")
	}
	return takeTable(command, func(_ context.Context, out io.Writer, table *hudi.Table) error {
		began := time.Now()
		result, err := maintain(*m, folderOf(table))
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(out, result)
		}
		done := upkeepOf(result.Upkeep)
		if len(done) == 0 {
			done = []string{"nothing to " + service}
		}
		fmt.Fprintf(out, "%s: %s (%.1fs)\n", displayURL(result.Table), strings.Join(done, ", "), time.Since(began).Seconds())
		for _, note := range result.Notes {
			printNotes(out, []string{fieldsAsFlags.Replace(note)})
		}
		return nil
	})
}

func maintain(m job.Maintenance, folder string) (job.Result, error) {
	m.Location = folder
	if err := m.Validate(); err != nil {
		return job.Result{}, usageError{errors.New(fieldsAsFlags.Replace(err.Error()))}
	}
	limitMemory(job.DefaultMemory)
	var result job.Result
	err := withProfile(func() (err error) {
		result, err = runEmbedded(newDisplay(os.Stderr), func(interrupted context.Context, say func(string)) (*embedded.Run, error) {
			return embedded.StartMaintenance(interrupted, m, link.Set{LocalFolder: filepath.Dir(folder)}, say)
		})
		return err
	})
	if errors.Is(err, starter.ErrCancelled) {
		return result, errors.New("cancelled; the same command finishes the work")
	}
	if _, invalid := faultyField(err); invalid {
		return result, usageError{errors.New(fieldsAsFlags.Replace(err.Error()))}
	}
	return result, err
}

// upkeepOf words what a run did besides loading rows.
func upkeepOf(u job.Upkeep) (done []string) {
	add := func(verb string, n int, noun string) {
		if n > 0 {
			done = append(done, verb+" "+counted(int64(n), noun))
		}
	}
	add("rolled back", u.WritesRolledBack, "dead write")
	add("compacted", u.FileGroupsCompacted, "file group")
	if u.CompactionPlanned != "" {
		done = append(done, "planned compaction "+u.CompactionPlanned)
	}
	add("cleaned", u.FilesCleaned, "file")
	add("archived", u.InstantsArchived, "instant")
	return done
}
