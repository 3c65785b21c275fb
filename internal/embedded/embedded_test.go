package embedded

import (
	"context"
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestServerAnswersOnlyItsOwnClient(t *testing.T) {
	database := filepath.Join(t.TempDir(), "odd ?#%20 name.db")
	require.NoError(t, CreateDatabase(database))
	require.FileExists(t, database)
	server, err := Start(database)
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Stop()) }()
	_, err = server.Client.CheckHealth(t.Context(), nil)
	require.NoError(t, err)

	require.Len(t, server.Addresses, 3)
	for _, address := range server.Addresses {
		require.True(t, strings.HasPrefix(address, "127.0.0.1:"), address)
		stranger, err := tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
		require.NoError(t, err)
		_, err = stranger.Read(make([]byte, 1))
		assert.ErrorContains(t, err, "certificate required")
		_ = stranger.Close()
	}
}

func TestStateIsHeldByOneRunAtATime(t *testing.T) {
	home := t.TempDir()
	t.Setenv("LAKEFERRY_HOME", home)
	silent := func(message string) { t.Errorf("unexpected message %q", message) }
	lock := func(ctx context.Context, name string, say func(string)) *state {
		locked, err := lockState(ctx, []string{name}, say)
		require.NoError(t, err)
		kept, err := locked.prepare(silent)
		require.NoError(t, err)
		require.False(t, kept)
		return locked
	}
	first, other := lock(t.Context(), "orders", silent), lock(t.Context(), "events", silent)

	interrupted, interrupt := context.WithCancel(t.Context())
	_, err := lockState(interrupted, []string{"orders"}, func(string) { interrupt() })
	require.ErrorIs(t, err, context.Canceled)

	second, err := lockState(t.Context(), []string{"orders"}, func(message string) {
		assert.Contains(t, message, "Waiting for another run")
		assert.NoError(t, first.remove())
	})
	require.NoError(t, err)
	assert.NoDirExists(t, second.folder)
	require.NoError(t, other.remove())
	left, err := os.ReadDir(filepath.Join(home, "runs"))
	require.NoError(t, err)
	assert.Len(t, left, 1, "only the lock that is still held")
}

func TestStateOfAnotherServerVersionIsReplaced(t *testing.T) {
	s := &state{folder: t.TempDir()}
	require.NoError(t, os.WriteFile(s.versionFile(), []byte("1.0.0"), 0o600))
	require.NoError(t, os.WriteFile(s.database(), []byte("an older schema"), 0o600))
	var said string
	kept, err := s.prepare(func(message string) { said = message })
	require.NoError(t, err)
	assert.False(t, kept)
	assert.Contains(t, said, "left by Temporal 1.0.0")

	kept, err = s.prepare(nil)
	require.NoError(t, err)
	assert.True(t, kept)
}
