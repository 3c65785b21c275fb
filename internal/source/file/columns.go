package file

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/internal/source/file/csv"
	"github.com/lakeferry/lakeferry/internal/source/file/infer"
	"github.com/lakeferry/lakeferry/job"
)

// A nameSet keeps the first spelling of each name, in order.
type nameSet struct {
	names []string
	index map[string]int
}

func nameSetOf(names []string) *nameSet {
	set := &nameSet{index: map[string]int{}}
	set.add(names...)
	return set
}

func (s *nameSet) add(names ...string) {
	for _, name := range names {
		if s.find(name) < 0 {
			s.index[schema.FoldName(name)] = len(s.names)
			s.names = append(s.names, name)
		}
	}
}

// find returns the index of a name in any spelling, or -1.
func (s *nameSet) find(name string) int {
	if i, ok := s.index[schema.FoldName(name)]; ok {
		return i
	}
	return -1
}

// columns settles the columns: the stated ones, or else all that the files have.
func (p *planner) columns(ctx context.Context, splits [][]piece) (schema.Columns, error) {
	sample, err := p.infer(ctx, splits)
	if err != nil {
		return nil, err
	}
	found := nameSetOf(nil)
	if p.detail.Format == job.FormatJSON && p.stated == nil {
		found.add(schema.Names(p.request.Known)...)
		p.detail.Sampled = sample.partial
	}
	for _, f := range p.files {
		found.add(f.names...)
	}
	for _, guess := range sample.root.Fields {
		found.add(guess.Name)
	}
	if err := p.addFolderColumns(found, &sample.root); err != nil {
		return nil, err
	}
	if p.stated != nil {
		stated := nameSetOf(schema.Names(p.stated))
		if leftOut := slices.DeleteFunc(found.names, func(name string) bool { return stated.find(name) >= 0 }); len(leftOut) > 0 {
			p.notes = append(p.notes, fmt.Sprintf("These columns are not in source.file.schema, so they are left out: %s.", someOf(leftOut)))
		}
		return p.stated, nil
	}
	if len(found.names) > schema.MaxColumns {
		return nil, p.tooManyColumns()
	}
	return p.chooseTypes(found.names, sample)
}

func (p *planner) tooManyColumns() error {
	return failure.BadInput.Errorf("%s %w", p.display(p.spec.Path), infer.ErrTooManyFields)
}

// addFolderColumns adds the columns that only folder names hold, and infers their types.
func (p *planner) addFolderColumns(found *nameSet, root *infer.Guess) error {
	added := nameSetOf(nil)
	for _, f := range p.files {
		for _, value := range p.folderValues(f.name) {
			if len(f.pieces) == 0 || nameSetOf(f.names).find(value.column) >= 0 {
				continue
			}
			added.add(value.column)
			if p.stated == nil {
				guess, err := root.Field([]byte(value.column), 0)
				if err != nil {
					return p.tooManyColumns()
				}
				guess.AddText(value.text, p.times)
			}
		}
	}
	if found.add(added.names...); len(added.names) > 0 && p.stated == nil {
		p.notes = append(p.notes, fmt.Sprintf("These columns are read from the names of folders: %s.", someOf(added.names)))
	}
	return nil
}

// chooseTypes gives each column the destination's type, else Parquet's, else the inferred one.
func (p *planner) chooseTypes(names []string, sample *sample) (schema.Columns, error) {
	known := nameSetOf(schema.Names(p.request.Known))
	stored, err := p.parquetTypes(known)
	if err != nil {
		return nil, err
	}
	var columns schema.Columns
	var notes []string
	// Spreadsheets write semicolons where the comma is the decimal sign.
	semicolons := slices.ContainsFunc(p.detail.Layouts, func(layout *csv.Layout) bool { return layout.Delimiter == ";" })
	p.detail.Guesses = map[int]*infer.Guess{}
	for i, name := range names {
		column := arrow.Field{Name: name, Type: stored[schema.FoldName(name)], Nullable: true}
		if k := known.find(name); k >= 0 {
			column.Name, column.Type = p.request.Known[k].Name, p.request.Known[k].Type
		}
		if column.Type == nil {
			guess, err := sample.root.Field([]byte(name), i)
			if err != nil {
				return nil, p.tooManyColumns()
			}
			column.Type, notes = guess.Type(), append(notes, guess.Notes()...)
			if semicolons && guess.MayBeGrouped() {
				notes = append(notes, fmt.Sprintf("In column %s, a value like 1.234 is read as a fraction; "+
					"if the point separates thousands, export the numbers without it.", name))
			}
			if sample.partial && !guess.IsFinal() {
				p.detail.Guesses[i] = guess
			}
		}
		columns = append(columns, column)
	}
	p.note(notes, "types")
	return columns, nil
}

// gaps finds, for each column, the first file with rows that lacks it.
func (p *planner) gaps(columns schema.Columns) (gaps []source.Gap) {
	if p.detail.Format == job.FormatJSON {
		return nil
	}
	unseen := schema.Names(columns)
	for _, f := range p.files {
		if len(f.pieces) == 0 {
			continue
		}
		has := nameSetOf(f.names)
		for _, value := range p.folderValues(f.name) {
			has.add(value.column)
		}
		unseen = slices.DeleteFunc(unseen, func(name string) bool {
			if has.find(name) < 0 {
				gaps = append(gaps, source.Gap{Column: name, Where: p.display(f.name)})
			}
			return has.find(name) < 0
		})
	}
	return gaps
}
