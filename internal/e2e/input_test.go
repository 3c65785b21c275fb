package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

// numbered returns a header and n rows, with each row's number in place of %d.
func numbered(header, row string, n int) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range n {
		fmt.Fprintf(&text, row+"\n", i)
	}
	return text.String()
}

func TestInvalidJob(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", "id,amount\n1,2\n")
	for _, command := range []string{"run", "check"} {
		u.writeJob("paht: in.csv", keyedByID)
		u.start(command, "job.yaml").fails(2, "job.yaml:3:", `did you mean "path"?`)
		// These are found only by a step that has opened the source.
		u.writeJob("path: in.csv", "autoCreate: true, primaryKey: idd")
		u.start(command, "job.yaml").fails(2, "job.yaml:5: destination.hudi.primaryKey:", "idd")
		u.writeJob("path: in.csv, schema: id bigitn", keyedByID)
		u.start(command, "job.yaml").fails(2, "job.yaml:3: source.file.schema:", "bigitn")
	}
	assert.Empty(t, filesBelow(u.path("lake")))
}

func TestBadValueLeavesTheTableUnchanged(t *testing.T) {
	u := newUser(t)
	u.writeJob("path: in.csv, schema: 'id int, amount decimal(5,2)'", keyedByID)
	u.write("in.csv", "id,amount\n1,1.23\n")
	u.run()
	before := filesBelow(u.path("lake"))

	u.write("in.csv", "id,amount\n1,9.99\n2,1.234\n")
	failed := u.startRun()
	failed.fails(1, "in.csv", "line 3", "amount", "1.234")
	assert.Empty(t, failed.stdout.String())
	assert.Equal(t, before, filesBelow(u.path("lake")))
	assert.Empty(t, filesBelow(u.home))
}

func TestMissingFile(t *testing.T) {
	u := newUser(t)
	u.writeJob("path: absent.csv", keyedByID)
	u.startRun().fails(1, "absent.csv")
	u.writeJob("path: absent.csv, ifMissing: skip", keyedByID)
	assert.Contains(t, u.start("run", "job.yaml").exits(0).stdout.String(), "Nothing to commit")
	assert.Empty(t, filesBelow(u.path("lake")))
}

func TestMissingTable(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", "id\n1\n")
	u.writeJob("path: in.csv", "primaryKey: id")
	u.startRun().fails(1, u.path("lake"), "autoCreate")
	assert.NoDirExists(t, u.path("lake"))
}

func TestTruncatedGzip(t *testing.T) {
	u := newUser(t)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, numbered("id", "%d", 200_000))
	require.NoError(t, packer.Close())
	u.write("in.csv.gz", packed.String()[:packed.Len()*9/10])
	u.writeJob("path: in.csv.gz", keyedByID, "dirty: {max: 100}")
	u.startRun().fails(1, "in.csv.gz")
	assert.Empty(t, filesBelow(u.path("lake")))
}

func TestTruncatedParquet(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", "id\n1\n")
	u.writeJob("path: in.csv", keyedByID+", type: cow")
	u.run()
	written, err := filepath.Glob(u.path("lake/*.parquet"))
	require.NoError(t, err)
	require.Len(t, written, 1)
	whole := u.read("lake/" + filepath.Base(written[0]))

	u.write("in.parquet", whole[:len(whole)-100])
	u.writeJob("path: in.parquet", keyedByID)
	u.startRun().fails(1, "in.parquet")
}

func TestFullDisk(t *testing.T) {
	u := newUser(t)
	noise, text := make([]byte, 1000), bytes.NewBufferString("id,noise\n")
	random := rand.NewChaCha8([32]byte{})
	for id := range 20_000 {
		_, _ = random.Read(noise)
		fmt.Fprintf(text, "%d,x%x\n", id, noise)
	}
	u.write("in.csv", text.String())
	u.writeJob("path: in.csv", keyedByID, "resources: {parallelism: 1}")
	// A limit of 6 MiB on each file's size stands in for the disk.
	u.startProgram("/bin/sh", "-c", `ulimit -f 12288 && exec "$0" run job.yaml`, binary).fails(1, "the disk is full")
	assert.Empty(t, filesBelow(u.path("lake/.hoodie/.temp")))
}

