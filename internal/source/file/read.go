package file

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/internal/source/file/column"
	"github.com/lakeferry/lakeferry/internal/source/file/infer"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
	"github.com/lakeferry/lakeferry/job"
)

// A reader holds the state of one call of Read.
type reader struct {
	*Source
	detail  detail
	columns schema.Columns
	emit    func(source.Batch) error
	// done is the size of the pieces before the current one.
	done int64

	// The rest is for text. guesses has, by column, what its values must not change, or nil.
	guesses []*infer.Guess
	folders []boundValue
	batch   *column.Batch
	faults  []schema.Fault
	origin  textOrigin
}

// Read emits the rows of a split in order.
func (s *Source) Read(ctx context.Context, plan source.Plan, split source.Split, emit func(source.Batch) error) error {
	r := &reader{Source: s, columns: plan.Columns, emit: emit}
	var pieces []piece
	if err := errors.Join(json.Unmarshal(plan.Detail, &r.detail), json.Unmarshal(split.Detail, &pieces)); err != nil {
		return fmt.Errorf("decode the plan of %s: %w", s.display(s.spec.Path), err)
	}
	read := r.readParquet
	if r.detail.Format != job.FormatParquet {
		read, r.batch = r.readText, column.NewBatch(plan.Columns, s.times)
		for i := range plan.Columns {
			r.guesses = append(r.guesses, r.detail.Guesses[i])
		}
	}
	for _, p := range pieces {
		if err := s.checkUnchanged(ctx, p.listed); err != nil {
			return err
		}
		err := read(ctx, p)
		// A change during the read would explain any fault that was found.
		if changed := s.checkUnchanged(ctx, p.listed); changed != nil && (err == nil || failure.KindOf(changed) == failure.StartOver) {
			return changed
		}
		if err != nil {
			return err
		}
		r.done += p.Bytes
	}
	return nil
}

func (r *reader) readText(ctx context.Context, p piece) error {
	t, err := r.openText(ctx, p)
	if err != nil {
		return err
	}
	defer t.Close()
	r.origin.window, r.origin.rowsBefore, r.origin.numbered = t.Window, 0, p.FreeForm
	r.folders = r.bindFolders(p.Name, r.columns)
	t.BeforeDiscard = func() error {
		if p.isStream() {
			return r.flush(t.stored.count)
		}
		return r.flush(t.Offset())
	}
	if r.detail.Format == job.FormatCSV {
		err = r.readCSV(t.Window, p)
	} else {
		err = r.readJSON(t.Window, p)
	}
	if err != nil {
		return err
	}
	return r.flush(p.Bytes)
}

// unlessEnd returns the error that stopped the rows, unless it is their end. Moving to the next
// row may emit a batch, and an io.EOF from there is not the end.
func (r *reader) unlessEnd(err error) error {
	if errors.Is(err, io.EOF) && r.origin.window.AtEnd() {
		return nil
	}
	return err
}

// endRows completes some rows with the values of their folders. Each has a misfit or nil.
func (r *reader) endRows(records []text.Record, misfits []*column.Misfit) error {
	for _, value := range r.folders {
		if r.batch.IsSet(value.column) {
			continue
		}
		for row := range records {
			if misfit := r.batch.Columns[value.column].AppendText(value.text); misfit != nil && misfits[row] == nil {
				misfits[row] = misfit.In(r.columns[value.column].Name)
			}
		}
	}
	for row, misfit := range misfits {
		if misfit != nil {
			r.faults = append(r.faults, misfit.Fault(r.batch.Len()+row))
		}
	}
	r.origin.records = append(r.origin.records, records...)
	if r.batch.EndRows(len(records)) || r.origin.window.Full() {
		return r.origin.window.Discard()
	}
	return nil
}

// flush emits the rows collected so far, with which so many bytes of the piece are read.
func (r *reader) flush(bytesRead int64) error {
	if r.batch.Len() == 0 {
		return nil
	}
	err := r.emit(source.Batch{Rows: r.batch.Rows(), Faults: r.faults, Origin: &r.origin, BytesDone: r.done + bytesRead})
	r.origin.rowsBefore += int64(r.batch.Len())
	r.batch.Reset()
	r.faults, r.origin.records = r.faults[:0], r.origin.records[:0]
	return err
}

// checkGuess is called when a value has changed the guess for a column.
func (r *reader) checkGuess(i int, line int64, value []byte) error {
	inferred, needed := r.columns[i].Type, r.guesses[i].Type()
	if !arrow.TypeEqual(inferred, needed) {
		return failure.WrongGuess.Errorf("%s has %.100q in column %s, which a sample had suggested was %s",
			r.origin.window.Position(line), value, r.columns[i].Name, schema.TypeName(inferred))
	}
	if r.guesses[i].IsFinal() {
		r.guesses[i] = nil
	}
	return nil
}

// A textOrigin says where the rows of a batch are in a window.
type textOrigin struct {
	window  *text.Window
	records []text.Record
	// numbered says that a line may hold many rows, so that they are counted too.
	numbered   bool
	rowsBefore int64
}

func (o *textOrigin) Position(row int) string {
	position := o.window.Position(o.records[row].Line)
	if o.numbered {
		return fmt.Sprintf("%s (row %d)", position, o.rowsBefore+int64(row)+1)
	}
	return position
}

func (o *textOrigin) Text(row int) string { return string(o.window.Text(o.records[row])) }
