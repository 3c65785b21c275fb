package macro

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParsePattern(t *testing.T) {
	pattern, err := ParsePattern("yyyy-MM'T'''H")
	require.NoError(t, err)
	assert.Equal(t, Pattern{
		{Letter: 'y', Count: 4}, {Literal: "-"}, {Letter: 'M', Count: 2}, {Literal: "T"}, {Literal: "'"}, {Letter: 'H', Count: 1},
	}, pattern)

	for text, advice := range map[string]string{
		"YYYY-MM-dd": "write yyyy", "yyyy-MM-DD": "write dd", "yyyy-MM-ddTHH": "single quotes", "yyyy'T": "not closed",
	} {
		_, err := ParsePattern(text)
		assert.ErrorContains(t, err, advice, text)
	}
}
