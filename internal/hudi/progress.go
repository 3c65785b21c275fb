package hudi

import (
	"context"
	"slices"
	"strings"
)

// ProgressPrefix starts the entries of a commit's extra metadata that say how far a job has come.
// Each commit of ours carries them all forward.
const ProgressPrefix = "lakeferry.progress."

// Progress returns the progress entries of the newest commit that holds any, by their full keys.
func (t *Table) Progress(ctx context.Context) (map[string]string, error) {
	_, entries, err := t.ProgressHolder(ctx)
	return entries, err
}

// ProgressHolder is [Table.Progress] with the time of that commit, or "" if there is none.
func (t *Table) ProgressHolder(ctx context.Context) (instant string, entries map[string]string, err error) {
	entries = map[string]string{}
	for _, write := range slices.Backward(t.Timeline.Writes()) {
		commit, err := t.Timeline.ReadCommit(ctx, write)
		if err != nil {
			return "", nil, err
		}
		for key, value := range commit.Extra {
			if strings.HasPrefix(key, ProgressPrefix) {
				entries[key] = value
			}
		}
		if len(entries) > 0 {
			return write.Time, entries, nil
		}
	}
	return "", entries, nil
}
