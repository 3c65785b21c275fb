package scratch

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// writeBlobs stores blobs in one file, whose value lists their places.
func writeBlobs(t *testing.T, area Area, blobs ...string) []Ref {
	ref, err := area.Write(t.Context(), func(w *Writer) (any, error) {
		var refs []Ref
		for _, blob := range blobs {
			ref, err := w.Put([]byte(blob))
			require.NoError(t, err)
			refs = append(refs, ref)
		}
		return refs, nil
	})
	require.NoError(t, err)
	ref, err = ParseRef(ref.String())
	require.NoError(t, err)
	refs, err := Value[[]Ref](t.Context(), area, ref)
	require.NoError(t, err)
	return refs
}

func TestBlobsComeBack(t *testing.T) {
	area := Area{storage.Local(t.TempDir())}
	blobs := []string{"a long first blob", "", "short"}
	refs := writeBlobs(t, area, blobs...)
	assert.NotEqual(t, refs[0].File, writeBlobs(t, area, "another attempt")[0].File)
	var buffer []byte
	for i, ref := range refs {
		var err error
		buffer, err = area.Get(t.Context(), ref, buffer)
		require.NoError(t, err)
		assert.Equal(t, blobs[i], string(buffer))
	}
}

func TestALostBlobMeansStartingOver(t *testing.T) {
	area := Area{storage.Local(t.TempDir())}
	ref := writeBlobs(t, area, "blob")[0]
	file := storage.Display(area.Store, fileName(ref.File))
	intact, err := os.ReadFile(file)
	require.NoError(t, err)
	requireLost := func() {
		_, err := area.Get(t.Context(), ref, nil)
		require.ErrorContains(t, err, file)
		require.Equal(t, failure.StartOver, failure.KindOf(err))
	}
	for i := range len("blob") + 4 {
		flipped := slices.Clone(intact)
		flipped[i] ^= 1
		for _, content := range [][]byte{flipped, intact[:i], make([]byte, len(intact))} {
			require.NoError(t, os.WriteFile(file, content, 0o666))
			requireLost()
		}
	}
	require.NoError(t, os.Remove(file))
	requireLost()
}

func TestWriteReturnsTheErrorOfFill(t *testing.T) {
	broken := errors.New("broken")
	_, err := Area{storage.Local(t.TempDir())}.Write(t.Context(), func(*Writer) (any, error) { return nil, broken })
	assert.ErrorIs(t, err, broken)
}

func TestParseRefRefusesOtherText(t *testing.T) {
	for _, text := range []string{"", "a.1", "a.-1.1", "a.1.-1", "name.1.1"} {
		_, err := ParseRef(text)
		assert.Equal(t, failure.InvalidJob, failure.KindOf(err), text)
	}
}
