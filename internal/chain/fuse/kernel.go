package fuse

import (
	_ "embed"
	"fmt"
	"image"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/target"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// Name is the name of the kernel in every generated program.
const Name = "fused"

//go:embed gather.cl
var gatherSource string

// Kernel is a circuit laid out for a target.
type Kernel struct {
	target   target.Target
	layout   *layout
	schedule stripSchedule
	volume   bool
}

// stripSchedule is what differs between the GPU and the CPU.
type stripSchedule interface {
	// fits reports whether the kernel is better than two smaller ones.
	fits() bool
	// method says in a few words how the work is laid out.
	method() string
	groupSize() int
	registerCap() int
	// write returns the .cl file that holds the kernel's skeleton, and writes
	// the code for its gaps.
	write(defines, setup, step *code) (skeleton string)
	// split divides an image among work-groups, each of which takes so many rows.
	// Those of one launch, which has at most launchRows of the image, fill the device.
	split(width, launchRows int) (strips, rows int)
}

// New lays the circuit out. It generates nothing yet, so the planner can try many.
func New(t target.Target, c *Circuit) *Kernel {
	k := &Kernel{target: t, volume: c.Volume}
	if t.Kind == schedule.CPU {
		// A window down the columns can follow its input in the same loop.
		k.layout = newLayout(c, t, func(op *graph.Op) bool { return op.RadiusX > 0 })
		k.schedule = newCPUSchedule(t, k.layout)
	} else {
		k.layout = newLayout(c, t, func(*graph.Op) bool { return true })
		k.schedule = newGPUSchedule(t, k.layout)
	}
	return k
}

// Fits reports whether the circuit is small enough to be one fast kernel that
// compiles quickly.
func (k *Kernel) Fits() bool {
	const leastArgumentBytes = 1024 // that OpenCL promises
	return k.layout.argumentBytes() <= leastArgumentBytes &&
		k.layout.taps() <= k.target.Settings.Get(mostTaps) &&
		// A band's halo would reach round to the far side of the view, which is not that of its source.
		(k.target.Border != border.Wrap || k.Halo() == image.Point{} || !k.layout.hasViews()) &&
		k.schedule.fits()
}

// Method says in a few words how the kernel works.
func (k *Kernel) Method() string { return "generated; " + k.schedule.method() }

// GroupSize returns the number of work-items in a group.
func (k *Kernel) GroupSize() int { return k.schedule.groupSize() }

// Halo returns how far from an output pixel the kernel reads.
func (k *Kernel) Halo() image.Point {
	gather := 0
	for _, s := range k.layout.sources {
		if s.gather != nil {
			gather = max(gather, s.gather.Radius)
		}
	}
	return image.Pt(k.layout.reach+gather, k.layout.lead+gather)
}

// Program returns the generated program. It holds neither the image's size nor any
// parameter's value.
func (k *Kernel) Program() launch.Program {
	l := k.layout
	defines, setup, step := &code{}, &code{}, &code{}
	setup.line("const raster dst = raster_of(dst_bytes, width, height, %d, %s);", len(l.outputs), k.target.Format(l.depth))
	for _, s := range l.sources {
		if s.view != nil {
			k.writeView(setup, s)
			continue
		}
		setup.line("const raster src%d = raster_of(src%[1]d_bytes, width, height, %d, %s);", s.index, s.channels, k.target.Format(s.depth))
	}
	for i, block := range l.args {
		if slices.ContainsFunc(l.values, func(v *value) bool {
			return v.isWeightedSum() && l.argsIndex(v.op) == i
		}) {
			setup.line("const float weights%d[] = {%s};", i, strings.Join(argumentNames(i, len(block)), ", "))
		}
	}
	skeleton := k.schedule.write(defines, setup, step)

	var source strings.Builder
	source.WriteString(k.target.Prelude())
	for _, f := range l.funcs {
		source.WriteString(f.Source + "\n")
	}
	if l.hasViews() {
		source.WriteString(viewSource + "\n")
	}
	source.WriteString(gatherSource + "\n" + defines.String() + "\n")
	parameters, arguments := l.parameters()
	source.WriteString(fillGaps(skeleton, map[string]*code{"PARAMETERS": parameters, "ARGUMENTS": arguments, "SLICE": k.sliceCode(), "SETUP": setup, "STEP": step}))
	byUser := slices.ContainsFunc(l.funcs, func(f graph.Func) bool { return f.ByUser }) // and so may call any function
	return launch.Program{Source: source.String(), Registers: k.schedule.registerCap(), FewBuiltins: !byUser}
}

// sliceCode moves a work-group to its slice of a volume. The blocks of rows are numbered
// through all the slices, so that one launch takes them all.
func (k *Kernel) sliceCode() *code {
	c, l := &code{}, k.layout
	if !k.volume {
		return c
	}
	c.line("const int blocks = (height + rows - 1) / rows;")
	c.line("const long before = (long)(block.y / blocks) * width * height;")
	for _, s := range l.sources {
		if s.view != nil {
			c.line("src%d_bytes += (long)(block.y / blocks) * src%[1]d_width * src%[1]d_height * %d;", s.index, s.channels*s.depth.Size())
		}
	}
	c.line("block.y %%= blocks;")
	c.line("dst_bytes += before * %d;", len(l.outputs)*l.depth.Size())
	for _, s := range l.sources {
		if s.view == nil {
			c.line("src%d_bytes += before * %d;", s.index, s.channels*s.depth.Size())
		}
	}
	return c
}

// Place says where the images of a launch lie in the whole image. It matters
// to a view, and to a gather, whose choice depends on a pixel's position.
type Place struct {
	Part    image.Rectangle
	Sources []image.Rectangle // the part that each has of its own image
	Whole   image.Point
	Slices  int
}

// Cost returns the work on an image of that size.
func (k *Kernel) Cost(size image.Point) launch.Cost {
	l := k.layout
	bytes := len(l.outputs) * l.depth.Size()
	for _, from := range l.loads {
		if bytes += from.channels * from.depth.Size(); from.gather != nil {
			bytes += launch.Line
		}
	}
	// A group's idle work-items take their time too.
	return launch.Each(max(size.X, 8*k.GroupSize())*size.Y, 3*l.taps()+16*len(l.values), bytes)
}

// Arguments returns the work-groups across and down, and the arguments up to GROUP_RANGE.
// src and measured are in the order in which they were added to the circuit.
func (k *Kernel) Arguments(dst *cl.Buffer[byte], src []*cl.Buffer[byte], measured []float32, at Place) (image.Point, []any) {
	size := at.Part.Size()
	strips, rows := k.schedule.split(size.X, launch.Share(k.target.Info, size.Y*at.Slices, k.Cost(size).Times(at.Slices)))
	args := []any{dst}
	for i, s := range k.layout.sources {
		if args = append(args, src[i]); s.gather != nil {
			for _, v := range s.gather.Args {
				args = append(args, v)
			}
		} else if s.view != nil {
			args = append(args, viewValues(s.view, at.Part, at.Sources[i])...)
		}
	}
	for _, v := range slices.Concat(measured, slices.Concat(k.layout.args...)) {
		args = append(args, v)
	}
	return image.Pt(strips, arith.CeilDiv(size.Y, rows)*at.Slices), append(args, size.X, size.Y, rows, at.Part.Min.X, at.Part.Min.Y, at.Whole.X, at.Whole.Y)
}

// parameters declares what Arguments passes, up to the width, and lists the names.
func (l *layout) parameters() (declarations, names *code) {
	declarations, names = &code{}, &code{}
	add := func(kind string, all ...string) {
		for some := range slices.Chunk(all, 6) {
			declarations.line("%s %s,", kind, strings.Join(some, ", "+kind+" "))
			names.line("%s,", strings.Join(some, ", "))
		}
	}
	add("global uchar *restrict", "dst_bytes")
	for _, s := range l.sources {
		add("global const uchar *restrict", fmt.Sprintf("src%d_bytes", s.index))
		add("uint", gatherArguments(s)...)
		add("int", viewArguments(s)...)
	}
	add("float", numbered("measured", l.measured)...)
	for i, block := range l.args {
		add("float", argumentNames(i, len(block))...)
	}
	return declarations, names
}

func numbered(stem string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(stem, i)
	}
	return names
}

