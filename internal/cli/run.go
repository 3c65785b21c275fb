package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/embedded"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/starter"
)

func newRunCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run JOB",
		Short: "Run a job to its end",
		Long: `Run a job to its end, on a Temporal server inside this process.

Progress goes to stderr and the result to stdout. Ctrl-C cancels the run and undoes what it has not committed.
After a kill, the same command resumes the run if the job and its files are unchanged.`,
		Example: `  lakeferry run examples/orders/job.yaml
  lakeferry run examples/orders/upsert.yaml --json | jq .rowsWritten`,
	}
	asJSON := command.Flags().Bool("json", false, "print only the result on stdout, as JSON")
	return takeJob(command, func(command *cobra.Command, file jobFile) error {
		began := time.Now()
		result, err := runEmbedded(newDisplay(os.Stderr), func(interrupted context.Context, say func(string)) (*embedded.Run, error) {
			return embedded.StartJob(interrupted, file.job, file.links, say)
		})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(command.OutOrStdout(), result)
		}
		printResult(command.OutOrStdout(), result, time.Since(began))
		return nil
	})
}

func printJSON(out io.Writer, result job.Result) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

func runEmbedded(screen *display, start func(interrupted context.Context, say func(string)) (*embedded.Run, error)) (job.Result, error) {
	defer screen.clear()
	interrupted := onInterrupt(screen)
	run, err := start(interrupted, screen.say)
	if errors.Is(err, context.Canceled) {
		return job.Result{}, starter.ErrCancelled
	} else if err != nil {
		return job.Result{}, err
	}
	ctx := context.Background()
	context.AfterFunc(interrupted, func() {
		_ = run.Cancel(ctx) // fails if the run has just ended, and then its result stands
	})
	result, err := run.Watch(ctx, screen.interval(), screen.show)
	if _, failed := errors.AsType[*starter.Failure](err); err == nil || failed || errors.Is(err, starter.ErrCancelled) {
		if err := run.Forget(); err != nil {
			screen.say("The run's state could not be removed: " + err.Error())
		}
	}
	return result, err
}

// onInterrupt returns a context that the first Ctrl-C ends. The second ends the process.
func onInterrupt(screen *display) context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-signals
		screen.say("Cancelling; press Ctrl-C again to leave without cleaning up.")
		cancel()
		<-signals
		screen.say("Left unfinished; the next run of this job takes over from here.")
		os.Exit(exitFailed)
	}()
	return ctx
}

func printResult(out io.Writer, result job.Result, took time.Duration) {
	table, commits := displayURL(result.Table), "commit "+result.Commit
	if result.Commits > 1 {
		commits = counted(int64(result.Commits), "commit") + ", the last " + result.Commit
	}
	switch {
	case result.Commit == "":
		fmt.Fprintf(out, "Nothing to commit to %s (%.1fs)\n", table, took.Seconds())
	case result.Created:
		fmt.Fprintf(out, "Created %s with %s (%.1fs)\n", table, commits, took.Seconds())
	default:
		fmt.Fprintf(out, "Updated %s with %s (%.1fs)\n", table, commits, took.Seconds())
	}
	fates := []string{humanize.Comma(result.RowsWritten) + " written"}
	for _, fate := range []struct {
		rows int64
		name string
	}{
		{result.RowsDeleted, "deleted"}, {result.RowsSuperseded, "superseded"},
		{result.RowsSkipped, "skipped"}, {result.RowsRejected, "rejected"},
	} {
		if fate.rows > 0 {
			fates = append(fates, humanize.Comma(fate.rows)+" "+fate.name)
		}
	}
	fmt.Fprintf(out, "%s read: %s\n", counted(result.RowsRead, "row"), strings.Join(fates, ", "))
	done := upkeepOf(result.Upkeep)
	if result.FileGroupsCleared > 0 && result.Commit != "" {
		done = append([]string{"cleared " + counted(int64(result.FileGroupsCleared), "file group")}, done...)
	}
	if len(done) > 0 {
		fmt.Fprintln(out, "Also", strings.Join(done, ", "))
	}
	if result.DirtyRows != "" {
		fmt.Fprintln(out, "Dirty rows:", displayURL(result.DirtyRows))
	}
	printNotes(out, result.Notes)
}
