// Command bench times Lakeferry and its peers on TPC-H lineitem, one after another, and prints
// the results as Markdown. docs/benchmarks.md describes the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lakeferry/lakeferry/internal/testbed"
)

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() error {
	var (
		scale      = flag.Float64("scale", 1, "TPC-H scale; 1 is 6 million rows")
		caseNames  = flag.String("cases", strings.Join(names(allCases), ","), "cases to time")
		peerNames  = flag.String("peers", strings.Join(names(allPeers), ","), "peers to time; empty for only Lakeferry")
		runs       = flag.Int("runs", 3, "runs of which the median counts; Spark runs once")
		verified   = flag.Bool("verify", true, "have Spark check the rows of the resulting tables")
		onlyInputs = flag.Bool("inputs", false, "print the folder of the inputs, and time nothing")
	)
	flag.Parse()
	cases, casesErr := choose(allCases, *caseNames)
	peers, peersErr := choose(allPeers, *peerNames)
	if err := errors.Join(casesErr, peersErr); err != nil {
		return err
	}
	if *runs < 1 || *scale <= 0 || len(cases) == 0 || flag.NArg() > 0 {
		return errors.New("-runs and -scale must be positive, -cases must name a case, and there are no other arguments")
	}

	inputs, err := installInputs(*scale)
	if err != nil {
		return err
	}
	if *onlyInputs {
		fmt.Println(inputs)
		return nil
	}
	work, err := os.MkdirTemp("", "lakeferry-bench-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	b := bench{scale: *scale, runs: *runs, inputs: inputs, work: work}
	if b.binary, err = testbed.BuildLakeferry(work); err != nil {
		return err
	}
	b.cases = slices.DeleteFunc(slices.Clone(cases), func(c benchCase) bool { return c == ageCase })
	if len(b.cases) > 0 {
		if err := compare(b, peers, *verified); err != nil {
			return err
		}
	}
	if slices.Contains(cases, ageCase) {
		young, old, err := measureAges(b)
		if err != nil {
			return fmt.Errorf("%s: %w", ageCase, err)
		}
		reportAges(os.Stdout, young, old)
	}
	return nil
}

// compare times Lakeferry and its peers, and prints the results.
func compare(b bench, peers []contender, verified bool) (err error) {
	all, work := results{}, b.work
	for _, c := range slices.Concat([]contender{lakeferry}, peers) {
		b.work = filepath.Join(work, c.name)
		if all[c.name], err = c.measure(b); err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
	}
	if verified {
		if err := verify(b, all); err != nil {
			return err
		}
	}
	report(os.Stdout, b, peers, all, verified)
	return nil
}

func names[T fmt.Stringer](items []T) []string {
	var list []string
	for _, item := range items {
		list = append(list, item.String())
	}
	return list
}

// choose returns the items that a comma-separated list names.
func choose[T fmt.Stringer](items []T, list string) ([]T, error) {
	var chosen []T
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		i := slices.Index(names(items), name)
		if i < 0 {
			return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(names(items), ", "))
		}
		chosen = append(chosen, items[i])
	}
	return chosen, nil
}
