package keygen

import "strings"

// A Range is the least and greatest of some keys. Keys are never empty, so the zero Range holds none.
type Range struct {
	Min, Max string
}

// Add widens the range to hold a key. It keeps the key's memory; see [Range.Clone].
func (r *Range) Add(key string) {
	switch {
	case r.Min == "":
		r.Min, r.Max = key, key
	case Compare(key, r.Max) > 0:
		r.Max = key
	case Compare(key, r.Min) < 0:
		r.Min = key
	}
}

// Join widens the range to hold another.
func (r *Range) Join(other Range) {
	if other.Min != "" {
		r.Add(other.Min)
		r.Add(other.Max)
	}
}

// Clone returns a range that shares no memory with the keys.
func (r Range) Clone() Range { return Range{strings.Clone(r.Min), strings.Clone(r.Max)} }

// Overlaps reports whether a key could be in both ranges.
func (r Range) Overlaps(other Range) bool {
	return Compare(r.Min, other.Max) <= 0 && Compare(other.Min, r.Max) <= 0
}

// Compare orders keys as Java orders strings, by UTF-16 unit. Hudi's key ranges use that order.
func Compare(a, b string) int {
	common, i := min(len(a), len(b)), 0
	for i+8 <= common && a[i:i+8] == b[i:i+8] {
		i += 8
	}
	for ; i < common; i++ {
		if a[i] != b[i] {
			return utf16Rank(a[i]) - utf16Rank(b[i])
		}
	}
	return len(a) - len(b)
}

// utf16Rank moves U+E000 to U+FFFF above the characters that UTF-16 writes as surrogates.
func utf16Rank(b byte) int {
	if b == 0xEE || b == 0xEF {
		return int(b) + 0x100
	}
	return int(b)
}
