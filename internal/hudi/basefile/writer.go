package basefile

import (
	"bytes"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi/bloom"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/parquet/write"
)

// An Identity is what a base file's meta columns say about it.
type Identity struct {
	Instant, Partition, Name string
}

// A Writer writes one base file. Rows may not keep the order in which they are added.
type Writer struct {
	Encoder *write.Encoder

	layout *Layout
	id     Identity
	file   *write.File
	// fresh are keyed rows of this instant. stored rows keep their commit time and sequence number.
	fresh, stored *write.Rows

	// inherited, if set, is the footer entries that cover every key, and filter is then nil.
	inherited map[string]string
	filter    *bloom.Filter
	keyRange  keygen.Range
	hashes    []bloom.Hashes
	added     Keys
	// all holds the hashes of every key if they are to be remembered, and is else nil.
	all []bloom.Hashes
}

// NewWriter starts a file of about this many rows.
func NewWriter(w io.Writer, layout *Layout, id Identity, rows int) *Writer {
	return &Writer{
		Encoder: write.NewEncoder(),
		layout:  layout,
		id:      id,
		file:    write.NewFile(w, "hoodie", layout.Columns),
		fresh:   write.NewRows(Keyed(layout.Columns)),
		stored:  write.NewRows(withoutConstants(layout.Columns)),
		filter:  bloom.New(rows),
	}
}

func withoutConstants[T any](columns []T) []T {
	return append(columns[:PartitionColumn:PartitionColumn], columns[MetaColumns:]...)
}

// RememberKeys makes the process [Remember] the keys of the file, which must be empty still.
func (w *Writer) RememberKeys(rows int) {
	if rows <= mostPrints {
		w.all = make([]bloom.Hashes, 0, rows)
	}
}

// Inherit gives the file the Bloom filter and key range of an older one, which must hold all its
// keys. It reports false if that has none.
func (w *Writer) Inherit(old *Reader) bool {
	entries := map[string]string{}
	for _, key := range []string{footerFilter, footerFilterType, footerMinKey, footerMaxKey} {
		if value, ok := old.KeyValue(key); ok {
			entries[key] = value
		}
	}
	if entries[footerFilter] == "" || entries[footerMinKey] == "" {
		return false
	}
	w.inherited, w.filter = entries, nil
	return true
}

// AddFresh adds some of a batch of keyed rows, as written by this instant.
func (w *Writer) AddFresh(keyed arrow.RecordBatch, rows []int32) error {
	w.AddKeys(keyed.Column(0), rows)
	w.fresh.Append(keyed.Columns(), rows)
	return w.flush(RowGroupBytes)
}

// AddStored adds some of a batch that has all columns of the layout, as written earlier.
func (w *Writer) AddStored(stored arrow.RecordBatch, rows []int32) error {
	w.AddKeys(stored.Column(KeyColumn), rows)
	w.stored.Append(withoutConstants(stored.Columns()), rows)
	return w.flush(RowGroupBytes)
}

// AddDump adds a [write.Rows.Dump] of keyed rows, as written by this instant.
func (w *Writer) AddDump(dump []byte, keys Keys) error {
	w.addKeys(keys)
	w.fresh.Load(dump)
	return w.flush(RowGroupBytes)
}

// AddEncoded copies, without decoding, a Parquet file of one row group of keyed rows, as written
// by this instant.
func (w *Writer) AddEncoded(file []byte, keys Keys) error {
	w.addKeys(keys)
	donor, err := write.OpenDonor(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return err
	}
	var chunks []write.Chunk
	for _, column := range Keyed(w.layout.Columns) {
		if chunks, err = w.Encoder.Copy(chunks, donor, 0, column); err != nil {
			return err
		}
	}
	return w.writeFresh(len(keys.Hashes), chunks)
}

// AddRowGroup adds a row group whose keys are inherited or added. chunksOf appends the chunks
// of one column of the layout, made with the writer's Encoder.
func (w *Writer) AddRowGroup(rows int, chunksOf func(chunks []write.Chunk, column int) ([]write.Chunk, error)) (err error) {
	var chunks []write.Chunk
	for column := range w.layout.Columns {
		if column == PartitionColumn || column == FileNameColumn {
			continue // writeStored adds them
		}
		if chunks, err = chunksOf(chunks, column); err != nil {
			return err
		}
	}
	return w.writeStored(rows, chunks)
}

