package keygen

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lakeferry/lakeferry/internal/macro"
)

// plainYears rewrites Y, which in Joda-Time's patterns is the year of the era, outside quotes.
func plainYears(pattern string) string {
	parts := strings.Split(pattern, "'")
	for i := 0; i < len(parts); i += 2 {
		parts[i] = strings.ReplaceAll(parts[i], "Y", "y")
	}
	return strings.Join(parts, "'")
}

// parseJodaPattern takes apart a pattern of Joda-Time, the library that Hudi formats times with.
func parseJodaPattern(text string) (macro.Pattern, error) {
	pattern, err := macro.ParsePattern(plainYears(text))
	for _, part := range pattern {
		if part.Letter == 'X' || part.Letter == 'Z' && part.Count > 2 {
			err = errors.New("write a zone's offset as Z or ZZ")
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the date format %q cannot be used: %w", text, err)
	}
	return pattern, nil
}

func formatJoda(pattern macro.Pattern, t time.Time) string {
	var text strings.Builder
	for _, part := range pattern {
		text.WriteString(formatJodaPart(part, t))
	}
	return text.String()
}

func formatJodaPart(part macro.Part, t time.Time) string {
	named := func(short, long string, longFrom int) string {
		if part.Count >= longFrom {
			return t.Format(long)
		}
		return t.Format(short)
	}
	switch letter := part.Letter; {
	case letter == 0:
		return part.Literal
	case letter == 'y' && part.Count == 2:
		return t.Format("06")
	case letter == 'M' && part.Count > 2:
		return named("Jan", "January", 4)
	case letter == 'E':
		return named("Mon", "Monday", 4)
	case letter == 'Z':
		return named("-0700", "-07:00", 2)
	case letter == 'a':
		return t.Format("PM")
	case letter == 'S':
		return (t.Format(".000")[1:] + strings.Repeat("0", part.Count))[:part.Count]
	}
	numbers := map[byte]int{
		'y': t.Year(), 'M': int(t.Month()), 'd': t.Day(), 'H': t.Hour(), 'h': (t.Hour()+11)%12 + 1, 'm': t.Minute(), 's': t.Second(),
	}
	return fmt.Sprintf("%0*d", part.Count, numbers[part.Letter])
}

// grainOf returns a span of wall time within which a pattern's text does not change.
func grainOf(pattern macro.Pattern) time.Duration {
	switch {
	case pattern.Has('S'):
		return time.Millisecond
	case pattern.Has('s'):
		return time.Second
	case pattern.Has('m'):
		return time.Minute
	case pattern.Has('H') || pattern.Has('h') || pattern.Has('a'):
		return time.Hour
	}
	return 24 * time.Hour
}

var offsetZone = regexp.MustCompile(`^GMT([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?$`)

// loadJavaZone knows IANA's names and GMT+8:00. Java takes what it does not know for GMT; we refuse it.
func loadJavaZone(name string) (*time.Location, error) {
	if parts := offsetZone.FindStringSubmatch(name); parts != nil {
		hours, _ := strconv.Atoi(parts[1] + parts[2])
		minutes, _ := strconv.Atoi(parts[1] + "0" + parts[3])
		return time.FixedZone(name, hours*3600+minutes*60), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("the time zone %q is unknown; write it like UTC, Asia/Shanghai or GMT+8:00", name)
	}
	return zone, nil
}
