package basefile

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/convert"
)

// A Projection gives rows that were stored under an older schema the fields of the present one.
// Fields pair by name, and one that was added since is NULL.
type Projection struct {
	// Columns are the positions of the stored columns to read. There is at least one.
	Columns []int
	binder  *convert.Binder
	name    string
}

// NewProjection pairs the stored fields of the named file with the wanted ones.
func NewProjection(stored, wanted []arrow.Field, name string) (*Projection, error) {
	p := &Projection{name: name}
	isWanted := make(map[string]bool, len(wanted))
	for _, field := range wanted {
		isWanted[schema.FoldName(field.Name)] = true
	}
	if len(stored) < MetaColumns || stored[KeyColumn].Name != "_hoodie_record_key" {
		return nil, failure.BadInput.Errorf("%s lacks Hudi's meta columns; move it out of the table", name)
	}
	var read []arrow.Field
	for i, field := range stored {
		if isWanted[schema.FoldName(field.Name)] {
			p.Columns, read = append(p.Columns, i), append(read, field)
		}
	}
	if read == nil {
		p.Columns, read = []int{CommitTimeColumn}, stored[:1]
	}
	var err error
	if p.binder, err = convert.NewBinder(read, wanted, nil, nil); err != nil {
		return nil, failure.BadInput.Errorf("%s does not fit the table's schema: %w", name, err)
	}
	return p, nil
}

// Emit passes on a batch of the stored Columns as the wanted fields.
func (p *Projection) Emit(stored arrow.RecordBatch, emit func(arrow.RecordBatch) error) error {
	rows, faults := p.binder.Bind(stored)
	if len(faults) > 0 {
		return failure.BadInput.Errorf("%s does not fit the table's schema: in column %s, %q %s", p.name, faults[0].Column, faults[0].Value, faults[0].Reason)
	}
	return emit(rows)
}
