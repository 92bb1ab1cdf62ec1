package execute

import (
	"context"
	"fmt"
	"image"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/chain/pass"
)

// This file cuts images into parts that fit the device, and copies those out and back.

// A cutter finds the parts for one pass.
type cutter struct {
	stage         string
	filter        pass.Filter // nil for a sweep
	cover         func(want pass.Box) (in, out pass.Box)
	dst           imageops.Shape
	src           []imageops.Shape
	scratch       float64 // bytes for each pixel that is read
	room, largest int     // the most bytes in all, and in one buffer
}

// each halves want until a part fits, and visits every part in order.
func (c cutter) each(ctx context.Context, want pass.Box, visit func(pass.Box) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.fits(want) {
		// The part passes through buffers of the same sizes on the host.
		_, total := c.bytes(want)
		if err := hostmem.Check(float64(total)); err == nil {
			return visit(want)
		} else if want.Pixels() == 1 {
			return fmt.Errorf("the smallest band: %w", err)
		}
	}
	if want.Pixels() == 1 {
		return c.refusal(want)
	}
	for _, half := range c.halves(want) {
		if err := c.each(ctx, half, visit); err != nil {
			return err
		}
	}
	return nil
}

// halves cuts between slices if it can, and else between rows, since those parts are in one
// piece in memory. It takes a later axis only where that saves much more.
func (c cutter) halves(want pass.Box) (best [2]pass.Box) {
	byZ, byY, byX := [2]pass.Box{want, want}, [2]pass.Box{want, want}, [2]pass.Box{want, want}
	z, y, x := want.Slices.From+(want.Slices.Len()+1)/2, want.Min.Y+(want.Dy()+1)/2, want.Min.X+(want.Dx()+1)/2
	byZ[0].Slices.To, byZ[1].Slices.From = z, z
	byY[0].Max.Y, byY[1].Min.Y = y, y
	byX[0].Max.X, byX[1].Min.X = x, x
	least := 0
	for _, halves := range [][2]pass.Box{byZ, byY, byX} {
		if halves[1].Pixels() == 0 {
			continue
		}
		if _, bytes := c.bytes(halves[0]); least == 0 || least > bytes+bytes/2 {
			best, least = halves, bytes
		}
	}
	return best
}

// bytes returns the size of a part's largest buffer, and of all of them.
func (c cutter) bytes(want pass.Box) (largest, total int) {
	in, out := c.cover(want)
	sizes := []int{out.Pixels() * pixelBytes(c.dst), int(c.scratch * float64(in.Pixels()))}
	for i, src := range c.src {
		sizes = append(sizes, c.partOf(i, in).Pixels()*pixelBytes(src))
	}
	for _, size := range sizes {
		total += size
	}
	return slices.Max(sizes), total
}

func (c cutter) fits(want pass.Box) bool {
	largest, total := c.bytes(want)
	return largest <= c.largest && total <= c.room
}

func (c cutter) refusal(smallest pass.Box) error {
	largest, total := c.bytes(smallest)
	return fmt.Errorf("%w: the smallest band of %s needs %d bytes, with a buffer of %d; there is room for %d, and the device's largest buffer has %d",
		cl.ErrOutOfMemory, c.stage, total, largest, c.room, c.largest)
}

func middleOf(b pass.Box) pass.Box {
	z := b.Slices.Len() / 2
	return pass.Box{Rectangle: image.Rect(0, 0, 1, 1).Add(b.Max.Div(2)), Slices: pass.Span{From: z, To: z + 1}}
}

// partOf returns what input i has of a job's part: a picture beside a volume has one slice.
func (c cutter) partOf(i int, part pass.Box) pass.Box {
	if part = pass.PartOf(c.filter, i, part); !c.src[i].IsVolume() {
		part.Slices = pass.Span{To: 1}
	}
	return part
}

// stretchOf returns the memory of a part of img, or nil unless that is all in one piece.
func stretchOf(img *imageops.Image, part pass.Box) []byte {
	inside := part.In(img.Bounds()) && part.Slices.From >= 0 && part.Slices.To <= max(img.Slices, 1)
	if !inside || part.Dx() < img.Width || part.Dy() < img.Height && part.Slices.Len() > 1 {
		return nil
	}
	return img.Pix[(part.Slices.From*img.Height+part.Min.Y)*img.RowBytes():][:part.Pixels()*pixelBytes(img.Shape)]
}

// crop returns the samples of a part of img as the border rule extends it.
func crop(img *imageops.Image, part pass.Box, rule border.Rule) []byte {
	if pix := stretchOf(img, part); pix != nil {
		return pix
	}
	pixel := pixelBytes(img.Shape)
	pix := make([]byte, part.Pixels()*pixel)
	for row := range part.Dy() * part.Slices.Len() {
		fromZ, fromY := rule.Index(part.Slices.From+row/part.Dy(), max(img.Slices, 1)), rule.Index(part.Min.Y+row%part.Dy(), img.Height)
		if fromZ < 0 || fromY < 0 {
			continue
		}
		dst, src := pix[row*part.Dx()*pixel:], img.Pix[(fromZ*img.Height+fromY)*img.RowBytes():]
		for x := part.Min.X; x < part.Max.X; {
			from, run := rule.Index(x, img.Width), 1
			if x >= 0 && x < img.Width {
				run = min(part.Max.X, img.Width) - x
			}
			if from >= 0 {
				copy(dst[(x-part.Min.X)*pixel:], src[from*pixel:][:run*pixel])
			}
			x += run
		}
	}
	return pix
}

// paste copies want into img, from the samples of a larger part.
func paste(img *imageops.Image, want pass.Box, pix []byte, part pass.Box) {
	pixel := pixelBytes(img.Shape)
	for z := want.Slices.From; z < want.Slices.To; z++ {
		for y := want.Min.Y; y < want.Max.Y; y++ {
			from := ((z-part.Slices.From)*part.Dy()+y-part.Min.Y)*part.Dx() + want.Min.X - part.Min.X
			copy(img.Pix[((z*img.Height+y)*img.Width+want.Min.X)*pixel:], pix[from*pixel:][:want.Dx()*pixel])
		}
	}
}

func pixelBytes(s imageops.Shape) int { return s.Channels * s.Depth.Size() }
