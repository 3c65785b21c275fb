package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReportJudgesTheMedianRunAgainstTheGoals(t *testing.T) {
	cases, err := choose(allCases, "csv,cow")
	require.NoError(t, err)
	load := median([]measurement{{seconds: 9, peakBytes: 1100 << 20}, {seconds: 4}, {seconds: 5, cpuSeconds: 8, tableBytes: 200e6}})
	upsert := median([]measurement{{seconds: 20, peakBytes: 500 << 20, tableBytes: 300e6}})

	var text strings.Builder
	report(&text, bench{scale: 1, runs: 3, cases: cases}, []contender{sparkPeer}, results{
		lakeferry.name: {"csv": load, "cow": upsert, "microbatch": {seconds: 8}},
		sparkPeer.name: {"csv": {seconds: 40, tableBytes: 250e6}, "cow": {seconds: 50, tableBytes: 250e6}},
	}, false)

	for _, line := range []string{
		"The tables were not verified.",
		"Microbatches take 1.60× (**misses** 1.5×) the time of the single commit.",
		"| Load CSV | 5.00 | 4.00–9.00 | 8.00 | 40.00 | 8.0× (goal 5×) |",
		"| Upsert COW | 20.00 | 20.00–20.00 | 0.00 | 50.00 | 2.5× (**misses** 5×) |",
		"| Load CSV | 1100 (**misses** 1024) | 0 | 200.0 | 0.80× (goal 1.1×) |",
		"| Upsert COW | 500 (goal 1024) | 0 | 300.0 | 1.20× (**misses** 1.1×) |",
	} {
		assert.Contains(t, text.String(), line+"\n")
	}
}
