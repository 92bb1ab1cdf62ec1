// Package fuse generates one kernel from any graph of point and window
// operations: load and convert, the stages, round and store.
//
// Both schedules walk down a strip of the image a row at a time, and keep only
// the few recent rows of each plane that a later window needs. On a GPU those
// rows are in registers (gpu.cl); on a CPU they are in the cache (cpu.cl).
// layout.go works out what is computed when, and gpu.go and cpu.go write it down.
package fuse

import (
	"image"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Circuit is the work of one kernel: planes computed from stored images, which have
// its size unless they come through a view.
type Circuit struct {
	// Volume says that the images have several slices. The kernel treats each as a picture.
	Volume bool

	sources  []*source
	measured int
	leaves   map[*graph.Plane]leaf
	outputs  []*graph.Plane
	depth    imageops.Depth
}

// source is an image that the kernel reads.
type source struct {
	index    int
	channels int
	depth    imageops.Depth
	gather   *graph.Gather
	view     *graph.View
	bounds   image.Rectangle
}

// leaf is a channel of a source or, with no source, a measured number. The channel after
// the last of a view is its Inside.
type leaf struct {
	source *source
	index  int
}

func (c *Circuit) newLeaf(l leaf) *graph.Plane {
	if c.leaves == nil {
		c.leaves = map[*graph.Plane]leaf{}
	}
	p := &graph.Plane{}
	c.leaves[p] = l
	return p
}

// Load adds an image argument to the kernel, and returns its planes. If gather
// or view is not nil, each pixel comes from where that says.
func (c *Circuit) Load(v graph.Value, depth imageops.Depth, gather *graph.Gather, view *graph.View) graph.Image {
	s := &source{index: len(c.sources), channels: v.Channels, depth: depth, gather: gather, view: view, bounds: v.Bounds()}
	c.sources = append(c.sources, s)
	planes := make([]*graph.Plane, v.Channels)
	for i := range planes {
		planes[i] = c.newLeaf(leaf{s, i})
	}
	m := graph.ImageOf(planes, v.Alpha)
	if view != nil {
		m.Inside = c.newLeaf(leaf{s, v.Channels})
	}
	return m
}

// Measured adds count numbers that are known only at the launch, and returns
// planes that have those values everywhere.
func (c *Circuit) Measured(count int) graph.Image {
	var m graph.Image
	for range count {
		m.Colour = append(m.Colour, c.newLeaf(leaf{index: c.measured}))
		c.measured++
	}
	return m
}

// Store sets what the kernel writes.
func (c *Circuit) Store(m graph.Image, depth imageops.Depth) {
	c.outputs, c.depth = m.Planes(), depth
}
