// Lakeferry loads files into Apache Hudi tables, as Temporal workflows.
package main

import (
	"os"

	"github.com/lakeferry/lakeferry/internal/cli"
)

func main() { os.Exit(cli.Main()) }
