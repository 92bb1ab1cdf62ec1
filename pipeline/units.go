package pipeline

import (
	"cmp"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/units"
)

// WithUnits returns the pipeline that takes a float input for fractions or for counts,
// where add, sub, min, max or mix joins it with an 8- or 16-bit picture. Counts are refused
// by clahe, sauvola, light=linear and a colour's name as a fill.
//
// Without it, each input's values tell: they are fractions if none passes 8 in magnitude,
// and counts if their median does. Otherwise the error is [imageops.ErrUnits]. The same
// holds for a second picture of floats, unless its stage has the parameter "units".
func (p *Pipeline) WithUnits(u imageops.Units) *Pipeline {
	changed := *p
	changed.units = u
	return &changed
}

// UnitsTaken says what the floats of a picture are taken for.
type UnitsTaken struct {
	Picture string // the name of a second picture, or "" for the input
	Units   imageops.Units
}

// Units returns what floats are taken for with this input, wherever that matters and the
// chain does not say.
func (p *Pipeline) Units(input image.Image) (taken []UnitsTaken, err error) {
	in, err := imageops.FromImage(input)
	if err != nil {
		return nil, err
	}
	_, err = p.graphWith(in.Shape, func(name string, picture *imageops.Image) (u imageops.Units, err error) {
		if picture == nil {
			name = ""
		}
		if i := slices.IndexFunc(taken, func(t UnitsTaken) bool { return t.Picture == name }); i >= 0 {
			return taken[i].Units, nil
		}
		if picture != nil {
			u, err = p.unitsOfPicture(name, picture)
		} else if u = p.units; u == 0 {
			u, err = decided(units.Of(in), "the input", "--units counts or --units fraction (in Go, WithUnits)")
		}
		taken = append(taken, UnitsTaken{name, u})
		return u, err
	})
	return taken, err
}

// unitsFor returns the units of an input, or 0 where they do not matter.
func (p *Pipeline) unitsFor(in *imageops.Image) (imageops.Units, error) {
	if p.units != 0 || !p.asksUnits(in.Shape) {
		return p.units, nil
	}
	taken, err := p.Units(in)
	for _, t := range taken {
		if t.Picture == "" {
			return t.Units, err
		}
	}
	return 0, err
}

// asksUnits is a quick test of whether an input's units can matter.
func (p *Pipeline) asksUnits(in imageops.Shape) bool {
	return in.Depth == imageops.Float32 && p.chain.AsksUnits()
}

func (p *Pipeline) unitsOfPicture(name string, picture *imageops.Image) (imageops.Units, error) {
	survey, known := p.surveys.Load(picture)
	if !known {
		survey, _ = p.surveys.LoadOrStore(picture, units.Of(picture))
	}
	return decided(survey.(units.Survey), name, fmt.Sprintf("file:%s:units=counts or file:%[1]s:units=fraction", name))
}

func decided(s units.Survey, name, remedy string) (imageops.Units, error) {
	if u := s.Units(); u != 0 {
		return u, nil
	}
	return 0, fmt.Errorf("%w: %s has floats from %.6g to %.6g, which could be counts or fractions of white; say which with %s",
		imageops.ErrUnits, cmp.Or(name, "a picture"), s.Low, s.High, remedy)
}
