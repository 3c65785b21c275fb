package main

import (
	"encoding/json"
	"os/exec"
	"slices"

	"github.com/lakeferry/lakeferry/internal/testbed"
)

// pythonPeer is a peer of bench_peers.py, with the cases that it can do.
func pythonPeer(name string, cases ...string) contender {
	return contender{name, func(b bench) (map[string]measurement, error) {
		python, err := testbed.Python()
		if err != nil {
			return nil, err
		}
		return b.measure(func(_ benchCase, input, table string) (measurement, error) {
			m, output, err := measureProcess(exec.Command(python, testbed.File("bench_peers.py"), name, input, columns, table))
			if err != nil {
				return m, err
			}
			var own struct {
				Seconds float64
				Rows    int64
			}
			err = json.Unmarshal(output, &own)
			m.seconds, m.rows = own.Seconds, own.Rows
			return m, err
		}, nil, func(c benchCase) bool { return slices.Contains(cases, c.name) })
	}}
}
