package storagetest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/storage"
)

func TestTestStoresConform(t *testing.T) {
	Conformance(t, func(*testing.T) storage.Store { return Intercept(NewMemory(), func(Point) error { return nil }) })
}

func TestAFailureLeavesWhatItsPhaseSays(t *testing.T) {
	broken := errors.New("broken")
	for at, want := range map[Point]map[string]string{
		{Before, "Create", "a"}: {},
		{After, "Create", "a"}:  {"a": ""},
		{Halfway, "Write", "a"}: {"a": "te"},
		{Before, "Move", "b"}:   {"a": "text"},
		{Halfway, "Move", "b"}:  {"a": "text", "b": "text"},
		{After, "Move", "b"}:    {"b": "text"},
	} {
		memory := NewMemory()
		untouched := memory.Clone()
		store := Intercept(memory, func(p Point) error {
			if p == at {
				return broken
			}
			return nil
		})
		err := storage.WriteFile(t.Context(), store, "a", []byte("text"))
		if err == nil {
			err = store.Move(t.Context(), "a", "b")
		}
		require.ErrorIs(t, err, broken)
		got := map[string]string{}
		for name, content := range memory.Files() {
			got[name] = string(content)
		}
		assert.Equal(t, want, got, at)
		assert.Empty(t, untouched.Files())
	}
}
