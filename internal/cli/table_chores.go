package cli

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/archive"
	"github.com/lakeferry/lakeferry/internal/hudi/clean"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	hudisink "github.com/lakeferry/lakeferry/internal/sink/hudi"
	"github.com/lakeferry/lakeferry/job"
)

// A chore is work that a service would find now.
type chore struct{ service, work string }

func findChores(ctx context.Context, table *hudi.Table, tuning hudisink.Tuning, unplanned int64) (chores []chore, err error) {
	var plans int64
	for _, instant := range table.Timeline.Pending() {
		if instant.Action == timeline.ActionCompaction {
			plans++
		}
	}
	if plans > 0 {
		chores = append(chores, chore{job.ServiceCompact, "execute " + counted(plans, "compaction plan")})
	}
	if commits := table.DeltaCommitsSinceCompaction(); unplanned > 0 && commits >= tuning.CompactAfter {
		chores = append(chores, chore{job.ServiceCompact,
			fmt.Sprintf("compact %s, after %s", counted(unplanned, "file group"), counted(int64(commits), "delta commit"))})
	}
	if !tuning.MayClean {
		return chores, nil
	}
	garbage, err := clean.Plan(ctx, table, tuning.Retention)
	if err != nil {
		return nil, err
	} else if garbage.Count > 0 {
		chores = append(chores, chore{job.ServiceClean,
			fmt.Sprintf("clean %s (%s)", counted(int64(garbage.Count), "file"), humanize.IBytes(uint64(garbage.Bytes)))})
	}
	old, err := archive.Plan(ctx, table, tuning.Retention)
	if len(old) > 0 && tuning.MayArchive {
		chores = append(chores, chore{job.ServiceArchive, "archive " + counted(int64(len(old)), "instant")})
	}
	return chores, err
}

func (s sheet) pending(table *hudi.Table) {
	for i, instant := range table.Timeline.Pending() {
		if i == 0 {
			s.section("Pending")
		}
		state := "under way, or left unfinished"
		if instant.State == timeline.Requested && (instant.Action == timeline.ActionCompaction || instant.Action == timeline.ActionClustering) {
			state = "planned"
		}
		s.line(instant.Time, instant.Action, state)
	}
}

func (s sheet) chores(table *hudi.Table, chores []chore) {
	s.section("To do")
	if len(chores) == 0 {
		s.line("nothing")
	}
	for _, c := range chores {
		s.line(c.work, "lakeferry table "+c.service+" "+shellWord(folderOf(table)))
	}
}

var plainWord = regexp.MustCompile(`^[\pL\pN/._=-]+$`)

// shellWord quotes text so that a command can be pasted.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
