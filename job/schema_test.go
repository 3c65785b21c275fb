package job_test

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

var update = flag.Bool("update", false, "rewrite schema.json from the types and their comments")

func TestSchemaIsCurrent(t *testing.T) {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: func(typ reflect.Type) *jsonschema.Schema {
		if typ == reflect.TypeFor[job.ByteSize]() {
			return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "integer"}}}
		}
		if typ == reflect.TypeFor[[]string]() {
			text := &jsonschema.Schema{Type: "string"}
			return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "array", Items: text}, text}}
		}
		return nil
	}}
	require.NoError(t, reflector.AddGoComments(reflect.TypeFor[job.Job]().PkgPath(), "."))
	schema := reflector.Reflect(job.Job{})
	schema.Title = "Lakeferry job"
	describeByFieldName(t, schema)
	text, err := json.MarshalIndent(schema, "", "  ")
	require.NoError(t, err)
	text = append(text, '\n')

	if *update {
		require.NoError(t, os.WriteFile("schema.json", text, 0o666))
		return
	}
	assert.Equal(t, string(text), job.Schema, "run go generate ./job")
}

// describeByFieldName makes each description one line that starts with the field's name in a job.
func describeByFieldName(t *testing.T, block *jsonschema.Schema) {
	for pair := block.Properties.Oldest(); pair != nil; pair = pair.Next() {
		words := strings.FieldsFunc(pair.Value.Description, unicode.IsSpace)
		require.True(t, len(words) > 1 && strings.EqualFold(words[0], pair.Key), "%s needs a comment that starts with its name", pair.Key)
		pair.Value.Description = pair.Key + " " + strings.Join(words[1:], " ")
		if pair.Value.Properties != nil {
			describeByFieldName(t, pair.Value)
		}
	}
}
