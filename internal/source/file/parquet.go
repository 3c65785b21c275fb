package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/scalar"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/parquet/read"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/convert"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// openParquet reads a footer. The caller closes the stored file.
func (s *Source) openParquet(ctx context.Context, name string) (*read.File, storage.File, error) {
	stored, err := s.open(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	parquet, err := read.Open(stored, stored.Size(), s.display(name))
	if _, compression := extensions(name); compression != "" && failure.KindOf(err) == failure.BadInput {
		err = failure.BadInput.Errorf("%s is not plain Parquet, which compresses its own pages; decompress it first", s.display(name))
	}
	if err != nil {
		return nil, nil, errors.Join(err, stored.Close())
	}
	return parquet, stored, nil
}

func (p *planner) inspectParquet(ctx context.Context, f *inspected, file listed) error {
	parquet, stored, err := p.openParquet(ctx, file.Name)
	if err != nil {
		return err
	}
	defer stored.Close()
	f.fields = parquet.Fields()
	names := nameSetOf(nil)
	for _, field := range f.fields {
		if earlier := names.find(field.Name); earlier >= 0 {
			return failure.BadInput.Errorf("%s has columns %q and %q, which count as one name; rename one",
				p.display(file.Name), f.fields[earlier].Name, field.Name)
		}
		names.add(schema.CleanName(field.Name))
	}
	f.names = names.names
	row := int64(1)
	for i, group := range parquet.RowGroups() {
		if group.Rows > 0 {
			f.pieces = append(f.pieces, piece{
				listed: file, Start: int64(i), End: int64(i + 1), Line: row, Bytes: group.Bytes, work: max(group.DecodedBytes, 1),
			})
		}
		row += group.Rows
	}
	return nil
}

// parquetTypes returns, by folded name, the type that holds what all files store in each column
// that is not known.
func (p *planner) parquetTypes(known *nameSet) (map[string]arrow.DataType, error) {
	types := map[string]arrow.DataType{}
	var notes []string
	for _, f := range p.files {
		for _, field := range f.fields {
			name := schema.FoldName(field.Name)
			earlier := cmp.Or(types[name], field.Type)
			if known.find(name) >= 0 {
				continue
			}
			if _, err := convert.Natural(field.Type); err != nil {
				return nil, failure.BadInput.Errorf("%s column %s: %w", p.display(f.name), field.Name, err)
			}
			if arrow.TypeEqual(earlier, field.Type) {
				types[name] = earlier
				continue
			}
			wide, ok := convert.Widen(earlier, field.Type)
			clash := fmt.Sprintf("%s has column %s as %s, but an earlier file has it as %s",
				p.display(f.name), field.Name, schema.TypeName(field.Type), schema.TypeName(earlier))
			if !ok {
				return nil, failure.BadInput.Errorf("%s; load them apart, or leave the column out of source.file.schema", clash)
			}
			if wide.ID() == arrow.STRING && earlier.ID() != arrow.NULL && field.Type.ID() != arrow.NULL {
				notes = append(notes, clash+", so it is loaded as a string.")
			}
			types[name] = wide
		}
	}
	p.note(notes, "types")
	for name, stored := range types {
		var err error
		if types[name], err = convert.Natural(stored); err != nil {
			return nil, failure.BadInput.Errorf("%s column %s: %w", p.display(p.spec.Path), name, err)
		}
	}
	return types, nil
}

// A parquetBinding turns the rows of one file into a plan's columns.
type parquetBinding struct {
	// wanted indexes the file's columns.
	wanted  []int
	folders []scalar.Scalar
	// joined is the wanted columns followed by those of the folders, as text.
	joined *arrow.Schema
	binder *convert.Binder
}

func (s *Source) bindParquet(name string, stored []arrow.Field, columns schema.Columns) (*parquetBinding, error) {
	b := &parquetBinding{}
	var fields []arrow.Field
	planned := nameSetOf(schema.Names(columns))
	for i, field := range stored {
		if planned.find(field.Name) >= 0 {
			b.wanted, fields = append(b.wanted, i), append(fields, field)
		}
	}
	if len(b.wanted) == 0 && s.stated != nil {
		return nil, failure.BadInput.Errorf("%s (%s) has no column of source.file.schema; correct the schema",
			s.display(name), someOf(schema.Names(stored)))
	}
	for _, value := range s.bindFolders(name, columns) {
		if column := columns[value.column].Name; schema.Find(stored, column) < 0 {
			b.folders = append(b.folders, scalar.NewStringScalar(string(value.text)))
			fields = append(fields, arrow.Field{Name: column, Type: arrow.BinaryTypes.String})
		}
	}
	var err error
	if b.binder, err = convert.NewCheckingBinder(fields, columns, s.times, s.zone); err != nil {
		return nil, failure.BadInput.Errorf("%s: %w", s.display(name), err)
	}
	b.joined = arrow.NewSchema(fields, nil)
	return b, nil
}

// checkParquet finds, before any row is read, a file whose types cannot become the columns'.
func (p *planner) checkParquet(columns schema.Columns) error {
	for _, f := range p.files {
		if f.fields != nil && len(f.pieces) > 0 {
			if _, err := p.bindParquet(f.name, f.fields, columns); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *parquetBinding) bind(stored arrow.RecordBatch, readFaults []schema.Fault) (arrow.RecordBatch, []schema.Fault, error) {
	if len(b.folders) > 0 {
		arrays := slices.Clone(stored.Columns())
		for _, value := range b.folders {
			repeated, err := scalar.MakeArrayFromScalar(value, int(stored.NumRows()), memory.DefaultAllocator)
			if err != nil {
				return nil, nil, err
			}
			arrays = append(arrays, repeated)
		}
		stored = array.NewRecordBatch(b.joined, arrays, stored.NumRows())
	}
	rows, faults := b.binder.Bind(stored)
	return rows, schema.FirstFaults(slices.Concat(readFaults, faults)), nil
}

func (r *reader) readParquet(ctx context.Context, p piece) error {
	parquet, stored, err := r.openParquet(ctx, p.Name)
	if err != nil {
		return err
	}
	defer stored.Close()
	binding, err := r.bindParquet(p.Name, parquet.Fields(), r.columns)
	if err != nil {
		return err
	}
	origin := parquetOrigin{name: r.display(p.Name), firstRow: p.Line}
	done := r.done
	for i, group := range parquet.RowGroups() {
		if int64(i) < p.Start || int64(i) >= p.End || group.Rows == 0 {
			continue
		}
		var rowsRead int64
		err := parquet.ReadWithFaults(ctx, i, binding.wanted, 0, func(stored arrow.RecordBatch, faults []schema.Fault) error {
			rows, faults, err := binding.bind(stored, faults)
			if err != nil {
				return err
			}
			rowsRead += rows.NumRows()
			share := float64(rowsRead) / float64(group.Rows)
			err = r.emit(source.Batch{Rows: rows, Faults: faults, Origin: origin, BytesDone: done + int64(share*float64(group.Bytes))})
			origin.firstRow += rows.NumRows()
			return err
		})
		if err != nil {
			return err
		}
		done += group.Bytes
	}
	return nil
}

type parquetOrigin struct {
	name     string
	firstRow int64
}

func (o parquetOrigin) Position(row int) string {
	return fmt.Sprintf("%s row %d", o.name, o.firstRow+int64(row))
}

func (o parquetOrigin) Text(int) string { return "" }
