package labs

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// runTiny runs a lab, and requires that all its checks pass.
func runTiny(t *testing.T, runner *lab.Runner, l lab.Lab, yours *lab.Submission) *lab.Result {
	t.Helper()
	result, err := runner.Run(t.Context(), l, yours)
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range result.Outcomes {
		for _, failure := range o.Failures {
			t.Errorf("%s: %s", o.Name, failure)
		}
		for _, note := range o.Notes {
			t.Logf("%s: %s", o.Name, note)
			// A lab excuses this, but on the drivers that run the tests it means a wrong kernel.
			if strings.Contains(note, "promises it no accuracy") {
				t.Errorf("%s: %s", o.Name, note)
			}
		}
	}
	return result
}

func rowsOf(result *lab.Result, origin lab.Origin) (count int) {
	for _, o := range result.Outcomes {
		for _, row := range o.Rows {
			if row.OK() && row.Origin == origin {
				count++
			}
		}
	}
	return count
}

func TestEveryLabHasAPlaceInTheOrder(t *testing.T) {
	explanations, err := fs.Glob(sources, "*.md")
	if err != nil || len(explanations) != len(All()) {
		t.Errorf("there are %d explanations for %d labs: %v", len(explanations), len(All()), err)
	}
	for _, file := range explanations {
		if !slices.ContainsFunc(All(), func(l lab.Lab) bool { return l.Name+".md" == file }) {
			t.Errorf("the lab of %s has no place in the order", file)
		}
	}
}

func TestLabs(t *testing.T) {
	dev := cltest.Device(t)
	runner := &lab.Runner{Device: dev, Scale: lab.Tiny}
	for _, l := range All() {
		t.Run(l.Name, func(t *testing.T) {
			result := runTiny(t, runner, l, nil)
			if rowsOf(result, lab.Teaching)+rowsOf(result, lab.Library) == 0 {
				t.Error("nothing ran on the device")
			}
			if result.About == "" {
				t.Errorf("%s.md does not explain the lab", l.Name)
			}
			for _, o := range result.Outcomes {
				if o.About == "" {
					t.Errorf("%s.md has no section %q", l.Name, "## "+o.Name)
				}
				if len(o.Rows)+len(o.Pictures)+len(o.Charts)+len(o.Notes) == 0 {
					t.Errorf("%s shows nothing", o.Name)
				}
			}
		})
	}
}

func TestLabsUnderOclgrind(t *testing.T) {
	for _, l := range All() {
		t.Run(l.Name, func(t *testing.T) {
			cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
				runTiny(t, &lab.Runner{Device: dev, Scale: lab.Tiny, Emulated: true}, l, nil)
			})
		})
	}
}

// Each starter, handed in as it is, must be right.
func TestStarters(t *testing.T) {
	runner := &lab.Runner{Device: cltest.Device(t), Scale: lab.Tiny}
	for _, l := range All() {
		if l.Starter == nil {
			continue
		}
		t.Run(l.Name, func(t *testing.T) {
			cltest.NeedGroup(t, runner.Device, l.Starter.Group.Count())
			source, err := l.StarterSource()
			if err != nil {
				t.Fatal(err)
			}
			result := runTiny(t, runner, l, &lab.Submission{File: l.Name + ".cl", Source: source})
			if rowsOf(result, lab.Student) == 0 {
				t.Errorf("the starter never ran:\n%s", source)
			}
		})
	}
}
