package pipeline

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lakeferry/lakeferry/job"
)

const (
	narrowSchema = "id bigint, p string, ts bigint, note string"
	rowSchema    = narrowSchema + ", tags array<int>, _hoodie_is_deleted boolean"
)

// A row has the key id, the partition p and the precombine value ts.
type row struct {
	id   int64
	p    string
	ts   int64
	note string
	// tags is the length of a list of ones, or 0 for NULL.
	tags    int
	deleted bool
}

func (r row) String() string {
	return fmt.Sprintf("{id %d, p %s, ts %d, note %.24q, %d tags, deleted %t}", r.id, r.p, r.ts, r.note, r.tags, r.deleted)
}

func (r row) appendJSON(line []byte) []byte {
	tags := "null"
	if r.tags > 0 {
		tags = "[" + strings.Repeat("1,", r.tags-1) + "1]"
	}
	return fmt.Appendf(line, `{"id":%d,"p":"%s","ts":%d,"note":"%s","tags":%s,"_hoodie_is_deleted":%t}`, r.id, r.p, r.ts, r.note, tags, r.deleted)
}

// rowsByKey is what a table holds. Its methods are the model: what the manual promises, a row at a time.
type rowsByKey map[string]row

func keyOf(spec job.Hudi, r row) string {
	if spec.KeyScope == job.KeyScopePartition {
		return fmt.Sprint(r.id, " in ", r.p)
	}
	return strconv.FormatInt(r.id, 10)
}

// after returns the table once a job has published some rows.
func (before rowsByKey) after(spec job.Hudi, rows []row) rowsByKey {
	table := rowsByKey{}
	maps.Copy(table, before)
	maps.DeleteFunc(table, func(_ string, r row) bool { return spec.Clear || slices.Contains(spec.ClearPartitions, "p="+r.p) })
	for _, r := range rows {
		key := keyOf(spec, r)
		if stored, found := table[key]; r.deleted {
			delete(table, key)
		} else if !found || spec.Precombine == "" || r.ts >= stored.ts {
			table[key] = r
		}
	}
	return table
}

// countsOf returns what a job reports that publishes rows in one commit.
func countsOf(spec job.Hudi, rows []row) job.Counts {
	endsDeleted := map[string]bool{}
	for _, r := range rows {
		endsDeleted[keyOf(spec, r)] = r.deleted
	}
	counts := job.Counts{RowsRead: int64(len(rows)), RowsSuperseded: int64(len(rows) - len(endsDeleted))}
	for _, deleted := range endsDeleted {
		if deleted {
			counts.RowsDeleted++
		} else {
			counts.RowsWritten++
		}
	}
	return counts
}

// difference describes the first few keys at which a table is not as wanted, or returns "".
func difference(want, got rowsByKey) string {
	if maps.Equal(want, got) {
		return ""
	}
	keys := maps.Clone(want)
	if keys == nil {
		keys = rowsByKey{}
	}
	maps.Copy(keys, got)
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if want[key] != got[key] && len(lines) < 5 {
			lines = append(lines, fmt.Sprintf("key %s: want %v, got %v", key, want[key], got[key]))
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), row{}.String(), "no row")
}
