package job

import "fmt"

// Check fails if a run has rejected more rows than it may. first describes the first of them.
func (d Dirty) Check(rejected int64, first string) error {
	switch {
	case rejected <= d.Max:
		return nil
	case d.Max == 0:
		return fmt.Errorf("%s, or set dirty.max to load the other rows", first)
	}
	return fmt.Errorf("more rows are dirty than the %d that dirty.max allows; the first is %s", d.Max, first)
}
