package imageops

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Resize returns the stage that resamples to width × height with a Lanczos
// filter, or with WithChoice("filter", "bilinear") or "nearest". The first two
// widen as the image shrinks, so that fine patterns average out and do not alias.
// WithChoice("light", "linear") averages light, and not sRGB's stored levels.
func Resize(width, height int) Stage {
	return ResizeWidth(width).With("height", float64(height))
}

// ResizeWidth is like [Resize], with the height that keeps the proportions.
func ResizeWidth(width int) Stage { return call(resizeSpec).With("width", float64(width)) }

// ResizeHeight is like [Resize], with the width that keeps the proportions.
func ResizeHeight(height int) Stage { return call(resizeSpec).With("height", float64(height)) }

// ResizeBy is like [Resize], with both sides multiplied by scale and rounded.
func ResizeBy(scale float64) Stage { return call(resizeSpec).With("scale", scale) }

const maxResizeSide = 1 << 20

var widthByHeight = regexp.MustCompile(`^(\d*) *[xX×*] *(\d*)$`)

var resizeSpec = stage.Register(&stage.Spec{
	Name: "resize", Kind: stage.Gather, NeedsFractions: isInLinearLight,
	Help: "another size: resize:800:600, resize:800 or resize:scale=0.5",
	Params: []stage.Param{
		{Name: "width", Type: stage.Integer, Min: 1, Max: maxResizeSide, Unset: "in proportion", Help: "in pixels"},
		{Name: "height", Type: stage.Integer, Min: 1, Max: maxResizeSide, Unset: "in proportion", Help: "in pixels"},
		filterParam,
		{Name: "scale", Type: stage.Positive, Max: 1000, Unset: "none", Help: "a factor for both sides, in place of width and height"},
		lightParam,
	},
	Respell: func(text string) string {
		if fraction, ok := stage.Percent(text); ok {
			return "resize:scale=" + fraction
		}
		return respellSize("resize")(text)
	},
	Check: func(c stage.Call) error {
		if c.Has("scale") == (c.Has("width") || c.Has("height")) {
			return errors.New("it needs either a size, as in resize:800:600 or resize:800, or a factor, as in resize:scale=0.5")
		}
		return nil
	},
	Build: func(c stage.Call, in ...*graph.Node) (*graph.Node, error) {
		width, height := resizedSides(c, in[0].Width, in[0].Height)
		return resampled(c, in[0], axisOf(in[0].Width).to(width), axisOf(in[0].Height).to(height))
	},
})

var filterParam = stage.Param{
	Name: "filter", Type: stage.Choice, Choices: []string{"lanczos", "bilinear", "nearest"},
	Help: "nearest only copies pixels, and so can alias",
}

// respellSize returns the Respell that takes 800x600 for a stage's size.
func respellSize(name string) func(string) string {
	return func(text string) string {
		if m := widthByHeight.FindStringSubmatch(text); m != nil {
			return strings.Replace(strings.TrimSuffix(name+":"+m[1]+":"+m[2], ":"), "::", ":height=", 1)
		}
		return ""
	}
}

// An axis is resized from in pixels to out, of which count are kept from first on.
type axis struct {
	in, out, first, count int
	// The input has stored pixels. Each stands for factor of in, and they start so many before it.
	stored, factor, before int
}

func axisOf(pixels int) axis { return axis{in: pixels, stored: pixels, factor: 1} }

func (a axis) to(out int) axis {
	a.out, a.count = out, out
	return a
}

// step returns the stored pixels in one of the result, and edge where the result starts among them.
func (a axis) step() float64 { return float64(a.in) / float64(a.out*a.factor) }
func (a axis) edge() float64 { return float64(a.before)/float64(a.factor) + float64(a.first)*a.step() }

// nearest returns the stored pixel under the centre of the result's pixel i.
func (a axis) nearest(i int) int { return ((2*(a.first+i)+1)*a.in/(2*a.out) + a.before) / a.factor }

