package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
)

const instant, earlier = "20260102030405678", "20260101000000000"

func u32(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }

func u64(n int) string { return u32(0) + u32(n) }

func entry(key int, value string) string { return u32(key) + u32(len(value)) + value }

// frame builds a block without the Writer.
func frame(t Type, content string, header ...string) string {
	body := u32(1) + u32(int(t)) + u32(len(header)) + strings.Join(header, "") + u64(len(content)) + content + u32(0)
	return "#HUDI#" + u64(len(body)+8) + body + u64(len(body)+14)
}

func dataBlock(t Type, content string) string {
	return frame(t, content, entry(0, instant), entry(2, "{}"))
}

func deleteBlock(datum string) string { return dataBlock(DeleteBlock, u32(3)+u32(len(datum))+datum) }

var (
	rollback   = frame(CommandBlock, "", entry(3, "0"), entry(1, earlier), entry(0, instant))
	twoRecords = dataBlock(AvroBlock, u32(3)+u32(2)+u32(3)+"one"+u32(4)+"four")
	// oneDelete has the content that Spark wrote for this key.
	oneDelete = dataBlock(DeleteBlock, "\x00\x00\x00\x03\x00\x00\x00\x18\x02\x02\x0eTXN-005\x02\x12region=eu\x04\x00\x00")
)

func scan(t testing.TB, file string) []Block {
	t.Helper()
	blocks, err := Blocks(strings.NewReader(file), int64(len(file)), "f.log")
	require.NoError(t, err)
	return blocks
}

func types(blocks []Block) []Type {
	var found []Type
	for _, b := range blocks {
		found = append(found, b.Type)
	}
	return found
}

