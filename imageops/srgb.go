package imageops

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Profile says which colours an image's samples stand for. Package imageio gives a
// decoded image its file's, and a pipeline hands it on. The zero Profile is taken for sRGB.
type Profile struct {
	// ICC is the bytes of an ICC profile.
	ICC string
	// Fault, unless it is empty, says why what the file states of its colours cannot be used.
	Fault string
	// Converted marks a result of [SRGB]. It is written without the profile in its metadata.
	Converted bool
}

// ErrProfile is wrapped by the errors of [SRGB] and [Over] for a profile that is damaged or of no use.
var ErrProfile = errors.New("bad colour profile")

// SRGB returns the stage that converts from the image's [Profile] to sRGB, with the perceptual
// intent. What lies outside 0…1, before or after, is clipped. An image without a profile is unchanged.
func SRGB() Stage { return call(srgbSpec) }

var srgbSpec = stage.Register(&stage.Spec{
	Name: "srgb", Kind: stage.Point, TakesLabels: true,
	Help: "convert from the picture's colour profile to sRGB",
	Build: func(_ stage.Call, nodes ...*graph.Node) (*graph.Node, error) {
		in, leaf := nodes[0], profiledBy(nodes[0])
		if leaf == nil {
			return in, nil
		}
		c, err := in.ToSRGB(leaf, in.Colours() < 3)
		switch {
		case err != nil:
			return nil, err
		case in.Units == graph.Counts && !c.IsIdentity():
			return nil, fmt.Errorf("the picture has a profile: %w", needFractions(in))
		case in.Units == graph.Counts:
			return in, nil
		}
		// There is a pass even without a profile, so that all pictures of a shape have the same programs.
		return converted(in, c), nil
	},
})

// profiledBy returns the stored picture whose profile holds for n, or nil if n is a mask, labels or in sRGB by now.
func profiledBy(n *graph.Node) *graph.Node {
	for ; len(n.In) > 0; n = n.In[0] {
		if n.IsMask || n.Kind == graph.Labels || n.Kernel != nil && n.Kernel.Name == "srgb" {
			return nil
		}
	}
	return n
}

// inColoursOf converts n from its own profile to other's, by way of sRGB. isGrey says that both are grey.
func inColoursOf(n, other *graph.Node, isGrey bool) (*graph.Node, error) {
	if n.IsMask || profiledBy(n) == profiledBy(other) || n.Units == graph.Counts || other.Units == graph.Counts {
		return n, nil
	}
	toSRGB := func(n *graph.Node, isGrey bool) (*graph.Conversion, error) {
		if leaf := profiledBy(n); leaf != nil {
			return n.ToSRGB(leaf, isGrey)
		}
		return &graph.Conversion{}, nil
	}
	own, ownErr := toSRGB(n, n.Colours() < 3)
	theirs, err := toSRGB(other, isGrey)
	if err = cmp.Or(err, ownErr); err != nil || own.Equal(theirs) {
		return n, err
	}
	if !own.IsIdentity() {
		n = converted(n, own)
	}
	if theirs.IsIdentity() {
		return n, nil
	}
	back := theirs.Inverse()
	if back == nil {
		return nil, fmt.Errorf("%w: colours can be converted from it, but not to it; put srgb before this stage", ErrProfile)
	}
	return converted(n, back), nil
}

func converted(in *graph.Node, c *graph.Conversion) *graph.Node {
	out := in.Alone(graph.Kernel{Name: "srgb", Params: c}, func(m ...graph.Image) graph.Image {
		if c.IsIdentity() {
			return m[0]
		}
		visible, band := m[0].Visible()
		out := graph.Image{Alpha: m[0].Alpha}
		for channel := range visible {
			out.Colour = append(out.Colour, conversionOp(c, channel).Of(visible...))
		}
		out.Colour = append(out.Colour, band...)
		return out
	})
	out.Span = in.Span.With(0, 1)
	return out
}

func conversionOp(c *graph.Conversion, channel int) *graph.Op {
	return &graph.Op{Rounding: graph.Rounding{Gain: steep}, Row: func(dst []float32, in [][]float32) {
		for x, v := range in[0] {
			if len(in) == 1 {
				dst[x] = c.Grey(v)
			} else {
				dst[x] = c.Channel(channel, [3]float32{v, in[1][x], in[2][x]})
			}
		}
	}}
}
