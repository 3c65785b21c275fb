package hudi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/basefile"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/hudi/merge"
)

// bucketFileID matches a file ID that begins with a small number, which a random one all but never does.
var bucketFileID = regexp.MustCompile(`^0000\d{4}-`)

// bucketSamples is how many file groups must agree with a stated number of buckets. Under a wrong
// one, some rows still fall into the right bucket.
const bucketSamples = 16

// followStoredRows takes from stored rows what a table's properties do not say, and refuses the
// table if we would spell their keys or partitions differently, or put them in other buckets.
func (s *shape) followStoredRows(ctx context.Context, table *hudi.Table) error {
	layout, err := s.layout()
	if err != nil {
		return err
	}
	view, err := table.View(ctx)
	if err != nil {
		return err
	}
	wanted, sampled := 1, 0
	if s.Keys.Buckets > 0 && table.Config[optionBuckets] == "" {
		wanted = bucketSamples
	}
	return view.EachSlice(ctx, func(slice hudi.Slice) error {
		if s.Keys.Buckets == 0 && bucketFileID.MatchString(slice.FileID) {
			return errUnknownBuckets
		}
		if slice.Base.Name != "" {
			slice.Logs = nil
			if err := s.followLists(ctx, table, slice); err != nil {
				return err
			}
		}
		err := merge.NewReader(table, layout.Fields).Snapshot(ctx, slice, func(batch arrow.RecordBatch, rows []int32) error {
			if len(rows) == 0 {
				return nil
			}
			sampled++
			row := batch.NewSlice(int64(rows[0]), int64(rows[0])+1)
			return cmp.Or(s.followRow(table, slice.Partition, row), s.checkBucket(table, slice.FileID, batch, rows), hudi.SkipAll)
		})
		if errors.Is(err, hudi.SkipAll) && sampled < wanted {
			return nil
		}
		return err
	})
}

func (s *shape) followLists(ctx context.Context, table *hudi.Table, slice hudi.Slice) error {
	return basefile.With(ctx, table.Store, slice.Path(slice.Base), func(base *basefile.Reader) error {
		donor, err := base.Donor()
		if err == nil {
			s.Lists = donor.Lists()
		}
		return err
	})
}

func (s *shape) checkBucket(table *hudi.Table, fileID string, stored arrow.RecordBatch, rows []int32) error {
	if s.Keys.Buckets == 0 {
		return nil
	}
	keys := stored.Column(basefile.KeyColumn).(*array.String)
	bucket, numbered := keygen.BucketOfFileID(fileID)
	for _, row := range rows {
		if key := keys.Value(int(row)); !numbered || s.Keys.Bucket(key) != bucket {
			return failure.InField(fieldPrefix+"options", "of %d buckets the key %.80q falls into number %d, but %s has it in the file group %s; set %s and %s as its writer does, or not at all if it has no buckets",
				s.Keys.Buckets, key, s.Keys.Bucket(key), table, fileID, optionBuckets, optionBucketFields)
		}
	}
	return nil
}

func (s *shape) followRow(table *hudi.Table, partition string, stored arrow.RecordBatch) error {
	row := basefile.WithoutMeta(stored)
	spell := func() string {
		keys, _ := (&keygen.KeyBuilder{Spec: s.Keys}).Keys(row)
		return keys.Value(0)
	}
	key := stored.Column(basefile.KeyColumn).(*array.String).Value(0)
	// Hudi's releases disagree on whether a Complex key of one field names it.
	if _, certain := table.Config.NamesKeyParts(); !certain && spell() != key {
		s.Keys.NameKeyParts = !s.Keys.NameKeyParts
	}
	if spelled := spell(); spelled != key {
		return table.Unsupported("write", fmt.Sprintf("record keys spelled as %q rather than %q", key, spelled))
	}
	partitioner := keygen.Partitioner{Spec: s.Keys}
	partitioner.Spec.Depth = 0
	if _, faults := partitioner.Assign(nil, row); len(faults) > 0 && s.Keys.Timed != nil {
		return failure.InField(fieldPrefix+"options", "the value %.80q, which %s holds, %s", faults[0].Value, table, faults[0].Reason)
	}
	if len(partitioner.Paths) > 0 && partitioner.Paths[0] != partition {
		if s.Keys.Timed != nil {
			return failure.InField(fieldPrefix+"options", "%s has a row in the partition %q that would now go to %q; set %s* as its writer does, the time zones too",
				table, partition, partitioner.Paths[0], keygen.TimeOptionPrefix)
		}
		return table.Unsupported("write", fmt.Sprintf("partitions spelled as %q rather than %q", partition, partitioner.Paths[0]))
	}
	if !s.Keys.URLEncode && !strings.Contains(partition, keygen.DefaultPartition) {
		s.Keys.Depth = strings.Count(partition, "/") + 1
	}
	return nil
}
