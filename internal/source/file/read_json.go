package file

import (
	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/source/file/column"
	"github.com/lakeferry/lakeferry/internal/source/file/jsonrow"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

func (r *reader) readJSON(window *text.Window, p piece) error {
	for rows := jsonrow.NewReader(window, p.FreeForm); ; {
		record, malformed, err := rows.Next()
		if err != nil {
			return r.unlessEnd(err)
		}
		var misfit *column.Misfit
		if malformed != "" {
			misfit = &column.Misfit{Reason: malformed}
		} else if misfit, err = r.setMembers(window, record.Line, rows.Members); err != nil {
			return err
		}
		if err := r.endRows([]text.Record{record}, []*column.Misfit{misfit}); err != nil {
			return err
		}
	}
}

func (r *reader) setMembers(window *text.Window, line int64, members []jsonrow.Member) (first *column.Misfit, err error) {
	for position, member := range members {
		i := r.batch.Index.Find(member.Name, position)
		if i < 0 {
			if r.detail.Sampled {
				return nil, failure.WrongGuess.Errorf("%s has the field %.100q, which a sample lacked", window.Position(line), member.Name)
			}
			continue
		}
		if guess := r.guesses[i]; guess != nil {
			changed, err := guess.AddJSON(member.Value, r.times)
			if err != nil {
				return nil, window.Errorf(line, "field %.100q %w", member.Name, err)
			}
			if changed {
				if err := r.checkGuess(i, line, member.Value); err != nil {
					return nil, err
				}
			}
		}
		if misfit := r.batch.SetJSON(i, member.Value); first == nil {
			first = misfit
		}
	}
	return first, nil
}
