// Package testbed installs and starts the real systems that judge Lakeferry, on loopback.
//
// What it installs is described in testdata/testbed and kept in the folder LAKEFERRY_BED, by
// default lakeferry-bed in the user's cache. A system that cannot be installed or started is an
// error, never a skipped test.
package testbed

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Root returns the folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..")
}

// File returns the path of a file in testdata/testbed.
func File(name string) string { return filepath.Join(Root(), "testdata", "testbed", name) }

// A Recipe says how to fill one folder of the bed.
type Recipe struct {
	Name string
	// Files, in testdata/testbed, and Settings decide the content. A change gets a new folder.
	Files    []string
	Settings []string
	// Fill is given an empty folder.
	Fill func(dir string) error
}

// Install returns the recipe's folder, which it fills unless this or another process has done so.
func (r Recipe) Install() (string, error) {
	dir, err := r.folder()
	if err == nil {
		err = r.fillOnce(dir)
	}
	if err != nil {
		return "", fmt.Errorf("install %s: %w", r.Name, err)
	}
	return dir, nil
}

func (r Recipe) folder() (string, error) {
	bed := os.Getenv("LAKEFERRY_BED")
	if bed == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		bed = filepath.Join(cache, "lakeferry-bed")
	}
	key := fmt.Appendf(nil, "%q", r.Settings)
	for _, name := range r.Files {
		content, err := os.ReadFile(File(name))
		if err != nil {
			return "", err
		}
		key = append(key, content...)
	}
	return filepath.Abs(filepath.Join(bed, fmt.Sprintf("%s-%.4x", r.Name, sha256.Sum256(key))))
}

func (r Recipe) fillOnce(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}

	done := filepath.Join(dir, ".installed")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	fmt.Fprintln(os.Stderr, "installing", dir)
	if err := os.RemoveAll(dir); err != nil { // what an interrupted install left
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := r.Fill(dir); err != nil {
		return err
	}
	return os.WriteFile(done, nil, 0o644)
}

// Python returns the interpreter of a virtual environment that holds requirements.txt.
func Python() (string, error) {
	const requirements, python = "requirements.txt", "bin/python"
	dir, err := Recipe{Name: "python", Files: []string{requirements}, Fill: func(dir string) error {
		if err := Run(dir, "python3", "-m", "venv", dir); err != nil {
			return err
		}
		return Run(dir, filepath.Join(dir, python), "-m", "pip", "install", "--quiet", "-r", File(requirements))
	}}.Install()
	return filepath.Join(dir, python), err
}

// maven returns a folder of the jars that the default goal of maven/<name>.xml copies.
func maven(name string) (string, error) {
	pom := "maven/" + name + ".xml"
	return Recipe{Name: name, Files: []string{pom}, Fill: func(dir string) error {
		if err := Run(dir, "cp", File(pom), "pom.xml"); err != nil { // Maven writes beside it
			return err
		}
		return Run(dir, "mvn", "--batch-mode", "--quiet", "-DoutputDirectory="+dir)
	}}.Install()
}

// Run runs a program in dir. If it fails, the error holds the end of its output.
func Run(dir, program string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, tail(output))
	}
	return nil
}

func tail(output []byte) string {
	return strings.TrimSpace(string(output[max(0, len(output)-4000):]))
}
