package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/lakeferry/lakeferry/internal/schema/render"
)

var printable = render.Printable

// printableLines is like printable, but keeps line breaks.
func printableLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	for i := range lines {
		lines[i] = printable(strings.ReplaceAll(lines[i], "\t", "  "))
	}
	return strings.Join(lines, "\n")
}

// displayURL shows a local address as a plain path.
func displayURL(url string) string { return printable(strings.TrimPrefix(url, "file://")) }

func counted(n int64, noun string) string {
	return humanize.Comma(n) + " " + english.PluralWord(int(n), noun, "")
}

func printNotes(out io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(out, "Note:", printable(note))
	}
}
