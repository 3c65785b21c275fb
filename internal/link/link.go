// Package link turns the names of connections in a job into the places they stand for.
package link

import (
	"errors"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// A Link is a named connection. It lives with the worker, never in a job.
type Link struct {
	URL string `json:"url" yaml:"url"`
	// Options are hoodie.* options for the tables below the link. A job's own come first.
	Options map[string]string `json:"options,omitempty" yaml:"options,omitempty"`
	// TimelineTimezone is the IANA zone of the writers whose tables keep their timelines in local time.
	TimelineTimezone string `json:"timelineTimezone,omitempty" yaml:"timelineTimezone,omitempty"`
}

// TimelineZone returns the zone that TimelineTimezone names, or nil if the link states none.
func (l Link) TimelineZone() (zone *time.Location, err error) {
	if l.TimelineTimezone == "" {
		return nil, nil
	}
	if zone, err = time.LoadLocation(l.TimelineTimezone); err != nil {
		return nil, errors.New("the link's timelineTimezone is unknown; use an IANA name such as UTC or Asia/Shanghai")
	}
	return zone, nil
}

// A Set is all that a worker may reach.
type Set struct {
	Named map[string]Link
	// LocalFolder, if set, lets a job name any local path without a link, relative to this folder.
	// Only a worker that serves its own user sets it.
	LocalFolder string
}

// Store returns the files below a link. Errors blame field, the job field that holds the link's name.
func (s Set) Store(field, name string) (storage.Store, error) {
	if name == "" && s.LocalFolder != "" {
		return storage.Local(s.LocalFolder), nil
	}
	link, found := s.Named[name]
	if !found {
		known := "it has none"
		if len(s.Named) > 0 {
			known = "it has " + strings.Join(slices.Sorted(maps.Keys(s.Named)), ", ")
		}
		if name == "" {
			return nil, failure.InField(field, "a worker reaches files only through its links, so name one (%s)", known)
		}
		return nil, failure.InField(field, "the worker has no link named %q (%s)", name, known)
	}
	// The URL may hold a secret, so no message repeats it.
	address, err := url.Parse(link.URL)
	if err != nil || address.Scheme != "file" || address.Host != "" || !filepath.IsAbs(address.Path) {
		return nil, failure.InField(field, "the url of link %q must be a local folder, written as file:///absolute/path", name)
	}
	return storage.LocalWithin(address.Path), nil
}
