// Package job holds a Lakeferry job and its result as plain types, with strict decoding,
// defaults, validation and a JSON Schema. It does no I/O, so workflows can use it.
package job

// The comments on fields are also the descriptions in schema.json.
//go:generate go test -run TestSchemaIsCurrent -update

// A Job loads one source into one destination.
type Job struct {
	// Name identifies the job in Temporal and in messages.
	Name string `json:"name"`
	// Timezone is the IANA zone, such as Asia/Shanghai, of every time that has no zone of its own.
	Timezone string `json:"timezone,omitempty" jsonschema:"default=UTC"`
	// Source says where rows come from.
	Source Source `json:"source"`
	// NewColumns says what happens to a source column that the table lacks.
	NewColumns string `json:"newColumns,omitempty" jsonschema:"enum=add,enum=ignore,enum=fail,default=add"`
	// MissingColumns says what happens when a file lacks a column of the table; fill writes NULL.
	MissingColumns string `json:"missingColumns,omitempty" jsonschema:"enum=fail,enum=fill,default=fail"`
	// Destination says where rows go.
	Destination Destination `json:"destination"`
	// Dirty says how many bad rows a run may set aside, and where.
	Dirty Dirty `json:"dirty,omitzero"`
	// Resources bounds what a run takes.
	Resources Resources `json:"resources,omitzero"`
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
	// File reads CSV, JSON or Parquet files.
	File *File `json:"file,omitempty" jsonschema:"oneof_required=file"`
}

// File reads a file, a folder or a glob.
type File struct {
	// Link names the connection that holds the files. Without one, path is relative to the job file.
	Link string `json:"link,omitempty"`
	// Path is a file, a folder or a glob.
	Path string `json:"path"`
	// Format is found from each file's extension if left out.
	Format string `json:"format,omitempty" jsonschema:"enum=csv,enum=json,enum=parquet"`
	// Schema states the columns as Spark DDL: "id bigint, amount decimal(12,2)". If it is left
	// out, columns have the table's types, or else inferred ones.
	Schema string `json:"schema,omitempty"`
	// CSV describes the dialect of CSV files.
	CSV CSV `json:"csv,omitzero"`
	// TimeFormats are Java date patterns, such as dd.MM.yyyy, for spellings that would be ambiguous.
	TimeFormats []string `json:"timeFormats,omitempty"`
	// IfMissing says what happens when path matches no file; skip succeeds with no rows.
	IfMissing string `json:"ifMissing,omitempty" jsonschema:"enum=fail,enum=skip,default=fail"`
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
	// Delimiter separates fields.
	Delimiter string `json:"delimiter,omitempty"`
	// Header says whether the first row names the columns.
	Header *bool `json:"header,omitempty"`
	// Quote encloses a field that holds delimiters or line breaks; "" turns quoting off.
	Quote *string `json:"quote,omitempty"`
	// Escape comes before a quote inside a quoted field.
	Escape string `json:"escape,omitempty"`
	// NullValue is the text that stands for NULL.
	NullValue string `json:"nullValue,omitempty" document:"literal"`
	// Encoding is the character set of the files, such as gbk.
	Encoding string `json:"encoding,omitempty"`
	// SkipLines is the number of lines to pass over at the top of each file.
	SkipLines *int `json:"skipLines,omitempty" jsonschema:"minimum=0"`
}

// A Destination says where rows go. Exactly one field is set.
type Destination struct {
	// Hudi writes an Apache Hudi table.
	Hudi *Hudi `json:"hudi,omitempty" jsonschema:"oneof_required=hudi"`
}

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
	// Type is copy-on-write or merge-on-read. A new table is mor unless stated.
	Type string `json:"type,omitempty" jsonschema:"enum=cow,enum=mor"`
	// PrimaryKey lists the columns that identify a row.
	PrimaryKey []string `json:"primaryKey,omitempty"`
	// Precombine is the column whose larger value decides between two rows with one key.
	Precombine string `json:"precombine,omitempty"`
	// PartitionBy lists the columns whose values name a row's folder.
	PartitionBy []string `json:"partitionBy,omitempty"`
	// KeyScope says where a key is unique. A new table needs it unless its key holds every partition column.
	KeyScope string `json:"keyScope,omitempty" jsonschema:"enum=partition"`
}

// Values of [Hudi.Type] and [Hudi.KeyScope].
const (
	CopyOnWrite       = "cow"
	MergeOnRead       = "mor"
	KeyScopePartition = "partition"
)

// Dirty says how many bad rows a run may set aside, and where.
type Dirty struct {
	// Max is how many bad rows a run may set aside. With 0, the first one fails the job.
	Max int64 `json:"max,omitempty" jsonschema:"minimum=0,default=0"`
	// Link names the connection that holds path.
	Link string `json:"link,omitempty"`
	// Path is the folder that gets one JSON Lines file for each run with bad rows; by default,
	// .hoodie/rejects in the table.
	Path string `json:"path,omitempty"`
}

// Resources bounds what a run takes.
type Resources struct {
	// Parallelism is how many tasks run at once; by default, as many as the worker's cores and memory allow.
	Parallelism int `json:"parallelism,omitempty" jsonschema:"minimum=0,maximum=256"`
	// Memory is the job's peak in one process, all included: 1GiB by default, and at least 512MiB.
	Memory ByteSize `json:"memory,omitempty"`
	// TaskQueue is the Temporal task queue whose workers run the job.
	TaskQueue string `json:"taskQueue,omitempty" jsonschema:"default=lakeferry"`
}
