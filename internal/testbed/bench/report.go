package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
)

const none = "–"

// report prints one table of times, and one of memory and sizes.
func report(w io.Writer, b bench, peers []contender, all results, verified bool) {
	fmt.Fprintf(w, "TPC-H lineitem at scale %g on %d cores. Spark ran once; the others show the median of %d.\n",
		b.scale, runtime.NumCPU(), b.runs)
	if verified {
		fmt.Fprintln(w, "Spark found the expected row count and checksum in every Hudi table.")
	} else {
		fmt.Fprintln(w, "The tables were not verified.")
	}

	times := [][]string{slices.Concat([]string{"Seconds", "Lakeferry", "Range", "CPU"}, names(peers), []string{"Faster than Spark"})}
	space := [][]string{slices.Concat([]string{"Peak MiB", "Lakeferry"}, names(peers), []string{"Table MB", "Size against Spark's"})}
	for _, c := range b.cases {
		ours := all[lakeferry.name][c.name]
		seconds := []string{
			c.title, fmt.Sprintf("%.2f", ours.seconds), fmt.Sprintf("%.2f–%.2f", ours.fastest, ours.slowest),
			fmt.Sprintf("%.2f", ours.cpuSeconds),
		}
		peaks := []string{c.title, fmt.Sprint(ours.peakBytes>>20, against(memoryGoal>>20, "", ours.peakBytes < memoryGoal))}
		for _, peer := range peers {
			if m, ok := all[peer.name][c.name]; ok {
				seconds, peaks = append(seconds, fmt.Sprintf("%.2f", m.seconds)), append(peaks, fmt.Sprint(m.peakBytes>>20))
			} else {
				seconds, peaks = append(seconds, none), append(peaks, none)
			}
		}

		speed, size := none, none
		if spark, ok := all[sparkPeer.name][c.name]; ok {
			faster, larger := spark.seconds/ours.seconds, float64(ours.tableBytes)/float64(spark.tableBytes)
			speed = fmt.Sprintf("%.1f×", faster) + against(c.goal, "×", faster >= c.goal)
			size = atMost(larger, sizeGoal)
		}
		times = append(times, append(seconds, speed))
		space = append(space, append(peaks, fmt.Sprintf("%.1f", float64(ours.tableBytes)/1e6), size))
	}
	printTable(w, times)
	printTable(w, space)

	single, batched := all[lakeferry.name]["csv"].seconds, all[lakeferry.name]["microbatch"].seconds
	if single > 0 && batched > 0 {
		fmt.Fprintf(w, "\nMicrobatches take %s the time of the single commit.\n", atMost(batched/single, microbatchGoal))
	}
}

func reportAges(w io.Writer, young, old measurement) {
	row := func(commit int, m measurement, ratio string) []string {
		return []string{fmt.Sprint(commit), fmt.Sprintf("%.1f", m.seconds*1000), ratio, fmt.Sprint(m.tableFiles), fmt.Sprint(m.tableBytes >> 10)}
	}
	printTable(w, [][]string{
		{"Commit", "Milliseconds", "Against the first", "Files in the folder", "KiB"},
		row(youngCommits, young, none),
		row(oldCommits, old, atMost(old.seconds/young.seconds, ageGoal)),
	})
}

func atMost(ratio, goal float64) string {
	return fmt.Sprintf("%.2f×", ratio) + against(goal, "×", ratio <= goal)
}

func against(goal float64, unit string, met bool) string {
	if met {
		return fmt.Sprintf(" (goal %g%s)", goal, unit)
	}
	return fmt.Sprintf(" (**misses** %g%s)", goal, unit)
}

// printTable prints Markdown whose first row is the header.
func printTable(w io.Writer, rows [][]string) {
	fmt.Fprintln(w)
	for i, row := range rows {
		fmt.Fprintln(w, "|", strings.Join(row, " | "), "|")
		if i == 0 {
			fmt.Fprintln(w, "|---|"+strings.Repeat("--:|", len(row)-1))
		}
	}
}
