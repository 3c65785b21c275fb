package job

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/document"
)

// A Problem is one fault in a job: its Line (0 if unknown), its Field and a Message.
type Problem = document.Problem

// Problems is the error of [Parse] and [Job.Validate]. It lists every [Problem] found.
type Problems = document.Problems

// Parse reads and validates a job written as YAML or JSON. It fills in no defaults.
func Parse(text []byte) (Job, error) {
	var j Job
	lines, problems := document.Decode(text, &j)
	unreadable := problems
	for _, problem := range j.problems() {
		// A field that could not be read would also be reported as missing.
		if !slices.ContainsFunc(unreadable, func(p Problem) bool { return hides(p, problem.Field, lines) }) {
			problem.Line = lines.Of(problem.Field)
			problems = append(problems, problem)
		}
	}
	if len(problems) > 0 {
		slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
		return Job{}, problems
	}
	return j, nil
}

// hides reports whether a problem in reading the document explains one about field.
func hides(p Problem, field string, lines document.Lines) bool {
	_, stated := lines[field]
	return p.Field == field || !stated && (p.Field == "" || strings.HasPrefix(field, p.Field+"."))
}

// UnmarshalJSON decodes as strictly as [Parse], but does not validate.
func (j *Job) UnmarshalJSON(text []byte) error {
	if _, problems := document.Decode(text, j); len(problems) > 0 {
		return problems
	}
	return nil
}

// LineOf returns the line of a field, such as destination.hudi.primaryKey, in a job's text. For
// a field that the text leaves out, it returns the line of the block that would hold it.
func LineOf(text []byte, field string) int {
	lines, _ := document.Decode(text, new(Job))
	return lines.Of(field)
}
