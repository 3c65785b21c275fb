package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lakeferry/lakeferry/internal/testbed"
)

// A bench is what one contender is asked to do.
type bench struct {
	scale        float64
	runs         int
	cases        []benchCase
	inputs, work string // folders
	binary       testbed.Lakeferry
}

// A contender is Lakeferry or a peer.
type contender struct {
	name    string
	measure func(bench) (map[string]measurement, error)
}

func (c contender) String() string { return c.name }

var (
	lakeferry = contender{"Lakeferry", measureLakeferry}
	sparkPeer = contender{"spark", measureSpark}
	allPeers  = []contender{
		sparkPeer,
		pythonPeer("duckdb", "csv", "parquet"),
		pythonPeer("delta-rs", "csv", "parquet", "cow"),
	}
)

// results holds measurements by contender, then by case.
type results map[string]map[string]measurement

type measurement struct {
	seconds          float64
	fastest, slowest float64 // of several runs
	cpuSeconds       float64
	peakBytes        int64 // resident
	tableBytes       int64
	tableFiles       int
	// The result is either a Hudi table for Spark to check, or the peer's own count of its rows.
	hudiTable string
	rows      int64
}

// A write loads an input into a table, or upserts it if the table exists.
type write func(c benchCase, input, table string) (measurement, error)

// A compact merges all of a table's logs into new base files.
type compact func(table string) (measurement, error)

// measure times the cases that a contender takes part in.
func (b bench) measure(w write, compact compact, takesPart func(benchCase) bool) (map[string]measurement, error) {
	measured := map[string]measurement{}
	for _, c := range b.cases {
		if !takesPart(c) {
			continue
		}
		m, err := b.measureCase(w, compact, c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.title, err)
		}
		log.Printf("%s: %s: %.2f s", filepath.Base(b.work), c.title, m.seconds)
		measured[c.name] = m
	}
	return measured, nil
}

// measureCase returns the median run, with the highest peak of any.
func (b bench) measureCase(w write, compact compact, c benchCase) (measurement, error) {
	stored, table := filepath.Join(b.work, c.name, "stored"), filepath.Join(b.work, c.name, tableName)
	if err := os.MkdirAll(filepath.Dir(table), 0o755); err != nil {
		return measurement{}, err
	}
	if c.stored != "" {
		if _, err := w(c, filepath.Join(b.inputs, c.stored), stored); err != nil {
			return measurement{}, err
		}
	}
	input := filepath.Join(b.inputs, c.input)
	timed := func() (measurement, error) { return w(c, input, table) }
	if c.compacts {
		if _, err := w(c, input, stored); err != nil {
			return measurement{}, err
		}
		timed = func() (measurement, error) { return compact(table) }
	}
	m, err := b.repeat(stored, table, timed)
	return m, errors.Join(err, os.RemoveAll(stored))
}

// repeat starts each run with table as a copy of stored, if that exists.
func (b bench) repeat(stored, table string, timed func() (measurement, error)) (measurement, error) {
	var runs []measurement
	for range b.runs {
		err := os.RemoveAll(table)
		if _, missing := os.Stat(stored); err == nil && missing == nil {
			err = os.CopyFS(table, os.DirFS(stored))
		}
		if err != nil {
			return measurement{}, err
		}
		syscall.Sync() // or this run would wait for what earlier ones left unwritten
		m, err := timed()
		if err != nil {
			return measurement{}, err
		}
		runs = append(runs, m)
	}
	m := median(runs)
	var err error
	m.tableFiles, m.tableBytes, err = folderSize(table)
	return m, err
}

// median takes the slower of two middle runs.
func median(runs []measurement) measurement {
	slices.SortFunc(runs, func(a, b measurement) int { return cmp.Compare(a.seconds, b.seconds) })
	m := runs[len(runs)/2]
	m.fastest, m.slowest = runs[0].seconds, runs[len(runs)-1].seconds
	for _, run := range runs {
		m.peakBytes = max(m.peakBytes, run.peakBytes)
	}
	return m
}

// folderSize leaves out the checksum files that Hadoop adds on local disks only.
func folderSize(dir string) (files int, size int64, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, ".crc") {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			files, size = files+1, size+info.Size()
		}
		return err
	})
	return files, size, err
}

// measureProcess runs a program to its end, and returns its standard output too.
func measureProcess(cmd *exec.Cmd) (measurement, []byte, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	started := time.Now()
	output, err := cmd.Output()
	if err != nil {
		return measurement{}, nil, fmt.Errorf("%w\n%s", err, &stderr)
	}
	return measurement{
		seconds:    time.Since(started).Seconds(),
		cpuSeconds: (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(),
		peakBytes:  cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10,
	}, output, nil
}
