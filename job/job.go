// Package job holds a Lakeferry job and its result as plain types, with strict decoding,
// defaults, validation and a JSON Schema. It does no I/O, so workflows can use it.
package job

// A Job loads one source into one destination.
type Job struct {
	Name           string      `json:"name"`
	Timezone       string      `json:"timezone,omitempty"`
	Source         Source      `json:"source"`
	NewColumns     string      `json:"newColumns,omitempty"`
	MissingColumns string      `json:"missingColumns,omitempty"`
	Destination    Destination `json:"destination"`
	Dirty          Dirty       `json:"dirty,omitzero"`
	Resources      Resources   `json:"resources,omitzero"`
}

// Values of [Job.NewColumns] and [Job.MissingColumns].
const (
	ColumnsAdd    = "add"
	ColumnsIgnore = "ignore"
	ColumnsFill   = "fill"
	ColumnsFail   = "fail"
)

// A Source says where rows come from. Exactly one field is set.
type Source struct {
	File *File `json:"file,omitempty"`
}

// File reads a file, a folder or a glob.
type File struct {
	Link        string   `json:"link,omitempty"`
	Path        string   `json:"path"`
	Format      string   `json:"format,omitempty"`
	Schema      string   `json:"schema,omitempty"`
	CSV         CSV      `json:"csv,omitzero"`
	TimeFormats []string `json:"timeFormats,omitempty"`
	IfMissing   string   `json:"ifMissing,omitempty"`
}

// Values of [File.Format].
const (
	FormatCSV     = "csv"
	FormatJSON    = "json"
	FormatParquet = "parquet"
)

// Values of [File.IfMissing].
const (
	IfMissingFail = "fail"
	IfMissingSkip = "skip"
)

// CSV describes a dialect. What is left out is found from each file.
type CSV struct {
	Delimiter string  `json:"delimiter,omitempty"`
	Header    *bool   `json:"header,omitempty"`
	Quote     *string `json:"quote,omitempty"`
	Escape    string  `json:"escape,omitempty"`
	NullValue string  `json:"nullValue,omitempty"`
	Encoding  string  `json:"encoding,omitempty"`
	SkipLines *int    `json:"skipLines,omitempty"`
}

// A Destination says where rows go. Exactly one field is set.
type Destination struct {
	Hudi *Hudi `json:"hudi,omitempty"`
}

// Hudi writes an Apache Hudi table. The fields from Type on are stored with the table when it
// is created; they have no defaults here, because leaving one out means "as the table has it".
type Hudi struct {
	Link        string   `json:"link,omitempty"`
	Database    string   `json:"database,omitempty"`
	Table       string   `json:"table,omitempty"`
	Location    string   `json:"location,omitempty"`
	AutoCreate  bool     `json:"autoCreate,omitempty"`
	Type        string   `json:"type,omitempty"`
	PrimaryKey  []string `json:"primaryKey,omitempty"`
	Precombine  string   `json:"precombine,omitempty"`
	PartitionBy []string `json:"partitionBy,omitempty"`
	KeyScope    string   `json:"keyScope,omitempty"`
}

// Values of [Hudi.Type] and [Hudi.KeyScope].
const (
	CopyOnWrite       = "cow"
	MergeOnRead       = "mor"
	KeyScopePartition = "partition"
)

// Dirty says how many bad rows a run may set aside, and where.
type Dirty struct {
	Max  int64  `json:"max,omitempty"`
	Link string `json:"link,omitempty"`
	Path string `json:"path,omitempty"`
}

// Resources bounds what a run takes.
type Resources struct {
	Parallelism int      `json:"parallelism,omitempty"`
	Memory      ByteSize `json:"memory,omitempty"`
	TaskQueue   string   `json:"taskQueue,omitempty"`
}

// ByteSize is a number of bytes, written as 512MiB or 2GiB.
type ByteSize int64
