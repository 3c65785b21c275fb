// Package storagetest holds what every store must do, and stores that make crashes easy to test.
package storagetest

import (
	"io"
	"io/fs"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/storage"
)

// Conformance checks the contract of [storage.Store]. Each call of newStore returns an empty one.
func Conformance(t *testing.T, newStore func(*testing.T) storage.Store) {
	for name, check := range map[string]func(subject){
		"files come back":             subject.filesComeBack,
		"missing files":               subject.missingFiles,
		"listing":                     subject.listing,
		"nothing is replaced":         subject.nothingIsReplaced,
		"moving":                      subject.moving,
		"one of many publishers wins": subject.onePublisherWins,
		"removing":                    subject.removing,
	} {
		t.Run(name, func(t *testing.T) { check(subject{t, newStore(t)}) })
	}
}

type subject struct {
	*testing.T
	store storage.Store
}

// put creates files that each hold their own name.
func (s subject) put(names ...string) {
	for _, name := range names {
		require.NoError(s, storage.WriteFile(s.Context(), s.store, name, []byte(name)))
	}
}

func (s subject) get(name string) string {
	content, err := storage.ReadFile(s.Context(), s.store, name)
	require.NoError(s, err)
	return string(content)
}

func (s subject) list(folder string) (names []string) {
	entries, err := s.store.List(s.Context(), folder)
	require.NoError(s, err)
	for _, entry := range entries {
		if entry.IsFolder {
			entry.Name += "/"
		}
		names = append(names, entry.Name)
	}
	return names
}

func (s subject) filesComeBack() {
	const name = "a b/dt=2024%2F01/é+?#.txt"
	url := s.store.URL(name)
	s.put(name)
	assert.Equal(s, name, s.get(name))
	assert.Equal(s, url, s.store.URL("./"+name), "an address is canonical, and the same before the file exists")

	entry, err := s.store.Stat(s.Context(), name)
	require.NoError(s, err)
	assert.Equal(s, storage.Entry{Name: "é+?#.txt", Size: int64(len(name)), Modified: entry.Modified}, entry)
	assert.False(s, entry.Modified.IsZero())

	file, err := s.store.Open(s.Context(), name)
	require.NoError(s, err)
	defer file.Close()
	tail := make([]byte, 10)
	n, err := file.ReadAt(tail, file.Size()-4)
	assert.Equal(s, ".txt", string(tail[:n]))
	assert.Equal(s, io.EOF, err)

	require.NoError(s, storage.WriteFile(s.Context(), s.store, "empty", nil))
	assert.Empty(s, s.get("empty"))
}

func (s subject) missingFiles() {
	_, statErr := s.store.Stat(s.Context(), "no/such")
	_, openErr := s.store.Open(s.Context(), "no/such")
	_, listErr := s.store.List(s.Context(), "no/such")
	for _, err := range []error{statErr, openErr, listErr, s.store.Move(s.Context(), "no/such", "target")} {
		assert.ErrorIs(s, err, fs.ErrNotExist)
		assert.ErrorContains(s, err, "no/such")
	}
	exists, err := storage.Exists(s.Context(), s.store, "target")
	require.NoError(s, err)
	assert.False(s, exists)
}

func (s subject) listing() {
	s.put("b", "a/deep/file", "a.b", ".hidden", "B")
	for range 2 {
		require.NoError(s, s.store.MakeFolder(s.Context(), "c/empty"))
	}
	assert.Equal(s, []string{".hidden", "B", "a/", "a.b", "b", "c/"}, s.list("."))
	assert.Equal(s, []string{"deep/"}, s.list("a"))
	assert.Empty(s, s.list("c/empty"))
}

func (s subject) nothingIsReplaced() {
	s.put("taken", "other")
	assert.ErrorIs(s, storage.WriteFile(s.Context(), s.store, "taken", []byte("new")), fs.ErrExist)
	assert.ErrorIs(s, s.store.Move(s.Context(), "other", "taken"), fs.ErrExist)
	assert.Equal(s, "taken", s.get("taken"))
	assert.Equal(s, "other", s.get("other"))
}

func (s subject) moving() {
	s.put("from/file", "from/stays")
	require.NoError(s, s.store.Move(s.Context(), "from/file", "to/deep/file"))
	assert.Equal(s, "from/file", s.get("to/deep/file"))
	assert.Equal(s, []string{"stays"}, s.list("from"))
}

func (s subject) onePublisherWins() {
	require.NoError(s, s.store.MakeFolder(s.Context(), "drafts"))
	errs := make([]error, 8)
	var publishers sync.WaitGroup
	for i := range errs {
		publishers.Go(func() { errs[i] = storage.Publish(s.Context(), s.store, "drafts", "prize", []byte(strconv.Itoa(i))) })
	}
	publishers.Wait()
	for i, err := range errs {
		if strconv.Itoa(i) == s.get("prize") {
			assert.NoError(s, err)
		} else {
			assert.ErrorIs(s, err, fs.ErrExist)
		}
	}
	assert.Empty(s, s.list("drafts"))
}

func (s subject) removing() {
	s.put("file", "tree/deep/file", "tree2/file", "kept")
	require.NoError(s, s.store.MakeFolder(s.Context(), "empty"))
	for _, name := range []string{"file", "tree", "no/such"} {
		require.NoError(s, s.store.Remove(s.Context(), name))
	}
	for _, name := range []string{"empty", "tree2", "kept", "no/such"} {
		require.NoError(s, s.store.RemoveIfEmpty(s.Context(), name))
	}
	assert.Equal(s, []string{"kept", "tree2/"}, s.list("."))
}
