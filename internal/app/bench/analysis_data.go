package bench

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/bits"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/scene"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/pipeline"
)

// analysisShape returns the shape of a case's input. Volumes follow the size of the images:
// 8192² gives 256 × 1024², and 4896 × 3264 gives 64 × 512².
func (c *Config) analysisShape(one Case) imageops.Shape {
	shape := one.Input.shape(c.Width, c.Height)
	if !one.analysis.volume {
		return shape
	}
	side := 1 << (bits.Len(uint(max(min(c.Width, c.Height)/6, 32))) - 1)
	shape.Width, shape.Height, shape.Slices = side, side, max(side*side/4096, 16)
	if times := one.analysis.budgets; times > 0 {
		// A budget holds enough slices for a slab and for those around it that a window reads.
		side = max(side/2, 128)
		shape.Width, shape.Height, shape.Slices = side, side, max(shape.Slices, 64)*times
	}
	return shape
}

// analysisInput makes the image that a case is timed on.
func (c *Config) analysisInput(ctx context.Context, one Case) (img *imageops.Image, err error) {
	shape := c.analysisShape(one)
	if err := hostmem.Check(16 * float64(shape.NumPixels())); err != nil { // with the results that are compared
		return nil, err
	}
	switch content := one.Input.Content; {
	case content == "noise":
		return noise(ctx, shape)
	case content == "photo":
		return one.Input.load(ctx, c.Data, c.Width, c.Height)
	case content == "nuclei":
		return nuclei(ctx, shape)
	case one.analysis.budgets > 0:
		return c.greyBlobs(ctx, shape, one.analysis.budgets)
	case content == "blobs":
		img, err = c.blobs(ctx, shape)
	default:
		img, err = hardMask(ctx, shape, content)
	}
	if err != nil || one.analysis.labelling == "" {
		return img, err
	}
	return c.apply(ctx, one.analysis.labelling, img)
}

// apply runs a chain that makes data. Its windows wrap, so that edges are like the middle.
func (c *Config) apply(ctx context.Context, chain string, img *imageops.Image) (*imageops.Image, error) {
	p, err := pipeline.Parse(chain)
	if err != nil {
		return nil, err
	}
	runner, err := c.runner(p.WithBorder(imageops.BorderWrap))
	if err != nil {
		return nil, err
	}
	defer runner.Close()
	return runner.Apply(ctx, img)
}

func noise(ctx context.Context, shape imageops.Shape) (*imageops.Image, error) {
	img, err := imageops.NewImage(shape)
	if err != nil {
		return nil, err
	}
	if shape.Depth == imageops.Float32 {
		return img, arrays.RandomFloats(ctx, dtype.Cast[float32](img.Pix), 1)
	}
	return img, arrays.RandomBytes(ctx, img.Pix, 1)
}

// blobs returns the usual mask: noise, blurred at σ = 8 and above 0.7 deviations, or in a volume
// at σ = 4 and above one. Many cases share it, so it is kept.
func (c *Config) blobs(ctx context.Context, shape imageops.Shape) (*imageops.Image, error) {
	if mask := c.masks[shape]; mask != nil {
		return mask, nil
	}
	sigma, deviations, axes := 8.0, 0.7, 2.0
	if shape.IsVolume() {
		sigma, deviations, axes = 4, 1, 3
	}
	// Uniform noise has a variance of 1/12, which the blur along each axis divides by 2σ√π.
	level := 0.5 + deviations/math.Sqrt(12*math.Pow(2*sigma*math.SqrtPi, axes))
	img, err := noise(ctx, shape)
	if err != nil {
		return nil, err
	}
	c.masks[shape], err = c.apply(ctx, fmt.Sprintf("gauss:%g,threshold:%.6f", sigma, level), img)
	return c.masks[shape], err
}

// greyBlobs returns 16-bit noise that is above a half on the blobs alone. They repeat so many times along z.
func (c *Config) greyBlobs(ctx context.Context, shape imageops.Shape, repeats int) (*imageops.Image, error) {
	part := shape.WithSlices(shape.Slices / repeats)
	part.Depth = imageops.Uint8
	mask, err := c.blobs(ctx, part)
	if err != nil {
		return nil, err
	}
	img, err := noise(ctx, shape)
	if err != nil {
		return nil, err
	}
	samples := dtype.Cast[uint16](img.Pix)
	return img, parallel.For(ctx, len(samples), grain, func(from, to int) {
		for i := from; i < to; i++ {
			samples[i] = samples[i]/4 + 160*uint16(mask.Pix[i%len(mask.Pix)])
		}
	})
}

func hardMask(ctx context.Context, shape imageops.Shape, pattern string) (*imageops.Image, error) {
	width, height := shape.Width, shape.Height
	isSet := map[string]func(x, y int) bool{
		"full":         func(_, _ int) bool { return true },
		"empty":        func(_, _ int) bool { return false },
		"pinhole":      func(x, y int) bool { return x < width-1 || y < height-1 },
		"chequerboard": func(x, y int) bool { return (x+y)%2 == 0 },
		// Every other ring is set. One pixel under each top left corner is flipped,
		// which cuts a ring there and joins it to the next.
		"spiral": func(x, y int) bool {
			ring := min(x, y, width-1-x, height-1-y)
			return (ring%2 == 0) != (x == ring && y == ring+1)
		},
	}[pattern]
	return drawGrey(ctx, shape, func(x, y int) uint8 {
		if isSet(x, y) {
			return 255
		}
		return 0
	})
}

// nuclei fills an image with mirrored copies of the sample, in which the nuclei that its edges cut are whole.
func nuclei(ctx context.Context, shape imageops.Shape) (*imageops.Image, error) {
	sample, _ := scene.Nuclei()
	mirror := func(i, n int) int { return min(i%(2*n), 2*n-1-i%(2*n)) }
	return drawGrey(ctx, shape, func(x, y int) uint16 {
		return 257 * uint16(sample.GrayAt(mirror(x, sample.Rect.Dx()), mirror(y, sample.Rect.Dy())).Y)
	})
}

func drawGrey[T uint8 | uint16](ctx context.Context, shape imageops.Shape, at func(x, y int) T) (*imageops.Image, error) {
	img, err := imageops.NewImage(shape)
	if err != nil {
		return nil, err
	}
	samples := dtype.Cast[T](img.Pix)
	return img, parallel.For(ctx, shape.Height, 16, func(from, to int) {
		for y := from; y < to; y++ {
			for x := range shape.Width {
				samples[y*shape.Width+x] = at(x, y)
			}
		}
	})
}

// lastCorner returns a copy of the last pixels of a grey image, up to so many along each axis.
func lastCorner(img *imageops.Image, side int) *imageops.Image {
	shape, slices := img.Shape, max(img.Slices, 1)
	shape.Width, shape.Height, shape.Slices = min(side, img.Width), min(side, img.Height), min(side, img.Slices)
	var rows [][]byte
	for z := max(slices-side, 0); z < slices; z++ {
		for y := img.Height - shape.Height; y < img.Height; y++ {
			end := (z*img.Height + y + 1) * img.RowBytes()
			rows = append(rows, img.Pix[end-shape.RowBytes():end])
		}
	}
	return &imageops.Image{Shape: shape, Pix: bytes.Join(rows, nil)}
}
