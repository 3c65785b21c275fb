package storagetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/lakeferry/lakeferry/internal/storage"
)

// A Phase says how much of a call has taken effect.
type Phase string

// Every call has a Before. Those that change something also have an After.
const (
	Before Phase = "before"
	// Halfway, a write has stored half its bytes, and a moved file has both its names.
	Halfway Phase = "halfway through"
	After   Phase = "after"
)

// A Point is a moment at which a storage call can fail or stall.
type Point struct {
	Phase Phase
	// Call is the name of a method of a store, file or writer. Name is its file; for Move, the new name.
	Call, Name string
}

func (p Point) String() string { return fmt.Sprintf("%s %s %s", p.Phase, p.Call, p.Name) }

// Intercept returns a store that calls hook at every point. An error from it ends the call there.
func Intercept(s storage.Store, hook func(Point) error) storage.Store { return intercepted{s, hook} }

type intercepted struct {
	storage.Store
	hook func(Point) error
}

func look[T any](s intercepted, call, name string, do func() (T, error)) (value T, err error) {
	if err := s.hook(Point{Before, call, name}); err != nil {
		return value, err
	}
	return do()
}

func (s intercepted) change(call, name string, do func() error) error {
	err := s.hook(Point{Before, call, name})
	if err == nil {
		err = do()
	}
	if err == nil {
		err = s.hook(Point{After, call, name})
	}
	return err
}

func (s intercepted) Stat(ctx context.Context, name string) (storage.Entry, error) {
	return look(s, "Stat", name, func() (storage.Entry, error) { return s.Store.Stat(ctx, name) })
}

func (s intercepted) List(ctx context.Context, folder string) ([]storage.Entry, error) {
	return look(s, "List", folder, func() ([]storage.Entry, error) { return s.Store.List(ctx, folder) })
}

func (s intercepted) Open(ctx context.Context, name string) (storage.File, error) {
	file, err := look(s, "Open", name, func() (storage.File, error) { return s.Store.Open(ctx, name) })
	if err != nil {
		return nil, err
	}
	return interceptedFile{file, s, name}, nil
}

func (s intercepted) Create(ctx context.Context, name string) (storage.Writer, error) {
	var w storage.Writer
	err := s.change("Create", name, func() (err error) {
		w, err = s.Store.Create(ctx, name)
		return err
	})
	if err == nil {
		return interceptedWriter{w, s, name}, nil
	}
	if w != nil {
		err = errors.Join(err, w.Close())
	}
	return nil, err
}

func (s intercepted) MakeFolder(ctx context.Context, folder string) error {
	return s.change("MakeFolder", folder, func() error { return s.Store.MakeFolder(ctx, folder) })
}

func (s intercepted) Move(ctx context.Context, from, to string) error {
	return s.change("Move", to, func() error {
		if err := s.Store.Move(ctx, from, to); err != nil {
			return err
		}
		failed := s.hook(Point{Halfway, "Move", to})
		if failed == nil {
			return nil
		}
		content, err := storage.ReadFile(ctx, s.Store, to)
		if err == nil {
			err = storage.WriteFile(ctx, s.Store, from, content)
		}
		return errors.Join(failed, err)
	})
}

func (s intercepted) Remove(ctx context.Context, name string) error {
	return s.change("Remove", name, func() error { return s.Store.Remove(ctx, name) })
}

func (s intercepted) RemoveIfEmpty(ctx context.Context, folder string) error {
	return s.change("RemoveIfEmpty", folder, func() error { return s.Store.RemoveIfEmpty(ctx, folder) })
}

type interceptedFile struct {
	storage.File
	store intercepted
	name  string
}

func (f interceptedFile) ReadAt(p []byte, offset int64) (int, error) {
	return look(f.store, "ReadAt", f.name, func() (int, error) { return f.File.ReadAt(p, offset) })
}

type interceptedWriter struct {
	storage.Writer
	store intercepted
	name  string
}

func (w interceptedWriter) Write(p []byte) (n int, err error) {
	err = w.store.change("Write", w.name, func() (err error) {
		if n, err = w.Writer.Write(p[:len(p)/2]); err != nil {
			return err
		}
		if err := w.store.hook(Point{Halfway, "Write", w.name}); err != nil {
			return err
		}
		rest, err := w.Writer.Write(p[n:])
		n += rest
		return err
	})
	return n, err
}

// Sync and Close change nothing that a test can see, so one point each is enough.

func (w interceptedWriter) Sync() error {
	return cmp.Or(w.store.hook(Point{Before, "Sync", w.name}), w.Writer.Sync())
}

func (w interceptedWriter) Close() error {
	return cmp.Or(w.store.hook(Point{Before, "Close", w.name}), w.Writer.Close())
}
