package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"sync"
	"unicode/utf8"

	"github.com/linkedin/goavro/v2"
)

// Hudi's records vary by release and are JSON in one table version and Avro in the next. So all of
// them pass through JSON, where fields go by name: unknown ones are dropped and missing ones are zero.

// A shape is an Avro type.
type shape struct {
	kind string
	// name and fields are a record's.
	name   string
	fields []field
	// of is the type inside an optional, array or map.
	of *shape
}

type field struct {
	name string
	*shape
}

const namespace = "org.apache.hudi.avro.model"

var (
	text    = &shape{kind: "string"}
	integer = &shape{kind: "int"}
	long    = &shape{kind: "long"}
	double  = &shape{kind: "double"}
	boolean = &shape{kind: "boolean"}
	binary  = &shape{kind: "bytes"}
)

func optional(s *shape) *shape { return &shape{kind: "optional", of: s} }
func arrayOf(s *shape) *shape  { return &shape{kind: "array", of: s} }
func mapOf(s *shape) *shape    { return &shape{kind: "map", of: s} }

func record(name string, fields ...field) *shape {
	return &shape{kind: "record", name: namespace + "." + name, fields: fields}
}

// optionals returns a record in which every field may be null.
func optionals(name string, fields ...field) *shape {
	r := record(name)
	for _, f := range fields {
		r.fields = append(r.fields, field{f.name, optional(f.shape)})
	}
	return r
}

// declare returns the schema as JSON values. Hudi casts what it reads to Java's strings, which
// it gets only from a schema that asks for them.
func (s *shape) declare(declared map[string]bool) any {
	switch s.kind {
	case "string":
		return map[string]any{"type": s.kind, "avro.java.string": "String"}
	case "map":
		return map[string]any{"type": s.kind, "values": s.of.declare(declared), "avro.java.string": "String"}
	case "array":
		return map[string]any{"type": s.kind, "items": s.of.declare(declared)}
	case "optional":
		return []any{"null", s.of.declare(declared)}
	case "record":
		if declared[s.name] {
			return s.name
		}
		declared[s.name] = true
		var fields []any
		for _, f := range s.fields {
			declaration := map[string]any{"name": f.name, "type": f.declare(declared)}
			if f.kind == "optional" {
				declaration["default"] = nil
			}
			fields = append(fields, declaration)
		}
		return map[string]any{"type": s.kind, "name": s.name, "fields": fields}
	}
	return s.kind
}

// native turns a JSON value into the form that goavro encodes.
func (s *shape) native(value any) any {
	members, _ := value.(map[string]any)
	number, _ := value.(json.Number)
	switch s.kind {
	case "optional":
		if value == nil {
			return nil
		} else if s.of.kind == "record" {
			return goavro.Union(s.of.name, s.of.native(value))
		}
		return goavro.Union(s.of.kind, s.of.native(value))
	case "record":
		fields := make(map[string]any, len(s.fields))
		for _, f := range s.fields {
			fields[f.name] = f.native(members[f.name])
		}
		return fields
	case "map":
		entries := make(map[string]any, len(members))
		for key, member := range members {
			entries[key] = s.of.native(member)
		}
		return entries
	case "array":
		items, _ := value.([]any)
		converted := make([]any, len(items))
		for i, item := range items {
			converted[i] = s.of.native(item)
		}
		return converted
	case "int", "long":
		whole, _ := number.Int64()
		return whole
	case "double":
		fraction, _ := number.Float64()
		return fraction
	case "boolean":
		return value == true
	}
	characters, _ := value.(string)
	return characters
}

// A format encodes one kind of record.
type format struct {
	*shape
	codec func() (*goavro.Codec, error)
}

func newFormat(s *shape) format {
	return format{s, sync.OnceValues(func() (*goavro.Codec, error) {
		schema, err := json.Marshal(s.declare(map[string]bool{}))
		if err != nil {
			return nil, err
		}
		return goavro.NewCodec(string(schema))
	})}
}

// encode returns an Avro container whose one record has the JSON fields of value.
func (f format) encode(value any) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	var fields any
	if err := decode(plain, &fields); err != nil {
		return nil, err
	}
	codec, err := f.codec()
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	container, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &content, Codec: codec})
	if err == nil {
		err = container.Append([]any{f.native(fields)})
	}
	return content.Bytes(), err
}

// decode reads a JSON object, or the one record of an Avro container, into the JSON fields of value.
func decode(content []byte, value any) (err error) {
	if len(content) == 0 {
		return errors.New("it is empty")
	}
	if !bytes.HasPrefix(bytes.TrimSpace(content), []byte("{")) {
		if content, err = containerAsJSON(content); err != nil {
			return err
		}
	} else if !utf8.Valid(content) { // the decoder would go on with other text
		return errors.New("it is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	return decoder.Decode(value)
}

// plainCodecs holds, by schema, the codecs that write JSON without the names of union branches.
var plainCodecs sync.Map

func containerAsJSON(content []byte) ([]byte, error) {
	container, err := goavro.NewOCFReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	if !container.Scan() {
		return nil, errors.Join(errors.New("it holds no record"), container.Err())
	}
	record, err := container.Read()
	if err != nil {
		return nil, err
	}
	schema := container.Codec().Schema()
	plain, ok := plainCodecs.Load(schema)
	if !ok {
		if plain, err = goavro.NewCodecForStandardJSONFull(schema); err != nil {
			return nil, err
		}
		plainCodecs.Store(schema, plain)
	}
	return plain.(*goavro.Codec).TextualFromNative(nil, record)
}
