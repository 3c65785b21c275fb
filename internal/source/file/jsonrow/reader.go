package jsonrow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/lakeferry/lakeferry/internal/schema"
	"github.com/lakeferry/lakeferry/internal/source/file/text"
)

const spaces = " \t\r\n"

// A Member is one name and value of a row.
type Member struct {
	Name  []byte
	Value Value
}

// A Reader reads objects, one to a line or in free form.
type Reader struct {
	// Members are those of the current row.
	Members []Member

	window   *text.Window
	freeForm bool
	place    place
	decoder  jx.Decoder
}

// NewReader returns a reader of a window that is at the start of a line or, in free form, of the file.
func NewReader(window *text.Window, freeForm bool) *Reader {
	return &Reader{window: window, freeForm: freeForm}
}

// Next moves to the next row, or returns io.EOF. If the row is malformed, it returns the reason.
func (r *Reader) Next() (record text.Record, malformed string, err error) {
	for {
		if r.freeForm {
			record, err = r.nextValue()
		} else {
			record, err = r.window.NextLine()
		}
		if err != nil {
			return record, "", err
		}
		row := r.window.Text(record)
		if len(bytes.TrimSpace(row)) == 0 && !r.freeForm {
			continue
		}
		malformed, err = r.parse(row)
		if err == nil {
			return record, malformed, nil
		}
		malformed = fmt.Sprintf("is not valid JSON (%s); correct it, and note that JSON has no comments, NaN or trailing commas", innermost(err))
		if r.freeForm { // nothing shows where the next row starts
			return record, "", r.window.Errorf(record.Line, "starts a value that %s", malformed)
		}
		return record, malformed, nil
	}
}

func (r *Reader) parse(row []byte) (malformed string, err error) {
	r.Members = r.Members[:0]
	r.decoder.ResetBytes(row)
	if r.decoder.Next() != jx.Object {
		return "is not a JSON object; write each row as {\"name\": value}", r.decoder.Validate()
	}
	members, err := r.decoder.ObjIter()
	if err != nil {
		return "", err
	}
	for members.Next() {
		value, err := r.decoder.Raw()
		if err != nil {
			return "", err
		}
		if len(r.Members) == schema.MaxColumns {
			return fmt.Sprintf("has more than %d fields, which is the limit; put some in a map", schema.MaxColumns), nil
		}
		r.Members = append(r.Members, Member{members.Key(), Value(value)})
	}
	if err := members.Err(); err != nil {
		return "", err
	}
	if !utf8.Valid(row) {
		return "is not valid UTF-8; save the file as UTF-8", nil
	}
	return "", r.checkEnd()
}

var errTrailingText = errors.New("text follows the object")

// checkEnd makes sure that only spaces remain.
func (r *Reader) checkEnd() error {
	if err := r.decoder.Skip(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a value cut short
		return errTrailingText
	}
	return nil
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}
