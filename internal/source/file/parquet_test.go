package file

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/job"
)

// parquetFile has Arrow's writer make a row group of each JSON array.
func parquetFile(t *testing.T, ddl string, groups ...string) string {
	columns, err := schema.Parse(ddl)
	require.NoError(t, err)
	var content bytes.Buffer
	writer, err := pqarrow.NewFileWriter(arrow.NewSchema(columns, nil), &content, nil, pqarrow.DefaultWriterProps())
	require.NoError(t, err)
	for _, group := range groups {
		rows, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(columns, nil), strings.NewReader(group))
		require.NoError(t, err)
		require.NoError(t, writer.Write(rows))
	}
	require.NoError(t, writer.Close())
	return content.String()
}

func TestParquetFilesAreUnited(t *testing.T) {
	got := load{files: files{
		"a.parquet": parquetFile(t, "id int, at struct<x:int>", `[{"id":1,"at":{"x":5}}]`),
		"b.parquet": parquetFile(t, "tags array<string>, AT struct<y:string>, ID bigint", `[{"ID":5000000000,"tags":["t"],"AT":{"y":"z"}}]`),
	}}.run(t)
	assert.Equal(t, "id bigint, at struct<x:int,y:string>, tags array<string>", got.columns)
	assert.Equal(t, []string{`[1,{"x":5,"y":null},null]`, `[5000000000,{"x":null,"y":"z"},["t"]]`}, got.rows)
	assert.Equal(t, []source.Gap{{Column: "tags", Where: "a.parquet"}}, got.gaps)
}

func TestParquetSplitsByRowGroupAndConverts(t *testing.T) {
	content := parquetFile(t, "amount decimal(9,3), other int", `[{"amount":"1.230"},{"amount":"2"}]`, `[{"amount":"3"},{"amount":"1.234"}]`)
	for splits, sizes := range map[int]sizes{1: defaultSizes, 2: tiny} {
		got := load{files: files{"a.parquet": content}, spec: job.File{Schema: "amount decimal(5,2)"}, sizes: sizes}.run(t)
		assert.Equal(t, splits, got.splits)
		assert.Equal(t, []string{`["1.23"]`, `["2"]`, `["3"]`, `[null]`}, got.rows)
		assertFaults(t, got, "a.parquet row 4|amount|1.234|")
	}
}

func TestParquetErrors(t *testing.T) {
	content := parquetFile(t, "id int", `[{"id":1}]`)
	load{files: files{"a.parquet": content[:len(content)/2]}}.isRefused(t, "a.parquet")
	load{files: files{"a.parquet.gz": compress(t, gzipped, content)}}.isRefused(t, "decompress it first")
	load{files: files{"a.parquet": content}, known: "id array<int>"}.isRefused(t, "a.parquet: ")
	load{files: files{"a.parquet": content}, spec: job.File{Schema: "key int"}}.isRefused(t, "has no column of source.file.schema")
	load{files: files{"a.parquet": content, "b.parquet": parquetFile(t, "id array<int>", `[{"id":[1]}]`)}}.
		isRefused(t, "b.parquet has column id as array<int>, but an earlier file has it as int")
}
