package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/lakeferry/lakeferry/starter"
)

const (
	eraseLine = "\r\x1b[K"
	// plainRepeat is how often a log hears of a step that is still running.
	plainRepeat = 10 * time.Second
)

// A display shows a run's progress: on a terminal as one line that is drawn again and again,
// and elsewhere as a line now and then.
type display struct {
	out io.Writer
	// width is nil unless out is a terminal.
	width func() int
	now   func() time.Time

	mu       sync.Mutex
	meter    meter
	printed  time.Time
	retrying string
}

func newDisplay(out *os.File) *display {
	d := &display{out: out, now: time.Now}
	if term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" {
		d.width = func() int {
			if width, _, err := term.GetSize(int(out.Fd())); err == nil && width > 0 {
				return width
			}
			return 80
		}
	}
	return d
}

// interval is how often to ask for progress, which takes a few milliseconds of CPU from the run.
func (d *display) interval() time.Duration {
	if d.width != nil {
		return 400 * time.Millisecond
	}
	return 2 * time.Second
}

// say prints a line that stays.
func (d *display) say(message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.clear()
	fmt.Fprintln(d.out, printable(message))
}

func (d *display) clear() {
	if d.width != nil {
		fmt.Fprint(d.out, eraseLine)
	}
}

func (d *display) show(p starter.Progress) {
	if p.Retrying != "" && p.Retrying != d.retrying {
		d.retrying = p.Retrying
		d.say("Trying a task again: " + p.Retrying)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now, newStep := d.now(), p.Step != d.meter.last.Step
	line := d.meter.describe(p, now, d.width != nil)
	if d.width != nil {
		// A line that wrapped could not be erased.
		fmt.Fprintf(d.out, "%s%.*s", eraseLine, d.width()-1, line)
	} else if newStep || now.Sub(d.printed) >= plainRepeat {
		d.printed = now
		fmt.Fprintln(d.out, line)
	}
}

// A meter finds the rate and the time left from how a step has moved since it was first seen.
type meter struct {
	first, last starter.Progress
	since       time.Time
}

func (m *meter) describe(p starter.Progress, now time.Time, withBar bool) string {
	if p.Step != m.last.Step || p.Done < m.first.Done {
		m.first, m.since = p, now
	}
	m.last = p
	if p.Total <= 0 {
		return p.Step + "..."
	}
	const barWidth = 16
	done := min(1, float64(p.Done)/float64(p.Total))
	parts := []string{fmt.Sprintf("%-5s", p.Step)}
	if withBar {
		parts[0] += fmt.Sprintf(" [%-*s]", barWidth, strings.Repeat("=", int(done*barWidth)))
	}
	parts = append(parts, fmt.Sprintf("%3d%%", int(done*100)), counted(p.Rows, "row"))
	if seconds := now.Sub(m.since).Seconds(); p.Done > m.first.Done && seconds > 0 {
		left := seconds * float64(max(0, p.Total-p.Done)) / float64(p.Done-m.first.Done)
		parts = append(parts,
			humanize.Comma(int64(float64(p.Rows-m.first.Rows)/seconds))+" rows/s",
			(time.Duration(left+1)*time.Second).String()+" left")
	}
	return strings.Join(parts, "  ")
}
