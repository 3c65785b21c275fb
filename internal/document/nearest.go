package document

import (
	"fmt"
	"strings"
)

// Nearest returns the candidate that is spelled most like name, and whether it is near enough
// to be what was meant.
func Nearest(name string, candidates []string) (nearest string, near bool) {
	typed := []rune(strings.ToLower(fmt.Sprintf("%.80s", name)))
	best := -1
	for _, candidate := range candidates {
		meant := []rune(strings.ToLower(candidate))
		if edits := editDistance(typed, meant); best < 0 || edits < best {
			best, nearest, near = edits, candidate, edits <= (max(len(typed), len(meant))+1)/3
		}
	}
	return nearest, near
}

func suggest(name string, candidates []string) string {
	nearest, near := Nearest(name, candidates)
	switch {
	case near:
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(candidates) == 1:
		return fmt.Sprintf("the only choice is %q", nearest)
	}
	return fmt.Sprintf("the nearest is %q, and the choices are %s", nearest, strings.Join(candidates, ", "))
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func editDistance(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, above, row = above, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(above[j], row[j-1], above[j-1]) + 1
			if a[i-1] == b[j-1] {
				row[j] = min(row[j], above[j-1])
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
