package upsert

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/keytable"
	"github.com/lakeferry/lakeferry/internal/hudi/logfile"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

func avroStrings(values ...string) (encoded []byte) {
	for _, value := range values {
		encoded = avro.AppendNullableString(encoded, []byte(value))
	}
	return encoded
}

// log writes a group's changes as Avro blocks.
func (w *Writer) log(ctx context.Context, file io.Writer, work index.Work) error {
	instant, schema := w.Write.Instant.Time, w.Staged.Layout.Schema
	log := logfile.NewWriter(file, instant, schema.WithMeta().String())
	datum, afterKey := avroStrings(instant, basefile.Sequence(instant)), avroStrings(work.Slice.Partition, work.Slice.FileID)
	beforeKey := len(datum)
	err := w.readChanges(ctx, work.Segments, nil, work.Changes, func(batch stage.Batch, changes []index.Change) (err error) {
		keys, encoder := batch.Column(0).(*array.String), schema.Encoder(batch.Columns()[1:])
		for i, row := range batch.Picked {
			if key := keys.Value(int(row)); changes[i].Remove {
				err = log.Delete(key, work.Slice.Partition)
			} else {
				datum = append(avro.AppendNullableString(datum[:beforeKey], []byte(key)), afterKey...)
				datum = encoder.Append(datum, int(row))
				err = log.Append(datum)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return log.Close()
}

// mergeSlice writes a base file of a slice's current rows and its changes.
func (w *Writer) mergeSlice(ctx context.Context, stat *timeline.WriteStat, work index.Work) error {
	var changed keytable.Table
	err := w.readChanges(ctx, work.Segments, []int{0}, work.Changes, func(batch stage.Batch, _ []index.Change) error {
		for _, row := range batch.Picked {
			changed.Add(batch.Column(0).(*array.String).Value(int(row)))
		}
		return nil
	})
	if err != nil {
		return err
	}
	stored := merge.NewReader(w.Table, w.Staged.Layout.Fields)
	rows, err := stored.Count(ctx, work.Slice)
	if err != nil {
		return err
	}
	return w.createBase(ctx, stat, rows+stat.Updates, func(base *basefile.Writer) error {
		err := stored.Snapshot(ctx, work.Slice, func(batch arrow.RecordBatch, rows []int32) error {
			keys := batch.Column(basefile.KeyColumn).(*array.String)
			return base.AddStored(batch, slices.DeleteFunc(rows, func(row int32) bool { return changed.Find(keys.Value(int(row))) >= 0 }))
		})
		if err != nil {
			return err
		}
		return w.addReplacements(ctx, base, work.Segments, work.Changes)
	})
}
