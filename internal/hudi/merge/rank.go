package merge

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
)

// A Rank is a precombine value in a form that compares alike for every type.
// In a table without a precombine column, every row has the zero Rank.
type Rank struct {
	high int64
	low  uint64
	text string
}

var nullRank = Rank{high: math.MinInt64}

// Above reports whether r is the larger value. NULL is below every other.
func (r Rank) Above(other Rank) bool {
	return cmp.Or(cmp.Compare(r.high, other.high), cmp.Compare(r.low, other.low), strings.Compare(r.text, other.text)) > 0
}

// Clone returns a rank that outlives the batch it came from.
func (r Rank) Clone() Rank {
	r.text = strings.Clone(r.text)
	return r
}

// Append adds the rank to a record of bytes.
func (r Rank) Append(dst []byte) []byte {
	dst = binary.AppendVarint(binary.AppendVarint(dst, r.high), int64(r.low))
	return append(binary.AppendUvarint(dst, uint64(len(r.text))), r.text...)
}

// CutRank reverses [Rank.Append], and returns the rest of the record.
func CutRank(record []byte) (Rank, []byte) {
	high, a := binary.Varint(record)
	low, b := binary.Varint(record[a:])
	length, c := binary.Uvarint(record[a+b:])
	record = record[a+b+c:]
	return Rank{high, uint64(low), string(record[:length])}, record[length:]
}

func integerRank(n int64) Rank { return Rank{high: n >> 63, low: uint64(n)} }

// floatRank orders as Java's Double.compare does: -0 below 0, and NaN above all.
func floatRank(f float64) Rank {
	if math.IsNaN(f) {
		return integerRank(math.MaxInt64)
	}
	bits := int64(math.Float64bits(f))
	return integerRank(bits ^ int64(uint64(bits>>63)>>1))
}

// CanRank reports whether a type can be that of a precombine column.
func CanRank(t arrow.DataType) bool { return t.ID() != arrow.BINARY && !arrow.IsNested(t.ID()) }

// Ranks returns the rank of each row of a batch, taken from a column, or zero if that is negative.
func Ranks(rows arrow.RecordBatch, column int) func(row int) Rank {
	if column < 0 {
		return func(int) Rank { return Rank{} }
	}
	values := rows.Column(column)
	rank := ranksOfValues(values)
	if values.NullN() == 0 {
		return rank
	}
	return func(row int) Rank {
		if values.IsNull(row) {
			return nullRank
		}
		return rank(row)
	}
}

func ranksOfValues(values arrow.Array) func(row int) Rank {
	switch values := values.(type) {
	case *array.String:
		return func(row int) Rank { return Rank{text: values.Value(row)} }
	case *array.Decimal128:
		return func(row int) Rank { return Rank{high: values.Value(row).HighBits(), low: values.Value(row).LowBits()} }
	case *array.Float32:
		return func(row int) Rank { return floatRank(float64(values.Value(row))) }
	case *array.Float64:
		return func(row int) Rank { return floatRank(values.Value(row)) }
	case *array.Boolean:
		return func(row int) Rank { return booleanRank(values.Value(row)) }
	case *array.Int32, *array.Date32:
		numbers := arrow.GetValues[int32](values.Data(), 1)
		return func(row int) Rank { return integerRank(int64(numbers[row])) }
	default:
		numbers := arrow.GetValues[int64](values.Data(), 1)
		return func(row int) Rank { return integerRank(numbers[row]) }
	}
}

func booleanRank(b bool) Rank {
	if b {
		return integerRank(1)
	}
	return integerRank(0)
}

// deleteRank returns the rank of a [logfile.Delete.Ordering] that is not nil.
func deleteRank(ordering any, column arrow.DataType) Rank {
	switch value := ordering.(type) {
	case int64:
		return integerRank(value)
	case float64:
		return floatRank(value)
	case bool:
		return booleanRank(value)
	case string:
		return Rank{text: value}
	case *big.Rat:
		if t, ok := column.(*arrow.Decimal128Type); ok {
			if number, err := decimal128.FromString(value.FloatString(int(t.Scale)), t.Precision, t.Scale); err == nil {
				return Rank{high: number.HighBits(), low: number.LowBits()}
			}
		}
	}
	return Rank{high: math.MaxInt64} // Hudi lets a value of another type win
}
