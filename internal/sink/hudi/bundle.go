package hudi

import (
	"cmp"
	"slices"
)

// bundle divides items among at most n tasks of even weight. A task costs a round trip to
// Temporal, so there are fewer if they would weigh less than the least.
func bundle[T any](items []T, weigh func(T) int64, least int64, n int) [][]T {
	var total int64
	for _, item := range items {
		total += weigh(item)
	}
	tasks := make([][]T, min(n, len(items), int(total/least)+1))
	weights := make([]int64, len(tasks))
	for _, item := range slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(weigh(b), weigh(a)) }) {
		lightest := slices.Index(weights, slices.Min(weights))
		tasks[lightest], weights[lightest] = append(tasks[lightest], item), weights[lightest]+weigh(item)
	}
	return tasks
}
