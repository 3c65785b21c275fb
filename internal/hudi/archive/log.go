package archive

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/hudi"
	"github.com/lakeferry/lakeferry/internal/hudi/logfile"
	"github.com/lakeferry/lakeferry/internal/hudi/timeline"
	"github.com/lakeferry/lakeferry/internal/storage"
)

const (
	logName = ".commits_.archive.%d_1-0-1"
	// fullLog is the size from which an archive log is merged no more.
	fullLog = 4 << 20
)

type archiveLog struct {
	storage.Entry
	version int
}

// addToLog makes change publish the next log of an archive in the first layout. When there are
// many small ones it begins with their blocks, and replaces them.
func addToLog(ctx context.Context, t *hudi.Table, instants []timeline.Instant, change *hudi.Change) error {
	logs, err := listLogs(ctx, t)
	if err != nil {
		return err
	}
	version, small := 1, len(logs)
	if len(logs) > 0 {
		version = logs[len(logs)-1].version + 1
	}
	for small > 0 && logs[small-1].Size < fullLog && len(logs)-small < 2*mergeCount {
		small--
	}
	var content bytes.Buffer
	if len(logs)-small >= mergeCount-1 {
		for _, log := range logs[small:] {
			name := path.Join(t.Timeline.History, log.Name)
			blocks, err := storage.ReadFile(ctx, t.Store, name)
			if err != nil {
				return err
			}
			if err := checkBlocks(blocks, storage.Display(t.Store, name)); err != nil {
				return err
			}
			content.Write(blocks)
			change.Obsolete = append(change.Obsolete, name)
		}
	}
	if err := writeEntries(ctx, &content, t.Timeline, instants); err != nil {
		return err
	}
	change.Name, change.Content = path.Join(t.Timeline.History, fmt.Sprintf(logName, version)), content.Bytes()
	return nil
}

func listLogs(ctx context.Context, t *hudi.Table) (logs []archiveLog, err error) {
	entries, err := t.Store.List(ctx, t.Timeline.History)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		log := archiveLog{Entry: entry}
		if _, err := fmt.Sscanf(entry.Name, ".commits_.archive.%d_", &log.version); err == nil {
			logs = append(logs, log)
		}
	}
	slices.SortFunc(logs, func(a, b archiveLog) int { return cmp.Compare(a.version, b.version) })
	return logs, nil
}

// checkBlocks makes sure that content is whole blocks. [logfile.Blocks] would refuse those of
// Spark's archives, which name no instant.
func checkBlocks(content []byte, name string) error {
	const magic, lead = "#HUDI#", len("#HUDI#") + 8
	for len(content) >= lead && bytes.HasPrefix(content, []byte(magic)) {
		length := binary.BigEndian.Uint64(content[len(magic):])
		if length > uint64(len(content)-lead) {
			break
		}
		content = content[lead:][length:]
	}
	if len(content) > 0 {
		return failure.BadInput.Errorf("the timeline file %s is damaged (it is not whole blocks); restore it from a backup", name)
	}
	return nil
}

func writeEntries(ctx context.Context, out *bytes.Buffer, t *timeline.Timeline, instants []timeline.Instant) error {
	schema, err := timeline.ArchivedSchema()
	if err != nil {
		return err
	}
	log := logfile.NewWriter(out, instants[len(instants)-1].Time, schema)
	for _, instant := range instants {
		for _, file := range t.Files(instant) {
			entry, err := t.ArchivedEntry(ctx, file)
			if err != nil {
				return err
			}
			if err := log.Append(entry); err != nil {
				return err
			}
		}
	}
	return log.Close()
}
