package graph

import (
	"errors"
	"image"
	"math"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// ErrShape and ErrRange are the errors that package imageops exports.
var (
	ErrShape = errors.New("bad image shape")
	ErrRange = errors.New("out of range")
)

// Value is the type of a node.
type Value struct {
	Kind Kind
	// Type is that of the elements if the chain ended here. Between stages they are float32.
	Type                  dtype.Type
	Width, Height, Slices int
	Spacing               float64 // from one slice to the next, in pixels
	Channels              int
	Alpha                 bool // the last channel is alpha
}

// Kind says what a node's elements are.
type Kind int

// The kinds.
const (
	Samples Kind = iota
	Table        // a few numbers that were measured on an image
	Labels       // the numbers of objects: see labels.go
)

// IsVolume reports whether there is more than one slice.
func (v Value) IsVolume() bool { return v.Slices > 1 }

// Colours returns the number of channels that are not alpha.
func (v Value) Colours() int {
	if v.Alpha {
		return v.Channels - 1
	}
	return v.Channels
}

// Units says how a node's numbers compare with the stored levels of another picture.
// The values are those of imageops.Units.
type Units int

// The units.
const (
	Undecided Units = iota // floats, whose values are looked at only if it matters
	Fraction               // 1 is the highest level
	Counts                 // 1 is one level
)

// Effect says how far a node's samples are from those of its inputs. Each effect allows
// for those before it.
type Effect int

// The effects.
const (
	Moves    Effect = iota // copies samples, by their places alone
	Selects                // copies samples, by their order
	Averages               // takes weighted means, and so keeps their units
	Computes
)

// Span bounds a node's colour samples. If a bound is infinite, they may be NaN too.
type Span struct{ Low, High float64 }

// Unbounded is the span of samples of which nothing is known.
var Unbounded = Span{math.Inf(-1), math.Inf(1)}

// Peak returns the largest magnitude.
func (s Span) Peak() float64 { return max(-s.Low, s.High) }

// With returns the span that also holds the values.
func (s Span) With(values ...float64) Span {
	for _, v := range values {
		if math.IsNaN(v) {
			return Unbounded
		}
		s = Span{min(s.Low, v), max(s.High, v)}
	}
	return s
}

// Scope is what all the nodes of one graph share.
type Scope struct {
	Border      border.Rule
	BorderGiven bool // by the user, and not as the default

	// Bits, if set, is the type of all samples in a graph that only moves and selects
	// 32-bit integers. Its planes then hold their bits, since a float32 would round them.
	// The labels in any other graph have such a scope to themselves.
	Bits  dtype.Type
	outer *Scope // the graph's own, if this is that of its labels
	// Gap is the bits of a plane's cell that has no data: a NaN, except under Bits.
	Gap uint32
	// NoData is the stored value that marks gaps in the first image that has any, or nil.
	NoData *float64

	// Picture returns the node of a second picture.
	Picture func(name string, picture image.Image, units Units) *Node
	// Decide tells the units of a leaf of floats from its values.
	Decide func(leaf *Node) (Units, error)
	// ToSRGB returns the conversion from a leaf's colour profile, for grey or else for RGB.
	ToSRGB func(leaf *Node, isGrey bool) (*Conversion, error)
	// Suspect describes a level that lies outside its samples' range, in case the
	// result turns out to be blank.
	Suspect string
}

// Reduction is imageops.Reduction.
type Reduction struct{ Factor, Width, Height, Left, Top int }

// Affine is the map of a point (x, y) to Origin + x × StepX + y × StepY. The point
// (0, 0) is an image's top left corner, and pixels are 1 wide. NaN stands for a map that is not affine.
type Affine struct{ Origin, StepX, StepY [2]float64 }

// Identity is the map that moves nothing.
var Identity = Affine{StepX: [2]float64{1, 0}, StepY: [2]float64{0, 1}}

// Then returns the map that applies a and then next.
func (a Affine) Then(next Affine) (both Affine) {
	for i := range 2 {
		along := func(step [2]float64) float64 { return step[0]*next.StepX[i] + step[1]*next.StepY[i] }
		both.Origin[i], both.StepX[i], both.StepY[i] = next.Origin[i]+along(a.Origin), along(a.StepX), along(a.StepY)
	}
	return both
}
