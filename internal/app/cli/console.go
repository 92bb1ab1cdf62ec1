package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
)

// console is where a command reads and writes: results on standard output, and
// all else on standard error.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	json, quiet    bool
	stdoutFile     fs.FileInfo // nil unless standard output is a file, a pipe or a device
	traceFile      []usedFile  // empty without --trace

	mutex    sync.Mutex
	warnings []string

	screen   sync.Mutex // held to write on standard error
	progress *progress  // nil unless a bar is shown
}

// note prints a line for people, unless --quiet is given.
func (con *console) note(format string, args ...any) {
	if !con.quiet {
		con.printLine(fmt.Sprintf(format, args...))
	}
}

// printLine prints on standard error, from any goroutine.
func (con *console) printLine(line string) {
	con.screen.Lock()
	defer con.screen.Unlock()
	con.progress.around(func() { fmt.Fprintf(con.stderr, "clkit: %s\n", line) })
}

// warn notes a warning, once however often it arises, and keeps it for --json.
func (con *console) warn(message string) {
	con.mutex.Lock()
	defer con.mutex.Unlock()
	if !slices.Contains(con.warnings, message) {
		con.warnings = append(con.warnings, message)
		con.note("warning: %s", message)
	}
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// writeTable prints rows with their cells in columns.
func writeTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	return table.Flush()
}
