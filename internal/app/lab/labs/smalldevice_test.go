package labs

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/lab/report"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// words are what a lab must and must not say.
type words struct{ says, omits []string }

var (
	sortAlone  = words{[]string{"“radix” was skipped: its work-group has 256", "Only “tuned” (75 keys) was timed"}, []string{"The fastest"}}
	noSortFits = words{[]string{"“tuned” was skipped: sort: ", "bytes of local memory, and "}, []string{"The fastest", "was timed"}}
	warpsOfOne = words{[]string{"from the usual 256 to 1,", "If warps of 1 "}, []string{"levels off"}}
)

// A limit may be the device's, or be told only of each kernel. The GPU's sort needs
// local memory, and the CPU's none.
func TestLabsInGroupsOfOne(t *testing.T) {
	const tiny = "kernel=1,local=1024,buffer=1048576"
	for _, c := range []struct {
		limits, tune string
		labs         map[string]words
	}{
		{"group=1", "", map[string]words{"sort": sortAlone, "divergence": warpsOfOne}},
		{tiny, "schedule=cpu", map[string]words{"sort": sortAlone, "divergence": warpsOfOne}},
		{tiny, "schedule=gpu", map[string]words{"sort": noSortFits}},
	} {
		t.Run(c.limits+" "+c.tune, func(t *testing.T) {
			t.Setenv("CLKIT_LIMITS", c.limits)
			t.Setenv("CLKIT_TUNE", c.tune)
			dev, err := cl.Open(os.Getenv("CLKIT_DEVICE"))
			if err != nil {
				t.Fatal(err)
			}
			defer dev.Close()
			runner := &lab.Runner{Device: dev, Scale: lab.Tiny}
			for _, l := range All() {
				if want, listed := c.labs[l.Name]; listed || cltest.Full() {
					checkWords(t, runTiny(t, runner, l, nil), want.says, slices.Concat(want.omits, []string{"NaN"}))
				}
			}
		})
	}
}

func checkWords(t *testing.T, result *lab.Result, says, omits []string) {
	t.Helper()
	var said []string
	for _, o := range result.Outcomes {
		said = append(said, strings.Fields(report.Text(result, o))...)
	}
	text := strings.Join(said, " ")
	for _, phrase := range slices.Concat(says, omits) {
		if want := slices.Contains(says, phrase); strings.Contains(text, phrase) != want {
			t.Errorf("%s should say %q: %t. It says:\n%s", result.Name, phrase, want, text)
		}
	}
}
