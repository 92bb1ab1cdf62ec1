package region

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sort"

	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// Components describes a search for connected components.
type Components struct {
	Goal    Goal
	Corners bool   // pixels touch at corners too, and not only at sides
	Gap     uint32 // the bits of floats that have no data and so are background, or 0
}

// Goal is what is made of the components.
type Goal int

// The goals. The kernels know their numbers.
const (
	Numbered Goal = iota // labels from 1, in the order of first pixels
	Filled               // a mask of all but the background that reaches an edge
	Unmarked             // a mask of the components that have no sample of the highest level
	Peaks                // the same, but empty if there is no background
	Marked               // a mask of the components that have such a sample
)

// A forest holds disjoint sets of numbers, each at the index of its parent. A set's root is its least member.
type forest []uint32

func (f forest) root(i uint32) uint32 {
	for f[i] != i {
		f[i] = f[f[i]]
		i = f[i]
	}
	return i
}

func (f forest) unite(a, b uint32) {
	a, b = f.root(a), f.root(b)
	f[max(a, b)] = min(a, b)
}

// number replaces each parent by its set's place in the order of the roots.
func (f forest) number() {
	next := uint32(0)
	for i, parent := range f {
		if parent == uint32(i) {
			f[i], next = next, next+1
		} else {
			f[i] = f[parent]
		}
	}
}

// Label replaces the pixels that are not 0 by the numbers of their components. Each core
// labels some rows as if they were all there is, and those parts are then stitched.
func (c Components) Label(ctx context.Context, pix []uint32, size Size) error {
	const leastPixels = 1 << 16
	rows := max(arith.CeilDiv(size.Rows(), 2*runtime.GOMAXPROCS(0)), arith.CeilDiv(leastPixels, size.Width))
	var starts []int
	for row := 0; row < size.Rows(); row += rows {
		starts = append(starts, row)
	}
	failures := make([]error, len(starts))
	err := parallel.For(ctx, size.Rows(), rows, func(from, to int) { failures[from/rows] = c.labelRows(pix, size, from, to) })
	if err = cmp.Or(err, cmp.Or(failures...)); err != nil {
		return err
	}
	return c.Stitch(ctx, pix, size, starts)
}

func (c Components) labelRows(pix []uint32, size Size, from, to int) (err error) {
	sets := forest{0}
	var before [][]uint32
	for row := from; row < to; row++ {
		before = before[:0]
		for other := range size.rowsBefore(row, c.Corners) {
			if other >= from {
				before = append(before, pix[other*size.Width:][:size.Width])
			}
		}
		here := pix[row*size.Width:][:size.Width]
		for start, end := nextRun(here, 0); start < end; start, end = nextRun(here, end) {
			label := uint32(0)
			for _, other := range before {
				last := uint32(0)
				for _, touched := range c.beside(other, start, end) {
					if touched == last || touched == 0 {
						continue
					}
					if last = touched; label == 0 {
						label = touched
					} else {
						sets.unite(label, touched)
					}
				}
			}
			if label == 0 {
				if sets, err = hostmem.Grow(sets, 1); err != nil {
					return fmt.Errorf("more than %d objects: %w", len(sets), err)
				}
				label = uint32(len(sets))
				sets = append(sets, label)
			}
			for x := start; x < end; x++ {
				here[x] = label
			}
		}
	}
	sets.number()
	for i, label := range pix[from*size.Width : to*size.Width] {
		pix[from*size.Width+i] = sets[label]
	}
	return nil
}

// nextRun finds the first stretch of pixels that are not 0, from x on. It is empty if there is none.
func nextRun(row []uint32, x int) (start, end int) {
	for x < len(row) && row[x] == 0 {
		x++
	}
	for start = x; x < len(row) && row[x] != 0; {
		x++
	}
	return start, x
}

// beside returns the pixels of a neighbouring row that touch a run.
func (c Components) beside(row []uint32, start, end int) []uint32 {
	if c.Corners {
		return row[max(start-1, 0):min(end+1, len(row))]
	}
	return row[start:end]
}

var errTooMany = errors.New("past the limit of 2³² − 1 objects")

// Stitch joins parts of an image that were each labelled alone, and which begin at the given
// rows. The labels are then those of the whole image.
func (c Components) Stitch(ctx context.Context, pix []uint32, size Size, starts []int) error {
	if len(starts) == 1 {
		return nil
	}
	starts = append(slices.Clip(starts), size.Rows())
	part := func(p int) []uint32 { return pix[starts[p]*size.Width : starts[p+1]*size.Width] }
	before := make([]int, len(starts)) // the labels in earlier parts
	if err := parallel.For(ctx, len(starts)-1, 1, func(p, _ int) { before[p+1] = int(slices.Max(part(p))) }); err != nil {
		return err
	}
	for p := range len(starts) - 1 {
		if before[p+1] += before[p]; before[p+1] >= math.MaxUint32 {
			return errTooMany
		}
	}
	count := before[len(before)-1]
	if err := hostmem.Check(float64(4 * count)); err != nil {
		return fmt.Errorf("joining %d objects: %w", count, err)
	}
	sets := make(forest, count+1)
	for i := range sets {
		sets[i] = uint32(i)
	}
	for p := 1; p < len(starts)-1 && ctx.Err() == nil; p++ {
		for row := starts[p]; row < min(starts[p+1], starts[p]+size.Height+1); row++ {
			for other := range size.rowsBefore(row, c.Corners) {
				if other < starts[p] {
					earlier := before[sort.SearchInts(starts, other+1)-1]
					c.uniteRows(sets, pix[row*size.Width:][:size.Width], pix[other*size.Width:][:size.Width], uint32(before[p]), uint32(earlier))
				}
			}
		}
	}
	sets.number()
	return parallel.For(ctx, len(starts)-1, 1, func(p, _ int) {
		labels, numbers := part(p), sets[before[p]:]
		for i, label := range labels {
			if label != 0 {
				labels[i] = numbers[label]
			}
		}
	})
}

// uniteRows unites the labels that touch in two rows, each of which counts on from its own base.
func (c Components) uniteRows(sets forest, row, other []uint32, base, otherBase uint32) {
	for start, end := nextRun(row, 0); start < end; start, end = nextRun(row, end) {
		last := uint32(0)
		for _, touched := range c.beside(other, start, end) {
			if touched != last && touched != 0 {
				sets.unite(base+row[start], otherBase+touched)
			}
			last = touched
		}
	}
}

// Kept says which labels the goal's mask holds, the background's 0 too. For Filled the labels
// are those of the background. isMarked tells whether a pixel has the highest level.
func (c Components) Kept(labels []uint32, size Size, isMarked func(i int) bool) []bool {
	kept := slices.Repeat([]bool{c.Goal != Marked && (c.Goal != Peaks || slices.Contains(labels, 0))}, int(slices.Max(labels))+1)
	for row := range size.Rows() {
		y, z, first := row%size.Height, row/size.Height, row*size.Width
		if c.Goal == Filled {
			kept[labels[first]], kept[labels[first+size.Width-1]] = false, false
			if y > 0 && y < size.Height-1 && (size.Slices == 1 || z > 0 && z < size.Slices-1) {
				continue
			}
		}
		for i := first; i < first+size.Width; i++ {
			if labels[i] != 0 && (c.Goal == Filled || isMarked(i)) {
				kept[labels[i]] = c.Goal == Marked
			}
		}
	}
	kept[0] = c.Goal == Filled
	return kept
}
