package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/lakeferry/lakeferry/starter"
)

// shown returns what a display prints for updates that come five seconds apart.
func shown(width func() int, updates ...starter.Progress) string {
	var out strings.Builder
	var now time.Time
	d := &display{out: &out, width: width, now: func() time.Time { return now }}
	for _, p := range updates {
		now = now.Add(5 * time.Second)
		d.show(p)
	}
	return out.String()
}

func reading(percent int64) starter.Progress {
	return starter.Progress{Step: "read", Rows: percent * 1000, Done: percent, Total: 100}
}

func TestPlainProgress(t *testing.T) {
	retrying := starter.Progress{Step: "commit", Retrying: "no \x1b[2Jluck"}
	assert.Equal(t, `read    10%  10,000 rows
read    30%  30,000 rows  2,000 rows/s  36s left
Trying a task again: no \x1b[2Jluck
commit...
`, shown(nil, reading(10), reading(20), reading(30), retrying, retrying))
}

func TestTerminalProgress(t *testing.T) {
	lines := strings.Split(shown(func() int { return 80 }, reading(25), reading(50), reading(0)), eraseLine)
	assert.Equal(t, []string{
		"",
		"read  [====            ]   25%  25,000 rows",
		"read  [========        ]   50%  50,000 rows  5,000 rows/s  11s left",
		"read  [                ]    0%  0 rows", // the step started over
	}, lines)
	assert.Equal(t, eraseLine+"read  [==", shown(func() int { return 10 }, reading(25)))
}