// resampled returns the image at another size, by the call's filter and light.
func resampled(c stage.Call, in *graph.Node, x, y axis) (*graph.Node, error) {
	if err := checkGrowth(in, x.count, y.count); err != nil {
		return nil, err
	}
	// The columns are resampled first, which gives an image of the old width.
	if err := checkGrowth(in, in.Width, y.count); err != nil {
		return nil, fmt.Errorf("on the way: %w", err)
	}
	average := func(in *graph.Node) *graph.Node {
		return in.Averaged(mostlyData, func(in *graph.Node, _ bool) *graph.Node {
			return resized(in, x, y, filtered(in, x, y, c.Text("filter")))
		})
	}
	switch {
	case c.Text("filter") == "nearest":
		return resized(in, x, y, picked(in, x, y)), nil
	case c.Text("light") == "linear":
		return inLinearLight(in, average)
	}
	return average(in), nil
}

// mostlyData is the share of a resampled pixel's weights that must fall on cells with data.
// It is just under a half, which a gap's straight edge would often hit exactly.
const mostlyData = 0.499

func resized(in *graph.Node, x, y axis, out *graph.Node) *graph.Node {
	out.Width, out.Height, out.Spacing = x.count, y.count, in.Spacing*float64(x.out)/float64(x.in)
	out.Place = &graph.Affine{Origin: [2]float64{x.edge(), y.edge()}, StepX: [2]float64{x.step(), 0}, StepY: [2]float64{0, y.step()}}
	return out
}

// picked copies the pixel under each new one's centre.
func picked(in *graph.Node, across, down axis) *graph.Node {
	pick, width, height := graph.Pick{X: across.nearest, Y: down.nearest}, across.count, down.count
	out := in.Alone(graph.Kernel{Name: "pick", Params: pick, AsStored: true}, everyPlane(&graph.Op{
		Whole: func(env graph.Env, src ...graph.Field) (graph.Field, error) {
			columns := make([]int, width)
			for x := range columns {
				columns[x] = pick.X(x)
			}
			return env.Fill(width, height, func(y int, row []float32) {
				from := src[0].Row(pick.Y(y))
				for x, column := range columns {
					row[x] = from[column]
				}
			})
		},
		Rounding: graph.Rounding{Exact: true},
	}))
	out.As(graph.Moves).Copies = true
	return out
}

func filtered(in *graph.Node, across, down axis, filter string) *graph.Node {
	x, y := across.taps(filter), down.taps(filter)
	planes := weightedByAlpha(resampleOp(y, resampleColumns, filter), resampleOp(x, resampleRows, filter))
	out := in.Alone(*resampling(x, y, true), planes).As(graph.Averages).Reaching()
	if s := out.Span; filter == "lanczos" && in.Alpha {
		out.Span = graph.Unbounded // alpha can ring down to almost 0, and divides colour
	} else if filter == "lanczos" {
		overshoot := (s.High - s.Low) * (lanczosGain*lanczosGain - 1) / 2
		out.Span = s.With(s.Low-overshoot, s.High+overshoot)
	}
	return out
}

func resizedSides(c stage.Call, width, height int) (int, int) {
	scaleX, scaleY := c.Number("width")/float64(width), c.Number("height")/float64(height)
	switch {
	case c.Has("scale"):
		scaleX, scaleY = c.Number("scale"), c.Number("scale")
	case !c.Has("width"):
		scaleX = scaleY
	case !c.Has("height"):
		scaleY = scaleX
	}
	return scaled(width, scaleX), scaled(height, scaleY)
}

func scaled(side int, by float64) int { return max(int(math.Round(float64(side)*by)), 1) }

// checkGrowth keeps a short chain from asking for more memory than any machine has.
func checkGrowth(in *graph.Node, width, height int) error {
	const largest = 1 << 30
	if pixels := float64(width) * float64(height); pixels > largest && pixels > float64(in.Width)*float64(in.Height) {
		return fmt.Errorf("%w: %d×%d is past the limit of 2³⁰ pixels to which a stage may enlarge an image", ErrShape, width, height)
	}
	return Shape{Width: width, Height: height, Slices: in.Slices, Channels: in.Channels, Depth: Float32}.Check()
}
