package file

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/csv"
	"github.com/lakeferry/lakeferry/internal/source/file/infer"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
	"github.com/lakeferry/lakeferry/job"
)

// A sample is what some rows say about the columns that have no stated or known type.
type sample struct {
	// root has a field for each such column.
	root infer.Guess
	// partial says that there are other rows.
	partial bool
	// hasFields says that some JSON row has a field, and firstFault describes the first that is malformed.
	hasFields  bool
	firstFault string
}

// infer reads a sample, or every row if the request is thorough.
func (p *planner) infer(ctx context.Context, splits [][]piece) (*sample, error) {
	if len(splits) == 0 || !p.needsSample() {
		return &sample{}, nil
	}
	thorough := p.request.Thorough && p.stated == nil
	result, err := p.takeSample(ctx, splits, thorough)
	if err != nil || p.detail.Format != job.FormatJSON || p.stated != nil || len(p.request.Known) > 0 {
		return result, err
	}
	if !result.hasFields && result.partial {
		if result, err = p.takeSample(ctx, splits, true); err != nil {
			return nil, err
		}
	}
	if !result.hasFields {
		return nil, failure.BadInput.Errorf("%s", cmp.Or(result.firstFault,
			p.display(p.spec.Path)+" has no object with a field, so it has no columns; state them in source.file.schema"))
	}
	return result, nil
}

func (p *planner) needsSample() bool {
	if p.detail.Format != job.FormatCSV {
		return p.detail.Format == job.FormatJSON // even under a stated schema, to name what is left out
	}
	known := nameSetOf(schema.Names(p.request.Known))
	return p.stated == nil && slices.ContainsFunc(p.detail.Layouts, func(layout *csv.Layout) bool {
		return slices.ContainsFunc(layout.Names, func(name string) bool { return known.find(name) < 0 })
	})
}

// takeSample reads all rows, or the first rows of pieces from all over the input.
func (p *planner) takeSample(ctx context.Context, splits [][]piece, thorough bool) (*sample, error) {
	const maxPieces = 64
	var result sample
	var total int64
	pieces := slices.Concat(splits...)
	for _, piece := range pieces {
		total += piece.work
	}
	limit := int64(math.MaxInt64)
	if !thorough && total > p.sizes.sample {
		splits = make([][]piece, min(len(pieces), maxPieces))
		for i := range splits {
			splits[i] = []piece{pieces[i*(len(pieces)-1)/max(len(splits)-1, 1)]}
		}
		limit, result.partial = p.sizes.sample/int64(len(splits)), len(splits) < len(pieces)
	}
	for some := range slices.Chunk(splits, maxPieces) { // each sample has a guess for every column
		if err := p.sampleSplits(ctx, &result, some, limit); err != nil {
			return nil, err
		}
	}
	return &result, nil
}

// sampleSplits reads up to limit bytes of each piece in parallel, and adds them to result in order.
func (p *planner) sampleSplits(ctx context.Context, result *sample, splits [][]piece, limit int64) error {
	samples := make([]sample, len(splits))
	err := p.each(ctx, len(splits), func(ctx context.Context, i int) error {
		for _, piece := range splits[i] {
			if err := p.samplePiece(ctx, &samples[i], piece, limit); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for i := range samples {
		s := &samples[i]
		if err := result.root.Merge(&s.root); err != nil && p.stated == nil {
			return p.tooManyColumns()
		}
		result.partial, result.hasFields = result.partial || s.partial, result.hasFields || s.hasFields
		result.firstFault = cmp.Or(result.firstFault, s.firstFault)
	}
	return nil
}

func (p *planner) samplePiece(ctx context.Context, s *sample, part piece, limit int64) error {
	t, err := p.openText(ctx, part)
	if err != nil {
		return err
	}
	defer t.Close()
	if p.detail.Format == job.FormatCSV {
		err = p.sampleCSV(s, t, p.detail.Layouts[part.Layout], limit)
	} else {
		err = p.sampleJSON(s, t, part.FreeForm, limit)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	s.partial = true
	return err
}

// sampleCSV returns io.EOF if the rows end before the limit.
func (p *planner) sampleCSV(s *sample, t *textFile, layout *csv.Layout, limit int64) (err error) {
	known := nameSetOf(schema.Names(p.request.Known))
	guesses := make([]*infer.Guess, len(layout.Names))
	for i, name := range layout.Names {
		if known.find(name) < 0 {
			if guesses[i], err = s.root.Field([]byte(name), i); err != nil {
				return p.tooManyColumns()
			}
		}
	}
	for rows := csv.NewReader(t.Window, layout); t.Offset() <= limit; {
		if err := rows.Next(); err != nil {
			return err
		}
		for i, guess := range guesses {
			if guess != nil {
				for _, value := range rows.Column(i, p.spec.CSV.NullValue, false) {
					guess.AddText(value, p.times)
				}
			}
		}
	}
	return nil
}

// sampleJSON returns io.EOF if the rows end before the limit.
func (p *planner) sampleJSON(s *sample, t *textFile, freeForm bool, limit int64) error {
	known := jsonrow.NewIndex(schema.Names(p.request.Known))
	for rows := jsonrow.NewReader(t.Window, freeForm); t.Offset() <= limit; {
		record, malformed, err := rows.Next()
		if err != nil {
			return err
		}
		if malformed != "" {
			if s.firstFault == "" {
				s.firstFault = t.Position(record.Line) + " " + malformed
			}
			continue
		}
		for i, member := range rows.Members {
			s.hasFields = true
			if p.stated != nil {
				_, _ = s.root.Field(member.Name, i) // only for a note, which need not name them all
				continue
			}
			if known.Find(member.Name, i) >= 0 {
				continue
			}
			guess, err := s.root.Field(member.Name, i)
			if err == nil {
				_, err = guess.AddJSON(member.Value, p.times)
			}
			if err != nil {
				return t.Errorf(record.Line, "field %.100q %w", member.Name, err)
			}
		}
	}
	return nil
}
