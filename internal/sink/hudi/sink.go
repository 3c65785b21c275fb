// Package hudi says what a job means for a Hudi table.
package hudi

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/link"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/job"
)

// A Sink is one run's access to its table.
type Sink struct {
	// Timezone is the job's, in which time partitions are cut unless options say otherwise.
	Timezone string

	spec    job.Hudi
	choices choices
	run     hudi.Run
	// parallelism and memory are those of the run and of each of its tasks.
	parallelism, memory int
}

// New returns the sink for a table whose location is relative to store.
func New(store storage.Store, spec job.Hudi, place link.Link, runID string, parallelism, memory int) (*Sink, error) {
	zone, err := place.TimelineZone()
	if err != nil {
		return nil, failure.InField(fieldPrefix+"link", "%v", err)
	}
	choices, err := readChoices(spec, place.Options)
	if err != nil {
		return nil, err
	}
	run := hudi.Run{Store: storage.Sub(store, spec.Location), ID: runID, Zone: zone, DropIndexes: spec.DropIndexes}
	return &Sink{spec: spec, choices: choices, run: run, parallelism: parallelism, memory: memory}, nil
}

// URL returns the table's canonical address.
func (s *Sink) URL() string { return s.run.Store.URL(".") }

// Scratch returns the run's folder in the table.
func (s *Sink) Scratch() scratch.Area {
	return scratch.Area{Store: storage.Sub(s.run.Store, s.run.Folder())}
}

// Rejects returns the table's folder for dirty rows, which readers do not list.
func (s *Sink) Rejects() storage.Store { return storage.Sub(s.run.Store, ".hoodie/rejects") }

// open returns the table and its schema. Either is nil if the run is to make it.
func (s *Sink) open(ctx context.Context) (*hudi.Table, *avro.Schema, error) {
	table, err := hudi.Open(ctx, s.run.Store)
	switch {
	case errors.Is(err, hudi.ErrNoTable) && s.spec.AutoCreate:
		return nil, nil, hudi.CheckVacant(ctx, s.run.Store)
	case errors.Is(err, hudi.ErrNoTable):
		return nil, nil, failure.BadInput.Errorf("%w; correct the location, or set destination.hudi.autoCreate: true to create one", err)
	case err != nil:
		return nil, nil, err
	}
	schema, err := s.inspect(ctx, table)
	return table, schema, err
}

// inspect refuses a table that the job cannot write, and returns its schema if it has one.
func (s *Sink) inspect(ctx context.Context, table *hudi.Table) (*avro.Schema, error) {
	if err := table.CheckWritable(ctx, s.spec.DropIndexes); err != nil {
		return nil, err
	}
	if err := s.checkAgainst(table); err != nil {
		return nil, err
	}
	return table.Schema(ctx)
}

// Columns returns the table's columns, or none if it does not exist yet.
func (s *Sink) Columns(ctx context.Context) ([]arrow.Field, error) {
	table, schema, err := s.open(ctx)
	if err == nil && table != nil {
		// Another job's commit will be over before ours, but this is the time to report a stranger's.
		if err = table.CheckIdle(ctx); failure.KindOf(err) == failure.Conflict {
			err = nil
		}
	}
	if err != nil || schema == nil {
		return nil, err
	}
	return schema.Fields(), nil
}

// CreateTable makes the table if the target says so and no other run has since.
func (s *Sink) CreateTable(ctx context.Context, target sink.Target) (bool, error) {
	d, err := decodeDefinition(target)
	if err != nil || !target.Creates {
		return false, err
	}
	return hudi.Create(ctx, s.run.Store, d.Config)
}

// CleanUp undoes what the run has not published, and returns its commit if it made one.
func (s *Sink) CleanUp(ctx context.Context) (string, error) { return s.run.Finish(ctx) }
