// Command remit stands between AI agents and their tools.
package main

import (
	"os"

	"github.com/remit/remit/internal/cli"
)

func main() { os.Exit(cli.Main()) }
