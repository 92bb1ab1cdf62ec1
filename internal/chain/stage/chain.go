package stage

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Limits on a chain. Presets count as what they stand for.
const (
	MaxStages  = 256
	MaxNesting = 8
)

var (
	errTooLong     = fmt.Errorf("the chain is past the limit of %d stages", MaxStages)
	errTooDeep     = fmt.Errorf("brackets are nested past the limit of %d", MaxNesting)
	errSourcePlace = errors.New("file and this must come first in brackets, as in sub(file:dark.tif)")
)

// Chain is stages applied in turn.
type Chain []Call

func (ch Chain) String() string {
	calls := make([]string, len(ch))
	for i, c := range ch {
		calls[i] = c.String()
	}
	return strings.Join(calls, ",")
}

// Expanded returns the chain with each preset at its top level replaced by
// its stages. One with a bad argument stays, for Check to report.
func (ch Chain) Expanded() Chain {
	var out Chain
	for _, c := range ch {
		if c.spec != nil && c.spec.Kind == Preset && c.err == nil {
			out = append(out, Chain(c.bracket).Expanded()...)
		} else {
			out = append(out, c)
		}
	}
	return out
}

// Walk visits every call, those in brackets too, until visit returns an error.
func (ch Chain) Walk(visit func(c Call, nesting, place int) error) error {
	return ch.walk(visit, 0)
}

func (ch Chain) walk(visit func(c Call, nesting, place int) error, nesting int) error {
	for place, c := range ch.Expanded() {
		if err := visit(c, nesting, place); err != nil {
			return err
		}
		if err := Chain(c.bracket).walk(visit, nesting+1); err != nil {
			return err
		}
	}
	return nil
}

// Check reports the first thing that makes the chain invalid for any image.
func (ch Chain) Check() error {
	count := 0
	userSources := map[string]string{}
	return ch.Walk(func(c Call, nesting, place int) error {
		if err := c.Check(); err != nil {
			return err
		}
		if source, seen := userSources[c.spec.Name]; seen && source != c.spec.UserSource {
			return fmt.Errorf("two different stages are called %q", c.spec.Name)
		}
		userSources[c.spec.Name] = c.spec.UserSource
		count++
		return checkPlace(c.spec, count, nesting, place)
	})
}

// checkPlace checks the count-th stage of a chain, at a place within its brackets.
func checkPlace(spec *Spec, count, nesting, place int) error {
	switch {
	case count > MaxStages:
		return errTooLong
	case spec.Kind == Branch && nesting >= MaxNesting:
		return errTooDeep
	case spec.Kind == Source && (nesting == 0 || place > 0):
		return errSourcePlace
	default:
		return nil
	}
}

// Prefixes returns the chain as it stands after each stage outside brackets, those of
// presets too, with the name of that stage.
func (ch Chain) Prefixes() (prefixes []Chain, names []string) {
	for i, c := range ch {
		for n, last := range (Chain{c}).Expanded() {
			part := c
			if c.spec.Kind == Preset {
				part.bracket, part.partial = c.bracket[:n+1], true
			}
			prefixes, names = append(prefixes, append(ch[:i:i], part)), append(names, last.spec.Name)
		}
	}
	return prefixes, names
}

// Build returns the result of a checked chain on input.
func (ch Chain) Build(input *graph.Node) (*graph.Node, error) { return ch.build(input, input) }

// build starts from input, as the brackets do again. A preset's input is its own. If the
// chain stands in brackets itself, outer is the image so far outside them.
func (ch Chain) build(input, outer *graph.Node) (image *graph.Node, err error) {
	image = input
	for _, c := range ch {
		in := []*graph.Node{image}
		switch c.spec.Kind {
		case Preset:
			if image, err = Chain(c.bracket).Build(image); err != nil {
				return nil, err
			}
			continue
		case Source:
			in[0] = outer
		case Branch:
			operand, err := Chain(c.bracket).build(input, image)
			if err != nil {
				return nil, err
			}
			in = append(in, operand.InEverySlice(image))
		}
		if image, err = c.build(in); err != nil {
			return nil, fmt.Errorf("%v: %w", c, err)
		}
	}
	return image, nil
}

func (c Call) build(in []*graph.Node) (*graph.Node, error) {
	out, err := c.spec.Build(c, in...)
	if err != nil {
		return nil, err
	}
	if err := c.checkLabels(out, in); err != nil {
		return nil, err
	}
	if c.spec.Overlays {
		in = in[:1]
	}
	for _, operand := range in {
		if operand.Gaps && out != operand && out.Kind != graph.Labels && c.spec.Kind != Gather && c.spec.Kind != Source {
			out = out.KeepGaps(operand)
		}
	}
	label(out, c.spec.Name)
	out.EndsStage = true
	return out, nil
}

// checkLabels refuses a result that treats labels as if they were samples.
func (c Call) checkLabels(out *graph.Node, in []*graph.Node) error {
	isLabels := func(n *graph.Node) bool { return n.Kind == graph.Labels }
	if c.spec.TakesLabels || c.spec.Kind == Source || !slices.ContainsFunc(in, isLabels) {
		return nil
	}
	blends := slices.ContainsFunc(out.Nodes(), func(n *graph.Node) bool { return n.Label == "" && n.Effect > graph.Selects })
	if !blends && isLabels(in[0]) == isLabels(in[len(in)-1]) {
		return nil
	}
	remedy := "put it before the stage that makes them, or turn them into a mask with threshold"
	if _, err := c.param("filter"); err == nil {
		remedy = "filter=nearest keeps them"
	}
	return fmt.Errorf("%w: labels are the numbers of objects, and this would blend them; %s", graph.ErrShape, remedy)
}

// AsksUnits reports whether it can matter what floats mean: beside a second picture, or to a stage that needs fractions.
func (ch Chain) AsksUnits() bool {
	return slices.ContainsFunc(ch, func(c Call) bool {
		needs := c.spec != nil && c.spec.NeedsFractions != nil && c.spec.NeedsFractions(c)
		return needs || c.Picture("path") != nil || Chain(c.bracket).AsksUnits()
	})
}

// Measures reports whether a stage of a checked chain measures an image that depends on
// the input, and not on second pictures alone.
func (ch Chain) Measures() bool {
	measures, _ := ch.measures(true, true)
	return measures
}

// measures follows build, with whether each image depends on the input.
func (ch Chain) measures(input, outer bool) (measures, varies bool) {
	varies = input
	for _, c := range ch {
		switch {
		case c.spec.Kind == Preset:
			within, _ := Chain(c.bracket).measures(varies, varies)
			measures = measures || within
		case c.spec.Kind == Source:
			varies = outer && c.Picture("path") == nil
		case c.spec.Kind == Branch:
			within, operandVaries := Chain(c.bracket).measures(input, varies)
			measures, varies = measures || within, varies || operandVaries
		case varies && c.spec.Measures != nil && c.spec.Measures(c):
			measures = true
		}
	}
	return measures, varies
}

// label names the nodes that a stage has just made.
func label(n *graph.Node, name string) {
	if n.Label == "" {
		n.Label = name
		for _, in := range n.In {
			label(in, name)
		}
	}
}
