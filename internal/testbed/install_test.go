package testbed

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARecipeIsInstalledOnceForEachContent(t *testing.T) {
	t.Setenv("LAKEFERRY_BED", t.TempDir())
	var fills atomic.Int32
	recipe := Recipe{Name: "tool", Fill: func(string) error { fills.Add(1); return nil }}

	var installs sync.WaitGroup
	for range 8 {
		installs.Go(func() {
			_, err := recipe.Install()
			assert.NoError(t, err)
		})
	}
	installs.Wait()
	assert.EqualValues(t, 1, fills.Load())

	recipe.Settings = []string{"v2"}
	_, err := recipe.Install()
	require.NoError(t, err)
	recipe.Files = []string{"requirements.txt"}
	_, err = recipe.Install()
	require.NoError(t, err)
	assert.EqualValues(t, 3, fills.Load())
}

func TestAFailedInstallStartsOver(t *testing.T) {
	t.Setenv("LAKEFERRY_BED", t.TempDir())
	_, err := Recipe{Name: "tool", Fill: func(dir string) error {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "half"), nil, 0o644))
		return errors.New("no network")
	}}.Install()
	require.EqualError(t, err, "install tool: no network")

	dir, err := Recipe{Name: "tool", Fill: func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "whole"), nil, 0o644)
	}}.Install()
	require.NoError(t, err)
	assert.FileExists(t, filepath.Join(dir, "whole"))
	assert.NoFileExists(t, filepath.Join(dir, "half"))
}
