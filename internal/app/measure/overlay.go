package measure

import (
	"context"
	"math"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/pipeline"
)

// stretch is the chain that gives the picture under the outlines. A few hot pixels do not darken it.
const stretch = "normalize:0.1:99.9"

// inks are the outlines' colours. Neighbours mostly have labels that are near, and so differ.
var inks = [][3]byte{{255, 64, 64}, {0, 230, 255}, {255, 230, 0}, {255, 80, 255}, {40, 255, 80}, {255, 150, 0}, {110, 140, 255}}

func colours(width, height int) imageops.Shape {
	return imageops.Shape{Width: width, Height: height, Channels: 3, Depth: imageops.Uint8}
}

// drawOverlays draws the slices of a view that are wanted. They share their contrast.
func drawOverlays(ctx context.Context, found finding, wanted func(z int) bool, use func(z int, page *imageops.Image) error) error {
	var chosen []int
	for z := range found.layers[0].pages {
		if wanted(z) {
			chosen = append(chosen, z)
		}
	}
	p, err := pipeline.Parse(stretch)
	if err != nil || chosen == nil {
		return err
	}
	runner, err := p.WithDepth(imageops.Float32).OnHost().Measure(ctx, func(yield func(*imageops.Image, error) bool) {
		for i := 0; i < len(chosen) && yield(found.in.Slice(chosen[i]), nil); i++ {
		}
	})
	if err != nil {
		return err
	}
	for _, z := range chosen {
		page, err := runner.Apply(ctx, found.in.Slice(z))
		if err == nil {
			page, err = outlined(ctx, page, dtype.Cast[uint32](found.labels.Slice(z).Pix))
		}
		if err == nil {
			err = use(z, page)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// outlined returns a picture of floats in colour, with ink on each pixel of an object that borders on anything else.
func outlined(ctx context.Context, picture *imageops.Image, labels []uint32) (*imageops.Image, error) {
	out, err := imageops.NewImage(colours(picture.Width, picture.Height))
	if err != nil {
		return nil, err
	}
	width, samples, step := picture.Width, dtype.Cast[float32](picture.Pix), 0
	if picture.Channels >= 3 {
		step = 1
	}
	return out, parallel.For(ctx, len(labels), 1<<16, func(from, to int) {
		for i := from; i < to; i++ {
			label, x, pixel := labels[i], i%width, out.Pix[3*i:][:3]
			if label != 0 && (x == 0 || x == width-1 || i < width || i >= len(labels)-width ||
				labels[i-1] != label || labels[i+1] != label || labels[i-width] != label || labels[i+width] != label) {
				copy(pixel, inks[label%uint32(len(inks))][:])
				continue
			}
			for c := range pixel {
				pixel[c] = dtype.Round8(samples[i*picture.Channels+c*step])
			}
		}
	})
}

// A sheet shows evenly spaced pages of a stack side by side.
type sheet struct {
	*imageops.Image
	across        int
	width, height int         // of a cell, with its gap
	cells         map[int]int // by page
	next          int         // the page with which the next view begins
}

func newSheet(pages []imageops.Shape) (_ *sheet, err error) {
	const mostCells, mostPixels, gap, grey = 16, 64 << 20, 4, 96
	s := &sheet{cells: map[int]int{}}
	for _, page := range pages {
		s.width, s.height = max(s.width, page.Width+gap), max(s.height, page.Height+gap)
	}
	n := max(min(len(pages), mostCells, mostPixels/s.width/s.height), 1)
	for cell := range n {
		s.cells[(2*cell+1)*len(pages)/(2*n)] = cell
	}
	s.across = int(math.Ceil(math.Sqrt(float64(n))))
	if s.Image, err = imageops.NewImage(colours(s.across*s.width-gap, (n+s.across-1)/s.across*s.height-gap)); err != nil {
		return nil, err
	}
	for i := range s.Pix {
		s.Pix[i] = grey
	}
	return s, nil
}

func (s *sheet) add(ctx context.Context, found finding) error {
	first := s.next
	s.next += len(found.layers[0].pages)
	wanted := func(z int) bool { _, shown := s.cells[first+z]; return shown }
	return drawOverlays(ctx, found, wanted, func(z int, page *imageops.Image) error {
		cell := s.cells[first+z]
		for y := range page.Height {
			copy(codec.Row(s.Image, cell/s.across*s.height+y)[3*(cell%s.across*s.width):], codec.Row(page, y))
		}
		return nil
	})
}
