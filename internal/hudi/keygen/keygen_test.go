package keygen

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/schema"
)

func batchOf(t *testing.T, ddl, rows string) arrow.RecordBatch {
	t.Helper()
	columns, err := schema.Parse(ddl)
	require.NoError(t, err)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(columns, nil), strings.NewReader(rows))
	require.NoError(t, err)
	return batch
}

const dirty = "(dirty)"

func pathsOf(spec Spec, batch arrow.RecordBatch) (paths []string) {
	p := Partitioner{Spec: spec}
	numbers, _ := p.Assign(nil, batch)
	for _, number := range numbers {
		if number < 0 {
			paths = append(paths, dirty)
		} else {
			paths = append(paths, p.Paths[number])
		}
	}
	return paths
}

func TestValuesAreSpelledAsInJava(t *testing.T) {
	for _, c := range []struct{ ddl, value, want string }{
		{"int", `-7`, "-7"},
		{"bigint", `9007199254740993`, "9007199254740993"},
		{"boolean", `true`, "true"},
		{"string", `" a "`, " a "},
		{"date", `"0099-01-02"`, "0099-01-02"},
		{"timestamp", `"1970-01-01T00:00:01.5Z"`, "1500000"},
		{"decimal(5,2)", `"1.5"`, "1.50"},
		{"decimal(5,2)", `"-0.05"`, "-0.05"},
		{"decimal(5,0)", `"120"`, "120"},
		{"decimal(10,6)", `"0"`, "0.000000"},
		{"decimal(10,8)", `"0"`, "0E-8"},
		{"decimal(10,8)", `"0.00000100"`, "0.00000100"},
		{"decimal(10,8)", `"-0.00000012"`, "-1.2E-7"},
		{"decimal(38,1)", `"-123456789012345678901234567890.5"`, "-123456789012345678901234567890.5"},
	} {
		assert.Equal(t, c.want, Spell(batchOf(t, "v "+c.ddl, `[{"v":`+c.value+`}]`).Column(0), 0), c.ddl)
	}
}

func TestKeys(t *testing.T) {
	batch := batchOf(t, "a string, b string", `[{"a":"1","b":"x:y"}, {"b":"x"}, {"a":"1","b":""}, {"a":""}, {"a":"1,b:2","b":"3"}, {"a":"__null__","b":"x"}]`)
	check := func(spec Spec, want ...string) {
		t.Helper()
		keys, faults := (&KeyBuilder{Spec: spec}).Keys(batch)
		got := make([]string, keys.Len())
		for i := range got {
			got[i] = keys.Value(i)
		}
		for _, fault := range faults {
			got[fault.Row] = dirty
		}
		assert.Equal(t, want, got)
	}
	check(Spec{Key: []int{0, 1}, NameKeyParts: true}, "a:1,b:x:y", "a:__null__,b:x", "a:1,b:__empty__", dirty, dirty, dirty)
	check(Spec{Key: []int{0}}, "1", dirty, "1", dirty, "1,b:2", "__null__")
	check(Spec{Key: []int{1}, NameKeyParts: true}, "b:x:y", "b:x", dirty, dirty, "b:3", "b:x")
}

func TestPartitionPaths(t *testing.T) {
	batch := batchOf(t, "City string, n int", `[{"City":"a b+é}","n":1}, {"City":"x/y=%\n","n":2}, {"City":""}, {"City":"..","n":1}, {"City":"__HIVE_DEFAULT_PARTITION__","n":1}]`)
	both := []int{0, 1}
	assert.Equal(t, []string{"City=a b+é}/n=1", "City=x%2Fy%3D%25%0A/n=2", "City=" + DefaultPartition + "/n=" + DefaultPartition, "City=../n=1", dirty},
		pathsOf(Spec{Partition: both, HiveStyle: true, URLEncode: true}, batch))
	assert.Equal(t, []string{"a b+é}/1", "x/y=%\n/2", DefaultPartition + "/" + DefaultPartition, dirty, dirty}, pathsOf(Spec{Partition: both}, batch))
	assert.Equal(t, []string{"a b+é}", dirty, DefaultPartition, dirty, dirty}, pathsOf(Spec{Partition: both[:1], Depth: 1}, batch))
	assert.Equal(t, []string{"", "", "", "", ""}, pathsOf(Spec{}, batch))
}

func TestCompareFollowsUTF16(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("19aé\uD7FF\uE000\uFFFD😀\U0010FFFF")
	word := func() []rune {
		runes := []rune("a long prefix")
		for range random.IntN(4) {
			runes = append(runes, letters[random.IntN(len(letters))])
		}
		return runes
	}
	for range 2000 {
		a, b := word(), word()
		require.Equal(t, slices.Compare(utf16.Encode(a), utf16.Encode(b)), max(-1, min(1, Compare(string(a), string(b)))), "%q %q", a, b)
	}
	var keys Range
	for _, key := range []string{"9", "10", "\uFFFD", "😀"} {
		keys.Add(key)
	}
	assert.Equal(t, Range{"10", "\uFFFD"}, keys)
	assert.True(t, keys.Overlaps(Range{"0", "10"}))
	assert.False(t, keys.Overlaps(Range{"0", "1"}))
}

