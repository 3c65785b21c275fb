package storage

import (
	"context"
	"path"
)

// Sub returns the store whose root is a folder of s.
func Sub(s Store, folder string) Store {
	return sub{s, folder}
}

type sub struct {
	parent Store
	folder string
}

func (s sub) join(name string) string { return path.Join(s.folder, name) }

func (s sub) URL(name string) string { return s.parent.URL(s.join(name)) }

func (s sub) Stat(ctx context.Context, name string) (Entry, error) {
	return s.parent.Stat(ctx, s.join(name))
}

func (s sub) List(ctx context.Context, folder string) ([]Entry, error) {
	return s.parent.List(ctx, s.join(folder))
}

func (s sub) Open(ctx context.Context, name string) (File, error) {
	return s.parent.Open(ctx, s.join(name))
}

func (s sub) Create(ctx context.Context, name string) (Writer, error) {
	return s.parent.Create(ctx, s.join(name))
}

func (s sub) MakeFolder(ctx context.Context, folder string) error {
	return s.parent.MakeFolder(ctx, s.join(folder))
}

func (s sub) Move(ctx context.Context, from, to string) error {
	return s.parent.Move(ctx, s.join(from), s.join(to))
}

func (s sub) Remove(ctx context.Context, name string) error {
	return s.parent.Remove(ctx, s.join(name))
}

func (s sub) RemoveIfEmpty(ctx context.Context, folder string) error {
	return s.parent.RemoveIfEmpty(ctx, s.join(folder))
}
