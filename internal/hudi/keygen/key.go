// Package keygen spells record keys and partition paths exactly as Hudi's key generators do.
// One differing character would make Spark's next upsert double the row.
package keygen

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A Spec says how a table's keys and partition paths are made.
type Spec struct {
	// Key and Partition are positions of columns.
	Key, Partition []int
	// NameKeyParts spells a key as "id:1,name:a", not as its one value.
	NameKeyParts bool
	HiveStyle    bool
	URLEncode    bool
	// Depth, if known, is how many folders deep the table's partitions are.
	Depth int
	// Timed are those of Partition whose values Time formats.
	Timed []int
	Time  TimeFormat
	// Buckets is 0 without a bucket index. With one, KeyNames names the columns of Key, and
	// BucketFields those of them that are hashed, if not all.
	Buckets                int
	KeyNames, BucketFields []string
}

const (
	nullKeyPart  = "__null__"
	emptyKeyPart = "__empty__"
)

// A KeyBuilder makes the record keys of one batch after another.
type KeyBuilder struct {
	Spec    Spec
	data    []byte
	offsets []int32
}

type keyPart struct {
	name   string
	values arrow.Array
	spell  speller
	prefix []byte
	isText bool
}

// Keys returns the key of each row, valid until the next call, and the rows that have none.
func (b *KeyBuilder) Keys(rows arrow.RecordBatch) (*array.String, []schema.Fault) {
	parts := make([]keyPart, len(b.Spec.Key))
	for i, column := range b.Spec.Key {
		values := rows.Column(column)
		parts[i] = keyPart{name: rows.ColumnName(column), values: values, spell: newSpeller(values), isText: values.DataType().ID() == arrow.STRING}
		if i > 0 {
			parts[i].prefix = []byte{','}
		}
		if b.Spec.NameKeyParts {
			parts[i].prefix = append(parts[i].prefix, parts[i].name+":"...)
		}
	}
	var faults []schema.Fault
	b.offsets = append(b.offsets[:0], 0)
	data, offsets := b.data[:0], b.offsets
	for row := range int(rows.NumRows()) {
		var fault *schema.Fault
		blanks := 0
		for i := range parts {
			part := &parts[i]
			data = append(data, part.prefix...)
			start := len(data)
			switch data = part.spell(data, row); {
			case len(data) > start:
				if part.isText && len(parts) > 1 && isAmbiguous(data[start:], parts[i+1:]) {
					fault = &schema.Fault{Column: part.name, Value: string(data[start:]),
						Reason: "would give two different rows the same record key; change the value or choose another primaryKey"}
				}
			case part.values.IsNull(row):
				data, blanks = append(data, nullKeyPart...), blanks+1
			default:
				data, blanks = append(data, emptyKeyPart...), blanks+1
			}
		}
		if blanks == len(parts) {
			data = data[:offsets[row]]
			fault = &schema.Fault{Column: parts[0].name, Reason: noKeyReason(len(parts))}
		}
		if fault != nil {
			fault.Row = row
			faults = append(faults, *fault)
		}
		offsets = append(offsets, int32(len(data)))
	}
	b.data, b.offsets = data, offsets
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(offsets)), memory.NewBufferBytes(data)}
	return array.NewStringData(array.NewData(arrow.BinaryTypes.String, len(offsets)-1, buffers, nil, 0, 0)), faults
}

// isAmbiguous reports whether a part of a key could be read as something else, since Hudi escapes nothing.
func isAmbiguous(value []byte, later []keyPart) bool {
	return string(value) == nullKeyPart || string(value) == emptyKeyPart || len(later) > 0 && bytes.Contains(value, later[0].prefix)
}

func noKeyReason(parts int) string {
	if parts == 1 {
		return "is empty, but it is the primary key; give the row a key"
	}
	return fmt.Sprintf("is empty, as are all %d columns of the primary key; give the row a key", parts)
}