// NeedsKeys reports whether the keys of a row group must be added with it.
func (w *Writer) NeedsKeys() bool { return w.filter != nil }

// AddKeys adds some keys to the file's Bloom filter and range.
func (w *Writer) AddKeys(column arrow.Array, rows []int32) {
	if w.filter != nil {
		keys := column.(*array.String)
		w.hashes, w.added.Hashes = HashKeys(w.hashes[:0], keys), w.added.Hashes[:0]
		w.added.Add(keys, w.hashes, rows)
		w.addKeys(w.added)
	}
}

func (w *Writer) addKeys(keys Keys) {
	if w.filter != nil {
		w.filter.Add(keys.Hashes)
		w.keyRange.Join(keys.Range)
		if w.all != nil {
			w.all = append(w.all, keys.Hashes...)
		}
	}
}

// flush writes the buffered rows that have reached a size.
func (w *Writer) flush(size int) error {
	if used, _ := w.stored.Size(); w.stored.Count > 0 && used >= size {
		rows := w.stored.Count
		if err := w.writeStored(rows, w.Encoder.EncodeRows(nil, w.stored)); err != nil {
			return err
		}
	}
	if used, _ := w.fresh.Size(); w.fresh.Count > 0 && used >= size {
		rows := w.fresh.Count
		return w.writeFresh(rows, w.Encoder.EncodeRows(nil, w.fresh))
	}
	return nil
}

func (w *Writer) writeFresh(rows int, keyed []write.Chunk) error {
	return w.writeStored(rows, append([]write.Chunk{
		w.Encoder.Constant(w.layout.Columns[CommitTimeColumn], w.id.Instant, rows),
		w.Encoder.Constant(w.layout.Columns[SequenceColumn], Sequence(w.id.Instant), rows),
	}, keyed...))
}

func (w *Writer) writeStored(rows int, chunks []write.Chunk) error {
	defer w.Encoder.Reset()
	return w.file.WriteRowGroup(rows, slices.Insert(chunks, PartitionColumn,
		w.Encoder.Constant(w.layout.Columns[PartitionColumn], w.id.Partition, rows),
		w.Encoder.Constant(w.layout.Columns[FileNameColumn], w.id.Name, rows)))
}

// foldFresh moves a few fresh rows in with the stored ones, so that a file that is filled a
// little at a time does not gain a row group each time.
func (w *Writer) foldFresh() {
	if used, _ := w.fresh.Size(); used < SmallRowGroupBytes {
		firsts := make([]int32, w.fresh.Count)
		w.stored.Buffers[CommitTimeColumn].Append(OneString(w.id.Instant), firsts)
		w.stored.Buffers[SequenceColumn].Append(OneString(Sequence(w.id.Instant)), firsts)
		(&write.Rows{Buffers: w.stored.Buffers[KeyColumn:]}).Load(w.fresh.Dump(nil))
		w.stored.Count += w.fresh.Count
		w.fresh.Reset()
	}
}

// Finish writes the remaining rows and the footer, and returns the number of rows.
func (w *Writer) Finish() (int64, error) {
	if w.stored.Count > 0 && w.fresh.Count > 0 {
		w.foldFresh()
	}
	if err := w.flush(0); err != nil {
		return 0, err
	}
	w.Encoder.Release()
	footer := map[string]string{
		"parquet.avro.schema": w.layout.withMeta, "writer.model.name": "avro",
		// This declares the Gregorian calendar. Without it, Spark refuses to read a date such as 0001-01-01.
		"org.apache.spark.version": "3.0.0",
	}
	maps.Copy(footer, w.inherited)
	if w.filter != nil {
		footer[footerFilter], footer[footerFilterType] = w.filter.Encode(), bloom.TypeCode
		if w.keyRange.Min != "" {
			footer[footerMinKey], footer[footerMaxKey] = w.keyRange.Min, w.keyRange.Max
			Remember(w.id.Name, w.keyRange, w.all)
		}
	}
	return w.file.Rows(), w.file.Finish(footer)
}
