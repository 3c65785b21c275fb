package file

import (
	"context"
	"errors"

	"github.com/lakeferry/lakeferry/internal/source/file/text"
	"github.com/lakeferry/lakeferry/job"
)

// sizes are in bytes of text.
type sizes struct {
	// A split is about usualSplit, and is made as small as minSplit to keep all cores busy.
	usualSplit, minSplit int64
	// sample is how much of the input types are inferred from.
	sample int64
}

var defaultSizes = sizes{usualSplit: 64 << 20, minSplit: 4 << 20, sample: 4 << 20}

// splitSize returns the work of each split, such that parallel readers finish together.
func (p *planner) splitSize(total int64) int64 {
	const leastRounds = 2
	readers := int64(p.request.Parallelism)
	count := max(divideUp(total, p.sizes.usualSplit*readers), leastRounds) * readers
	if most := max(total/p.sizes.minSplit, 1); count > most {
		if count = most; count > readers {
			count -= count % readers
		}
	}
	if p.request.MaxSplits > 0 {
		count = min(count, int64(p.request.MaxSplits))
	}
	return divideUp(total, count)
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }

// divide lays the files end to end, cuts them at even distances where their format allows, and
// gives each piece to the split in which its middle lies.
func (p *planner) divide(ctx context.Context) ([][]piece, error) {
	var pieces []piece
	var total int64
	for _, f := range p.files {
		for _, piece := range f.pieces {
			pieces, total = append(pieces, piece), total+piece.work
		}
	}
	if total == 0 {
		return nil, nil
	}
	size := p.splitSize(total)
	pieces, err := p.cut(ctx, pieces, size)
	if err != nil {
		return nil, err
	}
	var splits [][]piece
	position, current := int64(0), int64(-1)
	for _, next := range pieces {
		if index := (position + next.work/2) / size; index != current {
			splits, current = append(splits, nil), index
		}
		position += next.work
		split := &splits[len(splits)-1]
		if last := len(*split) - 1; last >= 0 && (*split)[last].Name == next.Name {
			joined := &(*split)[last]
			joined.End, joined.Bytes, joined.work = next.End, joined.Bytes+next.Bytes, joined.work+next.work
		} else {
			*split = append(*split, next)
		}
	}
	return splits, nil
}

// boundary returns how to find the ends of a piece's rows, or nil if it cannot be cut.
func (p *planner) boundary(whole piece) text.Boundary {
	switch {
	case whole.isStream() || whole.FreeForm || p.detail.Format == job.FormatParquet:
		return nil
	case p.detail.Format == job.FormatCSV:
		return p.detail.Layouts[whole.Layout].Boundary()
	}
	return text.LineBoundary
}

// A stretch is the rows of a file up to the first that starts at or after a target offset.
type stretch struct {
	whole         piece
	after, target int64
	// from is where the scan took the first row to start, and to is where the last ends.
	from, to, lines int64
}

// cut divides large pieces at the ends of rows.
//
// Only a scan from the start of a file can tell which line ends are inside quotes. To use all
// cores, each stretch is first scanned on the assumption that its first line starts a row. The
// few for which the stretch before them disproves that are scanned again.
func (p *planner) cut(ctx context.Context, wholes []piece, size int64) ([]piece, error) {
	var stretches []stretch
	var position int64
	for _, whole := range wholes {
		after, sliver := whole.Start, size/16
		for offset := size - position%size; offset < whole.work-sliver && p.boundary(whole) != nil; offset += size {
			if offset > sliver {
				stretches = append(stretches, stretch{whole: whole, after: after, target: whole.Start + offset})
				after = whole.Start + offset
			}
		}
		position += whole.work
	}
	err := p.each(ctx, len(stretches), func(ctx context.Context, i int) error {
		s := &stretches[i]
		err := p.scan(ctx, s, s.after, 0, s.after > s.whole.Start)
		if errors.Is(err, text.ErrTooLong) { // perhaps only on a wrong assumption
			s.from, err = -1, nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}

	var pieces []piece
	for _, rest := range wholes {
		for ; len(stretches) > 0 && stretches[0].whole.Name == rest.Name; stretches = stretches[1:] {
			s := &stretches[0]
			if s.from != rest.Start {
				if err := p.scan(ctx, s, rest.Start, rest.Line, false); err != nil {
					return nil, err
				}
			}
			if length := s.to - s.from; length > 0 && s.to < rest.End {
				first := rest
				first.End, first.Bytes, first.work = s.to, length, length
				rest.Start, rest.Line, rest.Bytes, rest.work = s.to, rest.Line+s.lines, rest.Bytes-length, rest.work-length
				pieces = append(pieces, first)
			}
		}
		pieces = append(pieces, rest)
	}
	return pieces, nil
}

// scan measures a stretch from an offset or, if that may be midLine, from the next start of a line.
func (p *planner) scan(ctx context.Context, s *stretch, offset, line int64, midLine bool) error {
	part := s.whole
	if part.Start, part.Line = offset, line; midLine {
		part.Start--
	}
	t, err := p.openText(ctx, part)
	if err != nil {
		return err
	}
	defer t.Close()
	if err := t.SkipRecords(offset-part.Start, text.LineBoundary); err != nil {
		return err
	}
	s.from, line = part.Start+t.Offset(), t.Line()
	err = t.SkipRecords(s.target-part.Start, p.boundary(part))
	s.to, s.lines = part.Start+t.Offset(), t.Line()-line
	return err
}
