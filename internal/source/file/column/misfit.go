package column

import (
	"bytes"

	"github.com/lakeferry/lakeferry/internal/schema"
)

// A Misfit is a value that its column cannot hold.
type Misfit struct {
	// Path leads from a struct to the value.
	Path, Value, Reason string
}

// NewMisfit returns a misfit that shows the start of a value.
func NewMisfit(value []byte, reason string) *Misfit {
	const shown = 200
	if len(value) > shown {
		return &Misfit{Value: string(bytes.ToValidUTF8(value[:shown], nil)) + "…", Reason: reason}
	}
	return &Misfit{Value: string(value), Reason: reason}
}

// In returns the misfit as seen from the struct that holds it under this name.
func (m *Misfit) In(name string) *Misfit {
	if m.Path != "" {
		name += "." + m.Path
	}
	m.Path = name
	return m
}

// Fault returns the misfit as a row's fault.
func (m *Misfit) Fault(row int) schema.Fault {
	return schema.Fault{Row: row, Column: m.Path, Value: m.Value, Reason: m.Reason}
}
