// Package stage holds the declarations of stages, and calls of them with their
// arguments. The parser, the help and the docs' table are all made from the
// declarations; package imageops writes them.
package stage

import (
	"fmt"
	"maps"
	"slices"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Kind says what a stage reads to make one pixel.
type Kind string

// The kinds of stage.
const (
	Point      Kind = "point"       // the same pixel
	Window     Kind = "window"      // a rectangle around it
	Rank       Kind = "rank"        // one sample of a square around it
	Gather     Kind = "gather"      // pixels elsewhere
	WholeImage Kind = "whole-image" // statistics of all pixels
	Objects    Kind = "objects"     // pixels at any distance, as far as an object or the background reaches
	Branch     Kind = "branch"      // the same pixel, and that of a bracketed chain
	Source     Kind = "source"      // another picture, or the image so far; it starts a bracketed chain
	Preset     Kind = "preset"      // whatever its chain reads
)

// Spec declares a stage.
type Spec struct {
	Name    string
	Aliases []string
	Kind    Kind
	Help    string
	Params  []Param
	// Check, if set, refuses arguments that are valid one by one but not together.
	Check func(c Call) error
	// Build returns the stage's result, given the image so far and, for a
	// Branch, the result of the bracketed chain. Unless it is a Gather or a Source,
	// the chain restores the cells without data afterwards.
	Build func(c Call, in ...*graph.Node) (*graph.Node, error)
	// Respell, if set, returns the stage that is meant by a text that is no valid argument, or "".
	Respell func(text string) string
	// Measures, if set, reports whether Build makes a table of measured numbers.
	Measures func(c Call) bool
	// NeedsFractions, if set, reports whether Build refuses floats that are counts.
	NeedsFractions func(c Call) bool
	// TakesLabels says that Build knows labels from samples. Any other stage is given them
	// only if it does no more than move and select.
	TakesLabels bool
	// Overlays marks a Branch whose bracketed image may have any size, and whose cells without data hide nothing.
	Overlays bool
	// Chain is what a Preset stands for.
	Chain string
	// UserSource is the OpenCL C of a stage that a user wrote.
	UserSource string
	// DeviceOnly marks a user's stage that came without a Go form.
	DeviceOnly bool
}

// LabelsOf returns an image as the labels that it stands for. Package imageops sets it.
var LabelsOf func(*graph.Node) (*graph.Node, error)

var registry = map[string]*Spec{}

// Register makes a built-in stage known to the parser, and returns it. It is
// called only while packages are initialised.
func Register(spec *Spec) *Spec {
	for _, name := range append([]string{spec.Name}, spec.Aliases...) {
		if registry[name] != nil {
			panic(fmt.Sprintf("two stages are called %q", name))
		}
		registry[name] = spec
	}
	return spec
}

// Names returns every built-in stage's name and aliases, sorted.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// All returns the built-in stages, sorted by name.
func All() []*Spec {
	var specs []*Spec
	for _, name := range Names() {
		if spec := registry[name]; spec.Name == name {
			specs = append(specs, spec)
		}
	}
	return specs
}
