// Manpage prints clkit's man page for a version and a date. "make dist" runs it.
//
//	go run ./internal/tools/manpage v1.2.0 2026-01-02
package main

import (
	"log"
	"os"
	"time"

	"github.com/clkit-go/clkit/internal/app/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: manpage VERSION YYYY-MM-DD")
	}
	date, err := time.Parse(time.DateOnly, os.Args[2])
	if err == nil {
		_, err = os.Stdout.WriteString(cli.Manual(os.Args[1], date))
	}
	if err != nil {
		log.Fatal(err)
	}
}
