package hudi

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path"
	"regexp"
	"strconv"

	"github.com/google/uuid"

	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
)

// A File is a base file or a log file.
type File struct {
	Name string
	Size int64
}

// A dataFile is a file with what its name says.
type dataFile struct {
	File
	fileID string
	// instant is that of the write for a base file, and for a log from table version 8 on.
	// Before that, a log has the instant of its slice.
	instant string
	// logVersion counts from 1, and is 0 for a base file.
	logVersion int
}

var (
	baseFileName = regexp.MustCompile(`^([^._][^_]*)_[\d-]+_(\d+)\.parquet$`)
	logFileName  = regexp.MustCompile(`^\.([^_]+)_(\d+)\.log\.(\d+)(?:_[\d-]+)?$`)
)

func parseDataFile(file File) (dataFile, bool) {
	if parts := baseFileName.FindStringSubmatch(file.Name); parts != nil {
		return dataFile{File: file, fileID: parts[1], instant: parts[2]}, true
	}
	if parts := logFileName.FindStringSubmatch(file.Name); parts != nil {
		version, err := strconv.Atoi(parts[3])
		return dataFile{File: file, fileID: parts[1], instant: parts[2], logVersion: version}, err == nil
	}
	return dataFile{}, false
}

// NewFileID returns the ID of a new file group.
func NewFileID() string { return uuid.NewString() + "-0" }

// writeToken is random, so that no two attempts ever choose one name.
func writeToken() string { return fmt.Sprintf("%d-0-0", rand.Int32()) }

// NewBaseFileName names a base file.
func NewBaseFileName(fileID, instant string) string {
	return fmt.Sprintf("%s_%s_%s.parquet", fileID, writeToken(), instant)
}

// NewLog names the log that the write of an instant adds to a slice, and describes it but for its rows and size.
func (s Slice) NewLog(t *Table, instant string) timeline.WriteStat {
	stat := timeline.WriteStat{FileID: s.FileID, Partition: s.Partition, PreviousCommit: instant, LogVersion: 1}
	if !t.Timeline.V2 {
		// Under a pending compaction, a log named after the base file would vanish when that completes.
		named := cmp.Or(max(s.Instant, s.Compacting), instant)
		for _, log := range s.Logs {
			if file, _ := parseDataFile(log); file.instant == named {
				stat.LogVersion = max(stat.LogVersion, file.logVersion+1)
			}
		}
		if stat.PreviousCommit = named; named == s.Instant {
			stat.BaseFile = s.Base.Name
		}
	}
	name := fmt.Sprintf(".%s_%s.log.%d_%s", s.FileID, stat.PreviousCommit, stat.LogVersion, writeToken())
	stat.Path, stat.LogFiles = path.Join(s.Partition, name), []string{name}
	return stat
}

// IsDataFile reports whether a name is that of a base file or a log.
func IsDataFile(name string) bool {
	_, ok := parseDataFile(File{Name: name})
	return ok
}
