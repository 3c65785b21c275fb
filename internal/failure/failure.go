// Package failure sorts errors by what should happen next. An error without a kind is taken
// to be passing, and its step is retried.
package failure

import (
	"errors"
	"fmt"
)

// A Kind says who must act on an error. It is also the error's type in Temporal.
type Kind string

// The kinds of failure.
const (
	// InvalidJob means the user must change the job.
	InvalidJob Kind = "InvalidJob"
	// BadInput means the user must change the data, the table or the disk.
	BadInput Kind = "BadInput"
	// Conflict means another writer changed the table, so the write must be planned again.
	Conflict Kind = "Conflict"
	// StartOver means the staged rows are lost or no longer fit the table, so the source must be read again.
	StartOver Kind = "StartOver"
	// WrongGuess means a value contradicts the types inferred from a sample, so they must be
	// inferred from the whole input.
	WrongGuess Kind = "WrongGuess"
	// Internal means Lakeferry has a bug: a step panicked, or its counts do not add up.
	Internal Kind = "Internal"
)

// An Error is a failure that repeating the same step cannot mend.
type Error struct {
	Kind Kind
	// Field is the job field at fault, such as destination.hudi.primaryKey, if there is one.
	Field string
	err   error
}

func (e *Error) Error() string {
	if e.Field != "" {
		return e.Field + ": " + e.err.Error()
	}
	return e.err.Error()
}

func (e *Error) Unwrap() error { return e.err }

// Errorf returns an error of this kind, formatted as by [fmt.Errorf].
func (k Kind) Errorf(format string, args ...any) error {
	return &Error{Kind: k, err: fmt.Errorf(format, args...)}
}

// InField returns an InvalidJob error about one field of the job.
func InField(field, format string, args ...any) error {
	return &Error{Kind: InvalidJob, Field: field, err: fmt.Errorf(format, args...)}
}

// KindOf returns the kind of err, or "" if it has none.
func KindOf(err error) Kind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	return ""
}