// readAll returns every record and delete, or the first error.
func readAll(blocks []Block) (records []string, deletes []Delete, err error) {
	for _, b := range blocks {
		switch b.Type {
		case AvroBlock:
			err = b.Records(func(datum []byte) error {
				records = append(records, string(datum))
				return nil
			})
		case DeleteBlock:
			var more []Delete
			more, err = b.Deletes()
			deletes = append(deletes, more...)
		default:
			err = b.Damage
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return records, deletes, nil
}

func TestWriterBytes(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file, instant, "{}")
	require.NoError(t, w.Close())
	require.Zero(t, file.Len())
	require.NoError(t, errors.Join(w.Append([]byte("one")), w.Delete("TXN-005", "region=eu"), w.Append([]byte("four")), w.Close()))
	assert.Equal(t, twoRecords+oneDelete, file.String())
}

func TestHeaders(t *testing.T) {
	require.Len(t, rollback, 105)
	require.Equal(t, u64(91)+u64(97), rollback[6:14]+rollback[97:])
	blocks := scan(t, rollback+frame(ParquetBlock, "PAR1",
		entry(5, "positions"), entry(0, instant), entry(2, "{}"), entry(4, "1,2"), entry(7, "true")))
	require.Equal(t, []Type{CommandBlock, ParquetBlock}, types(blocks))
	assert.Equal(t, []string{instant, earlier}, []string{blocks[0].Instant, blocks[0].TargetInstant})
	b := blocks[1]
	assert.Equal(t, []any{int64(105), "{}", []string{"1", "2"}, true}, []any{b.Offset, b.Schema, b.CompactedInstants, b.Partial})
	content, err := io.ReadAll(b.Content())
	require.NoError(t, err)
	assert.Equal(t, "PAR1", string(content))
	assert.ErrorContains(t, b.Records(nil), "f.log: the block at byte 105 has the type Parquet, not Avro")
}

func TestRoundTrip(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var file bytes.Buffer
	w := NewWriter(&file, instant, "{}")
	w.blockSize = 4096
	var records []string
	var deletes []Delete
	for i := range 2000 {
		size := random.IntN(100)
		if i == 1000 {
			size = contentReadAhead
		}
		records = append(records, strings.Repeat(fmt.Sprint(i, magic), size)[:size])
		deletes = append(deletes, Delete{Key: fmt.Sprint("é", i), Partition: strings.Repeat("p", random.IntN(2))})
		require.NoError(t, errors.Join(w.Append([]byte(records[i])), w.Delete(deletes[i].Key, deletes[i].Partition)))
	}
	require.NoError(t, w.Close())
	blocks := scan(t, file.String())
	assert.Greater(t, len(blocks), 25)
	gotRecords, gotDeletes, err := readAll(blocks)
	require.NoError(t, err)
	assert.Equal(t, records, gotRecords)
	assert.Equal(t, deletes, gotDeletes)
}

func TestOrderingValues(t *testing.T) {
	for encoded, want := range map[string]any{
		"\x00":                                 nil,
		"\x02\x01":                             true,
		"\x04\x00":                             nil,
		"\x04\x05":                             int64(-3),
		"\x06\x00":                             int64(0),
		"\x08\x00\x00\xc0\x3f":                 1.5,
		"\x0a\x00\x00\x00\x00\x00\x00\x04\x40": 2.5,
		"\x0c\x02\xff":                         []byte{0xff},
		"\x0e\x02x":                            "x",
		"\x10\x00":                             int64(0),
		"\x12\x02\xfb":                         big.NewRat(-5, 1e15),
		"\x14\x02":                             int64(1),
		"\x16\x04":                             int64(2),
	} {
		_, deletes, err := readAll(scan(t, deleteBlock("\x02\x02\x02k\x00"+encoded+"\x00")))
		require.NoError(t, err)
		assert.Equal(t, []Delete{{Key: "k", Ordering: want}}, deletes)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{dataBlock(DeleteBlock, u32(1)), "Kryo"},
		{dataBlock(DeleteBlock, u32(2)), "Kryo"},
		{dataBlock(DeleteBlock, u32(4)), "content version 4"},
		{deleteBlock("\x02\x02\x02k\x00\x18"), "several fields"},
		{deleteBlock("\x02\x00\x00\x04\x00\x00"), "no key"},
		{deleteBlock("\x00\x00"), "follow its last value"},
		{dataBlock(AvroBlock, u32(1)), "content version 1"},
		{dataBlock(AvroBlock, u32(2)+u32(0)+u32(1)+"x"), "5 of its bytes"},
		{dataBlock(AvroBlock, u32(3)+u32(1)+u32(1<<30)), "cut short"},
		{dataBlock(9, ""), "unknown type 9"},
		{frame(AvroBlock, "", entry(0, instant)), "no schema"},
		{frame(DeleteBlock, ""), "no instant"},
		{frame(DeleteBlock, "", entry(0, "20x6")), "not an instant"},
		{frame(CommandBlock, "", entry(0, instant), entry(1, earlier), entry(3, "1")), "not a rollback"},
		{twoRecords + "rubbish", "what follows it"},
	} {
		_, _, err := readAll(scan(t, rollback+c[0]))
		require.ErrorContains(t, err, c[1])
		require.ErrorContains(t, err, "f.log: the block at byte 105 ")
		assert.Equal(t, failure.BadInput, failure.KindOf(err))
	}
}

func TestTornAtEveryOffset(t *testing.T) {
	instantEnd := strings.Index(twoRecords, instant) + len(instant)
	for cut := 1; cut < len(twoRecords); cut++ {
		blocks := scan(t, rollback+twoRecords[:cut])
		require.Equal(t, []Type{CommandBlock, Corrupt}, types(blocks), cut)
		require.EqualValues(t, len(rollback), blocks[1].Offset)
		require.Equal(t, cut >= instantEnd, blocks[1].Instant == instant, cut)

		blocks = scan(t, twoRecords[:cut]+oneDelete)
		require.Equal(t, []Type{Corrupt, DeleteBlock}, types(blocks), cut)
		require.EqualValues(t, cut, blocks[1].Offset)
	}
}

func TestResumesAfterAnyAmountOfRubbish(t *testing.T) {
	for size := 1; size < 1000; size++ {
		require.Equal(t, []Type{Corrupt, CommandBlock}, types(scan(t, strings.Repeat("#", size)+rollback)), size)
	}
}

// There is no checksum, so damage inside a value can go unseen. It must never lose an entry.
func TestDamageAtEveryOffset(t *testing.T) {
	file := twoRecords + rollback + oneDelete
	for offset := range len(file) {
		for _, mask := range []byte{0x01, 0x10, 0x80, 0xff} {
			damaged := []byte(file)
			damaged[offset] ^= mask
			records, deletes, err := readAll(scan(t, string(damaged)))
			if err != nil {
				require.Equal(t, failure.BadInput, failure.KindOf(err))
				continue
			}
			require.Equal(t, []int{2, 1}, []int{len(records), len(deletes)}, "byte %d ^ %#x", offset, mask)
		}
	}
}

// A meteredFile counts what is read from it, and fails from call number failAt on.
type meteredFile struct {
	*strings.Reader
	calls, failAt, total, largest int
}

var errDisk = errors.New("the disk failed")

func (f *meteredFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.calls++; f.failAt > 0 && f.calls >= f.failAt {
		return 0, errDisk
	}
	f.total, f.largest = f.total+len(p), max(f.largest, len(p))
	return f.Reader.ReadAt(p, offset)
}

func largeFile() string {
	return dataBlock(AvroBlock, u32(3)+u32(4000)+strings.Repeat(u32(1000)+strings.Repeat("x", 1000), 4000)) + oneDelete
}

func TestReadsAreBounded(t *testing.T) {
	f := &meteredFile{Reader: strings.NewReader(largeFile())}
	blocks, err := Blocks(f, f.Size(), "f.log")
	require.NoError(t, err)
	assert.LessOrEqual(t, f.total, 2*headerReadAhead)
	records, _, err := readAll(blocks)
	require.NoError(t, err)
	assert.Len(t, records, 4000)
	assert.LessOrEqual(t, f.largest, contentReadAhead)
	assert.Equal(t, errDisk, blocks[0].Records(func([]byte) error { return errDisk }))

	f = &meteredFile{Reader: strings.NewReader(strings.Repeat(magic, 20000))}
	_, err = Blocks(f, f.Size(), "f.log")
	require.NoError(t, err)
	assert.Less(t, f.total, 2*int(f.Size()))
}

func TestFailedReadIsNotDamage(t *testing.T) {
	file := largeFile()
	for failAt := 1; ; failAt++ {
		f := &meteredFile{Reader: strings.NewReader(file), failAt: failAt}
		blocks, err := Blocks(f, f.Size(), "f.log")
		if err == nil {
			_, _, err = readAll(blocks)
		}
		if f.calls < failAt {
			require.NoError(t, err)
			return
		}
		require.ErrorIs(t, err, errDisk)
		require.Empty(t, failure.KindOf(err))
	}
}

type failingWriter struct{ calls int }

func (w *failingWriter) Write([]byte) (int, error) {
	w.calls++
	return 0, errDisk
}

func TestNothingFollowsAFailedWrite(t *testing.T) {
	var file failingWriter
	w := NewWriter(&file, instant, "{}")
	w.blockSize = 1
	require.NoError(t, w.Append(nil))
	require.ErrorIs(t, w.Append(nil), errDisk)
	require.ErrorIs(t, w.Delete("k", ""), errDisk)
	require.ErrorIs(t, w.Close(), errDisk)
	assert.Equal(t, 1, file.calls)
}

func FuzzBlocks(f *testing.F) {
	f.Add(twoRecords + rollback + oneDelete)
	f.Add(twoRecords[:70] + oneDelete)
	f.Fuzz(func(t *testing.T, file string) {
		blocks := scan(t, file)
		require.Equal(t, file == "", len(blocks) == 0)
		require.True(t, slices.IsSortedFunc(blocks, func(a, b Block) int { return int(a.Offset - b.Offset) }))
		if _, _, err := readAll(blocks); err != nil {
			require.Equal(t, failure.BadInput, failure.KindOf(err))
		}
	})
}
