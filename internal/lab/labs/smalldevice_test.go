package labs

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/cltest"
	"github.com/clkit-go/clkit/internal/lab"
	"github.com/clkit-go/clkit/internal/lab/report"
)

// inGroupsOfOne is what a lab must and must not say where work-groups have one work-item.
var inGroupsOfOne = map[string]struct{ says, omits []string }{
	"sort":       {[]string{"“radix” was skipped: its work-group has 256", "Only “tuned” (75 keys) was timed"}, []string{"The fastest"}},
	"divergence": {[]string{"from the usual 256 to 1,", "If warps of 1 "}, []string{"levels off"}},
}

// A limit may be the device's, or be told only of each kernel.
func TestLabsInGroupsOfOne(t *testing.T) {
	for _, limits := range []string{"group=1", "kernel=1,local=1024,buffer=1048576"} {
		t.Run(limits, func(t *testing.T) {
			t.Setenv("CLKIT_LIMITS", limits)
			dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
			if err != nil {
				t.Fatal(err)
			}
			defer dev.Close()
			runner := &lab.Runner{Device: dev, Scale: lab.Tiny}
			for _, l := range All() {
				if want, listed := inGroupsOfOne[l.Name]; listed || cltest.Full() {
					checkWords(t, runTiny(t, runner, l, nil), want.says, slices.Concat(want.omits, []string{"NaN"}))
				}
			}
		})
	}
}

func checkWords(t *testing.T, result *lab.Result, says, omits []string) {
	t.Helper()
	var words []string
	for _, o := range result.Outcomes {
		words = append(words, strings.Fields(report.Text(result, o))...)
	}
	text := strings.Join(words, " ")
	for _, phrase := range slices.Concat(says, omits) {
		if want := slices.Contains(says, phrase); strings.Contains(text, phrase) != want {
			t.Errorf("%s should say %q: %t. It says:\n%s", result.Name, phrase, want, text)
		}
	}
}
