package fuse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/target"
)

// value is a plane as the kernel computes it. Each step of the kernel writes
// one row y of the output, and computes one row of every value.
type value struct {
	name string
	in   []*value
	// One of these says what the value is.
	op       *graph.Op
	load     *load
	constant string // an expression
	channel  int    // of a load

	need
	// history is how many earlier rows of the value some reader still needs.
	history int
	// Past the image's edges, a loaded plane already follows the border rule,
	// and so does a point operation on it. Other planes have to be mended there
	// before a window reads them.
	extendedX, extendedY bool
}

// need says when and where a value is needed. Everything is computed as late
// as its readers allow, which keeps the fewest rows waiting.
type need struct {
	lead  int // the step for output row y computes row y + lead
	reach int // it is needed this many columns to each side of the output
	phase int // how many waits lie between it and the output; higher phases run first
}

// ofInput returns what op, needed as n says, needs of its inputs.
func (l *layout) ofInput(n need, op *graph.Op) need {
	if op.Window && l.startsPhase(op) {
		n.phase++
	}
	return need{n.lead + op.RadiusY, n.reach + op.RadiusX, n.phase}
}

func (n need) union(other need) need {
	return need{max(n.lead, other.lead), max(n.reach, other.reach), max(n.phase, other.phase)}
}

func (v *value) isWindow() bool { return v.op != nil && v.op.Window }

func (v *value) isWeightedSum() bool { return v.isWindow() && v.op.Counted && len(v.op.Args) > 0 }

// load is the reading of one row of a source in each step. A source that is
// needed at two times is read twice, which is cheaper than keeping it.
type load struct {
	*source
	name        string
	lead, phase int
	unscaled    bool // it gives stored levels, and its readers' weights have their scale
}

// layout is a circuit put in order.
type layout struct {
	*Circuit
	border border.Rule
	// startsPhase reports whether a window has to wait for a whole row of its input.
	startsPhase func(*graph.Op) bool

	values  []*value // each after its inputs
	results []*value
	loads   []*load
	need    // the union of all values' needs

	// args are the blocks of float arguments. Ops that share a block share the
	// kernel's arguments too.
	args  [][]float32
	funcs []graph.Func
}

func newLayout(c *Circuit, t target.Target, startsPhase func(*graph.Op) bool) *layout {
	l := &layout{Circuit: c, border: t.Border, startsPhase: startsPhase}
	planes := graph.Sorted(func(p *graph.Plane) []*graph.Plane { return p.In }, c.outputs...)
	needs := map[*graph.Plane]need{}
	for _, p := range slices.Backward(planes) {
		for _, in := range p.In {
			needs[in] = needs[in].union(l.ofInput(needs[p], p.Op))
			l.need = l.union(needs[in])
		}
	}

	computed := map[*graph.Plane]*value{}
	valueOf := func(p *graph.Plane, n need) *value {
		if p.Op == nil {
			return l.leafValue(p, n)
		}
		return computed[p]
	}
	for _, p := range planes {
		if p.Op == nil {
			continue
		}
		v := &value{op: p.Op, need: needs[p]}
		for _, in := range p.In {
			v.in = append(v.in, valueOf(in, l.ofInput(v.need, p.Op)))
		}
		computed[p] = l.addComputed(v)
	}
	for _, p := range c.outputs {
		v := valueOf(p, need{})
		v.history = max(v.history, v.lead)
		l.results = append(l.results, v)
	}
	l.foldScales(t)
	for _, v := range l.values {
		if v.op != nil && len(v.op.Args) > 0 && l.argsIndex(v.op) < 0 {
			l.args = append(l.args, v.op.Args)
		}
	}
	return l
}

func (l *layout) add(v *value, stem string) *value {
	v.name = fmt.Sprintf("%s_%d", stem, len(l.values))
	l.values = append(l.values, v)
	return v
}

func (l *layout) addComputed(v *value) *value {
	// Only zeros fail to pass through an operation unchanged.
	v.extendedX = l.border != border.Zero && v.op.RadiusX == 0
	v.extendedY = l.border != border.Zero && v.op.RadiusY == 0
	for _, in := range v.in {
		v.extendedX = v.extendedX && in.extendedX
		v.extendedY = v.extendedY && in.extendedY
		if in.constant == "" {
			in.history = max(in.history, in.lead-(v.lead-v.op.RadiusY))
		}
	}
	if l.border == border.Wrap { // a periodic image stays periodic, whatever the window
		v.extendedX, v.extendedY = true, true
	}
	l.use(v.op.Func)
	return l.add(v, strings.TrimPrefix(v.op.Func.Name, "stage_"))
}

func (l *layout) leafValue(p *graph.Plane, n need) *value {
	from := l.leaves[p]
	v := &value{need: n, channel: from.index, extendedX: true, extendedY: true}
	if from.source == nil {
		if v.constant = "1.0f"; p != graph.Opaque {
			v.constant = fmt.Sprintf("measured%d", from.index)
		}
		return v
	}
	i := slices.IndexFunc(l.loads, func(other *load) bool {
		return other.source == from.source && other.lead == n.lead && other.phase == n.phase
	})
	if i < 0 {
		i = len(l.loads)
		l.loads = append(l.loads, &load{source: from.source, name: fmt.Sprintf("load%d", i), lead: n.lead, phase: n.phase})
		if from.source.gather != nil {
			l.use(from.source.gather.Func)
		}
	}
	v.load = l.loads[i]
	for _, same := range l.values {
		if same.load == v.load && same.channel == v.channel {
			same.need = same.union(n)
			return same
		}
	}
	return l.add(v, "input")
}

func (l *layout) use(f graph.Func) {
	if !slices.ContainsFunc(l.funcs, func(other graph.Func) bool { return other.Source == f.Source }) {
		l.funcs = append(l.funcs, f)
	}
}

// argsIndex finds op's block by identity: equal numbers must not change the source.
func (l *layout) argsIndex(op *graph.Op) int {
	return slices.IndexFunc(l.args, func(block []float32) bool { return &block[0] == &op.Args[0] })
}

// where returns the values that keep accepts, in order.
func (l *layout) where(keep func(*value) bool) []*value {
	return slices.DeleteFunc(slices.Clone(l.values), func(v *value) bool { return !keep(v) })
}

// windowWidth and windowHeight are the sides of a window op.
func windowWidth(v *value) int  { return 2*v.op.RadiusX + 1 }
func windowHeight(v *value) int { return 2*v.op.RadiusY + 1 }

// mendsColumns and mendsRows report whether a window must apply the border rule itself.
func mendsColumns(v *value) bool { return v.isWindow() && v.op.RadiusX > 0 && !v.in[0].extendedX }
func mendsRows(v *value) bool    { return v.isWindow() && v.op.RadiusY > 0 && !v.in[0].extendedY }

// taps is the number of samples that all operations read for one pixel. It
// measures the size of the code.
func (l *layout) taps() (n int) {
	for _, v := range l.values {
		if n += len(v.in); v.isWindow() {
			n += windowWidth(v) * windowHeight(v)
		}
	}
	return n
}

// argumentBytes bounds the size of the kernel's arguments.
func (l *layout) argumentBytes() int {
	words := 24 + 4*len(l.sources) + l.measured
	for _, s := range l.sources {
		words += len(viewArguments(s))
	}
	for _, block := range l.args {
		words += len(block)
	}
	return 4 * words
}
