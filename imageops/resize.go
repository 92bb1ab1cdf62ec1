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
	Name: "resize", Kind: stage.Gather,
	Help: "another size: resize:800:600, resize:800 or resize:scale=0.5",
	Params: []stage.Param{
		{Name: "width", Type: stage.Integer, Min: 1, Max: maxResizeSide, Unset: "in proportion", Help: "in pixels"},
		{Name: "height", Type: stage.Integer, Min: 1, Max: maxResizeSide, Unset: "in proportion", Help: "in pixels"},
		{
			Name: "filter", Type: stage.Choice, Choices: []string{"lanczos", "bilinear", "nearest"},
			Help: "nearest only copies pixels, and so can alias",
		},
		{Name: "scale", Type: stage.Positive, Max: 1000, Unset: "none", Help: "a factor for both sides, in place of width and height"},
	},
	Respell: func(text string) string {
		if fraction, ok := stage.Percent(text); ok {
			return "resize:scale=" + fraction
		}
		if m := widthByHeight.FindStringSubmatch(text); m != nil {
			return strings.Replace(strings.TrimSuffix("resize:"+m[1]+":"+m[2], ":"), "::", ":height=", 1)
		}
		return ""
	},
	Check: func(c stage.Call) error {
		if c.Has("scale") == (c.Has("width") || c.Has("height")) {
			return errors.New("it needs either a size, as in resize:800:600 or resize:800, or a factor, as in resize:scale=0.5")
		}
		return nil
	},
	Build: func(c stage.Call, nodes ...*graph.Node) (*graph.Node, error) {
		in, filter := nodes[0], c.Text("filter")
		width, height := resizedSides(c, in.Width, in.Height)
		if err := checkGrowth(in, width, height); err != nil {
			return nil, err
		}
		// The columns are resampled first, which gives an image of the old width.
		if err := checkGrowth(in, in.Width, height); err != nil {
			return nil, fmt.Errorf("on the way: %w", err)
		}
		if filter == "nearest" {
			return resized(in, width, height, picked(in, width, height)), nil
		}
		return in.Averaged(mostlyData, func(in *graph.Node, _ bool) *graph.Node {
			return resized(in, width, height, filtered(in, width, height, filter))
		}), nil
	},
})

// mostlyData is the share of a resampled pixel's weights that must fall on cells with data.
// It is just under a half, which a gap's straight edge would often hit exactly.
const mostlyData = 0.499

func resized(in *graph.Node, width, height int, out *graph.Node) *graph.Node {
	out.Width, out.Height, out.Spacing = width, height, in.Spacing*float64(width)/float64(in.Width)
	out.Place = &graph.Affine{StepX: [2]float64{float64(in.Width) / float64(width), 0}, StepY: [2]float64{0, float64(in.Height) / float64(height)}}
	return out
}

