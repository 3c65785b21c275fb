// Command python runs the test bed's Python with the given arguments, installing it first if need be.
package main

import (
	"log"
	"os"
	"syscall"

	"github.com/lakeferry/lakeferry/internal/testbed"
)

func main() {
	python, err := testbed.Python()
	if err == nil {
		err = syscall.Exec(python, append([]string{python}, os.Args[1:]...), os.Environ())
	}
	log.Fatal(err)
}
