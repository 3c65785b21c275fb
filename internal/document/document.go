// Package document reads the YAML and JSON that users write into Go structs. It is strict,
// reports every problem with its line, and forgives what has only one meaning.
//
// Fields are named by their json tags. A field with a jsonschema tag of "enum=a,enum=b" takes
// those values in any case, and one tagged document:"literal" reads YAML's bare null as text.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// MaxBytes bounds a document, both as written and with its aliases expanded.
const MaxBytes = 1 << 20

// A Problem is one fault in a document.
type Problem struct {
	// Line counts from 1, and is 0 if unknown.
	Line int
	// Field is a path such as destination.hudi.type, and is empty for the document as a whole.
	Field   string
	Message string
}

// String returns the problem without its line.
func (p Problem) String() string {
	if p.Field == "" {
		return p.Message
	}
	return p.Field + ": " + p.Message
}

// Problems is an error that lists faults, one to a line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
		if p.Line > 0 {
			lines[i] = fmt.Sprintf("line %d: %s", p.Line, p)
		}
	}
	return strings.Join(lines, "\n")
}

// In returns the problems as a compiler would print them: "job.yaml:3: ...".
func (ps Problems) In(file string) string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = fmt.Sprintf("%s: %s", file, p)
		if p.Line > 0 {
			lines[i] = fmt.Sprintf("%s:%d: %s", file, p.Line, p)
		}
	}
	return strings.Join(lines, "\n")
}

// Lines holds the line of each field that a document states.
type Lines map[string]int

// Of returns the line of a field or, if the document leaves it out, of the nearest block around it.
func (l Lines) Of(field string) int {
	for field != "" && l[field] == 0 {
		field = field[:max(0, strings.LastIndexAny(field, ".["))]
	}
	return l[field]
}

// ReadFile returns a file's text, unless it is too large to be a document.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d KiB; is it the right file?", name, MaxBytes>>10)
	}
	return text, err
}

// parse returns the root of the one document in text, or nil if there is none.
func parse(text []byte) (*yaml.Node, *Problem) {
	if len(text) > MaxBytes {
		return nil, &Problem{Message: fmt.Sprintf("the document is larger than %d KiB", MaxBytes>>10)}
	}
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	// YAML is not quite a superset of JSON: it refuses surrogate pairs and some raw characters.
	if json.Valid(text) {
		reader := jsonReader{text: text, tokens: json.NewDecoder(bytes.NewReader(text)), line: 1}
		reader.tokens.UseNumber()
		return reader.node(), nil
	}
	var root *yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var next yaml.Node
		switch err := stream.Decode(&next); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxProblem(err)
		case isNull(next.Content[0]):
		case root != nil:
			return nil, &Problem{Line: next.Line, Message: "a second document starts here; give each its own file"}
		default:
			root = next.Content[0]
		}
	}
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxProblem(err error) *Problem {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // the library gives no line for a fault in the first
	message := "this is not valid YAML or JSON: " + parts[2]
	if strings.Contains(message, "unknown anchor") || strings.Contains(message, "expected alphabetic") {
		message += "; put quotes around a value that starts with * or &"
	}
	return &Problem{Line: line, Message: message}
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// A jsonReader turns valid JSON into the nodes that YAML would give.
type jsonReader struct {
	text   []byte
	tokens *json.Decoder
	line   int
}

// node returns the next value, or nil at the end of an object or array.
func (r *jsonReader) node() *yaml.Node {
	from := r.tokens.InputOffset()
	token, _ := r.tokens.Token() // the text is valid
	r.line += bytes.Count(r.text[from:r.tokens.InputOffset()], []byte("\n"))
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Line: r.line}
	switch token {
	case json.Delim('}'), json.Delim(']'):
		return nil
	case json.Delim('{'):
		node.Kind = yaml.MappingNode
	case json.Delim('['):
		node.Kind = yaml.SequenceNode
	case nil:
		node.Tag = "!!null"
		return node
	default:
		node.Value = fmt.Sprint(token)
		return node
	}
	for child := r.node(); child != nil; child = r.node() {
		node.Content = append(node.Content, child)
	}
	return node
}