func argumentNames(block, count int) []string { return numbered(fmt.Sprintf("arg%d_", block), count) }

func gatherArguments(s *source) []string {
	if s.gather == nil {
		return nil
	}
	return numbered(fmt.Sprintf("src%d_arg", s.index), len(s.gather.Args))
}

// call returns the expression that applies v's op to the operands.
func (l *layout) call(v *value, operands ...string) string {
	if v.op.Counted {
		operands = append(operands, fmt.Sprint(windowWidth(v)*windowHeight(v)))
	}
	switch {
	case len(v.op.Args) == 0:
	case v.op.Counted:
		operands = append(operands, fmt.Sprintf("weights%d", l.argsIndex(v.op)))
	default:
		operands = append(operands, argumentNames(l.argsIndex(v.op), len(v.op.Args))...)
	}
	return fmt.Sprintf("%s(%s)", v.op.Func.Name, strings.Join(operands, ", "))
}

// writeGather declares places, and sets it to where the count pixels from
// (x, y) rightwards come from. loop is the head of a loop over k up to count.
func writeGather(c *code, s *source, x, y, loop, count string) {
	c.line("int2 places[%s];", count)
	c.block(loop, func() {
		c.line("const int2 at = (int2)(border_index((int)(%s + k), width), border_index(%s, height));", x, y)
		c.line("places[k] = GATHER(at, %s(WHOLE_X(at.x), WHOLE_Y(at.y), %s));", s.gather.Func.Name, strings.Join(gatherArguments(s), ", "))
	})
}

// rowAt returns the expression for the row that is lead rows past y.
func rowAt(lead int) string {
	if lead == 0 {
		return "y"
	}
	return fmt.Sprintf("y + %d", lead)
}
