package imageops

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/stage"
)

// Custom is the device side of a stage of your own. It fuses like a built-in
// one, and leaves alpha as it is. [PointStage], [ColorStage] and [WindowStage]
// give the function's signature.
type Custom struct {
	// Name is the name of the stage and of its OpenCL C function.
	Name string
	// Source is OpenCL C that defines the function, and any others that it
	// calls. Stages may share a source, but different sources in one chain must
	// not define the same name. It is compiled as it stands: do not take it from
	// untrusted hands.
	Source string
	// Params are the function's float parameters after the first, in order.
	// [Stage.With] sets them; they are kernel arguments and cause no compile.
	Params []Param
}

// Param is a parameter of a [Custom] stage.
type Param struct {
	Name    string
	Default float64
}

// PointStage returns a stage that maps each colour sample with
//
//	float NAME(float v, float params...)
//
// goForm does the same in Go, and is called from many goroutines. If it is nil,
// the stage runs on OpenCL devices only and cannot be verified.
func PointStage(c Custom, goForm func(v float32, params []float32) float32) Stage {
	return c.declare("point", 0, goForm != nil, func(op graph.Op, in graph.Image) graph.Image {
		op.Row = eachSample(func(v float32) float32 { return goForm(v, op.Args) })
		return in.MapColour(&op)
	})
}

// ColorStage is like [PointStage] for a function of the whole colour:
//
//	float3 NAME(float3 rgb, float params...)
//
// A grey image becomes a colour one.
func ColorStage(c Custom, goForm func(rgb [3]float32, params []float32) [3]float32) Stage {
	return c.declare("colour", 0, goForm != nil, func(op graph.Op, in graph.Image) graph.Image {
		visible, band := in.Visible()
		rgb := slices.Repeat(visible, 3/len(visible))
		out := graph.Image{Alpha: in.Alpha}
		for channel, letter := range "xyz" {
			part := op
			part.Func.Name += "_" + string(letter)
			part.Row = func(dst []float32, in [][]float32) {
				for x := range dst {
					dst[x] = goForm([3]float32{in[0][x], in[1][x], in[2][x]}, op.Args)[channel]
				}
			}
			out.Colour = append(out.Colour, part.Of(rgb...))
		}
		out.Colour = append(out.Colour, band...)
		return out
	})
}

// WindowStage is like [PointStage] for a function of the square within radius
// of each sample, given row by row and extended by the border rule:
//
//	float NAME(const float *window, float params...)
//
// The radius is 1 to 5.
func WindowStage(c Custom, radius int, goForm func(window, params []float32) float32) Stage {
	if radius < 1 || radius > maxCustomRadius {
		return stageOf(stage.Failed(fmt.Errorf("%s: the radius %d is past the limits of 1 to %d", c.Name, radius, maxCustomRadius)))
	}
	side := 2*radius + 1
	return c.declare("window", radius, goForm != nil, func(op graph.Op, in graph.Image) graph.Image {
		op.Window, op.RadiusX, op.RadiusY = true, radius, radius
		op.Row = func(dst []float32, rows [][]float32) {
			window := make([]float32, side*side)
			for x := range dst {
				for y, row := range rows {
					copy(window[y*side:], row[x:x+side])
				}
				dst[x] = goForm(window, op.Args)
			}
		}
		return in.MapColour(&op)
	})
}

const (
	maxCustomRadius = 5
	maxCustomParams = 64
)

//go:embed custom.cl.tmpl
var customTemplate string

var identifier = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,62}$`)

// declare makes the stage. apply gets an op that calls the user's function,
// and gives it its form.
func (c Custom) declare(form string, radius int, hasGoForm bool, apply func(graph.Op, graph.Image) graph.Image) Stage {
	source, err := c.adapted(form, (2*radius+1)*(2*radius+1))
	if err != nil {
		return stageOf(stage.Failed(err))
	}
	spec := &stage.Spec{Name: c.Name, Kind: stage.Point, UserSource: source, DeviceOnly: !hasGoForm}
	for _, p := range c.Params {
		spec.Params = append(spec.Params, stage.Param{Name: p.Name, Min: -math.MaxFloat32, Max: math.MaxFloat32, Default: p.Default})
	}
	spec.Build = func(call stage.Call, in ...*graph.Node) (*graph.Node, error) {
		op := graph.Op{Func: graph.Func{Name: "custom_" + spec.Name, Source: source, ByUser: true}, Rounding: graph.Rounding{Gain: steep}}
		for _, p := range spec.Params {
			op.Args = append(op.Args, call.Float(p.Name))
		}
		out := bridged(in[0], radius).Then(func(m ...graph.Image) graph.Image { return apply(op, m[0]) })
		if out.Span = graph.Unbounded; form == "colour" && out.Channels < 3 {
			out.Channels += 2
		}
		return out, nil
	}
	return call(spec)
}

// adapted returns the user's source, followed by the functions that a fused kernel calls.
func (c Custom) adapted(form string, area int) (string, error) {
	if !identifier.MatchString(c.Name) {
		return "", fmt.Errorf("a stage's name must be that of its OpenCL C function, and %s cannot be", stage.Excerpt(c.Name))
	}
	if len(c.Params) > maxCustomParams {
		return "", fmt.Errorf("%s: %d parameters are past the limit of %d", c.Name, len(c.Params), maxCustomParams)
	}
	for i, p := range c.Params {
		first := slices.IndexFunc(c.Params, func(q Param) bool { return strings.EqualFold(q.Name, p.Name) })
		if !identifier.MatchString(p.Name) || first < i {
			return "", fmt.Errorf("%s: the parameter %s needs a name of its own, made of letters, digits and _", c.Name, stage.Excerpt(p.Name))
		}
	}
	adapters, err := template.New("custom").
		Funcs(template.FuncMap{"letters": func(s string) []string { return strings.Split(s, "") }}).
		Parse(customTemplate)
	if err != nil {
		return "", err
	}
	var source strings.Builder
	err = adapters.Execute(&source, struct {
		Custom
		Form, Guard string
		Area        int
	}{c, form, fmt.Sprintf("SOURCE_%.12x", sha256.Sum256([]byte(c.Source))), area})
	return source.String(), err
}
