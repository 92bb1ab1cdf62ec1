package tunecmd

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/clkit-go/clkit/internal/app/cli/console"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// settingsReport is what --json prints with --list.
type settingsReport struct {
	Settings []settingEntry `json:"settings"`
}

type settingEntry struct {
	Operation string `json:"operation"`
	Name      string `json:"name"`
	Default   string `json:"default"`
	Range     string `json:"range,omitempty"`
	Help      string `json:"help"`
	Searched  bool   `json:"searched"`
}

// listSettings prints the settings of the named operations, or of all, even those that are not searched.
func (cmd command) listSettings(names []string) error {
	var all []string
	var report settingsReport
	text := ""
	for _, op := range schedule.All() {
		if all = append(all, op.Name); len(names) > 0 && !slices.Contains(names, op.Name) {
			continue
		}
		text += fmt.Sprintf("%s: %s\n", op.Name, op.Help)
		for _, s := range op.Settings {
			entry := settingEntry{
				Operation: op.Name, Name: s.Name, Default: cmp.Or(s.Varies, strconv.Itoa(s.Default)),
				Help: s.Help, Searched: s.GPU != nil || s.CPU != nil,
			}
			facts := "default: " + entry.Default
			if s.Max > 1 {
				entry.Range = fmt.Sprintf("%d to %d", s.Min, s.Max)
				facts += "; range: " + entry.Range
			}
			if entry.Searched {
				facts += "; searched"
			}
			text += fmt.Sprintf("  %s (%s)\n      %s\n", s.Name, facts, s.Help)
			report.Settings = append(report.Settings, entry)
		}
	}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return console.Unknown("operation", name, "", all, "clkit tune --list")
		}
	}
	if cmd.JSON {
		return console.WriteJSON(cmd.Stdout, report)
	}
	_, err := fmt.Fprint(cmd.Stdout, text)
	return err
}
