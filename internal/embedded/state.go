package embedded

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"go.temporal.io/server/common/headers"
)

// A state is the locked folder in which one job's server keeps its database. It is removed when
// the run ends, so only a run that was killed leaves anything behind.
type state struct {
	folder string
	lock   *os.File
}

func (s *state) database() string    { return filepath.Join(s.folder, "temporal.db") }
func (s *state) versionFile() string { return filepath.Join(s.folder, "server-version") }

func home() (string, error) {
	if folder := os.Getenv("LAKEFERRY_HOME"); folder != "" {
		return filepath.Abs(folder)
	}
	if folder := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(folder) {
		return filepath.Join(folder, "lakeferry"), nil
	}
	folder, err := os.UserHomeDir()
	return filepath.Join(folder, ".local", "state", "lakeferry"), err
}

// lockState waits until no other process holds the state with this identity.
func lockState(ctx context.Context, identity []string, say func(string)) (*state, error) {
	root, err := home()
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(strings.Join(identity, "\x00")))
	s := &state{folder: filepath.Join(root, "runs", fmt.Sprintf("%x", digest[:12]))}
	if err := os.MkdirAll(filepath.Dir(s.folder), 0o700); err != nil {
		return nil, err
	}
	for waiting := false; ; waiting = true {
		if s.lock, err = tryLock(s.folder + ".lock"); s.lock != nil || err != nil {
			return s, err
		}
		if !waiting {
			say("Waiting for another run of this job to end.")
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// tryLock returns no file if another process holds the lock.
func tryLock(name string) (*os.File, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, file.Close()
	} else if err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", name, err), file.Close())
	}
	// The last holder removes the file, and a lock on a removed file keeps nobody out.
	locked, lockedErr := file.Stat()
	if named, err := os.Stat(name); err != nil || lockedErr != nil || !os.SameFile(locked, named) {
		return nil, errors.Join(lockedErr, file.Close())
	}
	return file, nil
}

// prepare keeps the database that a killed run left, or else makes a new one.
func (s *state) prepare(say func(string)) (kept bool, err error) {
	// The version is written last, so it also shows that the database is complete.
	version, err := os.ReadFile(s.versionFile())
	switch {
	case string(version) == headers.ServerVersion:
		return true, nil
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return false, err
	case len(version) > 0:
		say(fmt.Sprintf("An unfinished run of this job was left by Temporal %s and cannot be resumed; starting again.", version))
	}
	if err := os.RemoveAll(s.folder); err != nil {
		return false, err
	}
	if err := os.Mkdir(s.folder, 0o700); err != nil {
		return false, err
	}
	if err := CreateDatabase(s.database()); err != nil {
		return false, err
	}
	// If the job fills the disk, Temporal must still record the failure and start the clean-up.
	if err := cmp.Or(reserve(s.database(), 16<<20), reserve(s.database()+"-wal", 8<<20)); err != nil {
		return false, errors.Join(err, os.RemoveAll(s.folder))
	}
	return false, os.WriteFile(s.versionFile(), []byte(headers.ServerVersion), 0o600)
}

func (s *state) remove() error {
	if err := os.Remove(s.versionFile()); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(s.folder), os.Remove(s.lock.Name()), s.lock.Close())
}
