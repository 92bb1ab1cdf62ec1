package cli

import (
	"fmt"

	"github.com/clkit-go/clkit/internal/app/cli/console"
)

// Reference returns a Markdown table of the commands, made from the same declarations as [Manual].
func Reference() string {
	table := "| command | purpose |\n| --- | --- |\n"
	for _, command := range commands(new(console.Console)) {
		table += fmt.Sprintf("| `%s` | %s |\n", command.Name, command.Usage)
	}
	return table
}
