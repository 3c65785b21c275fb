package spill

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBucketsKeepWholeRecordsInOrder(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	for _, memory := range []int{0, 100, 5000, 1 << 30} {
		random := rand.New(rand.NewPCG(1, uint64(memory)))
		b := New(7, memory)
		want := make([]string, b.Len())
		drain := func(i int) {
			var got string
			require.NoError(t, b.Drain(i, func(records []byte) error {
				got += string(records)
				assert.True(t, got == "" || strings.HasSuffix(got, ";"), "a record is cut")
				return nil
			}))
			require.Equal(t, want[i], got)
			want[i] = ""
		}
		for n := range 3000 {
			i, record := random.IntN(b.Len()), fmt.Sprintf("%*d;", random.IntN(80), n)
			b.Add(i, []byte(record))
			want[i] += record
			require.LessOrEqual(t, b.held, memory)
			if random.IntN(200) == 0 {
				drain(i)
			}
		}
		for i := range want {
			drain(i)
		}
		assert.Equal(t, memory < 1<<30, b.file != nil)
		left, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Empty(t, left, "a killed process would leave these")
		b.Close()
	}
}

func TestAFailedSpillFailsEveryDrain(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	b := New(2, 0)
	defer b.Close()
	b.Add(0, []byte("lost"))
	for i := range b.Len() {
		assert.ErrorContains(t, b.Drain(i, func([]byte) error { return nil }), missing)
	}
}

func TestDrainStopsAtAnError(t *testing.T) {
	b := New(1, 0)
	defer b.Close()
	b.Add(0, []byte("one"))
	b.Add(0, []byte("two"))
	stop, visits := errors.New("stop"), 0
	assert.ErrorIs(t, b.Drain(0, func([]byte) error { visits++; return stop }), stop)
	assert.Equal(t, 1, visits)
}
