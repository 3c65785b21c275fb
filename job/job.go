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
	// Newline says what happens to line breaks in text values.
	Newline Newline `json:"newline,omitzero"`
	// ImportTimeField names a timestamp column that gets the time of the load.
	ImportTimeField string `json:"importTimeField,omitempty"`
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

// Newline says what happens to \n, \r and \r\n in text values.
type Newline struct {
	// Mode keeps, deletes or replaces each line break.
	Mode string `json:"mode,omitempty" jsonschema:"enum=ignore,enum=delete,enum=replace,default=ignore"`
	// With is the text that replaces each line break.
	With string `json:"with,omitempty" document:"literal"`
}

// Values of [Newline.Mode].
const (
	NewlineIgnore  = "ignore"
	NewlineDelete  = "delete"
	NewlineReplace = "replace"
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
