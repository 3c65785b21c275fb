// Package storage puts file systems behind one small interface.
package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"time"
)

// A Store is a tree of files. Names are relative to its root and separated by slashes, and
// "." is the root. Errors name the file, and a missing file is [fs.ErrNotExist].
type Store interface {
	// URL returns the canonical address of a file, which need not exist.
	URL(name string) string
	Stat(ctx context.Context, name string) (Entry, error)
	// List returns a folder's entries in order of name.
	List(ctx context.Context, folder string) ([]Entry, error)
	Open(ctx context.Context, name string) (File, error)
	// Create starts a new file and makes its folders. It fails with [fs.ErrExist] if there is one.
	Create(ctx context.Context, name string) (Writer, error)
	MakeFolder(ctx context.Context, folder string) error
	// Move gives a file another name, atomically and durably, and makes its folders. It fails
	// with [fs.ErrExist] if the name is taken, and never takes effect once from is removed.
	Move(ctx context.Context, from, to string) error
	// Remove deletes a file, or a folder with all it holds. Nothing to delete is no error.
	Remove(ctx context.Context, name string) error
	// RemoveIfEmpty deletes a folder that holds nothing, and leaves any other.
	RemoveIfEmpty(ctx context.Context, folder string) error
}

// An Entry describes a file or folder.
type Entry struct {
	// Name is the last part of the name.
	Name     string
	IsFolder bool
	Size     int64
	Modified time.Time
}

// A File is open for reading, from any number of goroutines.
type File interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// A Writer fills a new file.
type Writer interface {
	io.WriteCloser
	// Sync makes what was written survive a loss of power.
	Sync() error
}

// NewToken returns a name that no other attempt will choose.
func NewToken() string {
	return strings.ToLower(rand.Text()[:16])
}

// ReadFile returns a whole file.
func ReadFile(ctx context.Context, s Store, name string) ([]byte, error) {
	file, err := s.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, file.Size())
	_, err = io.ReadFull(io.NewSectionReader(file, 0, file.Size()), content)
	return content, err
}

// WriteFile creates a file and syncs it. Others may see it half written; see [Publish].
func WriteFile(ctx context.Context, s Store, name string, content []byte) error {
	file, err := s.Create(ctx, name)
	if err != nil {
		return err
	}
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// Publish creates a file whole or not at all, by way of a scratch folder. It fails with
// [fs.ErrExist] if the name is taken.
func Publish(ctx context.Context, s Store, scratch, name string, content []byte) error {
	draft := path.Join(scratch, NewToken())
	err := WriteFile(ctx, s, draft, content)
	if err == nil {
		err = s.Move(ctx, draft, name)
	}
	if err != nil {
		return errors.Join(err, s.Remove(ctx, draft))
	}
	return nil
}

// Exists reports whether there is a file or folder of this name.
func Exists(ctx context.Context, s Store, name string) (bool, error) {
	_, err := s.Stat(ctx, name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Display returns a file's address as a message should show it: a local one as a plain path.
func Display(s Store, name string) string {
	return strings.TrimPrefix(s.URL(name), fileScheme)
}
