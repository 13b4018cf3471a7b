// Command burstguard is the operator's command line.
package main

import (
	"os"

	"github.com/burstguard/burstguard/shared/cli"
)

func main() { os.Exit(cli.Main()) }
