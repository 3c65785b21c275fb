package main

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/lakeferry/lakeferry/job"
)

func measureLakeferry(b bench) (map[string]measurement, error) {
	return b.measure(func(c benchCase, input, table string) (measurement, error) {
		m, _, err := b.runJob(jobFor(c, input, table))
		return m, err
	}, func(table string) (measurement, error) {
		m, _, err := b.runLakeferry(table, "table", "compact", table)
		return m, err
	}, func(benchCase) bool { return true })
}

func (b bench) runJob(j job.Job) (measurement, job.Result, error) {
	jobFile := filepath.Join(b.work, "job.yaml")
	text, err := json.Marshal(j)
	if err == nil {
		err = os.WriteFile(jobFile, text, 0o644)
	}
	if err != nil {
		return measurement{}, job.Result{}, err
	}
	return b.runLakeferry(j.Destination.Hudi.Location, "run", jobFile)
}

func (b bench) runLakeferry(table string, args ...string) (m measurement, result job.Result, err error) {
	// A new home, so that every run also creates its Temporal database.
	home, err := os.MkdirTemp(b.work, "home")
	if err != nil {
		return m, result, err
	}
	m, output, err := measureProcess(b.binary.Command(home, append(args, "--json")...))
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	m.hudiTable = table
	return m, result, err
}

func jobFor(c benchCase, input, table string) job.Job {
	file := &job.File{Path: input}
	if formatOf(input) == job.FormatCSV && !c.inferred {
		file.Schema = columns
	}
	hudi := &job.Hudi{
		Location: table, Table: tableName, AutoCreate: true, Type: c.tableType,
		PrimaryKey: key, Precombine: precombine, PartitionBy: []string{partition}, KeyScope: job.KeyScopePartition,
	}
	if c.tableType == job.MergeOnRead && c.stored != "" {
		hudi.Compaction = job.CompactionOff // Spark's upsert leaves its logs too
	}
	if c.batchSize > 0 {
		hudi.CommitMode, hudi.BatchSize = job.CommitMicrobatch, c.batchSize
	}
	return job.Job{Name: tableName, Source: job.Source{File: file}, Destination: job.Destination{Hudi: hudi}}
}
