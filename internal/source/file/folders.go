package file

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A folderValue is a column value that Spark or Hive kept only in a folder's name, as key=value.
type folderValue struct {
	column string
	// text is nil for NULL.
	text []byte
}

// folderValues returns the values in a file's folders: all those below the fixed part of the
// job's path, and those with which that part ends.
func (s *Source) folderValues(name string) []folderValue {
	if !strings.Contains(name, "=") {
		return nil
	}
	fixed, _ := cutPattern(path.Clean(s.spec.Path))
	var values []folderValue
	for folder := path.Dir(name); folder != path.Dir(folder); folder = path.Dir(folder) {
		key, text, found := strings.Cut(path.Base(folder), "=")
		if !found || key == "" {
			if len(folder) <= len(fixed) && fixed != "." {
				break
			}
			continue
		}
		value := folderValue{column: schema.CleanName(unescapeFolder(key))}
		if text != "__HIVE_DEFAULT_PARTITION__" && text != "" {
			value.text = []byte(unescapeFolder(text))
		}
		values = append(values, value)
	}
	slices.Reverse(values)
	return values
}

func unescapeFolder(text string) string {
	if unescaped, err := url.PathUnescape(text); err == nil && utf8.ValidString(unescaped) {
		return unescaped
	}
	return text
}

// A boundValue is a folder's value for the column with this index.
type boundValue struct {
	column int
	text   []byte
}

// bindFolders returns the values other than NULL that a file's folders have for some columns.
// Of two folders with one key, the inner counts.
func (s *Source) bindFolders(name string, columns []arrow.Field) []boundValue {
	var bound []boundValue
	for _, value := range s.folderValues(name) {
		column := schema.Find(columns, value.column)
		bound = slices.DeleteFunc(bound, func(outer boundValue) bool { return outer.column == column })
		if column >= 0 && value.text != nil {
			bound = append(bound, boundValue{column, value.text})
		}
	}
	return bound
}
