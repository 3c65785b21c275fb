package basefile

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi/bloom"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
)

// Footer entries.
const (
	footerFilter     = "org.apache.hudi.bloomfilter"
	footerFilterType = "hoodie_bloom_filter_type_code"
	footerMinKey     = "hoodie_min_record_key"
	footerMaxKey     = "hoodie_max_record_key"
)

// Keys is all that a base file's footer needs to know of some record keys.
type Keys struct {
	Hashes []bloom.Hashes
	Range  keygen.Range
}

// HashKeys appends the hashes of all keys of an array.
func HashKeys(dst []bloom.Hashes, keys *array.String) []bloom.Hashes {
	var data []byte
	if buffer := keys.Data().Buffers()[2]; buffer != nil {
		data = buffer.Bytes()
	}
	return bloom.HashKeys(dst, data, keys.ValueOffsets())
}

// Add takes in the given rows of keys, whose hashes are those of [HashKeys].
func (k *Keys) Add(keys *array.String, hashes []bloom.Hashes, rows []int32) {
	if cap(k.Hashes)-len(k.Hashes) < len(rows) {
		k.Hashes = slices.Grow(k.Hashes, max(len(rows), len(k.Hashes))) // append would grow it by a quarter at a time
	}
	bounds := k.Range
	for _, row := range rows {
		k.Hashes = append(k.Hashes, hashes[row])
		bounds.Add(keys.Value(int(row)))
	}
	if bounds != k.Range {
		k.Range = bounds.Clone()
	}
}
