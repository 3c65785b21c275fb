package hudi

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/google/uuid"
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
	// instant is that of the write for a base file, and that of the slice for a log.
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

// NewLogFileName names the next log of a slice.
func (s Slice) NewLogFileName() string {
	return fmt.Sprintf(".%s_%s.log.%d_%s", s.FileID, s.LogInstant, s.NextLogVersion, writeToken())
}
