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

const header = `# Each line is a promise: see docs/compatibility.md. "make api" adds new ones.`

// Check fails the test unless the record with that name holds exactly the offered
// lines. With CLKIT_TEST_RECORD=1 it adds those that are new.
func Check(t *testing.T, name string, offered []string) {
	t.Helper()
	if err := compare(testenv.Path("api/"+name), offered, os.Getenv("CLKIT_TEST_RECORD") == "1"); err != nil {
		t.Errorf("api/%s: %v", name, err)
	}
}

func compare(path string, offered []string, update bool) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\r' || r == '\n' })
	offered = slices.Concat([]string{header}, slices.Compact(slices.Sorted(slices.Values(offered))))

	switch gone, added := without(promised, offered), without(offered, promised); {
	case len(gone) > 0:
		return fmt.Errorf("this is a break for users. These promises were removed or changed, and must be restored:%s%s",
			marked("-", gone), marked("+", added))
	case len(added) == 0:
		return nil
	case update:
		return os.WriteFile(path, []byte(strings.Join(offered, "\n")+"\n"), 0o644)
	default:
		return fmt.Errorf(`these are new. If they are to be promised for good, run "make api":%s`, marked("+", added))
	}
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
