package link_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/failure"
	"github.com/lakeferry/lakeferry/internal/link"
)

func write(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "links.yaml")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func TestReadFileExpandsOnce(t *testing.T) {
	t.Setenv("LAKE", "/data/${env:OTHER}")
	links, err := link.ReadFile(write(t, `
lake: {url: "file://${env:LAKE}"}
inbox:
  url: file:///${file:`+write(t, "inbox\n")+`}/today
`))
	require.NoError(t, err)
	assert.Equal(t, map[string]link.Link{"lake": {URL: "file:///data/${env:OTHER}"}, "inbox": {URL: "file:///inbox/today"}}, links)
}

func TestReadFileNamesTheLineButNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"\nlake: {ulr: secret}":                   `links.yaml:2: lake: unknown field "ulr"; did you mean "url"?`,
		"lake: postgres://app:secret@db":          `links.yaml:1: lake: expected a block of fields, such as {url: ...}`,
		"lake: {}":                                `links.yaml:1: lake.url: this field is required`,
		`lake: {url: "secret${env:NO_SUCH_VAR}"}`: `links.yaml:1: lake.url: the environment variable "NO_SUCH_VAR" is not set`,
		`lake: {url: "secret${file:no/such}"}`:    `links.yaml:1: lake.url: open no/such: no such file or directory`,
	} {
		_, err := link.ReadFile(write(t, text))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestStoreReachesOnlyLinks(t *testing.T) {
	links := link.Set{Named: map[string]link.Link{"lake": {URL: "file://" + t.TempDir()}, "db": {URL: "postgres://app:secret@db"}}}
	for name, want := range map[string]string{"": "name one (it has db, lake)", "sea": `no link named "sea"`, "db": "must be a local folder"} {
		_, err := links.Store("source.file.link", name)
		require.ErrorContains(t, err, want)
		assert.Equal(t, failure.InvalidJob, failure.KindOf(err))
		assert.NotContains(t, err.Error(), "secret")
	}
	store, err := links.Store("source.file.link", "lake")
	require.NoError(t, err)
	_, err = store.Stat(t.Context(), "..")
	assert.ErrorContains(t, err, "outside the link's folder")
}

func TestTimelineZone(t *testing.T) {
	links, err := link.ReadFile(write(t, "lake: {url: file:///a, timelineTimezone: Europe/Paris, options: {hoodie.compact.inline: false}}"))
	require.NoError(t, err)
	zone, err := links["lake"].TimelineZone()
	require.NoError(t, err)
	assert.Equal(t, "Europe/Paris", zone.String())
	assert.Equal(t, map[string]string{"hoodie.compact.inline": "false"}, links["lake"].Options)

	_, err = link.ReadFile(write(t, "lake:\n  url: file:///a\n  timelineTimezone: Mars"))
	assert.ErrorContains(t, err, "links.yaml:3: lake.timelineTimezone")
}
