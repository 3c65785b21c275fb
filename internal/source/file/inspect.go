package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/csv"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
	"github.com/lakeferry/lakeferry/job"
)

// An inspected file is one whose header or footer has been read.
type inspected struct {
	// pieces are all the file's rows: one piece of text, or one for each row group.
	pieces []piece
	name   string
	// names are those of the file's own columns, which JSON does not declare.
	names  []string
	layout *csv.Layout
	// fields are Parquet's columns.
	fields []arrow.Field
	notes  []string
}

var formatsByExtension = map[string]string{
	".csv": job.FormatCSV, ".tsv": job.FormatCSV, ".txt": job.FormatCSV,
	".json": job.FormatJSON, ".jsonl": job.FormatJSON, ".ndjson": job.FormatJSON,
	".parquet": job.FormatParquet,
}

// extensions returns those that name a file's format and its compression, in lower case.
func extensions(name string) (format, compression string) {
	name = strings.ToLower(name)
	if last := path.Ext(name); last == gzipped || last == zstandard {
		return path.Ext(strings.TrimSuffix(name, last)), last
	}
	return path.Ext(name), ""
}

func (p *planner) chooseFormat(files []listed) (string, error) {
	if p.spec.Format != "" {
		return p.spec.Format, nil
	}
	var first string
	for _, f := range files {
		extension, _ := extensions(f.Name)
		format := formatsByExtension[extension]
		if format == "" {
			return "", failure.BadInput.Errorf("the name of %s does not show its format; "+
				"set source.file.format to csv, json or parquet, or leave the file out with a path like *.csv", p.display(f.Name))
		}
		if first = cmp.Or(first, format); format != first {
			return "", failure.BadInput.Errorf("%s is %s but %s is %s; choose one format with a path like *%s",
				p.display(files[0].Name), first, p.display(f.Name), format, extension)
		}
	}
	return first, nil
}

// inspect reads the header or footer of every file.
func (p *planner) inspect(ctx context.Context, files []listed) (err error) {
	if p.detail.Format, err = p.chooseFormat(files); err != nil {
		return err
	}
	p.files = make([]*inspected, len(files))
	err = p.each(ctx, len(files), func(ctx context.Context, i int) error {
		f := &inspected{name: files[i].Name}
		p.files[i] = f
		switch {
		case files[i].Size == 0:
			return nil
		case p.detail.Format == job.FormatParquet:
			return p.inspectParquet(ctx, f, files[i])
		}
		return p.inspectText(ctx, f, files[i])
	})
	if err != nil {
		return err
	}
	var notes, empty []string
	layouts := map[string]int{}
	for _, f := range p.files {
		if notes = append(notes, f.notes...); len(f.pieces) == 0 {
			empty = append(empty, p.display(f.name)+" holds no rows.")
		} else if f.layout != nil {
			key := fmt.Sprintf("%#v", *f.layout)
			if _, seen := layouts[key]; !seen {
				layouts[key] = len(p.detail.Layouts)
				p.detail.Layouts = append(p.detail.Layouts, f.layout)
			}
			f.pieces[0].Layout = layouts[key]
		}
	}
	p.note(notes, "headers")
	p.note(empty, "empty files")
	return nil
}

func (p *planner) inspectText(ctx context.Context, f *inspected, file listed) error {
	whole := piece{listed: file, End: file.Size, Line: 1}
	_, whole.Compression = extensions(file.Name)
	if p.detail.Format == job.FormatCSV {
		whole.Encoding = p.encoding
	}
	t, err := p.openStart(ctx, &whole)
	if err != nil {
		return err
	}
	defer t.Close()
	if p.detail.Format == job.FormatCSV {
		err = p.inspectCSV(t, f)
	} else {
		whole.FreeForm, err = jsonrow.Inspect(t.Window)
	}
	if errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	if rest, err := t.Peek(1); err != nil || len(rest) == 0 {
		return err
	}
	whole.Start, whole.Line = t.Offset(), t.Line()
	if whole.Bytes = file.Size; !whole.isStream() {
		whole.Bytes -= whole.Start
	}
	if whole.work = whole.Bytes; whole.Compression != "" {
		const usualRatio = 4
		whole.work *= usualRatio
	}
	f.pieces = []piece{whole}
	return nil
}

// inspectCSV returns io.EOF if the file has not even a header.
func (p *planner) inspectCSV(t *textFile, f *inspected) (err error) {
	extension, _ := extensions(f.name)
	hints := csv.Hints{
		Dialect:   p.dialect,
		NoHeader:  p.spec.CSV.Header != nil && !*p.spec.CSV.Header,
		SkipLines: p.spec.CSV.SkipLines,
		Names:     schema.Names(p.stated),
		Tabs:      extension == ".tsv",
	}
	if hints.NoHeader {
		for _, value := range p.folderValues(f.name) {
			hints.Names = slices.DeleteFunc(hints.Names, func(name string) bool { return schema.FoldName(name) == schema.FoldName(value.column) })
		}
	} else if p.stated == nil {
		hints.Names = schema.Names(p.request.Known)
	}
	if f.layout, f.notes, err = csv.Inspect(t.Window, hints); err != nil {
		return err
	}
	f.names = f.layout.Names
	header := nameSetOf(f.names)
	if p.stated != nil && !slices.ContainsFunc(p.stated, func(column arrow.Field) bool { return header.find(column.Name) >= 0 }) {
		return failure.BadInput.Errorf("the header of %s (%s) names no column of source.file.schema; "+
			"correct the schema, or set source.file.csv.header to false if the file has none", p.display(f.name), someOf(f.names))
	}
	return nil
}

// someOf lists the first few names.
func someOf(names []string) string {
	const shown = 8
	if len(names) > shown {
		return fmt.Sprintf("%.400s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return fmt.Sprintf("%.400s", strings.Join(names, ", "))
}
