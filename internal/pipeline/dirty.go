package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/lakeferry/lakeferry/activities/step"
	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/schema/render"
	"github.com/lakeferry/lakeferry/internal/scratch"
	"github.com/lakeferry/lakeferry/internal/source"
	"github.com/lakeferry/lakeferry/internal/storage"
)

// A dirtyRow is one line of a file of rejected rows.
type dirtyRow struct {
	Position string `json:"position"`
	Key      string `json:"key,omitempty"`
	Column   string `json:"column,omitempty"`
	Value    string `json:"value,omitempty"`
	Reason   string `json:"reason"`
	// Row is as the source spelled it or, if that is not text, a JSON object.
	Row string `json:"row"`

	index int // in its batch
}

func newDirtyRow(batch source.Batch, fault schema.Fault, key string) dirtyRow {
	text := batch.Origin.Text(fault.Row)
	if text == "" {
		text = string(render.AppendJSONRow(nil, batch.Rows, fault.Row))
	}
	if fault.Column == "" {
		key = "" // a malformed row's key is a guess
	}
	return dirtyRow{
		Position: batch.Origin.Position(fault.Row), Key: key, Column: fault.Column, Value: fault.Value, Reason: fault.Reason, Row: text,
		index: fault.Row,
	}
}

// String describes the row in a sentence of bounded length.
func (d dirtyRow) String() string {
	var text strings.Builder
	text.WriteString(d.Position)
	if d.Key != "" {
		fmt.Fprintf(&text, " (key %.80q)", d.Key)
	}
	switch {
	case d.Column == "":
		text.WriteString(": the row")
	case d.Value == "":
		fmt.Fprintf(&text, ": column %s", d.Column)
	default:
		fmt.Fprintf(&text, ", column %s: %.80q", d.Column, d.Value)
	}
	return text.String() + " " + d.Reason
}

func putDirtyRows(out *scratch.Writer, rows []dirtyRow) (scratch.Ref, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	encoder.SetEscapeHTML(false)
	for _, row := range rows {
		if err := encoder.Encode(row); err != nil {
			return scratch.Ref{}, err
		}
	}
	return out.Put(lines.Bytes())
}

// rejects returns the folder for a run's dirty rows.
func (p Pipeline) rejects(r *run) (storage.Store, error) {
	dirty := r.Job.Dirty
	if dirty.Link == "" && dirty.Path == "" {
		return r.sink.Rejects(), nil
	}
	store, err := p.Links.Store("dirty.link", dirty.Link)
	return storage.Sub(store, cmp.Or(dirty.Path, ".")), err
}

// StoreDirtyRows gathers the rows that the splits rejected into one file, which appears whole.
func (p Pipeline) StoreDirtyRows(ctx context.Context, in step.Gather) (step.DirtyRowsStored, error) {
	r, err := p.open(in.Run)
	if err != nil {
		return step.DirtyRowsStored{}, err
	}
	folder, err := p.rejects(r)
	if err != nil {
		return step.DirtyRowsStored{}, err
	}
	name, draft := schema.CleanName(r.Job.Name)+"-"+r.ID+".jsonl", "."+storage.NewToken()
	err = r.copyDirtyRows(ctx, in.Outputs, folder, draft)
	if err == nil {
		// A run that starts over may reject other rows than it did before.
		err = folder.Remove(ctx, name)
	}
	if err == nil {
		err = folder.Move(ctx, draft, name)
	}
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return step.DirtyRowsStored{URL: folder.URL(name)}, cmp.Or(err, folder.Remove(ctx, draft))
}

func (r *run) copyDirtyRows(ctx context.Context, splits []step.Token, folder storage.Store, name string) (err error) {
	file, err := folder.Create(ctx, name)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	var lines []byte
	for _, split := range splits {
		read, err := load[readSplit](ctx, r, split)
		if err != nil {
			return err
		}
		for _, blob := range read.Dirty {
			if lines, err = r.sink.Scratch().Get(ctx, blob, lines); err != nil {
				return err
			}
			if _, err := file.Write(lines); err != nil {
				return err
			}
		}
	}
	return file.Sync()
}
