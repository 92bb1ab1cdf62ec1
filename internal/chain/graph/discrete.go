package graph

import (
	"image"
	"slices"
)

// This file serves the check of a device's result, where small errors can have any effect.

// Rounded returns the nodes behind n that a [Node.Discrete] one reads, and on which two devices
// may disagree by rounding. Each comes after those that it depends on.
func (n *Node) Rounded() (rounded []*Node) {
	differs, images := map[*Node]bool{}, map[*Node]Image{}
	seen := map[*Plane]bool{}
	for _, node := range n.Nodes() {
		var in []Image
		for _, from := range node.In {
			if node.Discrete && differs[from] {
				rounded, differs[from] = append(rounded, from), false
			}
			in, differs[node] = append(in, images[from]), differs[node] || differs[from]
		}
		if images[node] = leavesOf(node); len(in) > 0 {
			images[node] = node.Planes(in...)
		}
		for _, p := range Sorted(func(p *Plane) []*Plane {
			if seen[p] {
				return nil
			}
			return p.In
		}, images[node].Planes()...) {
			differs[node] = differs[node] || !seen[p] && p.Op != nil && !p.Op.Rounding.Exact
			seen[p] = true
		}
	}
	order := n.Nodes()
	slices.SortFunc(rounded, func(a, b *Node) int { return slices.Index(order, a) - slices.Index(order, b) })
	return rounded
}

func leavesOf(n *Node) Image {
	planes := make([]*Plane, n.Channels)
	for c := range planes {
		planes[c] = &Plane{}
	}
	return ImageOf(planes, n.Alpha)
}

// Replace makes n a second picture, which has its samples as floats.
func (n *Node) Replace(picture image.Image) {
	n.In, n.Picture, n.Planes, n.Fused, n.Kernel, n.Gather, n.View = nil, picture, nil, nil, nil, nil, nil
}
