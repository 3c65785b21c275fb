package job_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/job"
)

func TestFieldsThatDoNotGoTogether(t *testing.T) {
	for lines, field := range map[string]string{
		"    clear: true\n    clearPartitions: [a=1]": "hudi.clearPartitions",
		"    allowEmpty: true":                        "hudi.allowEmpty",
		"    batchSize: 5":                            "hudi.batchSize",
		"    retainFor: soon":                         "hudi.retainFor",
		"    retainFor: -1h":                          "hudi.retainFor",
		"    retainCommits: -1":                       "hudi.retainCommits",
		"    tableVersion: 7":                         "hudi.tableVersion",
		"    archive: {min: 5, max: 5}":               "hudi.archive.max",
		"    targetFileSize: 120":                     "hudi.targetFileSize",
		"    targetFileSize: 2GiB":                    "hudi.targetFileSize",
		"newline: {mode: delete, with: x}":            "newline.with",
		"newline: {mode: replace}":                    "newline.with",
	} {
		_, err := job.Parse([]byte(smallest + lines))
		assert.ErrorContains(t, err, field+": ", lines)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"90m": 90 * time.Minute, "6h": 6 * time.Hour, "7d": 168 * time.Hour} {
		got, err := job.ParseDuration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}
