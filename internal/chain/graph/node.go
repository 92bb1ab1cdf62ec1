// Package graph describes what a chain computes, and not how.
//
// There are two levels. A [Node] is one whole image; the planner decides which
// nodes are stored and which exist only inside a kernel. A node's arithmetic is
// a small graph of [Plane] values, one channel each, from which both the fused
// kernels and the Go form are made.
package graph

import "image"

// Node is an image computed from other images.
type Node struct {
	Label                   string // the stage that made it, for --explain
	In                      []*Node
	Width, Height, Channels int

	// Planes is the node's arithmetic, given the planes of In. The Go form runs it.
	Planes func(in ...Image) Image
	// Fused is the arithmetic that a generated kernel runs, made of point and
	// window operations alone. It is nil where the node cannot fuse.
	Fused func(in ...Image) Image
	// Kernel names a kernel that computes the node in passes of its own, if any does.
	Kernel Kernel
	// Picture is the content of a node that is a second picture.
	Picture image.Image
	// Fixed is the numbers of a table that was measured beforehand.
	Fixed []float32

	// Selects says that every sample is one of In[0]'s samples, or the border's
	// zero, chosen by place or by rank. Such a node commutes with rounding.
	Selects bool
	// Peak bounds the magnitude of the samples. It is +Inf where nothing is
	// known, and then they may be NaN too.
	Peak float64
	// EndsStage marks a stage's result, which an unfused plan stores.
	EndsStage bool
}

// Then returns a node that reads n and the others, with n's size, channels and
// peak for the caller to amend. It fuses, and its arithmetic is planes.
func (n *Node) Then(planes func(in ...Image) Image, others ...*Node) *Node {
	return &Node{
		In:    append([]*Node{n}, others...),
		Width: n.Width, Height: n.Height, Channels: n.Channels,
		Planes: planes, Fused: planes, Peak: n.Peak,
	}
}

// Alone is like Then for a node that cannot fuse and is computed by kernel.
func (n *Node) Alone(kernel Kernel, planes func(in ...Image) Image, others ...*Node) *Node {
	next := n.Then(planes, others...)
	next.Fused, next.Kernel = nil, kernel
	return next
}

// HasAlpha reports whether the last channel is alpha.
func (n *Node) HasAlpha() bool { return n.Channels%2 == 0 }

// Sorted returns root and all it depends on, each after its inputs.
func Sorted[T comparable](inputs func(T) []T, roots ...T) []T {
	var order []T
	seen := map[T]bool{}
	var visit func(T)
	visit = func(v T) {
		if seen[v] {
			return
		}
		seen[v] = true
		for _, in := range inputs(v) {
			visit(in)
		}
		order = append(order, v)
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// Nodes returns n and every node it depends on, each after its inputs.
func (n *Node) Nodes() []*Node {
	return Sorted(func(n *Node) []*Node { return n.In }, n)
}
