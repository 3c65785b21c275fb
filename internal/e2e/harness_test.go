package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	_ "github.com/lakeferry/lakeferry/internal/cli" // so that a change to the binary voids cached results
	"github.com/lakeferry/lakeferry/job"
)

var binary string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "lakeferry")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(folder) }()
	binary = filepath.Join(folder, "lakeferry")
	if output, err := exec.Command("go", "build", "-ldflags=-w", "-buildvcs=false", "-o", binary, "../..").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, output))
	}
	m.Run()
}

// A user has a working folder and a LAKEFERRY_HOME of their own.
type user struct {
	*testing.T
	folder, home string
	env          []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	return &user{T: t, folder: folder, home: t.TempDir()}
}

func (u *user) path(name string) string { return filepath.Join(u.folder, name) }

func (u *user) write(name, text string) {
	require.NoError(u, os.MkdirAll(filepath.Dir(u.path(name)), 0o777))
	require.NoError(u, os.WriteFile(u.path(name), []byte(text), 0o666))
}

func (u *user) read(name string) string {
	text, err := os.ReadFile(u.path(name))
	require.NoError(u, err)
	return string(text)
}

// writeJob writes job.yaml, which loads into the folder lake. The fields of the file source are
// on its line 3, those of the destination on line 5, and more lines follow.
func (u *user) writeJob(file, hudi string, more ...string) {
	u.write("job.yaml", fmt.Sprintf("name: test\nsource:\n  file: {%s}\ndestination:\n  hudi: {location: lake, %s}\n%s",
		file, hudi, strings.Join(more, "\n")))
}

const keyedByID = "autoCreate: true, primaryKey: id"

// output is a process's stdout or stderr so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

type process struct {
	*exec.Cmd
	user           *user
	stdout, stderr output
}

func (u *user) startProgram(program string, args ...string) *process {
	ctx, cancel := context.WithTimeout(u.Context(), 3*time.Minute)
	u.Cleanup(cancel)
	p := &process{Cmd: exec.CommandContext(ctx, program, args...), user: u}
	p.Dir, p.Stdout, p.Stderr = u.folder, &p.stdout, &p.stderr
	p.Env = append([]string{"LAKEFERRY_HOME=" + u.home}, u.env...)
	require.NoError(u, p.Start())
	return p
}

func (u *user) start(args ...string) *process { return u.startProgram(binary, args...) }

// exits waits for the process to end with a status.
func (p *process) exits(status int) *process {
	p.user.Helper()
	_ = p.Wait()
	require.Equal(p.user, status, p.ProcessState.ExitCode(), "%v\n%s%s", p.Args[1:], &p.stdout, &p.stderr)
	return p
}

func (p *process) result() job.Result {
	p.user.Helper()
	var result job.Result
	require.NoError(p.user, json.Unmarshal([]byte(p.exits(0).stdout.String()), &result), "stdout holds only the result")
	return result
}

// fails asserts that the process ends with a status and one line of error, which holds all the words.
func (p *process) fails(status int, words ...string) {
	p.user.Helper()
	_, message, _ := strings.Cut(p.exits(status).stderr.String(), "lakeferry: ")
	assert.Equal(p.user, 1, strings.Count(message, "\n"), message)
	assert.NotContains(p.user, message, "retryable", "Temporal's wrapping is gone")
	for _, word := range words {
		assert.Contains(p.user, message, word)
	}
}

func (u *user) startRun() *process { return u.start("run", "job.yaml", "--json") }

func (u *user) run() job.Result {
	u.Helper()
	return u.startRun().result()
}

// rows returns a table's rows as sorted lines of JSON.
func (u *user) rows(location string) []string {
	u.Helper()
	text := u.start("table", "cat", location, "--format", "jsonl").exits(0).stdout.String()
	return slices.Sorted(slices.Values(strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })))
}

// filesBelow lists the files in a folder and its folders, with their sizes.
func filesBelow(folder string) []string {
	var files []string
	// A folder that is missing, or that a run removes meanwhile, holds no files.
	_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, fmt.Sprint(name, " ", info.Size()))
		}
		return nil
	})
	return files
}

func (u *user) await(what string, condition func() bool) {
	u.Helper()
	require.Eventually(u, condition, 2*time.Minute, time.Millisecond, what)
}
