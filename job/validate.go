package job

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // so that a job's zone is known on a machine without a zone database
	"unicode"
	"unicode/utf8"

	"github.com/lakeferry/lakeferry/internal/document"
)

// Limits on a job.
const (
	MinMemory      = 512 * MiB
	MaxParallelism = 256
	// MaxNameBytes keeps names within what Temporal takes for an ID or a task queue.
	MaxNameBytes = 200
	// MaxSize bounds a job as JSON, since every step's input holds it.
	MaxSize = 256 * KiB
)

// Validate returns the [Problems] that can be found without reading any data, or nil.
// Defaults need not be filled in.
func (j Job) Validate() error {
	if problems := j.problems(); len(problems) > 0 {
		return problems
	}
	return nil
}

type validator struct{ problems Problems }

func (v *validator) require(holds bool, field, format string, args ...any) {
	if !holds {
		v.problems = append(v.problems, Problem{Field: field, Message: fmt.Sprintf(format, args...)})
	}
}

func (j Job) problems() Problems {
	j = j.WithDefaults()
	v := validator{document.CheckTags(j)}
	v.name("name", j.Name)
	_, err := time.LoadLocation(j.Timezone)
	v.require(err == nil && j.Timezone != "Local", "timezone",
		"unknown time zone %.80q; use an IANA name such as UTC or Asia/Shanghai", j.Timezone)
	v.source(j.Source)
	v.destination(j.Destination)
	v.require(j.Dirty.Max >= 0, "dirty.max", "%d is negative; use 0 to fail at the first dirty row", j.Dirty.Max)
	v.resources(j.Resources)
	encoded, _ := json.Marshal(j) // every field can be encoded
	v.require(ByteSize(len(encoded)) <= MaxSize, "", "the job is larger than %s as JSON; shorten it", MaxSize)
	return v.problems
}

func (v *validator) name(field, name string) {
	v.require(len(name) <= MaxNameBytes, field, "the name is longer than %d bytes; shorten it", MaxNameBytes)
	v.require(!strings.ContainsFunc(name, unicode.IsControl), field, "%.80q holds a control character; remove it", name)
}

func (v *validator) source(s Source) {
	v.require(s.File != nil, "source", "say where rows come from, such as {file: {path: orders.csv}}")
	if s.File == nil {
		return
	}
	v.list("source.file.timeFormats", s.File.TimeFormats)
	if skip := s.File.CSV.SkipLines; skip != nil {
		v.require(*skip >= 0, "source.file.csv.skipLines", "%d is negative; use 0 to skip none", *skip)
	}
}

func (v *validator) destination(d Destination) {
	v.require(d.Hudi != nil, "destination", "say where rows go, such as {hudi: {location: lake/orders}}")
	if d.Hudi == nil {
		return
	}
	v.require(strings.TrimSpace(d.Hudi.Location) != "", "destination.hudi.location", "state the table's location, or its database and table")
	v.list("destination.hudi.primaryKey", d.Hudi.PrimaryKey)
	v.list("destination.hudi.partitionBy", d.Hudi.PartitionBy)
}

func (v *validator) list(field string, items []string) {
	seen := map[string]bool{}
	for i, item := range items {
		if strings.TrimSpace(item) == "" || seen[item] {
			v.require(false, field, "item %d, %.80q, is blank or repeats an earlier one; remove it", i+1, item)
			return
		}
		seen[item] = true
	}
}

func (v *validator) resources(r Resources) {
	v.require(r.Parallelism >= 0 && r.Parallelism <= MaxParallelism, "resources.parallelism",
		"%d is not from 1 to %d; leave it out to use the worker's cores", r.Parallelism, MaxParallelism)
	v.require(r.Memory >= MinMemory, "resources.memory", "%s is too little; a job needs at least %s", r.Memory, MinMemory)
	v.name("resources.taskQueue", r.TaskQueue)
	v.require(utf8.RuneCountInString(r.TaskQueue) == len(r.TaskQueue), "resources.taskQueue",
		"%.80q is not ASCII, which Temporal's clients need; rename the queue", r.TaskQueue)
}
