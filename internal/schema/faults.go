package schema

import "slices"

// FirstFaults sorts faults by row and keeps the first of each row, in place.
func FirstFaults(faults []Fault) []Fault {
	slices.SortStableFunc(faults, func(a, b Fault) int { return a.Row - b.Row })
	return slices.CompactFunc(faults, func(a, b Fault) bool { return a.Row == b.Row })
}
