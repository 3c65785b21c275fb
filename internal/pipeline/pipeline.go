// Package pipeline carries rows from a source to a sink, one step at a time.
// It is the only package that knows both sides.
package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"runtime"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/internal/sink/hudi"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/internal/source/file"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/job"
)

// A Source divides its rows into splits, and reads each.
type Source interface {
	Plan(ctx context.Context, request source.Request) (source.Plan, error)
	// Read emits the same rows every time. The plan it is given has no Splits.
	Read(ctx context.Context, plan source.Plan, split source.Split, emit func(source.Batch) error) error
	// Fingerprint changes when the rows may have.
	Fingerprint(ctx context.Context) (string, error)
}

// A Sink is one run's access to one table. Any method may be called again after a crash, also
// while an earlier call is still running. Only commits change the rows that readers see.
type Sink interface {
	// URL returns the table's canonical address.
	URL() string
	// Scratch returns where the run's steps leave things for each other.
	Scratch() scratch.Area
	// Rejects returns where dirty rows go unless the job says.
	Rejects() storage.Store
	// Columns returns the table's columns, or none if it does not exist yet.
	Columns(ctx context.Context) ([]arrow.Field, error)
	// Prepare describes the table as it will be once it has these columns too.
	Prepare(ctx context.Context, columns []arrow.Field) (sink.Target, error)
	// NewWriter returns a writer that stages rows in out or, if that is nil, only checks them.
	NewWriter(target sink.Target, out *scratch.Writer) (sink.Writer, error)

	// CheckEmpty says whether the job may go on with no rows to write.
	CheckEmpty() error

	// The rest are the steps of the same names. splits hold what each writer's Finish returned.

	CreateTable(ctx context.Context, target sink.Target) (created bool, err error)
	Rollback(ctx context.Context) (step.RolledBack, error)
	Clear(ctx context.Context, target sink.Target) (step.Cleared, error)
	PlanWrite(ctx context.Context, target sink.Target, splits []scratch.Ref, cleared scratch.Ref) (step.WritePlan, error)
	MatchKeys(ctx context.Context, plan scratch.Ref, task int) (step.KeysMatched, error)
	WriteBatch(ctx context.Context, matched scratch.Ref, task int, report func(step.Progress)) (step.BatchWritten, error)
	// Commit completes a compaction too.
	Commit(ctx context.Context, plan scratch.Ref, batches []scratch.Ref) (instant string, err error)
	CommitMicrobatch(ctx context.Context, target sink.Target, batch sink.Microbatch) (step.MicrobatchCommitted, error)
	PlanCompaction(ctx context.Context, execute bool) (step.CompactionPlan, error)
	Compact(ctx context.Context, plan scratch.Ref, task int, report func(step.Progress)) (step.BatchWritten, error)
	Clean(ctx context.Context) (step.Cleaned, error)
	Archive(ctx context.Context) (step.Archived, error)
	CleanUp(ctx context.Context) (instant string, err error)
}

// A Pipeline runs the steps of any job whose places its links can reach.
type Pipeline struct {
	Links link.Set

	// Tests may set the destination's store, to make it fail, and a task's memory, to make few rows spill.
	testLake       storage.Store
	testTaskMemory int
}

// A run is a job with both its ends open.
type run struct {
	step.Run
	zone   *time.Location
	source Source
	sink   Sink
}

// runID keeps an ID fit to be part of a file's name.
var runID = regexp.MustCompile(`^[A-Za-z0-9-]{1,100}$`)

// open opens a job's sink and, if it has one, its source.
func (p Pipeline) open(in step.Run) (*run, error) {
	validate := in.Job.Validate
	if in.Job.Source == (job.Source{}) {
		validate = in.Job.ValidateDestination
	}
	if err := validate(); err != nil {
		return nil, failure.InvalidJob.Errorf("%w", err)
	}
	if !runID.MatchString(in.ID) {
		return nil, failure.InvalidJob.Errorf("the run's ID %q must be made of letters, digits and hyphens", in.ID)
	}
	in.Job = in.Job.WithDefaults()
	j := in.Job
	in.Parallelism = parallelism(cmp.Or(in.Parallelism, j.Resources.Parallelism, runtime.GOMAXPROCS(0)), j.Resources.Memory)
	zone, err := time.LoadLocation(j.Timezone)
	if err != nil {
		return nil, err
	}
	r := &run{Run: in, zone: zone}

	if j.Source.File != nil {
		files, err := p.Links.Store("source.file.link", j.Source.File.Link)
		if err != nil {
			return nil, err
		}
		if r.source, err = file.New(files, *j.Source.File, zone); err != nil {
			return nil, err
		}
	}
	lake, err := p.Links.Store("destination.hudi.link", j.Destination.Hudi.Link)
	if err != nil {
		return nil, err
	}
	if p.testLake != nil {
		lake = p.testLake
	}
	memory := cmp.Or(p.testTaskMemory, taskMemory(in.Parallelism, j))
	table, err := hudi.New(lake, *j.Destination.Hudi, p.Links.Named[j.Destination.Hudi.Link], in.ID, in.Parallelism, memory)
	if err != nil {
		return nil, err
	}
	table.Timezone, r.sink = j.Timezone, table
	return r, nil
}

// Of a job's memory, some is the program's own. Each task may hold a third of its share of the
// rest in rows and keys; the other thirds are for its batches and pages, and for garbage.
const (
	programMemory = 256 * job.MiB
	leastShare    = 96 * job.MiB
)

// parallelism lowers the wanted number of tasks to what memory allows.
func parallelism(wanted int, memory job.ByteSize) int {
	return max(1, min(wanted, int((memory-programMemory)/leastShare)))
}

func taskMemory(tasks int, j job.Job) int {
	if j.Destination.Hudi.CommitMode == job.CommitMicrobatch {
		tasks++ // the commits run beside the reads
	}
	return int(j.Resources.Memory-programMemory) / tasks / 3
}

// openUnnamed opens a job that will stage nothing.
func (p Pipeline) openUnnamed(j job.Job) (*run, error) { return p.open(step.Run{Job: j, ID: "none"}) }

// Fingerprint identifies the work that a job resolves to: it changes when the job or its input does.
func (p Pipeline) Fingerprint(ctx context.Context, j job.Job) (string, error) {
	r, err := p.openUnnamed(j)
	if err != nil {
		return "", err
	}
	var input string
	if r.source != nil {
		if input, err = r.source.Fingerprint(ctx); err != nil {
			return "", err
		}
	}
	return digest(r.Job, r.sink.URL(), input)
}

func digest(values ...any) (string, error) {
	text, err := json.Marshal(values)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16]), err
}
