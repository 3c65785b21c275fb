package cli

import (
	"errors"
	"os"
	"runtime/debug"
	"runtime/pprof"

	"github.com/lakeferry/lakeferry/job"
)

// outsideGo is what the process holds beyond Go's limit: its code, and SQLite's own memory.
const outsideGo = 200 * job.MiB

// limitMemory keeps the whole process within a job's memory, unless the user has told Go otherwise.
func limitMemory(memory job.ByteSize) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(memory - outsideGo))
	}
}

// withProfile writes a CPU profile of work to the file that LAKEFERRY_CPUPROFILE names, if any.
func withProfile(work func() error) error {
	name := os.Getenv("LAKEFERRY_CPUPROFILE")
	if name == "" {
		return work()
	}
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = work()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
