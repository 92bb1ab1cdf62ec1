package pipeline

import (
	"fmt"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
	"github.com/clkit-go/clkit/internal/format/codec/profile"
)

// This file takes an image's colour profile to the stages srgb and over.

// A meaning is what a graph depends on of its input, besides the shape.
type meaning struct {
	units   imageops.Units
	profile imageops.Profile
}

// meaning leaves out a profile that no stage would read, so that images share their plans.
func (p *Pipeline) meaning(units imageops.Units, profile imageops.Profile) meaning {
	m := meaning{units: units}
	_ = p.chain.Walk(func(c stage.Call, _, _ int) error {
		if isSRGB(c) || c.Spec().Overlays {
			m.profile = profile
		}
		return nil
	})
	return m
}

func (p *Pipeline) withMeaning(m meaning) *Pipeline {
	changed := *p
	changed.units, changed.profile = m.units, m.profile
	return &changed
}

func isSRGB(c stage.Call) bool { return c.Spec().Name == "srgb" }

// handOn gives a result its profile.
func (p *Pipeline) handOn(result *imageops.Profile, input imageops.Profile) {
	if slices.ContainsFunc(p.chain.Expanded(), isSRGB) {
		input = imageops.Profile{Converted: true}
	}
	if *result != input { // others may be reading it
		*result = input
	}
}

// toSRGB is [graph.Scope.ToSRGB].
func (p *Pipeline) toSRGB(leaf *graph.Node, isGrey bool) (*graph.Conversion, error) {
	from, owner := p.profile, ""
	if picture, isSecond := leaf.Picture.(*imageops.Image); isSecond {
		from, owner = picture.Profile, " in "+leaf.Label
	}
	if from.Fault != "" {
		return nil, fmt.Errorf("%w%s: %s", imageops.ErrProfile, owner, from.Fault)
	}
	c, err := profile.ToSRGB(from.ICC, isGrey)
	if err != nil {
		return nil, fmt.Errorf("%w%s: %w", imageops.ErrProfile, owner, err)
	}
	return c, nil
}
