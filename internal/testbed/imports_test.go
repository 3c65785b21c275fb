package testbed

import (
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/lakeferry/lakeferry/"

// A group is a list of packages, each with the packages below it.
type group []string

func (g group) has(pkg string) bool {
	return slices.ContainsFunc(g, func(root string) bool { return pkg == root || strings.HasPrefix(pkg, root+"/") })
}

var (
	dataPlane = group{
		"internal/pipeline", "internal/source", "internal/sink", "internal/transform", "internal/hudi",
		"internal/parquet", "internal/schema", "internal/storage", "internal/link",
	}
	dataLibraries = group{
		"github.com/apache/arrow-go", "github.com/xitongsys/parquet-go", "github.com/linkedin/goavro",
		"github.com/colinmarc/hdfs", "github.com/aws", "github.com/jackc", "github.com/go-sql-driver",
		"github.com/twmb/franz-go",
	}
	temporalServer = group{"go.temporal.io/server", "github.com/temporalio/ui-server"}
)

func TestLayersDoNotReachEachOther(t *testing.T) {
	graph := loadImports(t)
	for _, rule := range []struct {
		name     string
		from, to group
	}{
		{"the data plane works without Temporal", dataPlane, group{"go.temporal.io", "github.com/temporalio"}},
		{"workflows and jobs touch no data", group{"workflows", "job"}, slices.Concat(dataPlane, dataLibraries)},
		{"a host's worker does not link the server", group{"worker", "starter"}, temporalServer},
		{"formats know nothing of jobs", group{"internal/hudi", "internal/parquet"}, group{"job"}},
	} {
		t.Run(rule.name, func(t *testing.T) {
			require.NotEmpty(t, graph.members(rule.from), "the rule is about no package")
			require.NotEmpty(t, graph.members(rule.to), "the rule forbids no package")
			for _, pkg := range graph.members(rule.from) {
				assert.Empty(t, strings.Join(graph.chain(pkg, rule.to, map[string]bool{}), " → "))
			}
		})
	}
}

func TestOnlyEmbeddedImportsTheTemporalServer(t *testing.T) {
	graph := loadImports(t)
	var importers []string
	for _, pkg := range graph.own {
		if slices.ContainsFunc(graph.imports[pkg], temporalServer.has) {
			importers = append(importers, pkg)
		}
	}
	assert.Equal(t, []string{"internal/embedded"}, importers)
}

// An importGraph names this module's packages by their folders, and others by their import paths.
type importGraph struct {
	own     []string
	imports map[string][]string
}

func loadImports(t *testing.T) importGraph {
	// The test cache cannot see what `go list` reads, but it does notice a change in a listed folder.
	require.NoError(t, filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	}))

	list := exec.Command("go", "list", "-deps", "-f", `{{.DepOnly}} {{.ImportPath}} {{join .Imports " "}}`, "./...")
	list.Dir, list.Stderr = Root(), t.Output()
	output, err := list.Output()
	require.NoError(t, err)

	graph := importGraph{imports: map[string][]string{}}
	for line := range strings.Lines(strings.ReplaceAll(string(output), module, "")) {
		fields := strings.Fields(line)
		graph.imports[fields[1]] = fields[2:]
		if fields[0] == "false" {
			graph.own = append(graph.own, fields[1])
		}
	}
	return graph
}

func (g importGraph) members(of group) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(g.imports)), func(pkg string) bool { return !of.has(pkg) })
}

// chain returns imports that lead from a package into a group, or nil if none do.
func (g importGraph) chain(from string, to group, seen map[string]bool) []string {
	if to.has(from) {
		return []string{from}
	}
	if seen[from] {
		return nil
	}
	seen[from] = true
	for _, next := range g.imports[from] {
		if rest := g.chain(next, to, seen); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}
