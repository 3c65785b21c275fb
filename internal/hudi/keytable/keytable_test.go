package keytable

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/zeebo/xxh3"
)

func TestTableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var table Table
	for _, keys := range []int{3, 5000, 100} {
		numbers := map[string]int{}
		for range 3 * keys {
			key := strings.Repeat(strconv.Itoa(random.IntN(keys)), random.IntN(3))
			want, known := numbers[key]
			if known {
				require.Equal(t, want, table.Find(key))
			} else {
				require.Equal(t, -1, table.Find(key))
				want, numbers[key] = len(numbers), len(numbers)
			}
			number, added := table.Add(key)
			require.Equal(t, want, number)
			require.Equal(t, !known, added)
		}
		require.Equal(t, len(numbers), table.Len())
		table.Reset()
	}
}

func TestKeysWithOneHashStayApart(t *testing.T) {
	seen := map[uint64]string{}
	for i := 0; ; i++ {
		key := strconv.Itoa(i)
		hash := xxh3.HashString(key) >> 32
		if twin, found := seen[hash]; found {
			var table Table
			table.Add(twin)
			require.Equal(t, -1, table.Find(key))
			table.Add(key)
			require.Equal(t, []int{0, 1}, []int{table.Find(twin), table.Find(key)})
			return
		}
		seen[hash] = key
	}
}
