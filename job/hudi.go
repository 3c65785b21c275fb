package job

// Hudi writes an Apache Hudi table. The fields from Type on are stored with the table when it
// is created; they have no defaults here, because leaving one out means "as the table has it".
type Hudi struct {
	// Link names the connection that holds the table. Without one, location is relative to the job file.
	Link string `json:"link,omitempty"`
	// Database is the name of the table's database.
	Database string `json:"database,omitempty"`
	// Table is the table's name; by default, the last part of its location.
	Table string `json:"table,omitempty"`
	// Location is the table's folder; by default, database/table.
	Location string `json:"location,omitempty"`
	// AutoCreate creates the table if it does not exist.
	AutoCreate bool `json:"autoCreate,omitempty"`
	// Clear replaces all rows of the table, in the same commit as the load.
	Clear bool `json:"clear,omitempty"`
	// ClearPartitions replaces only these partitions, each written as column=value/column=value.
	// A row outside them is dirty.
	ClearPartitions []string `json:"clearPartitions,omitempty"`
	// AllowEmpty lets a clear publish no rows.
	AllowEmpty bool `json:"allowEmpty,omitempty"`
	// CommitMode publishes the load in one commit, or in one for every batchSize rows.
	CommitMode string `json:"commitMode,omitempty" jsonschema:"enum=single,enum=microbatch,default=single"`
	// BatchSize is the most rows in a microbatch.
	BatchSize int64 `json:"batchSize,omitempty" jsonschema:"minimum=0,default=100000"`
	// Compaction merges a merge-on-read table's logs after the load (sync), only plans that (async), or neither.
	Compaction string `json:"compaction,omitempty" jsonschema:"enum=sync,enum=async,enum=off,default=sync"`
	// DropIndexes allows dropping a metadata table that holds a record, secondary or expression index.
	DropIndexes bool `json:"dropIndexes,omitempty"`
	// WriteOptions are hoodie.* options for this job only.
	WriteOptions map[string]string `json:"writeOptions,omitempty"`

	// Type is copy-on-write or merge-on-read. A new table is mor unless stated.
	Type string `json:"type,omitempty" jsonschema:"enum=cow,enum=mor"`
	// PrimaryKey lists the columns that identify a row.
	PrimaryKey []string `json:"primaryKey,omitempty"`
	// Precombine is the column whose larger value decides between two rows with one key.
	Precombine string `json:"precombine,omitempty"`
	// PartitionBy lists the columns whose values name a row's folder.
	PartitionBy []string `json:"partitionBy,omitempty"`
	// KeyGenerator is the class that spells keys and partitions; by default, the one Hudi would choose.
	KeyGenerator string `json:"keyGenerator,omitempty"`
	// KeyScope says where a key is unique. A new table needs it unless its key holds every partition column.
	KeyScope string `json:"keyScope,omitempty" jsonschema:"enum=partition,enum=table"`
	// TableVersion is the format of a new table: 6 unless stated, 8 or 9.
	TableVersion int `json:"tableVersion,omitempty"`
	// TargetFileSize is the size that base files are filled to; 120MiB unless stated.
	TargetFileSize ByteSize `json:"targetFileSize,omitempty"`
	// RetainCommits is how many commits stay readable after a clean; 10 unless stated.
	RetainCommits int `json:"retainCommits,omitempty" jsonschema:"minimum=0"`
	// RetainFor keeps the commits of this long readable too, such as 6h.
	RetainFor string `json:"retainFor,omitempty"`
	// Archive bounds the commits on the active timeline.
	Archive Archive `json:"archive,omitzero"`
	// Options are hoodie.* options that are stored with the table.
	Options map[string]string `json:"options,omitempty"`
}

// Archive bounds the commits on a table's active timeline.
type Archive struct {
	// Min is how many commits archiving leaves; 20 unless stated.
	Min int `json:"min,omitempty" jsonschema:"minimum=0"`
	// Max is how many commits there may be before archiving starts; 30 unless stated.
	Max int `json:"max,omitempty" jsonschema:"minimum=0"`
}

// Clears reports whether the job replaces stored rows.
func (h Hudi) Clears() bool { return h.Clear || len(h.ClearPartitions) > 0 }

// Values of [Hudi.CommitMode] and [Hudi.Compaction].
const (
	CommitSingle     = "single"
	CommitMicrobatch = "microbatch"
	CompactionSync   = "sync"
	CompactionAsync  = "async"
	CompactionOff    = "off"
)

// Values of [Hudi.Type] and [Hudi.KeyScope].
const (
	CopyOnWrite       = "cow"
	MergeOnRead       = "mor"
	KeyScopePartition = "partition"
	KeyScopeTable     = "table"
)
