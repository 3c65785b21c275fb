package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lakeferry/lakeferry/internal/document"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/job"
	"github.com/lakeferry/lakeferry/starter"
)

// A jobFile is a valid job, with the places that it may reach from where it lies.
type jobFile struct {
	name  string
	text  []byte
	job   job.Job
	links link.Set
}

// takeJob makes a command take a job file and its links, and run within the job's memory.
func takeJob(command *cobra.Command, run func(*cobra.Command, jobFile) error) *cobra.Command {
	linksFile := command.Flags().String("links", "", "read links from `FILE` (default: $LAKEFERRY_LINKS, else links.yaml beside the job)")
	command.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one job file, but got %d", command.Name(), len(args))
		}
		return nil
	}
	command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	command.RunE = func(_ *cobra.Command, args []string) error {
		file, err := readJobFile(args[0], cmp.Or(*linksFile, os.Getenv("LAKEFERRY_LINKS")))
		if err != nil {
			return usageError{err}
		}
		limitMemory(file.job.WithDefaults().Resources.Memory)
		return withProfile(func() error { return file.locate(run(command, file)) })
	}
	return command
}

func readJobFile(name, linksFile string) (jobFile, error) {
	file := jobFile{name: name}
	var err error
	if file.text, err = document.ReadFile(name); err != nil {
		return file, fmt.Errorf("read the job: %w", err)
	}
	file.job, err = job.Parse(file.text)
	if problems, invalid := errors.AsType[job.Problems](err); invalid {
		return file, errors.New(problems.In(name))
	}
	if file.links.LocalFolder, err = filepath.Abs(filepath.Dir(name)); err != nil {
		return file, err
	}
	if linksFile == "" {
		linksFile = filepath.Join(filepath.Dir(name), "links.yaml")
		if _, err := os.Stat(linksFile); errors.Is(err, fs.ErrNotExist) {
			return file, nil
		}
	}
	file.links.Named, err = link.ReadFile(linksFile)
	return file, err
}

// locate adds the job's file and line to an error that blames the job.
func (f jobFile) locate(err error) error {
	field, invalid := faultyField(err)
	if !invalid {
		return err
	}
	problem := job.Problem{Line: job.LineOf(f.text, field), Message: err.Error()}
	return usageError{errors.New(job.Problems{problem}.In(f.name))}
}

// faultyField reports whether an error blames the job, and which field if it names one.
func faultyField(err error) (field string, invalid bool) {
	if local, is := errors.AsType[*failure.Error](err); is {
		return local.Field, local.Kind == failure.InvalidJob
	}
	if remote, is := errors.AsType[*starter.Failure](err); is {
		return remote.Field, remote.Kind == starter.InvalidJob
	}
	return "", false
}
