// Package record holds clkit to its promises. Each line of a file in the module's
// api folder is one, and tests compare those lines with what the code offers now.
package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/testenv"
)

const header = `# Each line is a promise: see docs/reference/compatibility.md. "make api" adds new ones.`

// upgrading is the heading of a release's upgrade steps in the changelog.
const upgrading = "### Upgrading"

// Check fails the test unless the record with that name holds exactly the offered
// lines. With CLKIT_TEST_RECORD=1 it adds those that are new, and drops those that
// are gone if the changelog has an upgrade step for each.
func Check(t *testing.T, name string, offered []string) {
	t.Helper()
	changelog, err := os.ReadFile(testenv.Path("CHANGELOG.md"))
	if err == nil {
		err = compare(testenv.Path("api/"+name), offered, string(changelog), os.Getenv("CLKIT_TEST_RECORD") == "1")
	}
	if err != nil {
		t.Errorf("api/%s: %v", name, err)
	}
}

func compare(path string, offered []string, changelog string, update bool) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })
	offered = slices.Concat([]string{header}, slices.Compact(slices.Sorted(slices.Values(offered))))

	gone, added := without(promised, offered), without(offered, promised)
	switch broken := withoutStep(gone, changelog); {
	case len(broken) > 0:
		return fmt.Errorf("this is a break for users. Restore these promises, or quote each line in backticks "+
			`with an upgrade step under %q in CHANGELOG.md's "Unreleased", and run "make api":%s%s`,
			upgrading, marked("-", broken), marked("+", added))
	case len(gone)+len(added) == 0:
		return nil
	case update:
		return os.WriteFile(path, []byte(strings.Join(offered, "\n")+"\n"), 0o644)
	default:
		return fmt.Errorf(`the record is out of date. To promise it as it now is, run "make api":%s%s`, marked("-", gone), marked("+", added))
	}
}

// withoutStep returns the lines that the upgrade steps of the next release do not quote.
func withoutStep(lines []string, changelog string) []string {
	_, release, _ := strings.Cut(changelog, "\n## Unreleased")
	release, _, _ = strings.Cut(release, "\n## ")
	_, steps, _ := strings.Cut(release, upgrading)
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(steps, "`"+line+"`") })
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func marked(mark string, lines []string) (text string) {
	for _, line := range lines {
		text += "\n" + mark + " " + line
	}
	return text
}
