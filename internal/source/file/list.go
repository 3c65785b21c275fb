package file

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// A listed file is one version of a file.
type listed struct {
	Name string
	Size int64
	// Modified is in Unix nanoseconds.
	Modified int64
}

func listedAs(name string, entry storage.Entry) listed {
	return listed{Name: name, Size: entry.Size, Modified: entry.Modified.UnixNano()}
}

// list returns the files that the job's path names, in order of name.
func (s *Source) list(ctx context.Context) ([]listed, error) {
	l := lister{store: s.store, entered: map[string]bool{}}
	name := path.Clean(s.spec.Path)
	entry, err := s.store.Stat(ctx, name)
	switch {
	case err == nil:
		err = l.add(ctx, name, entry)
	case errors.Is(err, fs.ErrNotExist):
		folder, pattern := cutPattern(name)
		if err = nil; len(pattern) > 0 {
			err = l.match(ctx, folder, pattern)
		}
	}
	slices.SortFunc(l.files, func(a, b listed) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(l.files), err
}

func isPattern(name string) bool { return strings.ContainsAny(name, "*?[") }

// cutPattern divides a path before its first part with a wildcard.
func cutPattern(name string) (folder string, pattern []string) {
	first := strings.IndexAny(name, "*?[")
	if first < 0 {
		return name, nil
	}
	start := strings.LastIndexByte(name[:first], '/') + 1
	return path.Clean(name[:start]), strings.Split(name[start:], "/")
}

// isHidden tells what Hadoop's readers pass over. A folder like _day=1 holds a column.
func isHidden(entry storage.Entry) bool {
	return entry.Name[0] == '.' || entry.Name[0] == '_' && (!entry.IsFolder || !strings.Contains(entry.Name, "="))
}

type lister struct {
	store storage.Store
	files []listed
	// entered holds the folders being walked, which a symbolic link may lead back to.
	entered map[string]bool
}

// add adds a file, or all that a folder holds.
func (l *lister) add(ctx context.Context, name string, entry storage.Entry) error {
	if entry.IsFolder {
		return l.match(ctx, name, []string{"**"})
	}
	if !utf8.ValidString(name) {
		return failure.BadInput.Errorf("the name of %q is not UTF-8; rename it", storage.Display(l.store, name))
	}
	l.files = append(l.files, listedAs(name, entry))
	return nil
}

// match adds what a pattern matches below a folder. The part ** stands for any number of folders.
func (l *lister) match(ctx context.Context, folder string, pattern []string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := l.store.List(ctx, folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if pattern[0] == "**" {
		return l.matchDeep(ctx, folder, entries, pattern)
	}
	return l.matchEntries(ctx, folder, entries, pattern)
}

func (l *lister) matchDeep(ctx context.Context, folder string, entries []storage.Entry, pattern []string) error {
	url := l.store.URL(folder)
	if l.entered[url] {
		return nil
	}
	l.entered[url] = true
	defer delete(l.entered, url)
	rest := pattern[1:]
	for _, entry := range entries {
		var err error
		switch name := path.Join(folder, entry.Name); {
		case isHidden(entry):
		case entry.IsFolder:
			err = l.match(ctx, name, pattern)
		case len(rest) == 0:
			err = l.add(ctx, name, entry)
		}
		if err != nil {
			return err
		}
	}
	if len(rest) == 0 {
		return nil
	}
	delete(l.entered, url)
	return l.matchEntries(ctx, folder, entries, rest)
}

func (l *lister) matchEntries(ctx context.Context, folder string, entries []storage.Entry, pattern []string) error {
	// A name that exists as written, brackets and all, is not a pattern.
	literal := slices.IndexFunc(entries, func(entry storage.Entry) bool { return entry.Name == pattern[0] })
	for i, entry := range entries {
		matches := i == literal
		if literal < 0 && !isHidden(entry) {
			matches, _ = path.Match(pattern[0], entry.Name) // a malformed pattern matches nothing
		}
		var err error
		switch name := path.Join(folder, entry.Name); {
		case !matches:
		case len(pattern) == 1:
			err = l.add(ctx, name, entry)
		case entry.IsFolder:
			err = l.match(ctx, name, pattern[1:])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkUnchanged fails with StartOver if a file is no longer the version that was listed.
func (s *Source) checkUnchanged(ctx context.Context, f listed) error {
	entry, err := s.store.Stat(ctx, f.Name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && listedAs(f.Name, entry) != f {
		return failure.StartOver.Errorf("%s changed while it was being loaded; run the job when nothing is writing it", s.display(f.Name))
	}
	return err
}
