package hudi

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi/keygen"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/convert"
)

// clearedPartitions returns a test for the partition paths that the job replaces, or nil if it replaces none.
func (s *Sink) clearedPartitions(shape shape) (func(path string) bool, error) {
	const field = fieldPrefix + "clearPartitions"
	switch {
	case s.spec.Clear:
		return func(string) bool { return true }, nil
	case len(s.spec.ClearPartitions) == 0:
		return nil, nil
	case len(shape.Keys.Partition) == 0:
		return nil, failure.InField(field, "the table has no partitions; use clear: true to replace all its rows")
	}
	layout, err := shape.layout()
	if err != nil {
		return nil, err
	}
	paths, parents := map[string]bool{}, map[string]bool{}
	for _, entry := range s.spec.ClearPartitions {
		path, isParent, err := partitionPath(entry, shape.Keys, layout.Schema.Fields())
		if err != nil {
			return nil, failure.InField(field, "in %.200q, %v", entry, err)
		}
		paths[path], parents[path] = true, parents[path] || isParent
	}
	return func(path string) bool {
		for i := range len(path) {
			if path[i] == '/' && parents[path[:i]] {
				return true
			}
		}
		return paths[path]
	}, nil
}

// columnAndEquals finds where each column=value begins, so that a value may hold slashes and commas.
var columnAndEquals = regexp.MustCompile(`(?:^|[/,])\s*([^/,=\s]+)\s*=`)

// partitionPath spells an entry as the table's folders do. isParent says that partitions below it are meant too.
func partitionPath(entry string, keys keygen.Spec, columns []arrow.Field) (path string, isParent bool, err error) {
	names := namesAt(columns, keys.Partition)
	entry = strings.TrimSuffix(strings.TrimSpace(entry), "/")
	starts := columnAndEquals.FindAllStringSubmatchIndex(entry, -1)
	if len(starts) == 0 || starts[0][0] != 0 {
		return "", false, fmt.Errorf("a column's name is missing; write %s=VALUE", strings.Join(names, "=VALUE/"))
	}
	folders := make([]string, len(starts))
	for i, start := range starts {
		name, value := entry[start[2]:start[3]], entry[start[1]:]
		if i+1 < len(starts) {
			value = entry[start[1]:starts[i+1][0]]
		}
		column := schema.Find(columns, name)
		level := slices.Index(keys.Partition, column)
		switch {
		case level < 0:
			return "", false, fmt.Errorf("%s is not a partition column; those are %s", name, listNames(names))
		case level >= len(folders) || folders[level] != "":
			return "", false, fmt.Errorf("a column is skipped or named twice; name %s, or the first few of them", listNames(names))
		case value == keygen.DefaultPartition:
			value = ""
		case value != "" && !slices.Contains(keys.Timed, column):
			if value, err = respell(value, columns[column].Type); err != nil {
				return "", false, fmt.Errorf("the value of %s %w", name, err)
			}
		}
		folders[level] = keys.Folder(columns[column].Name, value)
	}
	// Of a time such as 2024/01/02, the first folders will do.
	isParent = len(folders) < len(names) || slices.Contains(keys.Timed, keys.Partition[len(folders)-1])
	return strings.Join(folders, "/"), isParent, nil
}

// respell returns a value as a column of its type spells it, so that month=01 finds the integer 1.
func respell(value string, t arrow.DataType) (string, error) {
	converter, err := convert.New(arrow.BinaryTypes.String, t, nil, nil)
	if err != nil {
		return "", err
	}
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	builder.Append(value)
	typed, faults := converter.Convert(builder.NewArray())
	if len(faults) > 0 {
		return "", errors.New(faults[0].Reason)
	}
	return keygen.Spell(typed, 0), nil
}
