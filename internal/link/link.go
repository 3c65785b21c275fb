// Package link turns the names of connections in a job into the places they stand for.
package link

import (
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// A Link is a named connection. It lives with the worker, never in a job.
type Link struct {
	URL string `json:"url" yaml:"url"`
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
