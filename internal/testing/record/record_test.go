package record

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOnlyAdditionsCanBeRecorded(t *testing.T) {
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
	} {
		err := compare(path, strings.Fields(step.offered), step.update)
		if (err == nil) != (step.failure == "") || err != nil && !strings.Contains(err.Error(), step.failure) {
			t.Errorf("%+v: got %v", step, err)
		}
		if text, _ := os.ReadFile(path); string(text) != header+"\n"+strings.ReplaceAll(step.holds, " ", "\n")+"\n" {
			t.Errorf("%+v: the record is %q", step, text)
		}
	}
}
