package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/lakeferry/lakeferry/job"
)

const (
	youngCommits, oldCommits = 50, 1000
	// timedCommits are the last before each age. They are enough for every service to fall due.
	timedCommits  = 20
	rowsPerCommit = 10
)

// measureAges returns the seconds that one commit takes in a young table, and in the same table when old.
func measureAges(b bench) (young, old measurement, err error) {
	if young, err = b.measureAge(0, youngCommits); err != nil {
		return young, old, err
	}
	old, err = b.measureAge(youngCommits-timedCommits, oldCommits)
	return young, old, err
}

// measureAge continues a table that has some commits, and times the last ones on copies of it.
func (b bench) measureAge(has, age int) (measurement, error) {
	stored, table := filepath.Join(b.work, "ageing"), filepath.Join(b.work, "aged")
	if _, err := b.commit(stored, has, age-timedCommits); err != nil {
		return measurement{}, err
	}
	m, err := b.repeat(stored, table, func() (measurement, error) { return b.commit(table, age-timedCommits, age) })
	log.Printf("commit %d: %.1f ms", age, m.seconds*1000)
	return m, err
}

// commit runs one job that takes a table from one number of commits to another, and returns the time
// of its steps for each commit. Every commit updates all rows.
func (b bench) commit(table string, from, to int) (measurement, error) {
	var rows strings.Builder
	rows.WriteString("id,version\n")
	for i := from * rowsPerCommit; i < to*rowsPerCommit; i++ {
		fmt.Fprintf(&rows, "%d,%d\n", i%rowsPerCommit, i)
	}
	input := filepath.Join(b.work, "commits.csv")
	if err := os.WriteFile(input, []byte(rows.String()), 0o644); err != nil {
		return measurement{}, err
	}
	m, result, err := b.runJob(job.Job{
		Name:   ageCase.name,
		Source: job.Source{File: &job.File{Path: input, Schema: "id bigint, version bigint"}},
		Destination: job.Destination{Hudi: &job.Hudi{
			Location: table, Table: ageCase.name, AutoCreate: true, PrimaryKey: []string{"id"}, Precombine: "version",
			CommitMode: job.CommitMicrobatch, BatchSize: rowsPerCommit,
		}},
	})
	if err != nil {
		return m, err
	} else if result.Commits != to-from {
		return m, fmt.Errorf("the job made %d commits, not %d", result.Commits, to-from)
	}
	m.seconds = 0
	for _, step := range result.Steps {
		m.seconds += step.Seconds / float64(result.Commits)
	}
	return m, nil
}
