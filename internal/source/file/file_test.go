package file

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/job"
)

type files = map[string]string

// A load is one run of the source over some files.
type load struct {
	files files
	// spec reads the whole folder unless it has a path.
	spec     job.File
	known    string
	thorough bool
	sizes    sizes
}

// loaded is what a load gave. Rows are JSON arrays, and no text names the folder.
type loaded struct {
	columns, notes                 string
	rows, positions, texts, faults []string
	gaps                           []source.Gap
	splits                         int
}

func (l load) open(t testing.TB) (s *Source, folder string) {
	folder, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for name, content := range l.files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o777))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o666))
	}
	l.spec.Path = cmp.Or(l.spec.Path, ".")
	s, err = New(storage.Local(folder), l.spec, time.UTC)
	require.NoError(t, err)
	s.sizes = cmp.Or(l.sizes, s.sizes)
	return s, folder
}

// plan returns the plan as a later step gets it, through JSON.
func (l load) plan(t testing.TB, s *Source) (plan source.Plan, err error) {
	var known schema.Columns
	require.NoError(t, known.UnmarshalText([]byte(l.known)))
	made, err := s.Plan(t.Context(), source.Request{Known: known, Thorough: l.thorough, Parallelism: 2, MaxSplits: 50})
	if err != nil {
		return plan, err
	}
	stored, err := json.Marshal(made)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(stored, &plan))
	require.LessOrEqual(t, len(plan.Splits), 50)
	return plan, nil
}

func (l load) try(t testing.TB) (got loaded, err error) {
	s, folder := l.open(t)
	short := strings.NewReplacer(folder+"/", "").Replace
	plan, err := l.plan(t, s)
	got = loaded{columns: plan.Columns.String(), notes: short(strings.Join(plan.Notes, "\n")), splits: len(plan.Splits)}
	for _, gap := range plan.Gaps {
		got.gaps = append(got.gaps, source.Gap{Column: gap.Column, Where: short(gap.Where)})
	}
	for i := 0; i < len(plan.Splits) && err == nil; i++ {
		var done int64
		err = s.Read(t.Context(), plan, plan.Splits[i], func(batch source.Batch) error {
			require.True(t, done <= batch.BytesDone && batch.BytesDone <= plan.Splits[i].Bytes)
			done = batch.BytesDone
			for row := range int(batch.Rows.NumRows()) {
				var values []any
				for _, column := range batch.Rows.Columns() {
					values = append(values, column.GetOneForMarshal(row))
				}
				text, err := json.Marshal(values)
				require.NoError(t, err)
				got.rows, got.texts = append(got.rows, string(text)), append(got.texts, batch.Origin.Text(row))
				got.positions = append(got.positions, short(batch.Origin.Position(row)))
			}
			for _, f := range batch.Faults {
				got.faults = append(got.faults, fmt.Sprintf("%s|%s|%s|%s", short(batch.Origin.Position(f.Row)), f.Column, f.Value, f.Reason))
			}
			return nil
		})
	}
	return got, err
}

func (l load) run(t testing.TB) loaded {
	t.Helper()
	got, err := l.try(t)
	require.NoError(t, err)
	return got
}

func (l load) isRefused(t *testing.T, text string) {
	t.Helper()
	_, err := l.try(t)
	require.ErrorContains(t, err, text)
	assert.Equal(t, failure.BadInput, failure.KindOf(err))
}

// assertFaults compares the start of each fault.
func assertFaults(t *testing.T, got loaded, want ...string) {
	t.Helper()
	require.Len(t, got.faults, len(want), got.faults)
	for i := range want {
		assert.True(t, strings.HasPrefix(got.faults[i], want[i]), "%s\ndoes not start with\n%s", got.faults[i], want[i])
	}
}

// tiny makes small files behave like large ones.
var tiny = sizes{usualSplit: 200, minSplit: 10, sample: 100}

func compress(t testing.TB, extension, content string) string {
	var packed bytes.Buffer
	var writer io.WriteCloser = gzip.NewWriter(&packed)
	var err error
	if extension == zstandard {
		writer, err = zstd.NewWriter(&packed)
		require.NoError(t, err)
	}
	_, err = io.WriteString(writer, content)
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	return packed.String()
}