func TestLargerPrecombineValueStays(t *testing.T) {
	for _, tableType := range []string{"cow", "mor"} {
		t.Run(tableType, func(t *testing.T) {
			u := newUser(t)
			u.writeJob("path: in.csv", keyedByID+", precombine: version, type: "+tableType)
			for _, rows := range []string{"1,10\n2,9\n3,10\n3,9", "1,5\n2,10", "1,9"} {
				u.write("in.csv", "id,version\n"+rows)
				u.run()
			}
			assert.Equal(t, []string{`{"id":1,"version":10}`, `{"id":2,"version":10}`, `{"id":3,"version":10}`}, u.rows("lake"))
		})
	}
}

func TestRowWithoutPrecombineValueIsDirty(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", "id,version\nann,1\nbob,\ncy,3\n")
	u.writeJob("path: in.csv", keyedByID+", precombine: version")
	u.startRun().fails(1, "line 3", "bob", "version")

	u.writeJob("path: in.csv", keyedByID+", precombine: version", "dirty: {max: 1}")
	result := u.run()
	assert.Equal(t, job.Counts{RowsRead: 3, RowsWritten: 2, RowsRejected: 1}, result.Counts)
	assert.Equal(t, []string{`{"id":"ann","version":1}`, `{"id":"cy","version":3}`}, u.rows("lake"))
	assert.Contains(t, result.DirtyRows, "lake/.hoodie/rejects/")
	assert.Contains(t, u.dirtyRows(result), "bob")
	assert.Contains(t, u.dirtyRows(result), "version")
}

func TestDecimalIsNeverRounded(t *testing.T) {
	u := newUser(t)
	u.write("in.csv", "id,amount\n1,1.234\n2,1.230\n")
	u.writeJob("path: in.csv, schema: 'id int, amount decimal(5,2)'", keyedByID, "dirty: {max: 1}")
	assert.Contains(t, u.dirtyRows(u.run()), "1.234")
	assert.Equal(t, []string{`{"id":2,"amount":1.23}`}, u.rows("lake"))
}

func TestLateValueThatContradictsTheInferredType(t *testing.T) {
	u := newUser(t)
	const n = 400_000
	text := numbered("id,code", "%d,12345678", n)
	u.write("in.csv", strings.Replace(text, "\n333333,12345678\n", "\n333333,007\n", 1))
	u.writeJob("path: in.csv", keyedByID)
	assert.Equal(t, job.Counts{RowsRead: n, RowsWritten: n}, u.run().Counts)
	rows := strings.Join(u.rows("lake"), "\n")
	assert.Equal(t, 1, strings.Count(rows, `{"id":333333,"code":"007"}`))
	assert.Equal(t, n-1, strings.Count(rows, `"code":"12345678"}`))
}

func TestQuotedLineBreaksSurviveSplits(t *testing.T) {
	u := newUser(t)
	// Nearly every byte is inside quotes, on a line that looks like a row.
	const n = 20_000
	note := strings.Repeat("77,looks like a row\n", 100)
	u.write("in.csv", numbered("id,note", `%d,"`+note+`"`, n))
	u.writeJob("path: in.csv", keyedByID, "resources: {parallelism: 4, memory: 4GiB}")
	require.Regexp(t, `in \d+ splits`, u.start("check", "job.yaml").exits(0).stdout.String())
	assert.Equal(t, job.Counts{RowsRead: n, RowsWritten: n}, u.run().Counts)
	assert.Equal(t, n, strings.Count(strings.Join(u.rows("lake"), ""), fmt.Sprintf(`"note":%q}`, note)))
}