// picked copies the pixel under each new one's centre.
func picked(in *graph.Node, width, height int) *graph.Node {
	nearest := func(in, out int) func(int) int { return func(i int) int { return (2*i + 1) * in / (2 * out) } }
	pick := graph.Pick{X: nearest(in.Width, width), Y: nearest(in.Height, height)}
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

func filtered(in *graph.Node, width, height int, filter string) *graph.Node {
	x, y := resizeTaps(in.Width, width, filter), resizeTaps(in.Height, height, filter)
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
	side := func(n int, scale float64) int { return max(int(math.Round(float64(n)*scale)), 1) }
	return side(width, scaleX), side(height, scaleY)
}

// checkGrowth keeps a short chain from asking for more memory than any machine has.
func checkGrowth(in *graph.Node, width, height int) error {
	const largest = 1 << 30
	if pixels := float64(width) * float64(height); pixels > largest && pixels > float64(in.Width)*float64(in.Height) {
		return fmt.Errorf("%w: %d×%d is past the limit of 2³⁰ pixels to which a stage may enlarge an image", ErrShape, width, height)
	}
	return Shape{Width: width, Height: height, Slices: in.Slices, Channels: in.Channels, Depth: Float32}.Check()
}

// lanczosGain bounds the sum of the magnitudes of Lanczos weights.
const lanczosGain = 1.6

// resizeTaps aligns the outer edges of the first and last pixels of both sizes.
func resizeTaps(in, out int, filter string) graph.Taps {
	if in == out {
		one := []float32{1}
		return graph.Taps{In: in, Out: out, At: func(i int) (int, []float32) { return i, one }}
	}
	lobes, shape := 1.0, func(x float64) float64 { return 1 - math.Abs(x) }
	if filter == "lanczos" {
		lobes, shape = 3, func(x float64) float64 { return sinc(x) * sinc(x/3) }
	}
	step := float64(in) / float64(out)
	stretch := max(step, 1)
	return graph.Taps{In: in, Out: out, At: func(i int) (int, []float32) {
		centre := (float64(i)+0.5)*step - 0.5
		first, end := int(math.Floor(centre-lobes*stretch))+1, int(math.Ceil(centre+lobes*stretch))
		weights := make([]float64, end-first)
		for k := range weights {
			// This is (first+k − centre) ÷ stretch. In whole numbers, a weight of 0
			// is exactly that, and lends no colour to a transparent pixel.
			weights[k] = shape(float64((2*(first+k)+1)*out-(2*i+1)*in) / float64(2*max(in, out)))
		}
		return first, normalized(weights)
	}}
}

func sinc(x float64) float64 {
	switch {
	case x == 0:
		return 1
	case x == math.Trunc(x):
		return 0 // exactly, which the sine of a rounded multiple of π is not
	default:
		return math.Sin(math.Pi*x) / (math.Pi * x)
	}
}

// resampleOp returns the Go form of resampling along one axis.
func resampleOp(taps graph.Taps, along func(graph.Env, graph.Field, graph.Taps) (graph.Field, error), filter string) *graph.Op {
	op := func(taps graph.Taps) *graph.Op {
		return &graph.Op{Whole: func(env graph.Env, in ...graph.Field) (graph.Field, error) { return along(env, in[0], taps) }}
	}
	resample := op(taps)
	if filter == "lanczos" {
		unsigned := taps
		unsigned.At = func(i int) (int, []float32) {
			first, weights := taps.At(i)
			return first, magnitudes(weights)
		}
		resample.Rounding = graph.Rounding{Gain: lanczosGain, Cancels: true, Spread: op(unsigned)}
	}
	return resample
}

func resampleColumns(env graph.Env, src graph.Field, taps graph.Taps) (graph.Field, error) {
	return env.Fill(src.Width, taps.Out, func(y int, row []float32) {
		clear(row)
		first, weights := taps.At(y)
		for start, end := range taps.Stretches(first, len(weights)) {
			sums := row
			if start > 0 {
				sums = make([]float32, len(row))
			}
			for k := start; k < end; k++ {
				if from := env.Border.Index(first+k, src.Height); from >= 0 {
					addScaled(sums, src.Row(from), weights[k])
				}
			}
			if start > 0 {
				addScaled(row, sums, 1)
			}
		}
	})
}

func resampleRows(env graph.Env, src graph.Field, taps graph.Taps) (graph.Field, error) {
	firsts, weights := make([]int, taps.Out), make([][]float32, taps.Out)
	for x := range firsts {
		firsts[x], weights[x] = taps.At(x)
	}
	return env.Fill(taps.Out, src.Height, func(y int, row []float32) {
		in := src.Row(y)
		clear(row)
		for x := range row {
			for start, end := range taps.Stretches(firsts[x], len(weights[x])) {
				var sum float32
				for k, w := range weights[x][start:end] {
					if from := env.Border.Index(firsts[x]+start+k, len(in)); from >= 0 {
						sum += w * in[from]
					}
				}
				row[x] += sum
			}
		}
	})
}
