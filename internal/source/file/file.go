// Package file reads CSV, JSON and Parquet files as batches of rows.
//
// Planning lists the files, inspects the start of each, cuts large ones into pieces at the ends
// of rows, and settles the columns. A split is a list of pieces, each of which says all that is
// needed to read it alone.
package file

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/parse"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/internal/source/file/csv"
	"github.com/lakeferry/lakeferry/internal/source/file/infer"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/job"
)

// A Source is the files that a job names. It is safe for concurrent use.
type Source struct {
	store storage.Store
	spec  job.File
	// stated is nil if the job has no schema.
	stated  schema.Columns
	dialect csv.Dialect
	// encoding is empty for UTF-8.
	encoding string
	zone     *time.Location
	times    *parse.Times
	sizes    sizes
}

// New checks a job's file source without touching the store. Times without an offset are in zone.
func New(store storage.Store, spec job.File, zone *time.Location) (*Source, error) {
	s := &Source{store: store, spec: spec, zone: zone, sizes: defaultSizes}
	var err error
	if spec.Schema != "" {
		if s.stated, err = schema.Parse(spec.Schema); err != nil {
			return nil, failure.InField("source.file.schema", "%w", err)
		}
	}
	if s.times, err = parse.NewTimes(zone, spec.TimeFormats); err != nil {
		return nil, failure.InField("source.file.timeFormats", "%w", err)
	}
	if s.dialect, err = csv.DialectOf(spec.CSV); err != nil {
		return nil, err
	}
	if name := spec.CSV.Encoding; name != "" {
		encoding, err := htmlindex.Get(name)
		if err != nil {
			return nil, failure.InField("source.file.csv.encoding", "%q is not a known encoding; use a name like gbk, shift_jis, windows-1252 or utf-16le", name)
		}
		if canonical, _ := htmlindex.Name(encoding); canonical != "utf-8" {
			s.encoding = name
		}
	}
	return s, nil
}

// Fingerprint returns a hash of the files' addresses, sizes and times of change. It opens none.
func (s *Source) Fingerprint(ctx context.Context) (string, error) {
	files, err := s.list(ctx)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, f := range files {
		fmt.Fprintf(hash, "%q %d %d\n", s.store.URL(f.Name), f.Size, f.Modified)
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// detail is a plan's [source.Plan.Detail].
type detail struct {
	Format string
	// Layouts are the different layouts of CSV files.
	Layouts []*csv.Layout `json:",omitempty"`
	// Guesses holds, by column, those types that rest on a sample and could still change.
	Guesses map[int]*infer.Guess `json:",omitempty"`
	// Sampled says that the set of JSON columns rests on a sample.
	Sampled bool `json:",omitempty"`
}

// A planner holds the state of one call of Plan.
type planner struct {
	*Source
	request source.Request
	detail  detail
	files   []*inspected
	notes   []string
}

// Plan finds the columns and divides the files into splits.
func (s *Source) Plan(ctx context.Context, request source.Request) (source.Plan, error) {
	p := &planner{Source: s, request: request}
	p.request.Parallelism = max(request.Parallelism, 1)
	files, err := s.list(ctx)
	if err != nil {
		return source.Plan{}, err
	}
	if len(files) == 0 {
		return s.planNothing(ctx)
	}
	if err := p.inspect(ctx, files); err != nil {
		return source.Plan{}, err
	}
	splits, err := p.divide(ctx)
	if err != nil {
		return source.Plan{}, err
	}
	var plan source.Plan
	if plan.Columns, err = p.columns(ctx, splits); err != nil {
		return source.Plan{}, err
	}
	if err := p.checkParquet(plan.Columns); err != nil {
		return source.Plan{}, err
	}
	plan.Gaps, plan.Notes = p.gaps(plan.Columns), p.notes
	for _, pieces := range splits {
		split := source.Split{}
		for _, piece := range pieces {
			split.Bytes += piece.Bytes
		}
		if split.Detail, err = json.Marshal(pieces); err != nil {
			return source.Plan{}, err
		}
		plan.Splits = append(plan.Splits, split)
	}
	plan.Detail, err = json.Marshal(p.detail)
	return plan, err
}

func (s *Source) planNothing(ctx context.Context) (source.Plan, error) {
	problem := "does not exist"
	if exists, err := storage.Exists(ctx, s.store, s.spec.Path); err != nil {
		return source.Plan{}, err
	} else if exists {
		problem = "holds no files (names that start with _ or . do not count)"
	} else if isPattern(s.spec.Path) {
		problem = "matches no files"
	}
	if s.spec.IfMissing == job.IfMissingSkip {
		note := fmt.Sprintf("%s %s, so there is nothing to load.", s.display(s.spec.Path), problem)
		return source.Plan{Columns: s.stated, Notes: []string{note}}, nil
	}
	return source.Plan{}, failure.BadInput.Errorf("%s %s; correct source.file.path, or set source.file.ifMissing to skip",
		s.display(s.spec.Path), problem)
}

func (s *Source) display(name string) string { return storage.Display(s.store, name) }

// note adds the first few of some notes of one kind.
func (p *planner) note(notes []string, kind string) {
	const shown = 3
	if len(notes) > shown+1 {
		notes = append(notes[:shown:shown], fmt.Sprintf("There are %d more notes like these about %s.", len(notes)-shown, kind))
	}
	p.notes = append(p.notes, notes...)
}

// each calls do for the numbers below n, several at once.
func (p *planner) each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(p.request.Parallelism)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
