package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"github.com/lakeferry/lakeferry/internal/failure"
)

const fileScheme = "file://"

// Local returns the store whose root is a local folder, which need not exist yet.
// Its names may lead anywhere, by "..", a leading slash or a symbolic link.
func Local(folder string) Store {
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	return local{root: folder}
}

// LocalWithin is like [Local], but refuses every name that leads out of the folder.
func LocalWithin(folder string) Store {
	return local{root: folder, fence: resolveLinks(folder)}
}

type local struct {
	root  string
	fence string // empty if there is none
}

// resolveLinks follows the symbolic links in as much of a path as exists.
func resolveLinks(file string) string {
	if resolved, err := filepath.EvalSymlinks(file); err == nil {
		return resolved
	}
	if parent := filepath.Dir(file); parent != file {
		return filepath.Join(resolveLinks(parent), filepath.Base(file))
	}
	return file
}

func (l local) join(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(l.root, filepath.FromSlash(name))
}

func (l local) path(name string) (string, error) {
	file := l.join(name)
	if l.fence != "" {
		if below, err := filepath.Rel(l.fence, resolveLinks(file)); err != nil || !filepath.IsLocal(below) {
			return "", failure.BadInput.Errorf("%s is outside the link's folder %s; use a path below it, or another link", name, l.root)
		}
	}
	return file, nil
}

// ExplainLocal marks the errors about a local file that a retry cannot mend.
func ExplainLocal(err error, file string) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return failure.BadInput.Errorf("the disk is full, so %s cannot be written; free some space and run the job again", file)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS), errors.Is(err, syscall.ENOTDIR),
		errors.Is(err, syscall.EISDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return failure.BadInput.Errorf("%w", err)
	}
	return err
}

func (l local) URL(name string) string {
	return fileScheme + filepath.ToSlash(resolveLinks(l.join(name)))
}

func entryOf(info fs.FileInfo) Entry {
	return Entry{Name: info.Name(), IsFolder: info.IsDir(), Size: info.Size(), Modified: info.ModTime()}
}

func (l local) Stat(_ context.Context, name string) (Entry, error) {
	file, err := l.path(name)
	if err != nil {
		return Entry{}, err
	}
	info, err := os.Stat(file)
	if err != nil {
		return Entry{}, ExplainLocal(err, file)
	}
	return entryOf(info), nil
}

func (l local) List(_ context.Context, name string) ([]Entry, error) {
	folder, err := l.path(name)
	if err != nil {
		return nil, err
	}
	children, err := os.ReadDir(folder)
	if err != nil {
		return nil, ExplainLocal(err, folder)
	}
	entries := make([]Entry, 0, len(children))
	for _, child := range children {
		info, err := os.Stat(filepath.Join(folder, child.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			// A broken link is listed, so that reading it fails. A file just removed is not.
			if info, err = child.Info(); errors.Is(err, fs.ErrNotExist) {
				continue
			}
		}
		if err != nil {
			return nil, ExplainLocal(err, folder)
		}
		entries = append(entries, entryOf(info))
	}
	return entries, nil
}

type localFile struct {
	*os.File
	size int64
}

func (f localFile) Size() int64 { return f.size }

func (l local) Open(_ context.Context, name string) (File, error) {
	file, err := l.path(name)
	if err != nil {
		return nil, err
	}
	opened, err := os.Open(file)
	if err != nil {
		return nil, ExplainLocal(err, file)
	}
	info, err := opened.Stat()
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return localFile{opened, info.Size()}, nil
}

type localWriter struct{ file *os.File }

func (w localWriter) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	return n, ExplainLocal(err, w.file.Name())
}

func (w localWriter) Sync() error  { return ExplainLocal(w.file.Sync(), w.file.Name()) }
func (w localWriter) Close() error { return ExplainLocal(w.file.Close(), w.file.Name()) }

func (l local) Create(ctx context.Context, name string) (Writer, error) {
	file, err := l.path(name)
	if err != nil {
		return nil, err
	}
	if err := l.MakeFolder(ctx, path.Dir(name)); err != nil {
		return nil, err
	}
	created, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, ExplainLocal(err, file)
	}
	return localWriter{created}, nil
}

func (l local) MakeFolder(_ context.Context, name string) error {
	folder, err := l.path(name)
	if err != nil {
		return err
	}
	return ExplainLocal(os.MkdirAll(folder, 0o777), folder)
}

func (l local) Move(ctx context.Context, from, to string) error {
	source, err := l.path(from)
	if err != nil {
		return err
	}
	target, err := l.path(to)
	if err != nil {
		return err
	}
	if err := l.MakeFolder(ctx, path.Dir(to)); err != nil {
		return err
	}
	// Unlike a rename, a hard link never replaces its target.
	if err := os.Link(source, target); errors.Is(err, errors.ErrUnsupported) {
		return failure.BadInput.Errorf("%s is on a file system without hard links, where no file can be published atomically; use another", target)
	} else if err != nil {
		return ExplainLocal(err, target)
	}
	if err := syncFolder(filepath.Dir(target)); err != nil {
		return fmt.Errorf("sync the folder of %s: %w", target, err)
	}
	return l.Remove(ctx, from)
}

func syncFolder(name string) error {
	folder, err := os.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func (l local) Remove(_ context.Context, name string) error {
	file, err := l.path(name)
	if err != nil {
		return err
	}
	// Hadoop keeps a checksum beside each local file, and rejects a new file that meets an old one.
	checksum := filepath.Join(filepath.Dir(file), "."+filepath.Base(file)+".crc")
	if err := os.Remove(checksum); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENAMETOOLONG) {
		return ExplainLocal(err, file)
	}
	return ExplainLocal(os.RemoveAll(file), file)
}

func (l local) RemoveIfEmpty(_ context.Context, name string) error {
	folder, err := l.path(name)
	if err != nil {
		return err
	}
	if err := syscall.Rmdir(folder); err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return ExplainLocal(&fs.PathError{Op: "remove", Path: folder, Err: err}, folder)
	}
	return nil
}
