package index

import (
	"context"
	"slices"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/bloom"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
)

// A candidate is a slice that may hold a staged key.
type candidate struct {
	hudi.Slice
	// inBase is false if only its logs may.
	inBase bool
}

func (m *Matcher) findCandidates(ctx context.Context, stored []hudi.Slice, staged survey) (candidates []candidate, err error) {
	for _, slice := range stored {
		c := candidate{Slice: slice}
		if slice.Base.Name != "" {
			if c.inBase, err = m.mayHoldKey(ctx, slice, staged); err != nil {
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
func (m *Matcher) mayHoldKey(ctx context.Context, slice hudi.Slice, staged survey) (may bool, err error) {
	known, bounded := basefile.Recall(slice.Base.Name)
	overlaps := func(r keygen.Range) bool { return !bounded || known.Range.Overlaps(r) }
	anyKey := func(passes func(bloom.Hashes) bool) (bool, error) {
		for i, segment := range staged.segments {
			if overlaps(staged.ranges[i]) {
				keys, err := m.Staged.Keys(ctx, segment)
				if err != nil || slices.ContainsFunc(keys.Hashes, passes) {
					return true, err
				}
			}
		}
		return false, nil
	}
	if known.HasKeys() || !slices.ContainsFunc(staged.ranges, overlaps) {
		return anyKey(known.MayContain)
	}
	err = basefile.With(ctx, m.View.Store, slice.Path(slice.Base), func(base *basefile.Reader) error {
		if known.Range, bounded = base.KeyRange(); bounded {
			basefile.Remember(slice.Base.Name, known.Range, nil)
		}
		if may = slices.ContainsFunc(staged.ranges, overlaps); !may {
			return nil
		}
		filter, err := base.Filter()
		if filter != nil {
			may, err = anyKey(filter.MayContain)
		}
		return err
	})
	return may, err
}
