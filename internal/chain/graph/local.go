package graph

import (
	"image"
	"slices"
)

// This file finds the stages that a view can pass, so that they compute only what it shows.

// ownHalo returns how far around a pixel n reads its inputs. It reports false unless n
// does the same at every place, and so can be given a part of them as if that were all.
func (n *Node) ownHalo() (halo image.Point, isLocal bool) {
	if n.Kernel != nil {
		switch p := n.Kernel.Params.(type) {
		case Rank:
			return image.Pt(p.Size/2, p.Size/2), true
		case Convolution, Resample:
		default:
			return halo, false
		}
	}
	isTable := func(in *Node) bool { return in.Kind == Table }
	// Only what has been widened to Bits can be stored beside it.
	if n.Fused == nil || n.View != nil || slices.ContainsFunc(n.In, isTable) || n.Bits != 0 && n.In[0].Type.Size() < 4 {
		return halo, false
	}
	in := make([]Image, len(n.In))
	for i, from := range n.In {
		in[i] = leavesOf(from)
	}
	reach := map[*Plane]image.Point{}
	for _, p := range Sorted(func(p *Plane) []*Plane { return p.In }, n.Fused(in...).Planes()...) {
		for _, from := range p.In {
			reach[p] = farther(reach[p], reach[from].Add(image.Pt(p.Op.RadiusX, p.Op.RadiusY)))
		}
		halo = farther(halo, reach[p])
	}
	return halo, true
}

func farther(a, b image.Point) image.Point { return image.Pt(max(a.X, b.X), max(a.Y, b.Y)) }

// halo is ownHalo through all the local nodes that lead to n.
func (n *Node) halo(known map[*Node]image.Point) (image.Point, bool) {
	if halo, found := known[n]; found {
		return halo, true
	}
	own, isLocal := n.ownHalo()
	if !isLocal {
		return image.Point{}, false
	}
	for _, in := range n.In {
		before, _ := in.halo(known)
		known[n] = farther(known[n], before.Add(own))
	}
	return known[n], true
}

// recomputed returns a copy of the local nodes that lead to n, which reads part(in) for each of their inputs.
func (n *Node) recomputed(copies map[*Node]*Node, part func(in *Node) *Node) *Node {
	if copies[n] != nil {
		return copies[n]
	}
	if _, isLocal := n.ownHalo(); !isLocal {
		copies[n] = part(n)
		return copies[n]
	}
	next := *n
	next.In = nil
	for _, in := range n.In {
		next.In = append(next.In, in.recomputed(copies, part))
	}
	next.Width, next.Height = next.In[0].Width, next.In[0].Height
	if n.Kernel != nil {
		if r, slides := n.Kernel.Params.(Resample); slides {
			r.X.In, r.X.Out, r.Y.In, r.Y.Out = next.Width, next.Width, next.Height, next.Height
			next.Kernel = &Kernel{Name: n.Kernel.Name, Params: r}
		}
	}
	copies[n] = &next
	return &next
}
