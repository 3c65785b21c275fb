package basefile

import (
	"math"
	"math/bits"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/lakeferry/lakeferry/internal/hudi/bloom"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
)

// Known is what this process remembers of a base file's keys, so that a series of commits need not
// open the same files each time. A base file never changes, and its name holds a UUID.
type Known struct {
	Range keygen.Range
	// prints is a hash set of 32-bit prints, or nil. Its errors are a million times rarer than the
	// Bloom filter's, which some key of a large batch nearly always passes.
	prints []uint32
}

const (
	knownBytes = 96 << 20
	// mostPrints is the most keys of one file that are remembered.
	mostPrints = 1 << 20
)

var known = struct {
	sync.Mutex
	files *simplelru.LRU[string, Known]
	bytes int
}{}

func init() {
	known.files, _ = simplelru.NewLRU(math.MaxInt, func(name string, k Known) { known.bytes -= k.size(name) })
}

func (k Known) size(name string) int {
	return 200 + len(name) + len(k.Range.Min) + len(k.Range.Max) + 4*len(k.prints)
}

// Recall returns what is remembered of the named file.
func Recall(name string) (Known, bool) {
	known.Lock()
	defer known.Unlock()
	return known.files.Get(name)
}

// Remember notes the range of a file's keys and, if hashes is not nil, all its keys.
func Remember(name string, keys keygen.Range, hashes []bloom.Hashes) {
	k := Known{Range: keys.Clone()}
	if hashes != nil {
		k.prints = make([]uint32, 1<<bits.Len(uint(2*len(hashes))))
		for _, key := range hashes {
			*k.slot(key) = key[0] | 1
		}
	}
	known.Lock()
	defer known.Unlock()
	known.files.Remove(name)
	known.files.Add(name, k)
	for known.bytes += k.size(name); known.bytes > knownBytes; {
		known.files.RemoveOldest()
	}
}

// slot returns where a key's print is, or the empty place where it would be.
func (k Known) slot(key bloom.Hashes) *uint32 {
	for i, mask := key[1], uint32(len(k.prints)-1); ; i++ {
		if slot := &k.prints[i&mask]; *slot == 0 || *slot == key[0]|1 {
			return slot
		}
	}
}

// HasKeys reports whether more than the range is known.
func (k Known) HasKeys() bool { return k.prints != nil }

// MayContain reports false only if the file lacks the key. It needs [Known.HasKeys].
func (k Known) MayContain(key bloom.Hashes) bool { return *k.slot(key) != 0 }
