package console

import (
	"bytes"
	"strings"
	"testing"
)

func TestMessagesLiftTheProgressBar(t *testing.T) {
	var written bytes.Buffer
	con := &Console{Stderr: &written}
	bar := con.NewProgress(2)
	bar.show()
	_, finish := bar.ForFile()
	finish()
	con.PrintLine("first")
	con.PrintLine("second")
	if !strings.Contains(written.String(), "1/2 files") || !strings.Contains(written.String(), " 50%") {
		t.Errorf("no bar in %q", &written)
	}
	bar.Close()
	con.PrintLine("last")

	// What a terminal shows, where a carriage return lets a line be overwritten.
	var shown []string
	for line := range strings.SplitSeq(written.String(), "\n") {
		var cells []rune
		for part := range strings.SplitSeq(line, "\r") {
			over := []rune(part)
			cells = append(over, cells[min(len(over), len(cells)):]...)
		}
		shown = append(shown, strings.TrimRight(string(cells), " "))
	}
	if got, want := strings.Join(shown, "\n"), "clkit: first\nclkit: second\nclkit: last\n"; got != want {
		t.Errorf("the terminal shows %q, want %q", got, want)
	}
}
