package keygen

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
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
	clock   *clock
}

// Assign appends each row's partition number, or -1 and a fault if its values make no usable path.
func (p *Partitioner) Assign(numbers []int32, rows arrow.RecordBatch) ([]int32, []schema.Fault) {
	if p.numbers == nil {
		p.numbers, p.byPath = map[string]int32{}, map[string]int32{}
		if len(p.Spec.Timed) > 0 {
			var err error
			if p.clock, err = p.Spec.Time.newClock(); err != nil {
				panic(err) // a Spec's format has passed Check
			}
		}
	}
	spellers := make([]speller, len(p.Spec.Partition))
	for i, column := range p.Spec.Partition {
		if slices.Contains(p.Spec.Timed, column) {
			spellers[i] = p.clock.identify(rows.Column(column))
		} else {
			spellers[i] = newSpeller(rows.Column(column))
		}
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
			path, fault := p.path(rows, row)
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

func (p *Partitioner) path(rows arrow.RecordBatch, row int) (string, *schema.Fault) {
	var path string
	for i, column := range p.Spec.Partition {
		name, value := rows.ColumnName(column), Spell(rows.Column(column), row)
		text, isTime := value, true
		if slices.Contains(p.Spec.Timed, column) {
			text, isTime = p.clock.format(rows.Column(column), row)
		}
		folder := p.Spec.Folder(name, text)
		if i > 0 {
			path += "/"
		}
		path += folder
		reason := unusable(folder)
		if value == DefaultPartition {
			reason = "is Hudi's name for NULL"
		}
		// Readers do not look for one partition inside another.
		if depth := strings.Count(path, "/") + 1; i == len(p.Spec.Partition)-1 && p.Spec.Depth > 0 && depth != p.Spec.Depth && !strings.Contains(path, DefaultPartition) {
			reason = fmt.Sprintf("makes the partition %q, but the table's partitions are %d deep", path, p.Spec.Depth)
		}
		if !isTime {
			reason = "is not a time of the years 1 to 9999, written as " + cmp.Or(p.Spec.Time.Input, p.Spec.Time.Type)
		}
		if reason != "" {
			return "", &schema.Fault{Row: row, Column: name, Value: value, Reason: reason + "; change the value or partition by another column"}
		}
	}
	return path, nil
}

// Folder returns the part of a partition's path that one column's text makes.
func (s Spec) Folder(column, text string) string {
	if text == "" {
		text = DefaultPartition
	} else if s.URLEncode {
		text = escape(text)
	}
	if s.HiveStyle {
		return column + "=" + text
	}
	return text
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
