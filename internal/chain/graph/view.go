package graph

import (
	_ "embed"
	"image"
	"slices"

	"github.com/clkit-go/clkit/internal/base/border"
)

// A View shows an image from another corner, and perhaps mirrored: pixel (x, y) is the
// image's pixel Origin + (x × Step.X, y × Step.Y). It is no pass: see [Node.View].
type View struct {
	Origin image.Point
	Step   image.Point // 1 or −1 along each axis
	// Blank says that what lies outside the image is not read, and may come as anything:
	// [Image.Inside] tells where that is. Otherwise the border rule applies.
	Blank bool
	// Fill has each channel's value there, for [Node.Viewed].
	Fill []float32
}

// From returns the view whose top left pixel is that one.
func From(origin image.Point) View { return View{Origin: origin, Step: image.Pt(1, 1)} }

// At returns the image's pixel that p shows.
func (v View) At(p image.Point) image.Point {
	return v.Origin.Add(image.Pt(p.X*v.Step.X, p.Y*v.Step.Y))
}

// Shows returns the image's pixels that r shows.
func (v View) Shows(r image.Rectangle) image.Rectangle {
	shown := image.Rectangle{Min: v.At(r.Min), Max: v.At(r.Max.Sub(image.Pt(1, 1)))}.Canon()
	shown.Max = shown.Max.Add(image.Pt(1, 1))
	return shown
}

// Reads returns what has to be at hand of an image, in order to show r. Where that passes
// the image's edges, it is to be filled by the border rule.
func (v View) Reads(r, whole image.Rectangle) image.Rectangle {
	if r = v.Shows(r); !v.Blank {
		return r
	}
	if r = r.Intersect(whole); r.Empty() {
		return image.Rect(0, 0, 1, 1)
	}
	return r
}

// Bounds returns the rectangle from (0, 0) to (Width, Height).
func (v Value) Bounds() image.Rectangle { return image.Rect(0, 0, v.Width, v.Height) }

// Through returns the node that computes from n and from what a view of n's size shows of
// other, which may have any size. planes gets the second image with its Inside.
func (n *Node) Through(v View, other *Node, planes func(in ...Image) Image) *Node {
	return n.Then(planes, other).viewing(v)
}

// viewing has a new node read its last input through v.
func (n *Node) viewing(v View) *Node {
	planes, size := n.Planes, n.Bounds().Max
	each := func(sample func(env Env, src Field, at image.Point) float32) *Op {
		return &Op{Rounding: Rounding{Exact: true}, Whole: func(env Env, in ...Field) (Field, error) {
			return env.Fill(size.X, size.Y, func(y int, row []float32) {
				for x := range row {
					row[x] = sample(env, in[0], v.At(image.Pt(x, y)))
				}
			})
		}}
	}
	shown := each(func(env Env, src Field, at image.Point) float32 { return env.At(src, at.X, at.Y) })
	inside := each(func(_ Env, src Field, at image.Point) float32 {
		return choose(at.In(image.Rect(0, 0, src.Width, src.Height)), 1, 0)
	})
	n.View, n.Planes = &v, func(in ...Image) Image {
		last := in[len(in)-1]
		viewed := last.MapAll(shown)
		viewed.Inside = inside.Of(last.Colour[0])
		return planes(append(slices.Clone(in[:len(in)-1]), viewed)...)
	}
	return n
}

// Viewed returns width × height pixels of n as v shows them, in nodes with that label. Point
// and window stages before it are made to compute no more than is shown.
func (n *Node) Viewed(v View, width, height int, label string) *Node {
	shown := v.Shows(image.Rect(0, 0, width, height))
	isInside := shown.In(n.Bounds())
	if isInside && n.View != nil && len(n.In) == 1 {
		both := *n.View
		both.Origin, both.Step = both.At(v.Origin), image.Pt(both.Step.X*v.Step.X, both.Step.Y*v.Step.Y)
		return n.In[0].Viewed(both, width, height, label)
	}
	halo, isLocal := n.halo(map[*Node]image.Point{})
	if !isLocal || !isInside {
		return n.viewed(v, width, height, label)
	}
	if halo == (image.Point{}) {
		return n.recomputed(map[*Node]*Node{}, func(in *Node) *Node { return in.Viewed(v, width, height, label) })
	}
	// The windows are wrong only within the halo, which is cut off afterwards. At a true edge
	// there is none and the border rule applies, unless that reaches round to the far side.
	part := image.Rectangle{Min: shown.Min.Sub(halo), Max: shown.Max.Add(halo)}
	if n.Border == border.Wrap && !part.In(n.Bounds()) {
		part = n.Bounds()
	}
	if part = part.Intersect(n.Bounds()); part != n.Bounds() {
		n = n.recomputed(map[*Node]*Node{}, func(in *Node) *Node { return in.Viewed(From(part.Min), part.Dx(), part.Dy(), label) })
		v.Origin = v.Origin.Sub(part.Min)
	}
	return n.viewed(v, width, height, label)
}

//go:embed view.cl
var viewSource string

// viewed returns the node that only loads n through v.
func (n *Node) viewed(v View, width, height int, label string) *Node {
	isInside := v.Shows(image.Rect(0, 0, width, height)).In(n.Bounds())
	if isInside {
		v.Fill = nil
	}
	v.Blank = v.Fill != nil
	out := n.Then(func(in ...Image) Image {
		planes := in[0].Planes()
		for c, fill := range v.Fill {
			planes[c] = fillOp(fill).Of(planes[c], in[0].Inside)
		}
		return ImageOf(planes, n.Alpha)
	}).As(Moves)
	out.Width, out.Height, out.Copies, out.Label, out.EndsStage = width, height, true, label, true
	out.Kernel = &Kernel{Name: "move", Params: v, AsStored: true}
	// A mirrored axis starts at the far edge of its first pixel.
	out.Place = &Affine{
		Origin: [2]float64{float64(v.Origin.X + (1-v.Step.X)/2), float64(v.Origin.Y + (1-v.Step.Y)/2)},
		StepX:  [2]float64{float64(v.Step.X), 0}, StepY: [2]float64{0, float64(v.Step.Y)},
	}
	if !isInside {
		out.Filling(v.Fill)
	}
	return out.viewing(v)
}

func fillOp(fill float32) *Op {
	return &Op{
		Func: Func{Name: "stage_fill", Source: viewSource}, Args: []float32{fill}, Rounding: Rounding{Exact: true},
		Row: func(dst []float32, in [][]float32) {
			for x, v := range in[0] {
				dst[x] = choose(in[1][x] != 0, v, fill)
			}
		},
	}
}

// Filling notes that a new node shows places outside its input. They have each channel's
// fill, or if that is nil follow the border rule.
func (n *Node) Filling(fill []float32) *Node {
	n.Blanks = fill != nil
	n.Reaching()
	for c, v := range fill {
		n.Span, n.Fills = n.Span.With(float64(v)), n.Fills || v != 0 && !n.IsGap(v)
		n.IsMask = n.IsMask && (v == 0 || v == 1 || n.IsGap(v) || c >= n.Colours())
	}
	return n
}
