package storagetest

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lakeferry/lakeferry/internal/storage"
)

// Memory is a store that behaves like a local folder, and is cheap to copy.
type Memory struct {
	mutex sync.Mutex
	root  *node
	// host keeps the addresses of two stores apart, since callers cache by them.
	host string
}

type node struct {
	children map[string]*node // nil in a file
	content  []byte
	modified time.Time
}

func newFolder() *node { return &node{children: map[string]*node{}, modified: time.Now()} }

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{root: newFolder(), host: storage.NewToken()} }

func (m *Memory) lock() (unlock func()) {
	m.mutex.Lock()
	return m.mutex.Unlock
}

// Clone returns a copy that shares nothing that can change.
func (m *Memory) Clone() *Memory {
	defer m.lock()()
	return &Memory{root: m.root.clone(), host: storage.NewToken()}
}

func (n *node) clone() *node {
	twin := &node{children: maps.Clone(n.children), content: slices.Clip(n.content), modified: n.modified}
	for name, child := range n.children {
		twin.children[name] = child.clone()
	}
	return twin
}

// Age makes every file and folder look this much older, so that no test waits for a timeout.
func (m *Memory) Age(by time.Duration) {
	defer m.lock()()
	m.root.walk(".", func(_ string, n *node) { n.modified = n.modified.Add(-by) })
}

// Files returns the content of every file, by name. It must not be changed.
func (m *Memory) Files() map[string][]byte {
	defer m.lock()()
	files := map[string][]byte{}
	m.root.walk(".", func(name string, n *node) {
		if n.children == nil {
			files[name] = slices.Clip(n.content)
		}
	})
	return files
}

func (n *node) walk(name string, visit func(string, *node)) {
	visit(name, n)
	for base, child := range n.children {
		child.walk(path.Join(name, base), visit)
	}
}

func (n *node) set(name string, child *node) {
	if n.children[name], n.modified = child, time.Now(); child == nil {
		delete(n.children, name)
	}
}

func (m *Memory) fail(name string, errno syscall.Errno) error {
	return storage.ExplainLocal(&fs.PathError{Op: "use", Path: m.URL(name), Err: errno}, m.URL(name))
}

// find returns what has this name. If makeFolders is set, that is a folder.
func (m *Memory) find(name string, makeFolders bool) (*node, error) {
	n := m.root
	for part := range strings.SplitSeq(path.Clean(name), "/") {
		if part == "." {
			continue
		}
		if makeFolders && n.children[part] == nil {
			n.set(part, newFolder())
		}
		if n = n.children[part]; n == nil {
			return nil, m.fail(name, syscall.ENOENT)
		} else if makeFolders && n.children == nil {
			return nil, m.fail(name, syscall.ENOTDIR)
		}
	}
	return n, nil
}

func (m *Memory) add(name string, file *node) error {
	folder, err := m.find(path.Dir(name), true)
	if err != nil {
		return err
	}
	if folder.children[path.Base(name)] != nil {
		return m.fail(name, syscall.EEXIST)
	}
	folder.set(path.Base(name), file)
	return nil
}

func (m *Memory) removeIf(name string, should func(*node) bool) {
	if n, err := m.find(name, false); err == nil && should(n) {
		folder, _ := m.find(path.Dir(name), false)
		folder.set(path.Base(name), nil)
	}
}

func (n *node) entry(name string) storage.Entry {
	return storage.Entry{Name: name, IsFolder: n.children != nil, Size: int64(len(n.content)), Modified: n.modified}
}

func (m *Memory) URL(name string) string { return "memory://" + m.host + path.Join("/", name) }

func (m *Memory) Stat(_ context.Context, name string) (storage.Entry, error) {
	defer m.lock()()
	n, err := m.find(name, false)
	if err != nil {
		return storage.Entry{}, err
	}
	return n.entry(path.Base(name)), nil
}

func (m *Memory) List(_ context.Context, folder string) (entries []storage.Entry, err error) {
	defer m.lock()()
	n, err := m.find(folder, false)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(n.children)) {
		entries = append(entries, n.children[name].entry(name))
	}
	return entries, nil
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (m *Memory) Open(_ context.Context, name string) (storage.File, error) {
	defer m.lock()()
	n, err := m.find(name, false)
	if err != nil {
		return nil, err
	}
	return memoryFile{bytes.NewReader(n.content)}, nil
}

type memoryWriter struct {
	store *Memory
	file  *node
}

func (w memoryWriter) Write(p []byte) (int, error) {
	defer w.store.lock()()
	w.file.content, w.file.modified = append(w.file.content, p...), time.Now()
	return len(p), nil
}

func (memoryWriter) Sync() error  { return nil }
func (memoryWriter) Close() error { return nil }

func (m *Memory) Create(_ context.Context, name string) (storage.Writer, error) {
	defer m.lock()()
	file := &node{modified: time.Now()}
	if err := m.add(name, file); err != nil {
		return nil, err
	}
	return memoryWriter{m, file}, nil
}

func (m *Memory) MakeFolder(_ context.Context, folder string) error {
	defer m.lock()()
	_, err := m.find(folder, true)
	return err
}

func (m *Memory) Move(_ context.Context, from, to string) error {
	defer m.lock()()
	n, err := m.find(from, false)
	if err == nil {
		err = m.add(to, n)
	}
	m.removeIf(from, func(*node) bool { return err == nil })
	return err
}

func (m *Memory) Remove(_ context.Context, name string) error {
	defer m.lock()()
	m.removeIf(name, func(*node) bool { return true })
	return nil
}

func (m *Memory) RemoveIfEmpty(_ context.Context, folder string) error {
	defer m.lock()()
	m.removeIf(folder, func(n *node) bool { return n.children != nil && len(n.children) == 0 })
	return nil
}
