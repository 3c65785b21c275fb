package read

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
)

// A mender rewrites values in place and returns them. It rejects those that it cannot make exact.
type mender func(values []byte, reject rejecter) []byte

type rejecter func(index int, value, reason string)

// calendars says which of a file's times count days as Java's old classes do: by the Julian
// calendar before 15 October 1582, and with zone offsets of their own before 1900.
type calendars struct {
	legacy, legacyINT96 bool
	// utc says that the writer's zone had no offset, so only the days differ.
	utc bool
}

func (f *File) calendars() calendars {
	has := func(key string) bool { _, ok := f.KeyValue(key); return ok }
	zone, _ := f.KeyValue("org.apache.spark.timeZone")
	c := calendars{utc: slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Z", "+00:00"}, zone)}
	if version, ok := f.KeyValue("org.apache.spark.version"); ok {
		var major, minor int
		_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // What does not parse counts as old.
		c.legacy = major < 3 || has("org.apache.spark.legacyDateTime")
		c.legacyINT96 = major < 3 || major == 3 && minor == 0 || has("org.apache.spark.legacyINT96")
		return c
	}
	// Recent Hive says which calendar it used. Java writers that do not say wrote INT96 the old way.
	proleptic, _ := f.KeyValue("writer.date.proleptic")
	c.legacy = proleptic == "false"
	c.legacyINT96 = proleptic != "true" && strings.HasPrefix(f.footer.GetCreatedBy(), "parquet-mr")
	return c
}

const (
	day = 24 * time.Hour
	// These are days since 1970.
	firstGregorianDay = -141427 // 1582-10-15
	firstDayOf1900    = -25567
	julianDayZero     = -2440588
)

func (c calendars) mender(l *leaf) mender {
	switch t := l.typ.(type) {
	case *arrow.Date32Type:
		if c.legacy {
			return rebaseDates
		}
	case *arrow.TimestampType:
		rebase := c.timestampRebaser(t.Unit)
		switch {
		case l.physical == parquet.Types.Int96 && c.legacyINT96:
			return func(values []byte, reject rejecter) []byte { return rebase(int96ToMicros(values, reject), reject) }
		case l.physical == parquet.Types.Int96:
			return int96ToMicros
		case c.legacy && t.TimeZone != "" && t.Unit != arrow.Nanosecond:
			return rebase
		}
	}
	return nil
}

func int96ToMicros(values []byte, reject rejecter) []byte {
	const maxDays = 100_000_000 // so that microseconds fit in 64 bits
	count := len(values) / parquet.Int96SizeBytes
	for i := range count {
		value := values[i*parquet.Int96SizeBytes:]
		nanos := int64(binary.LittleEndian.Uint64(value))
		days := int64(int32(binary.LittleEndian.Uint32(value[8:]))) + julianDayZero
		micros := days*day.Microseconds() + nanos/1000
		switch {
		case days < -maxDays || days > maxDays:
			reject(i, fmt.Sprintf("day %d", days), "is too far from 1970 for a timestamp; correct it")
		case nanos%1000 != 0:
			reject(i, time.Unix(days*86400, nanos).UTC().Format(time.RFC3339Nano),
				"is more precise than a microsecond; round it before writing the file")
		}
		binary.LittleEndian.PutUint64(values[i*8:], uint64(micros))
	}
	return values[:count*8]
}

const legacyCalendar = "was written in the Julian calendar of Hive and old Spark, and cannot be placed exactly; " +
	"rewrite the file with Spark's rebase modes set to CORRECTED"

func rebaseDates(values []byte, reject rejecter) []byte {
	dates := arrow.GetData[arrow.Date32](values)
	for i, date := range dates {
		days, ok := gregorianDay(int64(date))
		if dates[i] = arrow.Date32(days); !ok {
			reject(i, dates[i].FormattedString(), legacyCalendar)
		}
	}
	return values
}

func (c calendars) timestampRebaser(unit arrow.TimeUnit) mender {
	perDay := int64(day / unit.Multiplier())
	return func(values []byte, reject rejecter) []byte {
		times := arrow.GetData[int64](values)
		for i, t := range times {
			if t >= firstDayOf1900*perDay {
				continue
			}
			written := (t+1)/perDay - 1 // rounds down, as t is negative
			days, ok := gregorianDay(written)
			if times[i] += (days - written) * perDay; !ok || !c.utc {
				reject(i, arrow.Timestamp(times[i]).ToTime(unit).Format(time.RFC3339Nano), legacyCalendar)
			}
		}
		return values
	}
}

// gregorianDay returns the day that has the date which the hybrid calendar gives to days.
// There is none for 29 February 1500, say.
func gregorianDay(days int64) (int64, bool) {
	if days >= firstGregorianDay {
		return days, true
	}
	// The Julian calendar repeats every four years, as ours does from 1901 to 2099. It had
	// 1 January 1970 thirteen days after ours.
	const fourYears, lag = 4*365 + 1, 13
	cycles := (days - lag) / fourYears
	year, month, dayOfMonth := time.Unix((days-lag-cycles*fourYears)*86400, 0).UTC().Date()
	date := time.Date(year+4*int(cycles), month, dayOfMonth, 0, 0, 0, 0, time.UTC)
	return date.Unix() / 86400, date.Day() == dayOfMonth
}
