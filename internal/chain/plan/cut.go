package plan

import (
	"cmp"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/fuse"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/chain/pass"
	"github.com/clkit-go/clkit/internal/chain/target"
)

// planner decides which nodes are stored, and at which depth. It names no
// stage and no kernel.
//
// Storing a float image and reading it back costs as much as some hundreds of
// instructions a pixel, so a pass grows until its kernel no longer fits.
type planner struct {
	Request
	target target.Target
	nodes  []*graph.Node // each after its inputs

	depth  map[*graph.Node]imageops.Depth // if it is stored
	opaque map[*graph.Node]bool
	stored map[*graph.Node]bool
	alone  map[*graph.Node]bool // computed by its own kernel
}

func newPlanner(t target.Target, r Request) *planner {
	p := &planner{
		Request: r, target: t, nodes: r.Root.Nodes(),
		depth: map[*graph.Node]imageops.Depth{}, opaque: map[*graph.Node]bool{},
		stored: map[*graph.Node]bool{}, alone: map[*graph.Node]bool{},
	}
	p.chooseDepths()
	p.storeWhatMustBe()
	for _, n := range p.nodes {
		if len(n.In) > 0 && !p.alone[n] && !p.fits(n) {
			p.cutBefore(n)
		}
	}
	return p
}

// chooseDepths stores float32, except where fewer bits give the same result.
func (p *planner) chooseDepths() {
	early := p.earliestRounding()
	fills := slices.ContainsFunc(p.nodes, func(n *graph.Node) bool { return n.Fills }) // which may be finer than 8 bits
	for _, n := range p.nodes {
		switch {
		case len(n.In) == 0:
			// A border of zeros is transparent, and an integer's 1 is not its highest alpha.
			p.depth[n] = imageops.Depth(n.Type.Depth())
			p.opaque[n] = p.Opaque && n.Picture == nil && n.Border != border.Zero && !n.Type.IsCounts() && n.Bits == 0
			continue
		case n.Storage != 0:
			p.depth[n] = imageops.Depth(n.Storage.Depth())
		case n.Kind == graph.Labels:
			p.depth[n] = imageops.Uint32
		case n.Bits != 0:
			p.depth[n] = p.Depth
		case n.Copies:
			p.depth[n] = p.depth[n.In[0]]
		case n == early:
			p.depth[n] = p.Depth
		case n.IsMask && n.Channels == 1 && !n.Gaps && !fills:
			p.depth[n] = imageops.Uint8
		default:
			p.depth[n] = imageops.Float32
		}
		p.opaque[n] = p.opaque[n.In[0]] && !n.Blanks
	}
	// An empty chain has no pass at all.
	if last := p.Root; len(last.In) == 0 || worksAsStored(last) && p.depth[last] != p.Depth {
		p.Root = last.Then(func(in ...graph.Image) graph.Image { return in[0] })
		p.Root.Label, p.opaque[p.Root] = "convert", p.opaque[last]
		p.nodes = append(p.nodes, p.Root)
	}
	p.depth[p.Root] = p.Depth
}

func worksAsStored(n *graph.Node) bool { return n.Kernel != nil && n.Kernel.AsStored }

// earliestRounding returns the first node that may be rounded to the output's
// depth: after it, samples are only selected, and that commutes with rounding.
// NaN is the exception, as it ranks highest and rounds to 0.
func (p *planner) earliestRounding() *graph.Node {
	const safePeak = 1e15 // whose square is still finite
	n := p.Root
	if slices.ContainsFunc(p.nodes, func(n *graph.Node) bool { return n.Gaps || !(n.Span.Peak() < safePeak) }) {
		return n
	}
	for n.Copies {
		n = n.In[0]
	}
	return n
}

