package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/clkit-go/clkit/internal/app/doctor/datasheet"
)

// writeDatasheets prints the topology, and then all that is known of each OpenCL device.
func writeDatasheets(w io.Writer, entries []deviceEntry) error {
	var page strings.Builder
	page.WriteString("A platform is one driver. It offers devices, which are made of compute units.\n\n")
	for i, e := range entries {
		if i == 0 || entries[i-1].Platform != e.Platform {
			fmt.Fprintln(&page, e.Platform)
		}
		branch := "└─"
		if i+1 < len(entries) && entries[i+1].Platform == e.Platform {
			branch = "├─"
		}
		fmt.Fprintf(&page, "%s %s\n", branch, e.outline())
	}
	for _, e := range entries {
		if len(e.Facts) > 0 {
			fmt.Fprintf(&page, "\nDevice %s: %s\n", e.Selector, e.Name)
			writeFacts(&page, e.Facts)
		}
	}
	_, err := io.WriteString(w, page.String())
	return err
}

// outline is a device's line in the topology.
func (e deviceEntry) outline() string {
	if e.Kind == hostName {
		return fmt.Sprintf("%s: %s%s", hostName, counted(e.ComputeUnits, "thread"), e.defaultMark())
	}
	line := fmt.Sprintf("%s: %s, %s, %s", e.Selector, e.Name, e.Kind, counted(e.ComputeUnits, "compute unit"))
	for _, fact := range e.Facts {
		if slices.Contains([]string{"pci", "warp_size", "global_memory_bytes", "local_memory_bytes"}, fact.Key) {
			line += fmt.Sprintf(", %s %s", fact.Label, fact.Text)
		}
	}
	return line + e.defaultMark()
}

func (e deviceEntry) defaultMark() string {
	if e.Default {
		return " (the default)"
	}
	return ""
}

func writeFacts(page *strings.Builder, facts []datasheet.Fact) {
	const labelWidth, valueWidth, lineWidth = 26, 22, 110
	for i, fact := range facts {
		if i == 0 || facts[i-1].Section != fact.Section {
			fmt.Fprintf(page, "\n  %s\n", fact.Section)
		}
		start, rest := fmt.Sprintf("%-*s", labelWidth, "    "+fact.Label), fact.Text
		if fact.Meaning != "" {
			start, rest = fmt.Sprintf("%s%-*s ", start, valueWidth, fact.Text), fact.Meaning
		}
		margin := utf8.RuneCountInString(start)
		fmt.Fprintln(page, start+strings.Join(wrapWords(rest, lineWidth-margin), "\n"+strings.Repeat(" ", margin)))
	}
}

func wrapWords(text string, width int) (lines []string) {
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && utf8.RuneCountInString(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
