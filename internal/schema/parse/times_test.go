package parse

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func newTimes(t testing.TB, zone string, patterns ...string) *Times {
	location, err := time.LoadLocation(zone)
	require.NoError(t, err)
	times, err := NewTimes(location, patterns)
	require.NoError(t, err)
	return times
}

func timestampsOf(times *Times) func([]byte) (string, error) {
	return func(text []byte) (string, error) {
		value, err := times.Timestamp(text)
		return time.UnixMicro(int64(value)).UTC().Format("2006-01-02 15:04:05.999999"), err
	}
}

func TestDates(t *testing.T) {
	times := newTimes(t, "Asia/Shanghai")
	good := map[string]string{}
	for _, text := range []string{
		"2024-01-31", " 2024/1/31 ", "2024.01.31", "20240131", "31 Jan 2024", "31-JAN-2024", "January 31, 2024",
		"2024-01-31 00:00:00", "2024-01-31T00:00:00Z",
	} {
		good[text] = "2024-01-31"
	}
	check(t, func(text []byte) (string, error) {
		value, err := times.Date(text)
		return value.FormattedString(), err
	}, good, map[string]string{
		"01/02/2024": "which the month", "31.01.2024": "timeFormats", "1/2/24 10:00": "which the month", "2023-02-29": "exists",
		"0000-00-00": "exists", "2024-13-01": "exists", "2024-01-31 00:00:01": "time of day", "45322": "not a date", "": "not a date",
		"2024-01/31": "not a date", "2024.1.2": "not a date",
	})
}

func TestEveryDayAgreesWithPackageTime(t *testing.T) {
	times := newTimes(t, "UTC")
	var text []byte
	for day := time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 10000; day = day.Add(13 * 24 * time.Hour) {
		text = day.AppendFormat(text[:0], time.DateOnly)
		if got, err := times.Date(text); err != nil || int64(got)*secondsPerDay != day.Unix() {
			require.Failf(t, "wrong day", "%s gave %d, %v", text, got, err)
		}
	}
}

func TestTimestamps(t *testing.T) {
	check(t, timestampsOf(newTimes(t, "America/New_York")), map[string]string{
		"2024-01-31 10:00:00":            "2024-01-31 15:00:00",
		"2024-07-31T10:00":               "2024-07-31 14:00:00",
		"2024-01-31":                     "2024-01-31 05:00:00",
		"2024-01-31T10:00:00.123456000Z": "2024-01-31 10:00:00.123456",
		"2024-01-31 10:00:00,5+05:30":    "2024-01-31 04:30:00.5",
		"2024-01-31 10:00:00 -0100":      "2024-01-31 11:00:00",
		"2024-01-31 10:00:00+02":         "2024-01-31 08:00:00",
		"2024-01-31 10:00:00 GMT":        "2024-01-31 10:00:00",
		"31 Jan 2024 12:05 AM UTC":       "2024-01-31 00:05:00",
		"1969-12-31 23:59:59.25Z":        "1969-12-31 23:59:59.25",
		"2024-11-03 01:30:00":            "2024-11-03 05:30:00",
		"2024-11-03 02:00:00":            "2024-11-03 07:00:00",
		"2024-03-10 03:00:00":            "2024-03-10 07:00:00",
	}, map[string]string{
		"2024-03-10 02:30:00":         "does not exist in America/New_York",
		"2024-01-31 10:00:00.1234567": "microseconds",
		"2024-01-31 24:00:00":         "exists",
		"2024-01-31 10:00:00 CST":     "not a date",
		"2024-01-31 13:00 PM":         "not a date",
		"1706695200":                  "not a date",
	})
	// This day began at 01:00.
	check(t, timestampsOf(newTimes(t, "America/Sao_Paulo")), map[string]string{"2018-11-04": "2018-11-04 03:00:00"}, nil)
}

func TestPatterns(t *testing.T) {
	times := newTimes(t, "UTC", "dd.MM.yyyy", "M/d/yy h:mm a", "yyyyMMddHHmmssSSS", "EEE, d MMM yyyy HH:mm:ss Z", "yyyy年M月d日")
	check(t, timestampsOf(times), map[string]string{
		"01.02.2024":                      "2024-02-01 00:00:00",
		"1.2.2024":                        "2024-02-01 00:00:00",
		"1/2/24 3:04 pm":                  "2024-01-02 15:04:00",
		"20240131100000250":               "2024-01-31 10:00:00.25",
		"Wed, 31 Jan 2024 10:00:00 +0100": "2024-01-31 09:00:00",
		"2024年1月31日":                      "2024-01-31 00:00:00",
		"2024-01-31":                      "2024-01-31 00:00:00",
	}, map[string]string{"30.02.2024": "exists", "01-02-2024": "timeFormats"})

	for pattern, advice := range map[string]string{"dd.mm.yyyy": "month (MM)", "yyyy-MM-dd hh:mm": "write HH", "YYYY-MM-dd": "yyyy"} {
		_, err := NewTimes(time.UTC, []string{pattern})
		assert.ErrorContains(t, err, advice)
	}
}

func TestClassify(t *testing.T) {
	check(t, newTimes(t, "UTC").Classify, map[string]bool{"2024-01-31": false, "2024-01-31 00:00": true}, map[string]string{"20240131": "not a date"})
	check(t, newTimes(t, "UTC", "yyyyMMdd").Classify, map[string]bool{"20240131": false}, map[string]string{"2024013": "not a date"})
}

func FuzzTimestamp(f *testing.F) {
	for _, seed := range []string{"2024-01-31T10:00:00.5+05:30", "31 Jan 2024 1:00 PM", "1/2/24", "0001-01-01T00:00:00Z"} {
		f.Add(seed)
	}
	times := newTimes(f, "Europe/Berlin", "d.M.yy h a")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := times.Timestamp([]byte(text))
		if want, otherErr := time.Parse(time.RFC3339Nano, text); err == nil && otherErr == nil {
			require.Equal(t, want.UnixMicro(), int64(got))
		}
	})
}
