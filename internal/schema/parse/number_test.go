package parse

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// check compares what read makes of each text with a value, or with a part of an error's text.
func check[T any](t *testing.T, read func([]byte) (T, error), good map[string]T, bad map[string]string) {
	t.Helper()
	for text, want := range good {
		got, err := read([]byte(text))
		if assert.NoError(t, err, text) {
			assert.Equal(t, want, got, text)
		}
	}
	for text, reason := range bad {
		_, err := read([]byte(text))
		assert.ErrorContains(t, err, reason, text)
	}
}

func TestBool(t *testing.T) {
	check(t, Bool, map[string]bool{"true": true, "  TRUE  ": true, "1": true, "False": false, "n": false},
		map[string]string{"": "true or false", "2": "true or false", "tru": "true or false"})
}

func TestIntegers(t *testing.T) {
	check(t, Int64, map[string]int64{
		"0": 0, "-12": -12, "+12": 12, "  007\t\t": 7, "12.0": 12, "1.2E3": 1200, "1200e-2": 12, "0e99999999999": 0, "5.": 5,
		"9223372036854775807": math.MaxInt64, "-9223372036854775808": math.MinInt64,
	}, map[string]string{
		"": "not a number", "-": "not a number", ".": "not a number", "1e": "not a number", "1,000": "grouping", "0x10": "not a number",
		"1_0": "not a number", "1.2.3": "not a number", "1.5": "whole", "1e-999999999999": "whole",
		"9223372036854775808": "bigint", "-9223372036854775809": "bigint", "1e999999999999": "bigint",
	})
	check(t, Int32, map[string]int32{"-2147483648": math.MinInt32}, map[string]string{"2147483648": "fit in an int"})
}

func TestDecimalIsNeverRounded(t *testing.T) {
	check(t, func(text []byte) (string, error) {
		value, err := Decimal(text, 5, 2)
		return value.BigInt().String(), err
	}, map[string]string{"1.23": "123", "1.230": "123", "-999.99": "-99999", "7": "700", ".5": "50", "1.2e2": "12000", "-0": "0"},
		map[string]string{"1.234": "more than 2 decimal places", "1000": "too large for decimal(5,2)", "NaN": "not a number"})
}

func TestFloats(t *testing.T) {
	check(t, Float64, map[string]float64{
		"0.1": 0.1, "0.10000000000000001": 0.1, "-1.5e3": -1500, "1e23": 1e23, "9.9999999999999992e+22": 1e23, "5e-324": 5e-324,
		"9007199254740992": 1 << 53, "18446744073709551616": 1 << 64, "-Infinity": math.Inf(-1), "inf": math.Inf(1),
	}, map[string]string{
		"1e309": "range", "1e-400": "range", "9007199254740993": "more digits", "9007199254740993.0": "more digits",
		"0x1p3": "not a number", "1_0": "not a number", "": "not a number",
	})
	check(t, Float32, map[string]float32{"0.1": 0.1, "16777216": 1 << 24, "3.4028235E38": math.MaxFloat32},
		map[string]string{"16777217": "more digits", "123456790": "more digits", "1e39": "range", "1e-46": "range"})

	zero, _ := Float64([]byte("-0.0"))
	assert.True(t, math.Signbit(zero))
	nan, _ := Float64([]byte("NaN"))
	assert.True(t, math.IsNaN(nan))
}

func TestRoundTrips(t *testing.T) {
	for text, want := range map[string]bool{
		"1.50": true, "0.30000000000000004": true, "0.10000000000000001": true, "1e300": true, "0": true, "0.0": true,
		"0.1234567890123456789": false, "12345678901234567890": false, "1e999": false, "NaN": false,
	} {
		assert.Equal(t, want, RoundTrips([]byte(text)), text)
	}
}

func TestNumbersAllocateNothing(t *testing.T) {
	texts := [][]byte{[]byte("12"), []byte(" 1.2E3"), []byte("1e18")}
	assert.Zero(t, testing.AllocsPerRun(10, func() {
		for _, text := range texts {
			_, _ = Int64(text)
			_, _ = Float32(text)
			_, _ = Float64(text)
			_, _ = Decimal(text, 38, 2)
			_, _ = Bool(text)
		}
	}))
}

// FuzzNumbers judges the parsers by math/big and strconv.
func FuzzNumbers(f *testing.F) {
	for _, seed := range []string{"0", "-1.50", "1e3", ".5", "99999999999999999999999999999999999999", "123456789012345.678", "1.e-2", "-.", "12345678", "1234.567", "1.2.3", "5."} {
		f.Add(seed, uint8(38), uint8(2))
		f.Add(seed, uint8(37), uint8(0))
		f.Add(seed, uint8(17), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, p, s uint8) {
		precision := int32(p%38) + 1
		scale := int32(s) % (precision + 1)
		inRow := []byte(text + "1.345678")[:len(text)] // the fast path sees what follows
		integer, integerErr := Int64(inRow)
		decimal, decimalErr := Decimal(inRow, precision, scale)
		n, ok := ScanNumber([]byte(text))
		if !ok {
			require.Error(t, integerErr)
			require.Error(t, decimalErr)
			return
		}
		if max(n.Exponent, -n.Exponent) > 1000 {
			return
		}
		text = strings.TrimSpace(text)
		exact, ok := new(big.Rat).SetString(text)
		require.True(t, ok)
		require.Equal(t, exact.IsInt() && exact.Num().IsInt64(), integerErr == nil)
		if integerErr == nil {
			require.Equal(t, exact.Num().Int64(), integer)
		}
		power := func(n int32) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
		exact.Mul(exact, new(big.Rat).SetInt(power(scale)))
		require.Equal(t, exact.IsInt() && exact.Num().CmpAbs(power(precision)) < 0, decimalErr == nil)
		if decimalErr == nil {
			require.Equal(t, exact.Num().String(), decimal.BigInt().String())
		}
		if got, err := Float64([]byte(text)); err == nil {
			want, _ := strconv.ParseFloat(text, 64)
			require.Equal(t, math.Float64bits(want), math.Float64bits(got))
		}
	})
}
