// Keepprograms is the clkit command, but it also writes each OpenCL program that the
// driver builds from source into a folder, for other compilers to try:
//
//	PROGRAMS=DIR keepprograms COMMAND [ARGUMENTS]
//
// A file is named after the program, and its first line is a comment with the options.
package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/clkit-go/clkit/internal/app/cli"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

func main() {
	folder := os.Getenv("PROGRAMS") // no argument, since a command may start this program again
	if folder == "" {
		log.Fatal("usage: PROGRAMS=DIR keepprograms COMMAND [ARGUMENTS]")
	}
	// A program from clkit's cache would not pass by as source.
	if err := os.Setenv("CLKIT_CACHE_DIR", os.DevNull); err != nil {
		log.Fatal(err)
	}
	var sources sync.Map // by the program's handle
	driver.Wrap(func(c driver.Call) (uintptr, driver.Status) {
		result := c.Make()
		switch c.Name {
		case "clCreateProgramWithSource":
			sources.Store(result, c.Source())
		case "clBuildProgram":
			if source, found := sources.LoadAndDelete(c.Args[0]); found && driver.Status(result) == driver.Success {
				keep(folder, source.(string), c.Options())
			}
		}
		return result, driver.Success
	})
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// programName finds the name in the #line directive that package cl puts before a source.
var programName = regexp.MustCompile(`#line 1 "\W*(\w*)`)

func keep(folder, source, options string) {
	text := []byte("// " + options + "\n" + source)
	hash := sha256.Sum256(text)
	name := fmt.Sprintf("%s-%x.cl", programName.FindStringSubmatch(source)[1], hash[:4])
	if err := os.WriteFile(filepath.Join(folder, name), text, 0o666); err != nil {
		log.Fatal(err)
	}
}
