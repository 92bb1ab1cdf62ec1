// Package graph describes what a chain computes, and not how.
//
// There are two levels. A [Node] is one whole image, with a type; the planner decides which
// nodes are stored and which exist only inside a kernel. A node's arithmetic is
// a small graph of [Plane] values, one channel each, from which both the fused
// kernels and the Go form are made.
package graph

import (
	"image"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// Node is an image, or a table, computed from others.
type Node struct {
	Value
	*Scope
	Label string // the stage that made it, for --explain
	In    []*Node

	// Planes is the node's arithmetic, given the planes of In. The Go form runs it.
	Planes func(in ...Image) Image
	// Fused is the arithmetic that a generated kernel runs, made of point and
	// window operations alone. It is nil where the node cannot fuse.
	Fused func(in ...Image) Image
	// Kernel computes the node in passes of its own, if any does.
	Kernel *Kernel
	// Gather, in place of Fused, has a generated kernel load In[0] from other places.
	Gather *Gather
	// View has a generated kernel load the last of In, which may have any size, through it.
	// The node's Kernel serves only where there is nothing to fuse with.
	View *View
	// Picture is the content of a node that is a second picture.
	Picture image.Image
	// Fixed is the numbers of a table that was measured beforehand.
	Fixed []float32
	// Unshared marks a table that each page of a stack measures for itself.
	Unshared bool

	// Storage, if set, is a type that holds all the samples exactly, and in which they
	// are stored between passes.
	Storage dtype.Type
	// Reach is how many slices on each side the node reads of its inputs, or [Everywhere].
	Reach int

	Effect Effect
	Units  Units
	Leaf   *Node // the stored image whose units the node has, while they are undecided
	Span   Span
	Gaps   bool // some cells may have no data: see gaps.go
	IsMask bool // every colour sample is 0 or 1
	// Blanks says that zeros or a fill can enter from outside the image.
	Blanks bool
	// Fills says that some of it is a level above zero.
	Fills bool
	// Place, if the node moves its pixels, maps its points to those of In[0].
	Place *Affine
	// Reduced is set for an input that was decoded at a fraction of its size. Reducible, if it is
	// above 1, is the largest factor by which In[0] may be, with much the same result.
	Reduced   Reduction
	Reducible int
	// Copies says that every sample is one of In[0]'s samples, or a blank. Such a node
	// commutes with rounding.
	Copies bool
	// Discrete says that the least error in an input can have any effect, as on the numbers
	// of labels. Given the same inputs, every device must give the same result.
	Discrete bool
	// EndsStage marks a stage's result, which an unfused plan stores.
	EndsStage bool
}

// Then returns a node that computes from n and the others. It fuses, and its arithmetic
// is planes. It has n's size, channels, units and span, for the caller to amend.
func (n *Node) Then(planes func(in ...Image) Image, others ...*Node) *Node {
	next := &Node{
		Value: n.Value, Scope: n.Scope, In: append([]*Node{n}, others...), Planes: planes, Fused: planes,
		Effect: Computes, Units: n.Units, Leaf: n.Leaf, Span: n.Span, Gaps: n.Gaps,
	}
	if n.Type.IsCounts() {
		next.Type = dtype.Float32
	}
	return next
}

// Alone is like Then for a node that cannot fuse and is computed by kernel.
func (n *Node) Alone(kernel Kernel, planes func(in ...Image) Image, others ...*Node) *Node {
	next := n.Then(planes, others...)
	next.Fused, next.Kernel = nil, &kernel
	return next
}

// As notes that a new node does less than compute, and so keeps the type of its first input.
func (n *Node) As(effect Effect) *Node {
	n.Effect, n.Type, n.IsMask = effect, n.In[0].Type, n.In[0].IsMask && effect <= Selects
	return n
}

// Reaching notes that a new node reads past the edges of its input.
func (n *Node) Reaching() *Node {
	n.Blanks = n.Blanks || n.Border == border.Zero
	if n.Blanks || n.Alpha && n.Effect == Averages { // colour is 0 under no alpha
		n.Span = n.Span.With(0)
	}
	return n
}

// DecidedUnits returns the node's units, and has its leaf's values looked at if need be.
func (n *Node) DecidedUnits() (Units, error) {
	if n.Units != Undecided {
		return n.Units, nil
	}
	return n.Decide(n.Leaf)
}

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
