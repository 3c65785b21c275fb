package index

import (
	"context"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
)

// A candidate is a slice that may hold a staged key.
type candidate struct {
	hudi.Slice
	// inBase is false if only its logs may.
	inBase bool
}

// knownRanges spares a series of commits from reading every footer each time. A base file never
// changes, and its name holds a UUID.
var knownRanges, _ = lru.New[hudi.File, keygen.Range](20_000)

func (m *Matcher) findCandidates(ctx context.Context, stored []hudi.Slice, segments []stage.Segment, ranges []keygen.Range) ([]candidate, error) {
	var candidates []candidate
	for _, slice := range stored {
		c := candidate{Slice: slice}
		if known, found := knownRanges.Get(slice.Base); slice.Base.Name != "" && (!found || slices.ContainsFunc(ranges, known.Overlaps)) {
			err := basefile.With(ctx, m.View.Store, slice.Path(slice.Base), func(base *basefile.Reader) (err error) {
				if keys, bounded := base.KeyRange(); bounded {
					knownRanges.Add(slice.Base, keys.Clone())
				}
				c.inBase, err = m.mayHoldKey(ctx, base, segments, ranges)
				return err
			})
			if err != nil {
				return nil, err
			}
		}
		// Logs may hold new keys, which no filter covers.
		if c.inBase || len(slice.Logs) > 0 {
			candidates = append(candidates, c)
		}
	}
	return candidates, nil
}

// mayHoldKey asks a base file's key range and Bloom filter about the staged keys.
func (m *Matcher) mayHoldKey(ctx context.Context, base *basefile.Reader, segments []stage.Segment, ranges []keygen.Range) (bool, error) {
	stored, bounded := base.KeyRange()
	overlaps := func(r keygen.Range) bool { return !bounded || stored.Overlaps(r) }
	if !slices.ContainsFunc(ranges, overlaps) {
		return false, nil
	}
	filter, err := base.Filter()
	if filter == nil {
		return true, err
	}
	for i, segment := range segments {
		if overlaps(ranges[i]) {
			keys, err := m.Staged.Keys(ctx, segment)
			if err != nil || slices.ContainsFunc(keys.Hashes, filter.MayContain) {
				return true, err
			}
		}
	}
	return false, nil
}
