package pipeline

import (
	"archive/zip"
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/lakeferry/lakeferry/internal/storage"
	"github.com/lakeferry/lakeferry/job"
)

const (
	frozenFolder = "../../testdata/tables"
	// frozenRows is the file of an archive that lists the rows of its table.
	frozenRows = "rows.jsonl"
)

var freeze = flag.String("freeze", "", "add tables written by this code to testdata/tables, under names that start with this")

func TestTablesOfEarlierCodeGoOn(t *testing.T) {
	archives, err := filepath.Glob(filepath.Join(frozenFolder, "*.zip"))
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, "", 0)
			w.thaw(archive)
			w.rows = w.read()
			want, err := storage.ReadFile(t.Context(), w.lake, frozenRows)
			require.NoError(t, err)
			require.Equal(t, string(want), string(w.rows.lines()))
			for _, name := range w.files(isData) {
				w.published[name] = true
			}

			// The jobs state nothing, so the table's stored settings must still be understood.
			upsert := w.loading(nil, changes("thawed"))
			d := w.newDriver(upsert, nil, 1)
			d.run.Job.Destination.Hudi = &job.Hudi{Location: tableFolder}
			d.noServices = true
			w.finish(upsert, d)
			result := w.do(w.maintaining(job.ServiceCompact, job.ServiceClean, job.ServiceArchive))
			require.Equal(t, strings.Contains(archive, job.MergeOnRead), result.Compactions > 0)
			require.Positive(t, result.FilesCleaned)
			require.Positive(t, result.InstantsArchived)
			w.requireCompacted()
			w.requireCoveredKeys()
			w.requireTidy()
		})
	}
}

func (table rowsByKey) lines() (text []byte) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		text = append(table[key].appendJSON(text), '\n')
	}
	return text
}

func (w *world) thaw(archive string) {
	files, err := zip.OpenReader(archive)
	require.NoError(w, err)
	defer files.Close()
	require.NoError(w, fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if entry.IsDir() {
			return w.lake.MakeFolder(w.Context(), name)
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		return storage.WriteFile(w.Context(), w.lake, name, content)
	}))
}

func TestFreeze(t *testing.T) {
	if *freeze == "" {
		t.Skip("only -freeze adds tables")
	}
	eachTable(t, []int{6, 8, 9}, func(t *testing.T, w *world) {
		w.addObsoleteFiles()
		require.Positive(t, w.do(w.maintaining(job.ServiceCompact, job.ServiceClean, job.ServiceArchive)).InstantsArchived)
		for _, o := range []operation{
			w.loading(func(h *job.Hudi) { h.ClearPartitions = []string{"p=b"} }, []row{{id: 3, p: "b"}, {id: 7, p: "b", ts: 5, tags: 1}}),
			w.loading(func(h *job.Hudi) { h.CommitMode, h.BatchSize = job.CommitMicrobatch, 3 }, changes("frozen")),
			w.maintaining(planOnly),
			w.loading(nil, []row{{id: 1, p: "a", deleted: true}, {id: 7, p: "b", ts: 6, note: "after the plan"}}),
		} {
			d := w.newDriver(o, nil, 1)
			d.noServices = true
			w.finish(o, d)
		}
		require.NoError(t, storage.WriteFile(t.Context(), w.lake, frozenRows, w.rows.lines()))

		var content bytes.Buffer
		archive := zip.NewWriter(&content)
		w.addToArchive(archive, ".")
		require.NoError(t, archive.Close())
		name := fmt.Sprintf("%s-%s%d.zip", *freeze, w.spec.Type, w.spec.TableVersion)
		require.NoError(t, storage.WriteFile(t.Context(), storage.Local(frozenFolder), name, content.Bytes()))
	})
}

func (w *world) addToArchive(archive *zip.Writer, folder string) {
	entries, err := w.lake.List(w.Context(), folder)
	require.NoError(w, err)
	for _, entry := range entries {
		name := path.Join(folder, entry.Name)
		if entry.IsFolder {
			_, err := archive.Create(name + "/")
			require.NoError(w, err)
			w.addToArchive(archive, name)
			continue
		}
		content, err := storage.ReadFile(w.Context(), w.lake, name)
		require.NoError(w, err)
		require.NotContains(w, string(content), os.TempDir(), name)
		file, err := archive.Create(name)
		require.NoError(w, err)
		_, err = file.Write(content)
		require.NoError(w, err)
	}
}
