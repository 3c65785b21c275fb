package storage_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/internal/storage/storagetest"
)

func TestConformance(t *testing.T) {
	for name, open := range map[string]func(folder string) storage.Store{
		"Local":       storage.Local,
		"LocalWithin": storage.LocalWithin,
		"Sub":         func(folder string) storage.Store { return storage.Sub(storage.Local(folder), "sub/folder") },
	} {
		t.Run(name, func(t *testing.T) {
			storagetest.Conformance(t, func(t *testing.T) storage.Store { return open(filepath.Join(t.TempDir(), "root")) })
		})
	}
}

func TestLocalWithinRefusesNamesThatLeadOut(t *testing.T) {
	ctx, parent := t.Context(), t.TempDir()
	whole := storage.Local(parent)
	for _, name := range []string{"root/file", "root2/file"} {
		require.NoError(t, storage.WriteFile(ctx, whole, name, []byte(name)))
	}
	require.NoError(t, os.Symlink("../root2", filepath.Join(parent, "root/folder-link")))
	require.NoError(t, os.Symlink("../root2/file", filepath.Join(parent, "root/file-link")))
	store := storage.LocalWithin(filepath.Join(parent, "root"))

	for _, name := range []string{
		"..", "../root2/file", "a/../../root2/new", filepath.Join(parent, "root2/file"),
		"file-link", "folder-link", "folder-link/file", "folder-link/new/deep",
	} {
		_, statErr := store.Stat(ctx, name)
		_, listErr := store.List(ctx, name)
		_, openErr := store.Open(ctx, name)
		_, createErr := store.Create(ctx, name)
		for _, err := range []error{
			statErr, listErr, openErr, createErr, store.MakeFolder(ctx, name), store.Move(ctx, name, "moved"),
			store.Move(ctx, "file", name), store.Remove(ctx, name), store.RemoveIfEmpty(ctx, name),
		} {
			assert.ErrorContains(t, err, name+" is outside the link's folder")
			assert.Equal(t, failure.BadInput, failure.KindOf(err))
		}
	}
	outside, err := whole.List(ctx, "root2")
	require.NoError(t, err)
	assert.Len(t, outside, 1)
}

func TestLocalWithinFollowsLinksThatStayInside(t *testing.T) {
	parent := t.TempDir()
	require.NoError(t, storage.WriteFile(t.Context(), storage.Local(parent), "root/real/file", nil))
	require.NoError(t, os.Symlink("real", filepath.Join(parent, "root/alias")))
	require.NoError(t, os.Symlink("root", filepath.Join(parent, "entrance")))
	store := storage.LocalWithin(filepath.Join(parent, "entrance"))
	for _, name := range []string{"alias/file", "real/../real/file", filepath.Join(parent, "root/real/file")} {
		_, err := store.Stat(t.Context(), name)
		require.NoError(t, err)
		assert.Equal(t, storage.Local(parent).URL("root/real/file"), store.URL(name))
	}
}

func TestABrokenLinkIsListed(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.Symlink("nowhere", filepath.Join(folder, "broken")))
	entries, err := storage.Local(folder).List(t.Context(), ".")
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.Equal(t, "broken", entries[0].Name)
}

func TestRemoveTakesHadoopsChecksumAlong(t *testing.T) {
	store := storage.Local(t.TempDir())
	for _, name := range []string{"file", ".file.crc"} {
		require.NoError(t, storage.WriteFile(t.Context(), store, name, nil))
	}
	require.NoError(t, store.Remove(t.Context(), "file"))
	entries, err := store.List(t.Context(), ".")
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestOnlyLastingLocalErrorsHaveAKind(t *testing.T) {
	for errno, kind := range map[syscall.Errno]failure.Kind{
		syscall.ENOSPC: failure.BadInput, syscall.EACCES: failure.BadInput, syscall.EROFS: failure.BadInput,
		syscall.EIO: "", syscall.EMFILE: "",
	} {
		err := storage.ExplainLocal(&fs.PathError{Op: "write", Path: "some/file", Err: errno}, "some/file")
		assert.Equal(t, kind, failure.KindOf(err), errno)
		assert.ErrorContains(t, err, "some/file")
	}
}
