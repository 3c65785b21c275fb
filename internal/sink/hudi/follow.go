package hudi

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
)

// bucketFileID matches a file ID that begins with a bucket's number.
var bucketFileID = regexp.MustCompile(`^0000\d{4}-`)

// followStoredRows takes from one stored row what a table's properties do not say, and refuses
// the table if we would spell that row's key or partition differently.
func (s *shape) followStoredRows(ctx context.Context, table *hudi.Table) error {
	layout, err := s.layout()
	if err != nil {
		return err
	}
	view, err := table.View(ctx)
	if err != nil {
		return err
	}
	return view.EachSlice(ctx, func(slice hudi.Slice) error {
		if bucketFileID.MatchString(slice.FileID) {
			return table.Unsupported("write", "a bucket index")
		}
		if slice.Base.Name != "" {
			slice.Logs = nil
			err := basefile.With(ctx, table.Store, slice.Path(slice.Base), func(base *basefile.Reader) error {
				donor, err := base.Donor()
				if err == nil {
					s.Lists = donor.Lists()
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		return merge.NewReader(table, layout.Fields).Snapshot(ctx, slice, func(batch arrow.RecordBatch, rows []int32) error {
			if len(rows) == 0 {
				return nil
			}
			row := batch.NewSlice(int64(rows[0]), int64(rows[0])+1)
			if err := s.followRow(table, slice.Partition, row); err != nil {
				return err
			}
			return hudi.SkipAll
		})
	})
}

func (s *shape) followRow(table *hudi.Table, partition string, stored arrow.RecordBatch) error {
	row := basefile.WithoutMeta(stored)
	spell := func() string {
		keys, _ := (&keygen.KeyBuilder{Spec: s.Keys}).Keys(row)
		return keys.Value(0)
	}
	key := stored.Column(basefile.KeyColumn).(*array.String).Value(0)
	// Hudi's releases disagree on whether a Complex key of one field names it.
	if spell() != key && table.Config.KeyGenerator() == hudi.ComplexKeys {
		s.Keys.NameKeyParts = true
	}
	if spelled := spell(); spelled != key {
		return table.Unsupported("write", fmt.Sprintf("record keys spelled as %q rather than %q", key, spelled))
	}
	partitioner := keygen.Partitioner{Spec: s.Keys}
	if partitioner.Assign(nil, row); len(partitioner.Paths) > 0 && partitioner.Paths[0] != partition {
		return table.Unsupported("write", fmt.Sprintf("partitions spelled as %q rather than %q", partition, partitioner.Paths[0]))
	}
	if !s.Keys.URLEncode && !strings.Contains(partition, keygen.DefaultPartition) {
		s.Keys.Depth = strings.Count(partition, "/") + 1
	}
	return nil
}
