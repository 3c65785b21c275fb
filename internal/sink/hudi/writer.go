package hudi

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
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

// A cut is consecutive clean rows of a split: all of them, or one microbatch.
type cut struct {
	// Lanes holds a []index.Lane.
	Lanes scratch.Ref
	// End counts the split's rows up to the cut's last, dirty ones included.
	End int64
}

// A writer gives each row its key and lane, and stages it.
type writer struct {
	shape       shape
	columns     []arrow.Field
	keyBuilder  keygen.KeyBuilder
	partitioner keygen.Partitioner
	// mayWrite is nil if any partition may be written. allowed holds its answers by number.
	mayWrite func(path string) bool
	allowed  []bool

	out    *scratch.Writer // nil if rows are only checked
	staged *stage.Writer
	// lanes and laneNumbers are the same, by number and by partition and bucket.
	lanes       []index.Lane
	laneNumbers map[[2]int32]int32
	// A cut is made when it has batchSize rows, unless that is zero.
	batchSize, uncut, read int64
	cuts                   []cut

	keys             *array.String
	rows, partitions []int32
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
	tuning, err := s.tuning(d.Config)
	if err != nil {
		return nil, err
	}
	w := &writer{shape: d.Shape, columns: layout.Schema.Fields(), out: out, laneNumbers: map[[2]int32]int32{}, batchSize: s.spec.BatchSize}
	w.keyBuilder.Spec, w.partitioner.Spec = d.Shape.Keys, d.Shape.Keys
	// Rows encode to about a quarter of their size, and a file is best made of whole segments.
	options := stage.Options{Memory: s.memory, Ordered: d.Shape.GlobalKeys, Largest: int(min(basefile.RowGroupBytes, 4*tuning.TargetFileSize))}
	if w.batchSize > 0 {
		// A microbatch has few rows to join, and splits are encoded in parallel while commits are not.
		options.Smallest = basefile.SmallRowGroupBytes / 16
	}
	w.staged = stage.NewWriter(out, layout, options)
	w.mayWrite, err = s.clearedPartitions(d.Shape)
	return w, err
}

func (w *writer) Columns() []arrow.Field { return w.columns }

func (w *writer) Key(row int) string { return w.keys.Value(row) }

func (w *writer) Write(rows arrow.RecordBatch, faults []schema.Fault) ([]schema.Fault, error) {
	var keyFaults, partitionFaults []schema.Fault
	w.keys, keyFaults = w.keyBuilder.Keys(rows)
	w.partitions, partitionFaults = w.partitioner.Assign(w.partitions[:0], rows)
	faults = schema.FirstFaults(slices.Concat(faults, keyFaults, partitionFaults, w.strayFaults(rows), w.nullFaults(rows)))
	if err := checkPartitionCount(len(w.partitioner.Paths)); err != nil || w.out == nil {
		return faults, err
	}
	clean, lanes, remaining := w.rows[:0], w.partitions[:0], faults
	for row, partition := range w.partitions {
		if len(remaining) > 0 && remaining[0].Row == row {
			remaining = remaining[1:]
		} else {
			clean, lanes = append(clean, int32(row)), append(lanes, w.lane(partition, row))
		}
	}
	w.rows = clean
	keyed := append([]arrow.Array{w.keys}, rows.Columns()...)
	for len(clean) > 0 {
		n := int64(len(clean))
		if w.batchSize > 0 {
			n = min(n, w.batchSize-w.uncut)
		}
		err := w.staged.Add(keyed, clean[:n], lanes[:n])
		if w.uncut += n; err == nil && w.uncut == w.batchSize {
			err = w.cut(w.read + int64(clean[n-1]) + 1)
		}
		if err != nil {
			return nil, err
		}
		clean, lanes = clean[n:], lanes[n:]
	}
	w.read += rows.NumRows()
	return faults, nil
}

// lane returns the number of a row's lane.
func (w *writer) lane(partition int32, row int) int32 {
	if w.shape.Keys.Buckets == 0 {
		for len(w.lanes) <= int(partition) {
			w.lanes = append(w.lanes, index.Lane{Partition: w.partitioner.Paths[len(w.lanes)]})
		}
		return partition
	}
	bucket := w.shape.Keys.Bucket(w.keys.Value(row))
	number, known := w.laneNumbers[[2]int32{partition, int32(bucket)}]
	if !known {
		number, w.lanes = int32(len(w.lanes)), append(w.lanes, index.Lane{Partition: w.partitioner.Paths[partition], Bucket: bucket})
		w.laneNumbers[[2]int32{partition, int32(bucket)}] = number
	}
	return number
}

// strayFaults finds the rows outside the partitions that the job replaces.
func (w *writer) strayFaults(rows arrow.RecordBatch) (faults []schema.Fault) {
	if w.mayWrite == nil {
		return nil
	}
	for _, path := range w.partitioner.Paths[len(w.allowed):] {
		w.allowed = append(w.allowed, w.mayWrite(path))
	}
	for row, partition := range w.partitions {
		if partition >= 0 && !w.allowed[partition] {
			faults = append(faults, schema.Fault{
				Row: row, Column: rows.ColumnName(w.shape.Keys.Partition[0]), Value: w.partitioner.Paths[partition],
				Reason: "is a partition outside clearPartitions; add it there or remove the row",
			})
		}
	}
	return faults
}

func (w *writer) nullFaults(rows arrow.RecordBatch) (faults []schema.Fault) {
	deleteColumn := basefile.DeleteColumn(w.columns)
	for i, column := range w.columns {
		if check := newNullCheck(column, column.Name, rows.Column(i), w.shape.Lists, notNullable); check != nil {
			for row := range int(rows.NumRows()) {
				if fault := check(row); fault != nil {
					fault.Row = row
					faults = append(faults, *fault)
				}
			}
		}
		if values := rows.Column(i); values.NullN() > 0 && slices.Contains(w.shape.Precombine, i) {
			for row := range values.Len() {
				if values.IsNull(row) && !basefile.IsDelete(rows.Columns(), deleteColumn, row) {
					faults = append(faults, schema.Fault{Row: row, Column: column.Name,
						Reason: "is empty, but it is the precombine column, which decides between rows with one key; give it a value"})
				}
			}
		}
	}
	return faults
}

func (w *writer) cut(end int64) error {
	segments, err := w.staged.Cut()
	if err != nil {
		return err
	}
	var lanes []index.Lane
	for number, lane := range w.lanes[:len(segments)] {
		if lane.Segments = segments[number]; len(lane.Segments) > 0 {
			lanes = append(lanes, lane)
		}
	}
	ref, err := w.out.PutValue(lanes)
	w.cuts, w.uncut = append(w.cuts, cut{Lanes: ref, End: end}), 0
	return err
}

func (w *writer) Finish() (staged scratch.Ref, microbatches int, err error) {
	if w.uncut > 0 {
		if err := w.cut(w.read); err != nil {
			return staged, 0, err
		}
	}
	if w.batchSize > 0 {
		microbatches = len(w.cuts)
	}
	staged, err = w.out.PutValue(w.cuts)
	return staged, microbatches, err
}
