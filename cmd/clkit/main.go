// Clkit filters images and runs array kernels on any OpenCL device, or in plain
// Go where there is none. "clkit help" lists its commands.
package main

import (
	"os"

	"github.com/clkit-go/clkit/internal/app/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
