package bloom

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
)

func pack(keys []string) (data []byte, offsets []int32) {
	data, offsets = []byte("before"), []int32{6}
	for _, key := range keys {
		data = append(data, key...)
		offsets = append(offsets, int32(len(data)))
	}
	return data, offsets
}

func hash(keys ...string) []Hashes {
	data, offsets := pack(keys)
	return HashKeys(nil, data, offsets)
}

func orderKeys(first, count int) []string {
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprintf("l_orderkey:%d,l_linenumber:%d", 1_000_000+(first+i)/4, (first+i)%4)
	}
	return keys
}

func TestHashesOfHudi(t *testing.T) {
	hashes := hash("1", "10", "abc", "é")
	for i, want := range []int32{1228156847, -415668642, 1775488903, -384040333} {
		assert.Equal(t, want, int32(hashes[i][0]))
	}
	size := newModulus(2587966)
	for probe, want := range []uint64{1460963, 105785, 1189081} {
		assert.Equal(t, want, size.bit(hashes[0][probe]))
	}
}

func TestGroupsHashLikeSingleKeys(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		keys, want := make([]string, random.IntN(20)), []Hashes{{7}}
		longest := []int{5, 40, 4*maxWords + 20}[random.IntN(3)]
		for i := range keys {
			key := make([]byte, random.IntN(longest))
			for j := range key {
				key[j] = byte(random.Uint32())
			}
			keys[i], want = string(key), append(want, hashKey(key))
		}
		data, offsets := pack(keys)
		require.Equal(t, want, HashKeys([]Hashes{{7}}, data, offsets))
	}
	assert.Empty(t, HashKeys(nil, nil, nil))
}

func TestBitIsJavasRemainder(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	for range 2000 {
		for _, divisor := range []int32{1, 2, math.MaxInt32, 1 + random.Int32N(math.MaxInt32)>>random.IntN(31)} {
			for _, h := range []int32{0, -1, math.MinInt32, math.MaxInt32, int32(random.Uint32())} {
				require.EqualValues(t, max(h%divisor, -(h%divisor)), newModulus(uint32(divisor)).bit(uint32(h)))
			}
		}
	}
}

func TestFilterSurvivesEncoding(t *testing.T) {
	present := hash(orderKeys(0, 20000)...)
	built := New(len(present))
	built.Add(present[:5])
	built.Add(present[5:])
	f, err := Decode(built.Encode(), TypeCode)
	require.NoError(t, err)
	assert.Equal(t, built, f)
	for _, key := range present {
		require.True(t, f.MayContain(key))
	}
	passed := 0
	for _, key := range hash(orderKeys(20000, 100000)...) {
		if f.MayContain(key) {
			passed++
		}
	}
	assert.InDelta(t, 108, passed, 40, "absent keys that pass")
}

func encode(data string) string { return base64.StdEncoding.EncodeToString([]byte(data)) }

func header(probes, size byte) string {
	return string([]byte{0xff, 0xff, 0xff, 0xff, 0, 0, 0, probes, 1, 0, 0, 0, size})
}

func dynamic(header string, keysInLastRow byte, rows ...string) string {
	data := header + string([]byte{0, 0, 0, 1, 0, 0, 0, keysInLastRow, 0, 0, 0, byte(len(rows))})
	for _, row := range rows {
		data += header + row
	}
	return data
}

func TestEncodedBytes(t *testing.T) {
	f := New(0)
	assert.Equal(t, encode(dynamic(header(4, 20), 0, "\x00\x00\x00")), f.Encode())
	f.Add([]Hashes{{0, 29, 19, math.MaxUint32}})
	assert.Equal(t, encode(dynamic(header(4, 20), 1, "\x03\x02\x08")), f.Encode())
}

func TestOtherWritersFilters(t *testing.T) {
	for _, typeCode := range []string{"", "SIMPLE"} {
		f, err := Decode(encode(header(2, 8)+"\x03"), typeCode)
		require.NoError(t, err)
		assert.True(t, f.MayContain(Hashes{0, 1, 2, 3}), "only two probes count")
		assert.False(t, f.MayContain(Hashes{0, 2, 0, 0}))
	}
	f, err := Decode(encode(dynamic(header(30, 8), 1, "\x0f", "\xf0")), TypeCode)
	require.NoError(t, err)
	assert.True(t, f.MayContain(Hashes{0, 1, 2, 3}))
	assert.True(t, f.MayContain(Hashes{4, 5, 6, 7}))
	assert.False(t, f.MayContain(Hashes{0, 1, 2, 7}), "one row must hold every bit")
	assert.Panics(t, func() { f.Add(hash("1")) })
}

func TestDecodeRefusesDamage(t *testing.T) {
	whole := dynamic(header(4, 9), 1, "ab", "cd")
	cases := [][2]string{
		{encode(whole), "DYNAMIC_V1"},
		{encode(whole), "SIMPLE"},
		{"not base64", ""},
		{encode(whole + "x"), TypeCode},
		{encode(whole[:8] + "\x00" + whole[9:]), TypeCode},
		{encode(dynamic(header(4, 9), 0)), TypeCode},
		{encode(header(0, 8) + "x"), ""},
		{encode(header(4, 0)), ""},
	}
	for cut := range len(whole) {
		cases = append(cases, [2]string{encode(whole[:cut]), TypeCode})
	}
	for _, c := range cases {
		_, err := Decode(c[0], c[1])
		assert.Equal(t, failure.BadInput, failure.KindOf(err), c)
	}
}

func BenchmarkKey(b *testing.B) {
	const count = 8192
	data, offsets := pack(orderKeys(0, count))
	hashes, f := HashKeys(nil, data, offsets), New(1_000_000)
	b.Run("hash", func(b *testing.B) {
		for i := 0; i < b.N; i += count {
			hashes = HashKeys(hashes[:0], data, offsets)
		}
	})
	b.Run("add", func(b *testing.B) {
		for i := 0; i < b.N; i += count {
			f.Add(hashes)
		}
	})
}
