package hudi

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
)

// maxPartitions bounds the partitions that one run writes.
const maxPartitions = 100_000

func checkPartitionCount(n int) error {
	if n > maxPartitions {
		return failure.BadInput.Errorf("the rows fall into more than %d partitions; partition by a column with fewer values, or load them in several runs", maxPartitions)
	}
	return nil
}

// A stagedPartition is the rows of one partition, in source order.
type stagedPartition struct {
	Path     string
	Segments []stage.Segment
}

// A writer gives each row its key and partition, and stages it.
type writer struct {
	shape       shape
	columns     []arrow.Field
	keyBuilder  keygen.KeyBuilder
	partitioner keygen.Partitioner
	staged      *stage.Writer // nil if rows are only checked

	keys        *array.String
	rows, lanes []int32
}

// NewWriter returns a writer that stages rows in out or, if that is nil, only checks them.
func (s *Sink) NewWriter(target sink.Target, out *scratch.Writer) (sink.Writer, error) {
	d, err := decodeDefinition(target)
	if err != nil {
		return nil, err
	}
	layout, err := d.Shape.layout()
	if err != nil {
		return nil, err
	}
	w := &writer{shape: d.Shape, columns: layout.Schema.Fields()}
	w.keyBuilder.Spec, w.partitioner.Spec = d.Shape.Keys, d.Shape.Keys
	if out != nil {
		w.staged = stage.NewWriter(out, layout, s.memory)
	}
	return w, nil
}

func (w *writer) Columns() []arrow.Field { return w.columns }

func (w *writer) Key(row int) string { return w.keys.Value(row) }

func (w *writer) Write(rows arrow.RecordBatch, faults []schema.Fault) ([]schema.Fault, error) {
	var keyFaults, partitionFaults []schema.Fault
	w.keys, keyFaults = w.keyBuilder.Keys(rows)
	w.lanes, partitionFaults = w.partitioner.Assign(w.lanes[:0], rows)
	faults = schema.FirstFaults(slices.Concat(faults, keyFaults, partitionFaults, w.nullFaults(rows)))
	if err := checkPartitionCount(len(w.partitioner.Paths)); err != nil || w.staged == nil {
		return faults, err
	}
	w.rows = w.rows[:0]
	remaining := faults
	for row, lane := range w.lanes {
		if len(remaining) > 0 && remaining[0].Row == row {
			remaining = remaining[1:]
		} else {
			w.lanes[len(w.rows)], w.rows = lane, append(w.rows, int32(row))
		}
	}
	return faults, w.staged.Add(append([]arrow.Array{w.keys}, rows.Columns()...), w.rows, w.lanes[:len(w.rows)])
}

func (w *writer) nullFaults(rows arrow.RecordBatch) (faults []schema.Fault) {
	for i, column := range w.columns {
		reason := ""
		if slices.Contains(w.shape.Precombine, i) {
			column.Nullable, reason = false, "is empty, but it is the precombine column, which decides between rows with one key; give it a value"
		}
		check := newNullCheck(column, column.Name, rows.Column(i), w.shape.Lists, reason)
		for row := 0; check != nil && row < int(rows.NumRows()); row++ {
			if fault := check(row); fault != nil {
				fault.Row = row
				faults = append(faults, *fault)
			}
		}
	}
	return faults
}

func (w *writer) Finish() (any, error) {
	lanes, err := w.staged.Finish()
	var partitions []stagedPartition
	for lane, segments := range lanes {
		if len(segments) > 0 {
			partitions = append(partitions, stagedPartition{w.partitioner.Paths[lane], segments})
		}
	}
	return partitions, err
}
