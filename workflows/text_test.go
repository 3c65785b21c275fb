package workflows

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSummaryKeepsTextAsText(t *testing.T) {
	assert.Equal(t, `\!\[a\]\(http\://b\) \<i\>\_c\_`, markdownText("![a](http://b) <i>_c_"))
	assert.Less(t, len(markdownText(strings.Repeat("*", 200))), 390)
}

func TestLongTableURLsStayDistinct(t *testing.T) {
	long := "file:///" + strings.Repeat("é", 300)
	assert.NotEqual(t, tableWorkflowID(long+"a"), tableWorkflowID(long+"b"))
	assert.LessOrEqual(t, len(tableWorkflowID(long)), 255)
	assert.Equal(t, "file:///lake", tableWorkflowID("file:///lake"))
}
