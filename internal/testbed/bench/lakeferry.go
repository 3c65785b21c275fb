package main

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/lakeferry/lakeferry/internal/testbed"
	"github.com/lakeferry/lakeferry/job"
)

func measureLakeferry(b bench) (map[string]measurement, error) {
	binary, err := testbed.BuildLakeferry(b.work)
	if err != nil {
		return nil, err
	}
	return b.measure(func(c benchCase, input, table string) (measurement, error) {
		// A new home, so that every run also creates its Temporal database.
		home, err := os.MkdirTemp(b.work, "home")
		if err != nil {
			return measurement{}, err
		}
		text, err := json.Marshal(jobFor(c, input, table))
		if err != nil {
			return measurement{}, err
		}
		jobFile := filepath.Join(home, "job.yaml")
		if err := os.WriteFile(jobFile, text, 0o644); err != nil {
			return measurement{}, err
		}
		m, _, err := measureProcess(binary.Command(home, "run", jobFile, "--json"))
		m.hudiTable = table
		return m, err
	}, func(benchCase) bool { return true })
}

func jobFor(c benchCase, input, table string) job.Job {
	file := &job.File{Path: input}
	if formatOf(input) == job.FormatCSV && !c.inferred {
		file.Schema = columns
	}
	return job.Job{
		Name:   tableName,
		Source: job.Source{File: file},
		Destination: job.Destination{Hudi: &job.Hudi{
			Location: table, Table: tableName, AutoCreate: true, Type: c.tableType,
			PrimaryKey: key, Precombine: precombine, PartitionBy: []string{partition}, KeyScope: job.KeyScopePartition,
		}},
	}
}
