package workflows

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"go.temporal.io/sdk/temporal"
)

// explain adds to a failure what the run leaves in the table. lastCommit is CleanUp's answer, if
// it answered. A single commit that took effect although its step failed is no failure.
func (r *run) explain(failed error, lastCommit string, answered bool) error {
	if r.maintains() {
		return failed
	}
	unreported := r.recordCommit(lastCommit)
	unsure := ""
	if r.commitTried && !answered {
		unsure = "; the commit may still have taken effect, so look at the table's timeline"
	}
	reason := messageOf(failed)
	if temporal.IsCanceledError(failed) {
		reason = "the run was cancelled"
	}
	switch {
	case r.Result.Commit == "" && unsure == "":
		return failed
	case r.Result.Commit == "":
		return fail(kindOf(failed), reason+unsure)
	case r.Loaded:
		service := r.Services.Left[0]
		if service == servicePlanOnly {
			service = "compact"
		}
		return fail(kindOf(failed), fmt.Sprintf(
			"the rows are committed as %s, but the step %q did not finish: %s; `lakeferry table %s` or the next run finishes it",
			r.Result.Commit, service, reason, service))
	case r.microbatched():
		rows := english.Plural(int(r.RowsCommitted), "row", "") //workflowcheck:ignore
		if unreported {
			rows = "more than " + rows
		}
		return fail(kindOf(failed), fmt.Sprintf("%s%s; the table keeps %s from %s of this run, up to %s, and running the job again loads the rest",
			reason, unsure, rows, english.Plural(r.Result.Commits, "commit", ""), r.Result.Commit)) //workflowcheck:ignore
	}
	r.note("The commit took effect although its step ended early (" + reason + "); compaction, clean and archive are left to the next run.")
	return nil
}

// recordCommit counts a commit of rows and reports true, unless it has been counted.
func (r *run) recordCommit(instant string) bool {
	if instant <= r.Result.Commit {
		return false
	}
	r.Result.Commit = instant
	r.Result.Commits++
	return true
}
