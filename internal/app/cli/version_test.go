package cli

import (
	"encoding/json"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/clkit-go/clkit/internal/app/cli/console"
)

func TestBuildsAreNamed(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	checkout := func(modified string) []debug.BuildSetting {
		return []debug.BuildSetting{{Key: "vcs.revision", Value: commit}, {Key: "vcs.modified", Value: modified}}
	}
	for _, c := range []struct {
		version  string
		settings []debug.BuildSetting
		want     string
	}{
		{"v1.2.0", checkout("false"), "clkit v1.2.0 (commit 0123456789ab, go"},
		{"v1.2.0+dirty", checkout("true"), "clkit v1.2.0 (commit 0123456789ab, modified, go"},
		{"v0.0.0-20260102030405-0123456789ab", nil, "clkit v0.0.0-20260102030405-0123456789ab (commit 0123456789ab, go"},
		{"v1.2.0", nil, "clkit v1.2.0 (go"},
		{"(devel)", nil, "clkit devel (go"},
	} {
		got := identify(&debug.BuildInfo{Main: debug.Module{Version: c.version}, Settings: c.settings}).String()
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("got %q, want %q…", got, c.want)
		}
	}
}

func TestVersionFlagStandsAnywhere(t *testing.T) {
	for _, line := range []string{"--version --json", "--json --version", "version --json", "filter in.png --chain gauss --version --json"} {
		var stdout, stderr strings.Builder
		var got identity
		status := Main(strings.Fields(line), nil, &stdout, &stderr)
		if err := json.Unmarshal([]byte(stdout.String()), &got); status != exitOK || err != nil || got.Go != runtime.Version() || !got.OpenCL {
			t.Errorf("%s: status %d, and\n%s%s", line, status, &stdout, &stderr)
		}
	}
}

func TestManualHasEveryCommandAndFlag(t *testing.T) {
	page := Manual("v1.2.0", time.Unix(0, 0))
	for _, command := range commands(new(console.Console)) {
		_, rest, found := strings.Cut(page, "\n.SS "+command.Name+"\n")
		section, _, _ := strings.Cut(rest, "\n.SS ")
		if !found {
			t.Errorf("%s has no section", command.Name)
		}
		for _, flag := range command.VisibleFlags() {
			if name := flag.Names()[0]; !strings.Contains(section, roff("-"+name)) {
				t.Errorf("%s lacks --%s", command.Name, name)
			}
		}
	}
	if got, want := roff(".npy\n.csv 'a-b' \\n"), `\&.npy`+"\n"+`\&.csv \(aqa\-b\(aq \en`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
