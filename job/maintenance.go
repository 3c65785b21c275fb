package job

import (
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/document"
)

// A Maintenance runs the services of a Hudi table that exists, and loads nothing. The fields
// that it shares with [Hudi] mean the same.
type Maintenance struct {
	Link           string            `json:"link,omitempty"`
	Database       string            `json:"database,omitempty"`
	Table          string            `json:"table,omitempty"`
	Location       string            `json:"location,omitempty"`
	TargetFileSize ByteSize          `json:"targetFileSize,omitempty"`
	RetainCommits  int               `json:"retainCommits,omitempty"`
	RetainFor      string            `json:"retainFor,omitempty"`
	Archive        Archive           `json:"archive,omitzero"`
	DropIndexes    bool              `json:"dropIndexes,omitempty"`
	WriteOptions   map[string]string `json:"writeOptions,omitempty"`
	// Services lists some of compact, clean and archive, which run in that order; by default, all.
	Services  []string  `json:"services,omitempty"`
	Resources Resources `json:"resources,omitzero"`
}

// Values of [Maintenance.Services].
const (
	ServiceCompact = "compact"
	ServiceClean   = "clean"
	ServiceArchive = "archive"
)

// ServicesInOrder returns the services to run.
func (m Maintenance) ServicesInOrder() []string {
	return slices.DeleteFunc([]string{ServiceCompact, ServiceClean, ServiceArchive}, func(service string) bool {
		return len(m.Services) > 0 && !slices.Contains(m.Services, service)
	})
}

// Job returns the job, with no source, that the steps of a maintenance take.
func (m Maintenance) Job() Job {
	return Job{Name: "maintain", Resources: m.Resources, Destination: Destination{Hudi: &Hudi{
		Link: m.Link, Database: m.Database, Table: m.Table, Location: m.Location,
		TargetFileSize: m.TargetFileSize, RetainCommits: m.RetainCommits, RetainFor: m.RetainFor, Archive: m.Archive,
		DropIndexes: m.DropIndexes, WriteOptions: m.WriteOptions,
	}}}
}

// ParseMaintenance reads and validates a maintenance as strictly as [Parse] does a job.
func ParseMaintenance(text []byte) (Maintenance, error) {
	var m Maintenance
	if _, problems := document.Decode(text, &m); len(problems) > 0 {
		return Maintenance{}, problems
	}
	return m, m.Validate()
}

// Validate returns the [Problems] that can be found without reading the table, or nil.
func (m Maintenance) Validate() error {
	v := validator{m.Job().destinationProblems()}
	for i, problem := range v.problems {
		v.problems[i].Field = strings.TrimPrefix(problem.Field, "destination.hudi.")
	}
	for _, service := range m.Services {
		v.require(slices.Contains(m.ServicesInOrder(), service), "services", "unknown service %.80q; use compact, clean or archive", service)
	}
	return errorOf(v.problems)
}

// ValidateDestination is like [Job.Validate] for the steps that need no source.
func (j Job) ValidateDestination() error { return errorOf(j.destinationProblems()) }

func (j Job) destinationProblems() Problems {
	return slices.DeleteFunc(j.problems(), func(p Problem) bool {
		block, _, _ := strings.Cut(p.Field, ".")
		return block == "source"
	})
}

func errorOf(problems Problems) error {
	if len(problems) == 0 {
		return nil
	}
	return problems
}
