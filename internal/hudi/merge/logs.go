package merge

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/avro"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/logfile"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// logBatchBytes is how much Avro is decoded into one batch.
const logBatchBytes = 1 << 20

type namedBlock struct {
	logfile.Block
	file string
}

// eachBlock visits the committed blocks of a slice's logs, in order.
func eachBlock(ctx context.Context, table *hudi.Table, slice hudi.Slice, visit func(namedBlock) error) error {
	var blocks []namedBlock
	for _, log := range slice.Logs {
		file, err := table.Store.Open(ctx, slice.Path(log))
		if err != nil {
			return err
		}
		defer file.Close()
		name := storage.Display(table.Store, slice.Path(log))
		found, err := logfile.Blocks(io.NewSectionReader(file, 0, file.Size()), file.Size(), name)
		if err != nil {
			return err
		}
		for _, block := range found {
			switch {
			case block.Type == logfile.CommandBlock:
				blocks = slices.DeleteFunc(blocks, func(b namedBlock) bool { return b.Instant == block.TargetInstant })
			case block.Instant == "" || table.Timeline.Committed(block.Instant):
				blocks = slices.DeleteFunc(blocks, func(b namedBlock) bool { return slices.Contains(block.CompactedInstants, b.Instant) })
				blocks = append(blocks, namedBlock{block, name})
			}
		}
	}
	for _, block := range blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(block); err != nil {
			return err
		}
	}
	return nil
}

// readLogs emits the wanted fields of a slice's logged rows, and its deletes, in order.
func readLogs(ctx context.Context, table *hudi.Table, slice hudi.Slice, wanted []arrow.Field,
	emit func(arrow.RecordBatch) error, remove func(logfile.Delete),
) error {
	return eachBlock(ctx, table, slice, func(block namedBlock) error {
		switch {
		case block.Type == logfile.Corrupt:
			return block.Damage
		case block.Partial:
			return table.Unsupported("read", "partial updates in "+block.file)
		case block.Type == logfile.AvroBlock:
			return readAvroBlock(block, wanted, emit)
		case block.Type == logfile.ParquetBlock:
			r, err := basefile.NewReader(block.Content(), block.file)
			if err != nil {
				return err
			}
			return r.ReadAll(ctx, wanted, emit)
		case block.Type == logfile.DeleteBlock:
			deletes, err := block.Deletes()
			for _, d := range deletes {
				remove(d)
			}
			return err
		}
		return table.Unsupported("read", "a "+block.Type.String()+" block in "+block.file)
	})
}

func readAvroBlock(block namedBlock, wanted []arrow.Field, emit func(arrow.RecordBatch) error) error {
	schema, err := avro.Parse(block.Schema)
	if err != nil {
		return block.Errorf("has an unusable schema: %w", err)
	}
	projection, err := basefile.NewProjection(schema.Fields(), wanted, block.file)
	if err != nil {
		return err
	}
	decoder, size := schema.Decoder(projection.Columns), 0
	err = block.Records(func(datum []byte) error {
		if err := decoder.Append(datum); err != nil {
			return block.Errorf("holds a damaged record: %w", err)
		}
		if size += len(datum); size < logBatchBytes {
			return nil
		}
		size = 0
		return projection.Emit(decoder.Batch(), emit)
	})
	if err != nil || size == 0 {
		return err
	}
	return projection.Emit(decoder.Batch(), emit)
}
