// Package console holds what the commands share: the streams with their notes,
// warnings and progress bar, the common flags and forms of value, and the checks
// that keep one file from overwriting another.
package console

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/clkit-go/clkit/internal/app/work"
)

// A Console is where a command reads and writes: results on standard output, and
// all else on standard error.
type Console struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	JSON, Quiet    bool
	StdoutFile     fs.FileInfo // nil unless standard output is a file, a pipe or a device
	TracePath      string      // empty without --trace

	mutex    sync.Mutex
	Warnings []string // to be read once the work has ended

	screen   sync.Mutex // held to write on standard error
	progress *Progress  // nil unless a bar is shown
}

// Note prints a line for people, unless --quiet is given.
func (con *Console) Note(format string, args ...any) {
	if !con.Quiet {
		con.PrintLine(fmt.Sprintf(format, args...))
	}
}

// PrintLine prints on standard error, from any goroutine.
func (con *Console) PrintLine(line string) {
	con.screen.Lock()
	defer con.screen.Unlock()
	con.progress.around(func() { fmt.Fprintf(con.Stderr, "clkit: %s\n", work.Legible(line)) })
}

// Warn notes a warning, once however often it arises, and keeps it for --json.
func (con *Console) Warn(message string) {
	con.mutex.Lock()
	defer con.mutex.Unlock()
	if !slices.Contains(con.Warnings, message) {
		con.Warnings = append(con.Warnings, message)
		con.Note("warning: %s", message)
	}
}

// WriteJSON prints what --json asks for. api/json.txt records the keys of every value given to it.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// WriteTable prints rows with their cells in columns.
func WriteTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		fmt.Fprintln(table, strings.TrimRight(strings.Join(row, "\t"), "\t"))
	}
	return table.Flush()
}

// Counted writes a number with its noun, as in "1 file" and "2 files".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Indent moves each line of text two spaces to the right.
func Indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n  ")
}

// ArrayTimes is what --json prints as the seconds of a command that reads and writes arrays.
type ArrayTimes struct {
	Read    float64 `json:"read"`
	Compute float64 `json:"compute"` // with the wait for the device, the compiler and transfers
	Write   float64 `json:"write"`
	Total   float64 `json:"total"`
}

// JSONNumber keeps all the digits of a number. JSON has no nan or inf, so they
// become strings. It is nil for no text.
func JSONNumber(text string) any {
	switch {
	case text == "":
		return nil
	case json.Valid([]byte(text)):
		return json.Number(text)
	}
	return text
}