func TestBuckets(t *testing.T) {
	single, double := Spec{Buckets: 256}, Spec{Buckets: 256, KeyNames: []string{"id", "name"}}
	assert.Equal(t, 80, single.Bucket("1"))
	assert.Equal(t, 77, single.Bucket("TXN-001"))
	assert.Equal(t, (31+31*0xD83D+0xDE00)%256, single.Bucket("😀"))
	assert.Equal(t, 16, double.Bucket("id:1,name:Alice"))
	assert.Equal(t, 31*80%256, double.Bucket("id:1,name:__null__"))
	double.BucketFields = []string{"id"}
	assert.Equal(t, single.Bucket("1,2"), double.Bucket("id:1,2,name:Alice"))
	double.BucketFields = []string{"name"}
	assert.Equal(t, 77, double.Bucket("id:1,name:TXN-001"))

	id := BucketFileID(77, "9f3c1a2b-2298-0")
	assert.Equal(t, "00000077-2298-0", id)
	bucket, numbered := BucketOfFileID(id)
	assert.True(t, numbered)
	assert.Equal(t, 77, bucket)
	for _, other := range []string{"9f3c1a2b-2298-0", "77"} {
		_, numbered = BucketOfFileID(other)
		assert.False(t, numbered, other)
	}
}

func TestTimePartitions(t *testing.T) {
	for _, c := range []struct {
		ddl, rows string
		format    TimeFormat
		want      []string
	}{
		{"bigint", `[{"t":1578283932000}, {}, {"t":9000000000000000000}]`, TimeFormat{Type: "EPOCHMILLISECONDS", Output: "yyyy-MM-dd hh", OutputZone: "GMT+8:00"},
			[]string{"2020-01-06 12", "1970-01-01 08", dirty}},
		{"int", `[{"t":-1}, {"t":0}]`, TimeFormat{Type: "UNIX_TIMESTAMP", Output: "YYYY/M/d"}, []string{"1969/12/31", "1970/1/1"}},
		{"int", `[{"t":0}]`, TimeFormat{Type: "SCALAR", Output: "yy MMM EEEE'T'hh.mm.ss.SS a ZZ", OutputZone: "GMT-0030"}, []string{"69 Dec WednesdayT11.30.00.00 PM -00:30"}},
		{"date", `[{"t":"2024-10-04"}, {}]`, TimeFormat{Type: "SCALAR", Unit: "DAYS", Output: "yyyyMMdd"}, []string{"20241004", "19700102"}},
		{"timestamp", `[{"t":"2024-01-01T18:29:59Z"}, {"t":"2024-01-01T18:30:00Z"}]`, TimeFormat{Type: "EPOCHMICROSECONDS", Output: "dd", OutputZone: "Asia/Kolkata"}, []string{"01", "02"}},
		{"string", `[{"t":"2020-04-01T13:01:33-0500"}, {"t":"04/01/2020"}, {"t":"soon"}, {}]`,
			TimeFormat{Type: "DATE_STRING", Input: "yyyy-MM-dd'T'HH:mm:ssZ, MM/dd/yyyy", InputZone: "GMT+1", Output: "yyyyMMddHH"},
			[]string{"2020040118", "2020033123", dirty, "1970010100"}},
	} {
		batch := batchOf(t, "t "+c.ddl, c.rows)
		require.NoError(t, c.format.Check(batch.Column(0).DataType()))
		assert.Equal(t, c.want, pathsOf(Spec{Partition: []int{0}, Timed: []int{0}, Time: c.format}, batch))
	}
}

func TestTimePartitionsHoldAcrossChangesOfOffset(t *testing.T) {
	zone, err := time.LoadLocation("Australia/Lord_Howe") // its clocks move by half an hour
	require.NoError(t, err)
	random, values := rand.New(rand.NewPCG(3, 4)), array.NewInt64Builder(memory.DefaultAllocator)
	var want []string
	for range 5000 {
		at := []int64{1712415600, 1728142200}[random.IntN(2)] + random.Int64N(40000) - 20000
		values.Append(at)
		want = append(want, time.Unix(at, 0).In(zone).Format("t=2006/01/02/15-0700"))
	}
	batch := array.NewRecordBatch(arrow.NewSchema([]arrow.Field{{Name: "t", Type: values.Type()}}, nil), []arrow.Array{values.NewArray()}, int64(len(want)))
	format := TimeFormat{Type: "UNIX_TIMESTAMP", Output: "yyyy/MM/dd/HHZ", OutputZone: zone.String()}
	assert.Equal(t, want, pathsOf(Spec{Partition: []int{0}, Timed: []int{0}, Time: format, HiveStyle: true}, batch))
}

func TestUnusableTimeFormats(t *testing.T) {
	for want, format := range map[string]TimeFormat{
		"output.dateformat":       {Type: "SCALAR"},
		"timestamp.type to DATE_": {Output: "yyyy"},
		"input.dateformat":        {Type: "DATE_STRING", Output: "yyyy"},
		"EPOCHMICROSECONDS":       {Type: "EPOCHMILLISECONDS", Output: "yyyy"},
		`"WEEKS"`:                 {Type: "SCALAR", Unit: "WEEKS", Output: "yyyy"},
		`"Mars"`:                  {Type: "SCALAR", Output: "yyyy", OutputZone: "Mars"},
		"the letter w":            {Type: "SCALAR", Output: "yyyy-ww"},
	} {
		assert.ErrorContains(t, format.Check(schema.Timestamp), want)
	}
}
