package job

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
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
	// MinFileSize and MaxFileSize bound [Hudi.TargetFileSize].
	MinFileSize = 64 * KiB
	MaxFileSize = GiB
	// MaxCommits bounds the counts of commits that cleaning and archiving keep.
	MaxCommits = 1_000_000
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
	v.require(j.Newline.With == "" || j.Newline.Mode == NewlineReplace, "newline.with", "this applies only to mode: replace; set that, or remove it")
	v.require(j.Newline.With != "" || j.Newline.Mode != NewlineReplace, "newline.with", "state the text that replaces a line break, or use mode: delete")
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
	v.require(strings.TrimSpace(d.Hudi.Location) != "", hudiField+"location", "state the table's location, or its database and table")
	v.hudiLoad(*d.Hudi)
	v.hudiTable(*d.Hudi)
}

const hudiField = "destination.hudi."

func (v *validator) hudiLoad(h Hudi) {
	v.list(hudiField+"clearPartitions", h.ClearPartitions)
	v.require(!h.Clear || len(h.ClearPartitions) == 0, hudiField+"clearPartitions", "clear: true replaces the whole table; keep one of the two")
	v.require(!h.AllowEmpty || h.Clears(), hudiField+"allowEmpty", "this applies only to clear or clearPartitions; set one, or remove it")
	v.require(h.BatchSize >= 0, hudiField+"batchSize", "%d is negative; state the rows of one commit", h.BatchSize)
	v.require(h.BatchSize <= 0 || h.CommitMode == CommitMicrobatch, hudiField+"batchSize", "this applies only to commitMode: microbatch; set that, or remove it")
}

func (v *validator) hudiTable(h Hudi) {
	v.list(hudiField+"primaryKey", h.PrimaryKey)
	v.list(hudiField+"partitionBy", h.PartitionBy)
	v.require(slices.Contains([]int{0, 6, 8, 9}, h.TableVersion), hudiField+"tableVersion", "%d cannot be written; use 6, 8 or 9", h.TableVersion)
	v.require(h.TargetFileSize == 0 || h.TargetFileSize >= MinFileSize && h.TargetFileSize <= MaxFileSize, hudiField+"targetFileSize",
		"%s is not from %s to %s; leave it out to get 120MiB", h.TargetFileSize, MinFileSize, MaxFileSize)
	v.commits("retainCommits", h.RetainCommits)
	v.commits("archive.min", h.Archive.Min)
	v.commits("archive.max", h.Archive.Max)
	v.require(h.Archive.Max <= 0 || max(h.Archive.Min, 1) < h.Archive.Max, hudiField+"archive.max", "%d is not more than archive.min; raise it", h.Archive.Max)
	if h.RetainFor != "" {
		_, err := ParseDuration(h.RetainFor)
		v.require(err == nil, hudiField+"retainFor", "%v", err)
	}
}

func (v *validator) commits(field string, count int) {
	v.require(count >= 0 && count <= MaxCommits, hudiField+field, "%d is not from 1 to %d; leave it out to get the default", count, MaxCommits)
}

// ParseDuration reads a span of time such as 90m, 6h or 7d.
func ParseDuration(text string) (time.Duration, error) {
	span, err := time.ParseDuration(text)
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		span = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || span < 0 {
		return 0, fmt.Errorf("%.80q is not a span of time; write it like 90m, 6h or 7d", text)
	}
	return span, nil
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
