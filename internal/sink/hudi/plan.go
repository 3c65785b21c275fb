package hudi

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/index"
	"github.com/lakeferry/lakeferry/internal/hudi/stage"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/sink"
)

// Hudi's names for what a commit does.
const (
	upsertOperation         = "UPSERT"
	overwriteOperation      = "INSERT_OVERWRITE"
	overwriteTableOperation = "INSERT_OVERWRITE_TABLE"
	compactOperation        = "COMPACT"
)

// A writePlan is what the tasks of one commit share.
type writePlan struct {
	Shape     shape
	Write     hudi.Write
	Operation string
	Placement index.Options
	// Tasks each hold a []index.Lane or, for a compaction, a []hudi.Slice.
	Tasks []scratch.Ref
}

// PlanWrite begins the write of what the splits' writers staged. cleared is zero unless Clear ran.
func (s *Sink) PlanWrite(ctx context.Context, target sink.Target, splits []scratch.Ref, cleared scratch.Ref) (step.WritePlan, error) {
	lanes, err := s.gatherLanes(ctx, splits)
	if err != nil {
		return step.WritePlan{}, err
	}
	if len(lanes) == 0 {
		if err := s.CheckEmpty(); err != nil || !s.spec.Clears() {
			return step.WritePlan{}, err
		}
	}
	plan, table, err := s.begin(ctx, target, cleared)
	if err == nil {
		err = s.checkShape(ctx, table, plan.Shape)
	}
	if err != nil || len(lanes) == 0 && len(plan.Placement.Replaced) == 0 {
		return step.WritePlan{}, err
	}
	// Looking at a lane's stored keys costs as much as matching this many staged rows.
	laneRows, tasks := int64(100_000), min(4*s.parallelism, step.MaxTasks/4)
	if target.Creates {
		laneRows = 5_000
	}
	if plan.Shape.GlobalKeys {
		tasks = 1
	}
	weigh := func(lane index.Lane) int64 { return laneRows + stage.Count(lane.Segments) }
	bundles := bundle(lanes, weigh, 100_000, tasks)
	output, err := storePlan(ctx, s.Scratch(), plan, bundles)
	return step.WritePlan{Output: output, Tasks: len(bundles)}, err
}

func storePlan[T any](ctx context.Context, area scratch.Area, plan writePlan, tasks [][]T) (step.Token, error) {
	ref, err := area.Write(ctx, func(out *scratch.Writer) (any, error) {
		for _, task := range tasks {
			ref, err := out.PutValue(task)
			if err != nil {
				return nil, err
			}
			plan.Tasks = append(plan.Tasks, ref)
		}
		return plan, nil
	})
	return token(ref), err
}

func token(ref scratch.Ref) step.Token { return step.Token(ref.String()) }

// gatherLanes joins the lanes of all splits.
func (s *Sink) gatherLanes(ctx context.Context, splits []scratch.Ref) ([]index.Lane, error) {
	byPartition := map[string]map[int][]stage.Segment{}
	for number, split := range splits {
		cuts, err := scratch.Value[[]cut](ctx, s.Scratch(), split)
		if err != nil {
			return nil, err
		}
		for _, cut := range cuts {
			lanes, err := scratch.Value[[]index.Lane](ctx, s.Scratch(), cut.Lanes)
			if err != nil {
				return nil, err
			}
			for _, lane := range lanes {
				if byPartition[lane.Partition] == nil {
					byPartition[lane.Partition] = map[int][]stage.Segment{}
				}
				for _, segment := range lane.Segments {
					segment.Split = int32(number)
					byPartition[lane.Partition][lane.Bucket] = append(byPartition[lane.Partition][lane.Bucket], segment)
				}
			}
		}
		if err := checkPartitionCount(len(byPartition)); err != nil {
			return nil, err
		}
	}
	var lanes []index.Lane
	for _, partition := range slices.Sorted(maps.Keys(byPartition)) {
		for _, bucket := range slices.Sorted(maps.Keys(byPartition[partition])) {
			lanes = append(lanes, index.Lane{Partition: partition, Bucket: bucket, Segments: byPartition[partition][bucket]})
		}
	}
	return lanes, nil
}

// begin starts a write, and returns the table that it builds on.
func (s *Sink) begin(ctx context.Context, target sink.Target, cleared scratch.Ref) (plan writePlan, table *hudi.Table, err error) {
	d, err := decodeDefinition(target)
	if err != nil {
		return plan, nil, err
	}
	var clearing clearPlan
	if cleared != (scratch.Ref{}) {
		if clearing, err = scratch.Value[clearPlan](ctx, s.Scratch(), cleared); err != nil {
			return plan, nil, err
		}
	}
	if table, plan.Write, err = s.run.Begin(ctx, len(clearing.Replaced) > 0); err != nil {
		return plan, nil, err
	}
	if err := clearing.checkCurrent(table); err != nil {
		return plan, nil, err
	}
	tuning, err := s.tuning(table.Config)
	plan.Shape, plan.Operation = d.Shape, cmp.Or(clearing.Operation, upsertOperation)
	plan.Placement = index.Options{
		GlobalKeys: d.Shape.GlobalKeys, Bucketed: d.Shape.Keys.Buckets > 0, Replaced: clearing.Replaced,
		TargetFileSize: tuning.TargetFileSize, SmallFileLimit: min(tuning.SmallFileLimit, tuning.TargetFileSize), Memory: s.memory,
	}
	return plan, table, err
}

// checkShape makes the run start over unless its staged rows still fit the table.
func (s *Sink) checkShape(ctx context.Context, table *hudi.Table, staged shape) error {
	layout, err := staged.layout()
	if err != nil {
		return err
	}
	stored, err := s.inspect(ctx, table)
	if err != nil {
		return err
	}
	current, err := s.define(ctx, table, stored, layout.Schema.Fields())
	// A table's first rows show how deep its partitions are, which only adds a check.
	if current.Shape.Keys.Depth = staged.Keys.Depth; err == nil && !reflect.DeepEqual(current.Shape, staged) {
		return failure.StartOver.Errorf("another writer changed the columns of %s", table)
	}
	return err
}

// commit publishes the files of a plan. extra is added to the commit's own metadata.
func (s *Sink) commit(ctx context.Context, plan writePlan, stats []timeline.WriteStat, extra map[string]string) error {
	commit := timeline.Commit{
		WriteStats: map[string][]timeline.WriteStat{}, Replaced: plan.Placement.Replaced,
		Operation: plan.Operation, Compacted: plan.Operation == compactOperation,
		Extra: map[string]string{timeline.SchemaKey: plan.Shape.Schema},
	}
	maps.Copy(commit.Extra, extra)
	for _, stat := range stats {
		commit.WriteStats[stat.Partition] = append(commit.WriteStats[stat.Partition], stat)
	}
	return s.run.Commit(ctx, plan.Write, commit)
}