func (p *planner) storeWhatMustBe() {
	p.stored[p.Root] = true
	for _, n := range p.nodes {
		if len(n.In) == 0 || p.Unfused && n.EndsStage {
			p.stored[n] = true
		}
		if n.Gather != nil || n.View != nil {
			p.stored[n.In[len(n.In)-1]] = true
		} else if p.needsOwnKernel(n) {
			p.alone[n], p.stored[n] = true, true
			for _, in := range n.In {
				p.stored[in] = true
			}
		}
	}
}

func (p *planner) needsOwnKernel(n *graph.Node) bool {
	if n.Kernel == nil || n.Fused == nil {
		return n.Kernel != nil
	}
	// Integers are compared many to an instruction, and are cheap to store.
	if worksAsStored(n) && p.depth[n] != imageops.Float32 {
		return true
	}
	if pass.IsFasterAlone(p.target, n.Kernel) {
		return true
	}
	wasStored := p.stored[n.In[0]]
	p.stored[n.In[0]] = true
	defer func() { p.stored[n.In[0]] = wasStored }()
	return !p.fits(n)
}

// cutBefore stores a node on the way to n, so that n's kernel fits. It prefers
// the end of a stage, then the fewest channels, then the latest.
func (p *planner) cutBefore(n *graph.Node) {
	candidates := p.fuse(n).nodes
	candidates = candidates[:len(candidates)-1]
	slices.Reverse(candidates)
	cost := func(c *graph.Node) int {
		if !c.EndsStage {
			return c.Channels + 4
		}
		return c.Channels
	}
	slices.SortStableFunc(candidates, func(a, b *graph.Node) int { return cmp.Compare(cost(a), cost(b)) })
	for _, c := range candidates {
		if p.stored[c] = true; p.fits(n) {
			return
		}
		p.stored[c] = false
	}
	for _, in := range n.In {
		p.stored[in] = true
	}
}

// fusion is a node with all before it that is not stored, as one kernel.
type fusion struct {
	kernel *fuse.Kernel
	nodes  []*graph.Node // computed in the kernel, each after its inputs
	src    []*graph.Node // the images and tables that it reads, as the kernel's
	tables []*graph.Node // arguments have them
}

func (p *planner) fits(n *graph.Node) bool { return p.fuse(n).kernel.Fits() }

func (p *planner) fuse(root *graph.Node) fusion {
	var f fusion
	var circuit fuse.Circuit
	load := func(n *graph.Node, gather *graph.Gather, view *graph.View) graph.Image {
		f.src = append(f.src, n)
		m := circuit.Load(n.Value, p.depth[n], gather, view)
		if m.Alpha != nil && p.opaque[n] {
			m.Alpha = graph.Opaque
		}
		return m
	}
	isRead := func(n *graph.Node) bool { return n != root && p.stored[n] }
	plainInputs := func(n *graph.Node) []*graph.Node {
		switch {
		case isRead(n) || n.Fused == nil:
			return nil
		case n.View != nil:
			return n.In[:len(n.In)-1]
		}
		return n.In
	}
	images := map[*graph.Node]graph.Image{}
	for _, n := range graph.Sorted(plainInputs, root) {
		switch {
		case n.Kind == graph.Table:
			images[n], f.tables = circuit.Measured(n.Channels), append(f.tables, n)
		case isRead(n):
			images[n] = load(n, nil, nil)
		case n.Gather != nil:
			images[n], f.nodes = load(n.In[0], n.Gather, nil), append(f.nodes, n)
		default:
			var in []graph.Image
			for _, from := range plainInputs(n) {
				in = append(in, images[from])
			}
			if n.View != nil {
				in = append(in, load(n.In[len(in)], nil, n.View))
			}
			images[n], f.nodes = n.Fused(in...), append(f.nodes, n)
		}
	}
	circuit.Store(images[root], p.depth[root])
	circuit.Volume = root.IsVolume()
	f.kernel = fuse.New(p.targetFor(root), &circuit)
	return f
}

// targetFor returns the target of the passes that make n.
func (p *planner) targetFor(n *graph.Node) target.Target {
	t := p.target
	t.Bits = n.Bits != 0
	return t
}