func TestInvalidSpecNamesItsField(t *testing.T) {
	for field, spec := range map[string]job.File{
		"schema":        {Schema: "id bigin"},
		"timeFormats":   {TimeFormats: []string{"YYYY-MM-dd"}},
		"csv.encoding":  {CSV: job.CSV{Encoding: "klingon"}},
		"csv.quote":     {CSV: job.CSV{Quote: new("''")}},
		"csv.escape":    {CSV: job.CSV{Quote: new(""), Escape: `\`}},
		"csv.delimiter": {CSV: job.CSV{Delimiter: `"`}},
	} {
		_, err := New(storage.Local("."), spec, time.UTC)
		assert.ErrorContains(t, err, "source.file."+field+": ")
		assert.Equal(t, failure.InvalidJob, failure.KindOf(err))
	}
}

func TestPaths(t *testing.T) {
	all := files{}
	for _, name := range []string{
		"in/b.csv", "in/a.CSV", "in/a/z.csv", "in/a/deep/y.csv", "in/_SUCCESS", "in/.b.csv.crc", "in/_temporary/x.csv",
		"odd/[1].csv", "odd/1.csv", "odd [x]/c.csv",
	} {
		all[name] = "name\n" + name
	}
	for path, want := range map[string]string{
		"in":                  "in/a.CSV in/a/deep/y.csv in/a/z.csv in/b.csv",
		"in/a/../b.csv":       "in/b.csv",
		"in/*.csv":            "in/b.csv",
		"i?/*/*.csv":          "in/a/z.csv",
		"in/**/[by].csv":      "in/a/deep/y.csv in/b.csv",
		"in/a*":               "in/a.CSV in/a/deep/y.csv in/a/z.csv",
		"in/_temporary/*.csv": "in/_temporary/x.csv",
		"odd/[1].csv":         "odd/[1].csv",
		"odd [x]/*.csv":       "odd [x]/c.csv",
	} {
		got := load{files: all, spec: job.File{Path: path}}.run(t)
		assert.Equal(t, want, strings.NewReplacer(`["`, "", `"]`, "").Replace(strings.Join(got.rows, " ")), path)
		assert.Equal(t, 1, got.splits, "small files share a split")
	}
}

func TestLinkBackToFolderIsReadOnce(t *testing.T) {
	s, folder := load{files: files{"a.csv": "id\n1"}}.open(t)
	require.NoError(t, os.Symlink(folder, filepath.Join(folder, "loop")))
	found, err := s.list(t.Context())
	require.NoError(t, err)
	assert.Len(t, found, 1)
}

func TestMissingAndEmpty(t *testing.T) {
	for path, problem := range map[string]string{"no.csv": "no.csv does not exist", "no/*.csv": "matches no files", "out": "holds no files"} {
		l := load{files: files{"out/_SUCCESS": ""}, spec: job.File{Path: path}}
		l.isRefused(t, problem)
		l.spec.IfMissing = job.IfMissingSkip
		got := l.run(t)
		assert.Zero(t, got.splits)
		assert.Contains(t, got.notes, problem)
	}
	for name, content := range (files{"a.csv": "", "b.csv": "id,name\n", "c.json": " \n", "f.json": "[ ]\n", "d.parquet": "", "e.csv.gz": compress(t, gzipped, "")}) {
		got := load{files: files{name: content}}.run(t)
		assert.Zero(t, got.splits)
		assert.Equal(t, name+" holds no rows.", got.notes)
	}
}

func TestFormat(t *testing.T) {
	load{files: files{"a.dat": "id\n1"}}.isRefused(t, "set source.file.format")
	load{files: files{"a.csv": "id\n1", "b.json": "{}"}}.isRefused(t, "b.json is json")
	assert.Equal(t, []string{"[1]"}, load{files: files{"a.csv": `{"id":1}`}, spec: job.File{Format: job.FormatJSON}}.run(t).rows)
}

func TestCompression(t *testing.T) {
	var content strings.Builder
	content.WriteString("\ufeffid\n")
	for i := range 9000 {
		fmt.Fprintln(&content, i)
	}
	for _, extension := range []string{gzipped, zstandard} {
		packed := compress(t, extension, content.String())
		for _, name := range []string{"a.csv" + strings.ToUpper(extension), "a.csv"} {
			got := load{files: files{name: packed}, sizes: tiny}.run(t)
			require.Len(t, got.rows, 9000)
			assert.Equal(t, []any{"id bigint", 1, "[8999]", name + " line 9001"}, []any{got.columns, got.splits, got.rows[8999], got.positions[8999]})
		}
		for _, length := range []int{1, 5, len(packed) / 2, len(packed) - 1} {
			load{files: files{"a.csv" + extension: packed[:length]}}.isRefused(t, "a.csv"+extension+" is cut short")
		}
		damaged := packed[:len(packed)-2] + "??"
		load{files: files{"a.csv" + extension: damaged}}.isRefused(t, "cannot be decompressed")
	}
}

func TestFilesBindByTheirOwnHeaders(t *testing.T) {
	got := load{files: files{"a.csv": "id,Name\n1,x", "b.csv": "NAME;extra;ID\ny;true;2", "c.csv": "id\n"}, known: "ID int, unused date"}.run(t)
	assert.Equal(t, "ID int, Name string, extra boolean", got.columns)
	assert.Equal(t, []string{`[1,"x",null]`, `[2,"y",true]`}, got.rows)
	assert.Equal(t, []source.Gap{{Column: "extra", Where: "a.csv"}}, got.gaps)
}

func TestFolderNamesAreColumns(t *testing.T) {
	for extension, content := range (files{".csv": "id\n1", ".json": `{"id":1}`, ".parquet": parquetFile(t, "id bigint", `[{"id":1}]`)}) {
		l := load{files: files{
			"v=1/out/day=2024-01-31/city=S%C3%A3o%2FP/a" + extension:               content,
			"v=1/out/day=2024-02-01/city=__HIVE_DEFAULT_PARTITION__/a" + extension: content,
		}, spec: job.File{Path: "v=1/out"}}
		got := l.run(t)
		assert.Equal(t, "id bigint, day date, city string", got.columns)
		assert.Equal(t, []string{`[1,"2024-01-31","São/P"]`, `[1,"2024-02-01",null]`}, got.rows)
		assert.Empty(t, got.gaps)

		l.spec = job.File{Path: "v=1/out/day=2024-01-31", Schema: "id int, day int"}
		got = l.run(t)
		assert.Contains(t, got.notes, "left out: city")
		require.Len(t, got.faults, 1)
		assert.Contains(t, got.faults[0], "|day|2024-01-31|")
	}
}

func TestChangedFile(t *testing.T) {
	l := load{files: files{"a.csv": "id\n1\n"}}
	s, folder := l.open(t)
	plan, err := l.plan(t, s)
	require.NoError(t, err)
	before, err := s.Fingerprint(t.Context())
	require.NoError(t, err)
	again, _ := s.Fingerprint(t.Context())
	assert.Equal(t, before, again)

	touch := func(source.Batch) error {
		return os.Chtimes(filepath.Join(folder, "a.csv"), time.Time{}, time.Unix(1, 0))
	}
	assert.Equal(t, failure.StartOver, failure.KindOf(s.Read(t.Context(), plan, plan.Splits[0], touch)), "during the read")
	assert.Equal(t, failure.StartOver, failure.KindOf(s.Read(t.Context(), plan, plan.Splits[0], nil)), "before the read")
	after, err := s.Fingerprint(t.Context())
	require.NoError(t, err)
	assert.NotEqual(t, before, after)
}

func TestReadStops(t *testing.T) {
	l := load{files: files{"a.csv": "id\n" + strings.Repeat("1\n", 100_000)}}
	s, _ := l.open(t)
	plan, err := l.plan(t, s)
	require.NoError(t, err)
	assert.ErrorIs(t, s.Read(t.Context(), plan, plan.Splits[0], func(source.Batch) error { return io.EOF }), io.EOF)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	assert.ErrorIs(t, s.Read(ctx, plan, plan.Splits[0], func(source.Batch) error { cancel(); return nil }), context.Canceled)
}

func TestSplitSize(t *testing.T) {
	for _, c := range []struct{ mebibytes, parallelism, splits int }{
		{1, 2, 1}, {9, 2, 2}, {13, 2, 2}, {100, 2, 4}, {700, 2, 12}, {700, 8, 16}, {1 << 20, 4, 512},
	} {
		p := planner{Source: &Source{sizes: defaultSizes}, request: source.Request{Parallelism: c.parallelism, MaxSplits: 512}}
		total := int64(c.mebibytes) << 20
		assert.EqualValues(t, c.splits, divideUp(total, p.splitSize(total)), c)
	}
}

func TestRowSizeLimit(t *testing.T) {
	large := strings.Repeat("x", 5<<20)
	l := load{files: files{"a.csv": "id,v\n1,a\n2,\"" + large + "\"\n3,b\n"}}
	assert.Equal(t, []string{`[1,"a"]`, `[2,"` + large + `"]`, `[3,"b"]`}, l.run(t).rows)

	huge := strings.Repeat("x", schema.MaxRowBytes)
	load{files: files{"a.csv": "id,v\n1,a\n2," + huge + "\n"}}.isRefused(t, "a.csv line 3 starts a row of more than 32 MiB")
	load{files: files{"a.json": "{\"v\":1}\n{\"v\":\"" + huge + "\"}"}}.isRefused(t, "a.json line 2 starts a row of more than 32 MiB")
}
