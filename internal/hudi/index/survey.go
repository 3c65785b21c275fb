package index

import (
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/spill"
)

// maxBuckets keeps the writes of a spill large.
const maxBuckets = 4096

// A survey is what is known of the staged keys without reading their rows.
type survey struct {
	segments []stage.Segment
	// ranges is by segment.
	ranges []keygen.Range
	// mayRepeat says that two keys have one hash.
	mayRepeat bool
}

func (m *Matcher) surveyKeys(ctx context.Context, segments []stage.Segment) (survey, error) {
	s := survey{segments: segments}
	const keysInCache = 16 << 10
	prints := spill.New(min(int(stage.Count(segments)/keysInCache)+1, maxBuckets), m.Memory)
	defer prints.Close()
	for _, segment := range segments {
		keys, err := m.Staged.Keys(ctx, segment)
		if err != nil {
			return s, err
		}
		s.ranges = append(s.ranges, keys.Range)
		for _, hashes := range keys.Hashes {
			var record [8]byte
			binary.LittleEndian.PutUint64(record[:], uint64(hashes[0])<<32|uint64(hashes[1])|1<<63)
			prints.Add(bucketOf(hashes[2], prints.Len()), record[:])
		}
	}
	// A bucket far above its share is one that holds repeats, so the set need not grow.
	share := int(stage.Count(segments))/prints.Len() + 64
	seen := make([]uint64, 1<<bits.Len(uint(3*share)))
	for bucket := 0; bucket < prints.Len() && !s.mayRepeat; bucket++ {
		clear(seen)
		room, mask := len(seen)-1, uint64(len(seen)-1)
		err := prints.Drain(bucket, func(records []byte) error {
			for ; len(records) > 0 && !s.mayRepeat; records, room = records[8:], room-1 {
				hash := binary.LittleEndian.Uint64(records)
				slot := hash & mask
				for seen[slot] != 0 && seen[slot] != hash {
					slot = (slot + 1) & mask
				}
				s.mayRepeat, seen[slot] = seen[slot] == hash || room == 0, hash
			}
			return nil
		})
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

func bucketOf(hash uint32, buckets int) int { return int(uint64(hash) * uint64(buckets) >> 32) }
