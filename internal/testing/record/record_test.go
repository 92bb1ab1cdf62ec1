package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALineIsDroppedOnlyWithAnUpgradeStep(t *testing.T) {
	// Only c has a step in the next release. a is named as a gain, and b by an earlier release.
	const changelog = "# Changelog\n## Unreleased\n`a`\n### Upgrading\n`c` and `bb`\n## v1\n### Upgrading\n`b`\n"
	path := filepath.Join(t.TempDir(), "record.txt")
	for _, step := range []struct {
		offered        string
		update         bool
		failure, holds string
	}{
		{"b a a", true, "", "a b"},
		{"a b", false, "", "a b"},
		{"a b c", false, "make api", "a b"},
		{"a", false, "break", "a b"},
		{"a", true, "break", "a b"},
		{"a B c", true, "break", "a b"},
		{"a b c", true, "", "a b c"},
		{"b c", true, "CHANGELOG.md", "a b c"},
		{"a", true, "CHANGELOG.md", "a b c"},
		{"a b", false, "out of date", "a b c"},
		{"a b C", true, "", "C a b"},
	} {
		err := compare(path, strings.Fields(step.offered), changelog, step.update)
		if (err == nil) != (step.failure == "") || err != nil && !strings.Contains(err.Error(), step.failure) {
			t.Errorf("%+v: got %v", step, err)
		}
		if text, _ := os.ReadFile(path); string(text) != header+"\n"+strings.ReplaceAll(step.holds, " ", "\n")+"\n" {
			t.Errorf("%+v: the record is %q", step, text)
		}
	}
}
