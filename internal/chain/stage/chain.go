package stage

import (
	"errors"
	"fmt"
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
	errSourcePlace = errors.New("a second picture must come first in brackets, as in sub(file:dark.tif)")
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

// Build returns the result of a checked chain on input. Every bracket starts
// from input again.
func (ch Chain) Build(input *graph.Node) (*graph.Node, error) {
	image := input
	for _, c := range ch.Expanded() {
		in := []*graph.Node{image}
		if c.spec.Kind == Branch {
			operand, err := Chain(c.bracket).Build(input)
			if err != nil {
				return nil, err
			}
			in = append(in, operand)
		}
		next, err := c.spec.Build(c, in...)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", c, err)
		}
		label(next, c.spec.Name)
		next.EndsStage = true
		image = next
	}
	return image, nil
}

// Measurements returns how many of a checked chain's stages measure an image
// that depends on the input, and not on second pictures alone.
func (ch Chain) Measurements() int {
	count, _ := ch.measurements()
	return count
}

func (ch Chain) measurements() (count int, varies bool) {
	varies = true
	for _, c := range ch.Expanded() {
		switch {
		case c.spec.Kind == Source:
			varies = false
		case c.spec.Kind == Branch:
			within, operandVaries := Chain(c.bracket).measurements()
			count, varies = count+within, varies || operandVaries
		case varies && c.spec.Measures != nil && c.spec.Measures(c):
			count++
		}
	}
	return count, varies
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
