package link

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/document"
)

// ReadFile reads named links from YAML or JSON, and expands ${env:NAME} and ${file:PATH} in them.
// No error repeats a link's values, which may be secret.
func ReadFile(name string) (map[string]Link, error) {
	text, err := document.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var links map[string]Link
	lines, problems := document.Decode(text, &links)
	if len(problems) > 0 {
		return nil, errors.New(problems.In(name))
	}
	for _, key := range slices.Sorted(maps.Keys(links)) {
		link := links[key]
		if link.URL, err = expand(link.URL); err == nil && link.URL == "" {
			err = errors.New("this field is required")
		}
		if err != nil {
			field := key + ".url"
			problems = append(problems, document.Problem{Line: lines.Of(field), Field: field, Message: err.Error()})
		}
		if _, err := link.TimelineZone(); err != nil {
			field := key + ".timelineTimezone"
			problems = append(problems, document.Problem{Line: lines.Of(field), Field: field, Message: err.Error()})
		}
		links[key] = link
	}
	if len(problems) > 0 {
		return nil, errors.New(problems.In(name))
	}
	return links, nil
}

var reference = regexp.MustCompile(`\$\{(env|file):([^}]*)\}`)

func expand(value string) (expanded string, err error) {
	expanded = reference.ReplaceAllStringFunc(value, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		if parts[1] == "file" {
			content, readErr := document.ReadFile(parts[2])
			err = cmp.Or(err, readErr)
			return strings.TrimRight(string(content), "\r\n")
		}
		content, set := os.LookupEnv(parts[2])
		if !set {
			err = cmp.Or(err, fmt.Errorf("the environment variable %q is not set", parts[2]))
		}
		return content
	})
	return expanded, err
}
