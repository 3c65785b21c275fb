package upsert

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/logfile"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
)

func avroStrings(values ...string) (encoded []byte) {
	for _, value := range values {
		encoded = avro.AppendNullableString(encoded, []byte(value))
	}
	return encoded
}

// log writes a group's changes and inserts as Avro blocks.
func (w *Writer) log(ctx context.Context, file io.Writer, work index.Work) error {
	instant, schema := w.Write.Instant.Time, w.Staged.Layout.Schema
	log := logfile.NewWriter(file, instant, schema.WithMeta().String())
	datum, afterKey := avroStrings(instant, basefile.Sequence(instant)), avroStrings(work.Slice.Partition, work.Slice.FileID)
	beforeKey := len(datum)
	add := func(batch stage.Batch, changes []index.Change) (err error) {
		keys, encoder := batch.Column(0).(*array.String), schema.Encoder(batch.Columns()[1:])
		for i, row := range batch.Picked {
			if key := keys.Value(int(row)); changes != nil && changes[i].Remove {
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
	}
	if err := w.readChanges(ctx, work.Changed, nil, work.Changes, add); err != nil {
		return err
	}
	err := w.Staged.Read(ctx, work.Inserts.Segments, nil, work.Inserts.Pick, func(batch stage.Batch) error { return add(batch, nil) })
	if err != nil {
		return err
	}
	return log.Close()
}
