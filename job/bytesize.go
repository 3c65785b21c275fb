package job

import (
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// ByteSize is a number of bytes, written as 512MiB or 2GiB. MB and GB are powers of ten.
type ByteSize int64

// Units of [ByteSize].
const (
	KiB ByteSize = 1 << 10
	MiB ByteSize = 1 << 20
	GiB ByteSize = 1 << 30
)

// String returns the size exactly, in the largest unit that divides it.
func (s ByteSize) String() string {
	unit := "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if s == 0 || s%KiB != 0 {
			break
		}
		s, unit = s/KiB, larger
	}
	return strconv.FormatInt(int64(s), 10) + unit
}

// MarshalText returns the size as [ByteSize.String] does.
func (s ByteSize) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a size such as 512MiB, 1.5 GiB, 2GB or a plain number of bytes.
func (s *ByteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("%.80q is not a size; write it like 512MiB or 2GiB", text)
	}
	*s = ByteSize(size)
	return nil
}
