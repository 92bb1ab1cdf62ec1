package region

import (
	"context"
	"fmt"
	"math"

	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// Distance describes a search for each pixel's nearest site. The sites are the background,
// or with Expands the labelled pixels.
type Distance struct {
	Size
	Spacing float64
	Gap     uint32 // as for [Components]
	// Expands asks for the site's label in place of its distance, or for 0 if that is past Limit.
	Expands bool
	Limit   float64
}

// None stands for the distance to a site where there is none.
const None = math.MaxUint32

// Check refuses sizes at which the integers that stand for distances would overflow.
func (d Distance) Check() error {
	const longestInPicture, longestInVolume, mostSlices = 1 << 20, 46340, 1 << 16
	switch side := max(d.Width, d.Height); {
	case d.Slices == 1 && side > longestInPicture:
		return fmt.Errorf("%w: distances have a limit of %d pixels a side", graph.ErrShape, longestInPicture)
	case d.Slices > 1 && (side > longestInVolume || d.Slices > mostSlices || float64(d.Slices)*d.Spacing > longestInPicture):
		return fmt.Errorf("%w: distances in a volume have a limit of %d pixels a side and %d slices, which may span %d pixels",
			graph.ErrShape, longestInVolume, mostSlices, longestInPicture)
	}
	return nil
}

// An Axis is a step after the first, which went along the rows. A pixel at i takes, of the
// pixels j on its line, the first with the least Across × g(j) + Along × (i − j)², where g is
// the squared distance so far. These are integers, so ties are ties on every device.
type Axis struct {
	Length, Stride int // of a line, and from one of its pixels to the next
	Across, Along  int64
	Most           int64   // a greater cost counts as none
	Spacing        float32 // the true length of a step
	Squares        bool    // the distances so far are not yet squared
	IsLast         bool
}

// Axes returns the steps down the columns and, in a volume, along z.
func (d Distance) Axes() []Axis {
	axes := []Axis{{Length: d.Height, Stride: d.Width, Across: 1, Along: 1, Spacing: 1, Squares: true}}
	if d.Slices > 1 {
		// The weights are as large as lets a cost times a length fit 62 bits.
		depth := float64(d.Slices) * d.Spacing
		_, bits := math.Frexp((float64(d.Width*d.Width+d.Height*d.Height) + depth*depth) * float64(d.Slices))
		across := int64(1) << (62 - bits)
		along := max(int64(math.Round(float64(across)*d.Spacing*d.Spacing)), 1)
		axes = append(axes, Axis{Length: d.Slices, Stride: d.Width * d.Height, Across: across, Along: along, Spacing: float32(d.Spacing)})
	}
	for i := range axes {
		if axes[i].Most, axes[i].IsLast = math.MaxInt64, i == len(axes)-1; d.Expands {
			axes[i].Most = int64(min(d.Limit*d.Limit*float64(axes[i].Across), 1<<62))
		}
	}
	return axes
}

// Scratch returns the bytes for each pixel that [Distance.Transform] works in, besides the result.
func (d Distance) Scratch() int {
	if d.Expands {
		return 4
	}
	return 0
}

// Transform takes pix, in which the sites are 0, and leaves there the bits of each distance
// as a float32. With Expands it changes labels in place of that; they are nil otherwise.
func (d Distance) Transform(ctx context.Context, pix, labels []uint32) error {
	err := parallel.For(ctx, d.Rows(), max(1<<16/d.Width, 1), func(from, to int) {
		for row := from; row < to; row++ {
			alongRow(pix[row*d.Width:][:d.Width], labels, row*d.Width)
		}
	})
	for _, axis := range d.Axes() {
		if err == nil {
			err = axis.transform(ctx, pix, labels)
		}
	}
	return err
}

// alongRow finds the nearest site in a row that begins at the pixel first.
func alongRow(row, labels []uint32, first int) {
	for start, end := nextRun(row, 0); start < end; start, end = nextRun(row, end) {
		for x := start; x < end; x++ {
			site := start - 1
			if site < 0 || end < len(row) && end-x < x-site {
				site = end
			}
			if row[x] = None; site < len(row) {
				if row[x] = uint32(max(x-site, site-x)); labels != nil {
					labels[first+x] = labels[first+site]
				}
			}
		}
	}
}

// transform copies a few neighbouring lines at a time, so that it uses whole cache lines.
func (a Axis) transform(ctx context.Context, pix, labels []uint32) error {
	abreast := min(16, a.Stride)
	bundles := (a.Stride + abreast - 1) / abreast
	return parallel.For(ctx, len(pix)/(a.Stride*a.Length)*bundles, max(1<<14/a.Length, 1), func(from, to int) {
		values, names := make([]uint32, abreast*a.Length), make([]uint32, abreast*a.Length)
		var hull []site
		for bundle := from; bundle < to; bundle++ {
			column := bundle % bundles * abreast
			first, count := bundle/bundles*a.Stride*a.Length+column, min(abreast, a.Stride-column)
			a.exchange(values, pix, first, count)
			a.exchange(names, labels, first, count)
			for k := range count {
				hull = a.envelope(hull[:0], values[k*a.Length:][:a.Length], names[k*a.Length:][:a.Length])
			}
			a.exchange(values, pix, first, count)
			a.exchange(names, labels, first, count)
		}
	})
}

// exchange swaps some lines of an image, unless it is nil, with lines that lie one after another.
func (a Axis) exchange(lines, image []uint32, first, count int) {
	for i := 0; i < a.Length && image != nil; i++ {
		abreast := image[first+i*a.Stride:][:count]
		for k := range abreast {
			lines[k*a.Length+i], abreast[k] = abreast[k], lines[k*a.Length+i]
		}
	}
}

// A site is a pixel of a line, as the parabola of its cost at all the others.
type site struct {
	at, g int64
	label uint32
}

func (a Axis) cost(s site, at int64) int64 { return a.Across*s.g + a.Along*(at-s.at)*(at-s.at) }

// hides reports whether the middle of three parabolas is nowhere the first of the lowest.
func (a Axis) hides(left, middle, right site) bool {
	l, m, r := a.cost(left, 0), a.cost(middle, 0), a.cost(right, 0)
	return (m-l)*(right.at-middle.at) >= (r-m)*(middle.at-left.at)
}

// envelope does one line, and returns the sites on the lower envelope of its parabolas.
func (a Axis) envelope(hull []site, line, labels []uint32) []site {
	for i, v := range line {
		if v == None {
			continue
		}
		s := site{int64(i), int64(v), labels[i]}
		if a.Squares {
			s.g *= s.g
		}
		for len(hull) > 1 && a.hides(hull[len(hull)-2], hull[len(hull)-1], s) {
			hull = hull[:len(hull)-1]
		}
		hull = append(hull, s)
	}
	rest := hull
	for i := range line {
		at := int64(i)
		for len(rest) > 1 && a.cost(rest[1], at) < a.cost(rest[0], at) {
			rest = rest[1:]
		}
		if len(rest) == 0 || a.cost(rest[0], at) > a.Most {
			if line[i], labels[i] = None, 0; a.IsLast {
				line[i] = math.Float32bits(float32(math.Inf(1)))
			}
			continue
		}
		if line[i], labels[i] = uint32(a.cost(rest[0], at)), rest[0].label; a.IsLast {
			step := float64(float32(at-rest[0].at) * a.Spacing)
			squared := float32(step*step + float64(float32(rest[0].g))) // as fma does
			line[i] = math.Float32bits(float32(math.Sqrt(float64(squared))))
		}
	}
	return hull
}
