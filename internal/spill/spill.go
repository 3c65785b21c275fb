// Package spill sorts records into buckets, in memory while they fit and on local disk after.
package spill

import (
	"os"
	"slices"

	"github.com/lakeferry/lakeferry/internal/storage"
)

// Buckets holds records, which are plain bytes, in the order they were added to each bucket.
type Buckets struct {
	buckets      []bucket
	held, memory int
	file         *os.File
	size         int64
	err          error
}

type bucket struct {
	spilled []extent
	recent  []byte
}

type extent struct {
	offset int64
	length int
}

// New returns n empty buckets that together hold about this much memory at most.
func New(n, memory int) *Buckets {
	// A growing slice holds up to twice what is in it.
	return &Buckets{buckets: make([]bucket, n), memory: memory / 2}
}

// Len returns the number of buckets.
func (b *Buckets) Len() int { return len(b.buckets) }

// Add copies a record into a bucket. If it fails, so does the next Drain.
func (b *Buckets) Add(i int, record []byte) {
	recent := &b.buckets[i].recent
	if cap(*recent)-len(*recent) < len(record) {
		*recent = slices.Grow(*recent, max(len(record), len(*recent)))
	}
	*recent = append(*recent, record...)
	if b.held += len(record); b.held > b.memory {
		b.spill()
	}
}

func (b *Buckets) spill() {
	if b.file == nil && b.err == nil {
		// Without a name, the file goes with the process however that ends.
		if b.file, b.err = os.CreateTemp("", "lakeferry-spill-"); b.err == nil {
			b.err = os.Remove(b.file.Name())
		}
	}
	for i := range b.buckets {
		bucket := &b.buckets[i]
		if len(bucket.recent) > 0 && b.err == nil {
			_, b.err = b.file.Write(bucket.recent)
			bucket.spilled = append(bucket.spilled, extent{b.size, len(bucket.recent)})
			b.size += int64(len(bucket.recent))
		}
		bucket.recent = nil
	}
	b.held = 0
}

// Drain empties a bucket through visit, which gets whole records and must not keep them.
func (b *Buckets) Drain(i int, visit func(records []byte) error) error {
	if b.err != nil {
		return storage.ExplainLocal(b.err, "a file in "+os.TempDir()+" (TMPDIR)")
	}
	drained := b.buckets[i]
	b.buckets[i] = bucket{}
	b.held -= len(drained.recent)
	var records []byte
	for _, extent := range drained.spilled {
		records = slices.Grow(records[:0], extent.length)[:extent.length]
		if _, err := b.file.ReadAt(records, extent.offset); err != nil {
			return err
		}
		if err := visit(records); err != nil {
			return err
		}
	}
	return visit(drained.recent)
}

// Close frees the disk space.
func (b *Buckets) Close() {
	if b.file != nil {
		_ = b.file.Close() // nothing in it is needed any more
	}
}
