package main

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// settingTables lists the settings of every package that the command links.
func settingTables() (text string) {
	for _, op := range schedule.All() {
		text += fmt.Sprintf("\n## `%s`: %s\n\n|setting|default|meaning|\n|-|-|-|\n", op.Name, op.Help)
		for _, s := range op.Settings {
			name, limits := "`"+s.Name+"`", ""
			if s.GPU != nil || s.CPU != nil {
				name += `\*`
			}
			if s.Max > 1 {
				limits = fmt.Sprintf(" (%d…%d)", s.Min, s.Max)
			}
			text += fmt.Sprintf("|%s|%s|%s%s|\n", name, cmp.Or(s.Varies, strconv.Itoa(s.Default)), s.Help, limits)
		}
	}
	return text
}
