package timeline

import "context"

// RestoredUntil returns the time of the last rollback inside a restore that ends the timeline, or "".
// Such rollbacks have later times than the restore and no files, but they leave blocks in logs, at
// which Hudi 0.15 stops reading until a write has a later time still.
func (t *Timeline) RestoredUntil(ctx context.Context) (until string, err error) {
	if t.V2 || len(t.Instants) == 0 { // a completion time is later than all of them
		return "", nil
	}
	last := t.Instants[len(t.Instants)-1]
	if last.Action != "restore" || last.State != Completed {
		return "", nil
	}
	restore, err := decodeFile[struct {
		Rollbacks map[string][]struct {
			Time string `json:"startRollbackTime"`
		} `json:"hoodieRestoreMetadata"`
	}](ctx, t, last)
	for _, rollbacks := range restore.Rollbacks {
		for _, rollback := range rollbacks {
			until = max(until, rollback.Time)
		}
	}
	return until, err
}
