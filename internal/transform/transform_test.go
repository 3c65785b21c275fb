package transform

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/job"
)

func columnsOf(t *testing.T, ddl string) []arrow.Field {
	t.Helper()
	if ddl == "" {
		return nil
	}
	columns, err := schema.Parse(ddl)
	require.NoError(t, err)
	return columns
}

func batchOf(t *testing.T, ddl, rows string) arrow.RecordBatch {
	t.Helper()
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(columnsOf(t, ddl), nil), strings.NewReader(rows))
	require.NoError(t, err)
	return batch
}

func assertRows(t *testing.T, want string, batch arrow.RecordBatch) {
	t.Helper()
	got, err := json.Marshal(batch)
	require.NoError(t, err)
	assert.JSONEq(t, want, string(got))
}

func TestLineBreaksGoAtEveryDepth(t *testing.T) {
	const rows = `[{"s":"skipped\n","n":null}, {"s":"a\r\nb\n\rc\r","n":{"l":["\n",null],"m":[{"key":"k\n","value":"v\r"}]}}, {"s":"\nd","n":null}, {"s":null,"n":null}]`
	batch := batchOf(t, "s string, n struct<l: array<string>, m: map<string,string>>", rows).NewSlice(1, 4)
	const want = `[{"s":"a_b__c_","n":{"l":["_",null],"m":[{"key":"k_","value":"v_"}]}}, {"s":"_d","n":null}, {"s":null,"n":null}]`
	for _, newline := range []job.Newline{{Mode: job.NewlineDelete}, {Mode: job.NewlineReplace, With: "<br>"}} {
		got, faults, err := Transform{Newline: newline}.Apply(batch)
		require.NoError(t, err)
		assert.Empty(t, faults)
		assertRows(t, strings.ReplaceAll(want, "_", newline.With), got)
	}
}

func TestTextWithoutLineBreaksIsNotCopied(t *testing.T) {
	batch := batchOf(t, "l array<string>, b binary", `[{"l":["a"],"b":"Cg=="}]`)
	got, _, err := Transform{Newline: job.Newline{Mode: job.NewlineDelete}}.Apply(batch)
	require.NoError(t, err)
	assert.Same(t, batch.Column(0), got.Column(0))
	assert.Same(t, batch.Column(1), got.Column(1))
}

func TestMapKeysThatBecomeEqualAreDirty(t *testing.T) {
	batch := batchOf(t, "l array<map<string,int>>", `[{"l":[[{"key":"a\n"}],[{"key":"a"}]]}, {"l":[[{"key":"a\n"},{"key":"a"}]]}]`)
	_, faults, err := Transform{Newline: job.Newline{Mode: job.NewlineDelete}}.Apply(batch)
	require.NoError(t, err)
	require.Len(t, faults, 1)
	assert.Equal(t, 1, faults[0].Row)
}

func TestAReplacementCannotExhaustMemory(t *testing.T) {
	batch := batchOf(t, "s string", `[{"s":"`+strings.Repeat(`\n`, 10_000)+`"}]`)
	_, _, err := Transform{Newline: job.Newline{Mode: job.NewlineReplace, With: strings.Repeat("x", 100_000)}}.Apply(batch)
	assert.ErrorContains(t, err, "newline.with")
}

func TestAddedColumns(t *testing.T) {
	now := time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC)
	for _, c := range []struct{ source, known, want, problem string }{
		{source: "id int", want: `[{"id":1,"at":"2024-01-02T03:04:05Z"}]`},
		{source: "AT string, id int", known: "id int, At timestamp", want: `[{"id":1,"At":"2024-01-02T03:04:05Z"}]`},
		{source: "id int", known: "at timestamp, _hoodie_is_deleted boolean", want: `[{"id":1,"at":"2024-01-02T03:04:05Z","_hoodie_is_deleted":false}]`},
		{source: "id int, AT timestamp", problem: "the source has a column"},
		{source: "id int", known: "id int", problem: "the table has no column"},
		{source: "id int", known: "at date", problem: "name a timestamp column"},
	} {
		transform, err := New(job.Job{ImportTimeField: "at"}, columnsOf(t, c.source), columnsOf(t, c.known), now)
		if c.problem != "" {
			assert.ErrorContains(t, err, c.problem)
			continue
		}
		require.NoError(t, err)
		got, _, err := transform.Apply(batchOf(t, c.source, `[{"id":1}]`))
		require.NoError(t, err)
		assertRows(t, c.want, got)
	}
}
