//go:build !linux

package embedded

// reserve does nothing: only Linux's call for setting disk space aside is used.
func reserve(string, int64) error { return nil }
