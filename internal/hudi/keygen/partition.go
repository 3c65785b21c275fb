package keygen

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/schema"
)

const (
	// DefaultPartition stands for a NULL or empty value.
	DefaultPartition = "__HIVE_DEFAULT_PARTITION__"
	maxFolderBytes   = 255
)

// A Partitioner numbers the partitions that rows fall into.
type Partitioner struct {
	Spec Spec
	// Paths holds the path of each number given out.
	Paths []string
	// numbers is keyed by a row's values, so that a path is made only once.
	numbers map[string]int32
	byPath  map[string]int32
	values  []byte
}

// Assign appends each row's partition number, or -1 and a fault if its values make no usable path.
func (p *Partitioner) Assign(numbers []int32, rows arrow.RecordBatch) ([]int32, []schema.Fault) {
	if p.numbers == nil {
		p.numbers, p.byPath = map[string]int32{}, map[string]int32{}
	}
	spellers := make([]speller, len(p.Spec.Partition))
	for i, column := range p.Spec.Partition {
		spellers[i] = newSpeller(rows.Column(column))
	}
	var faults []schema.Fault
	for row := range int(rows.NumRows()) {
		values := p.values[:0]
		for _, spell := range spellers {
			values = spell(values, row)
			values = binary.LittleEndian.AppendUint32(values, uint32(len(values)))
		}
		p.values = values
		number, known := p.numbers[string(values)]
		if !known {
			path, fault := p.path(rows, spellers, row)
			if fault != nil {
				numbers, faults = append(numbers, -1), append(faults, *fault)
				continue
			}
			if number, known = p.byPath[path]; !known {
				number = int32(len(p.Paths))
				p.byPath[path], p.Paths = number, append(p.Paths, path)
			}
			p.numbers[string(values)] = number
		}
		numbers = append(numbers, number)
	}
	return numbers, faults
}

func (p *Partitioner) path(rows arrow.RecordBatch, spellers []speller, row int) (string, *schema.Fault) {
	var path string
	for i, spell := range spellers {
		name, value := rows.ColumnName(p.Spec.Partition[i]), string(spell(nil, row))
		folder := value
		if value == "" {
			folder = DefaultPartition
		} else if p.Spec.URLEncode {
			folder = escape(value)
		}
		if p.Spec.HiveStyle {
			folder = name + "=" + folder
		}
		if i > 0 {
			path += "/"
		}
		path += folder
		reason := unusable(folder)
		if value == DefaultPartition {
			reason = "is Hudi's name for NULL"
		}
		// Readers do not look for one partition inside another.
		if depth := strings.Count(path, "/") + 1; i == len(spellers)-1 && p.Spec.Depth > 0 && depth != p.Spec.Depth && !strings.Contains(path, DefaultPartition) {
			reason = fmt.Sprintf("makes the partition %q, but the table's partitions are %d deep", path, p.Spec.Depth)
		}
		if reason != "" {
			return "", &schema.Fault{Row: row, Column: name, Value: value, Reason: reason + "; change the value or partition by another column"}
		}
	}
	return path, nil
}

// unusable says what keeps text from being folders of a table, if anything does.
func unusable(folders string) string {
	for folder := range strings.SplitSeq(folders, "/") {
		switch {
		case folder == "" || folder == "." || folder == ".." || strings.HasPrefix(folder, ".hoodie") || strings.ContainsRune(folder, 0):
			return "cannot be the name of a partition's folder"
		case len(folder) > maxFolderBytes:
			return fmt.Sprintf("is too long for a partition's folder, whose name has at most %d bytes", maxFolderBytes)
		}
	}
	return ""
}

// escape is Hive's escaping of a partition value, which Hudi calls URL encoding.
func escape(value string) string {
	var escaped strings.Builder
	for _, b := range []byte(value) {
		if b < ' ' || b == 0x7F || strings.IndexByte("\"#%'*/:=?\\{[]^", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}
