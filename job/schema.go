package job

import _ "embed"

// Schema is the JSON Schema of a job, for editors.
//
//go:embed schema.json
var Schema string
