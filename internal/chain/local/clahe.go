package local

import (
	"context"
	"fmt"
	"image"
	"math"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/base/parallel"
)

// CLAHE is contrast-limited adaptive histogram equalisation (Zuiderveld, 1994), with OpenCV's
// tiles and rounding. Each of Tiles × Tiles tiles has a table that equalises it, and a pixel
// blends those of the four nearest.
type CLAHE struct {
	Tiles int
	Bins  int // 256 or 65536
	// Share is the most of a tile's pixels that one bin may hold, in units of 2⁻³².
	Share uint64
}

// Tile returns the size of an image's tiles. Unless they divide both sides, they are all
// one pixel larger both ways, and the image is reflected to fill them.
func (c CLAHE) Tile(size image.Point) image.Point {
	if size.X%c.Tiles == 0 && size.Y%c.Tiles == 0 {
		return size.Div(c.Tiles)
	}
	return size.Div(c.Tiles).Add(image.Pt(1, 1))
}

// Equalize takes rows of fractions from read, and gives the results to write. NaN takes no part.
// Both are called on all cores, and read more than once for a row.
func (c CLAHE) Equalize(ctx context.Context, size image.Point, read, write func(y int, row []float32)) error {
	if err := hostmem.Check(4 * float64(c.Tiles*c.Tiles*c.Bins)); err != nil {
		return fmt.Errorf("the histograms of %d × %[1]d tiles: %w", c.Tiles, err)
	}
	tile, tables := c.Tile(size), make([]uint32, c.Tiles*c.Tiles*c.Bins)
	table := func(across, down int) []uint32 {
		return tables[(min(max(down, 0), c.Tiles-1)*c.Tiles+min(max(across, 0), c.Tiles-1))*c.Bins:][:c.Bins]
	}
	err := parallel.For(ctx, c.Tiles, 1, func(down, _ int) {
		row := make([]float32, size.X)
		for y := down * tile.Y; y < (down+1)*tile.Y && ctx.Err() == nil; y++ {
			read(border.Reflect101.Index(y, size.Y), row)
			for across := range c.Tiles {
				counts := table(across, down)
				for x := across * tile.X; x < (across+1)*tile.X; x++ {
					if v := row[border.Reflect101.Index(x, size.X)]; v == v {
						counts[c.level(v)]++
					}
				}
			}
		}
		for across := range c.Tiles {
			c.makeTable(table(across, down))
		}
	})
	if err != nil {
		return err
	}
	return parallel.For(ctx, size.Y, max(1<<16/size.X, 1), func(from, to int) {
		row := make([]float32, size.X)
		for y := from; y < to; y++ {
			read(y, row)
			below, down := between(y, tile.Y)
			for x, v := range row {
				right, across := between(x, tile.X)
				level := c.level(v)
				blend := func(tiles int) float32 {
					return mix(float32(table(right-1, tiles)[level]), float32(table(right, tiles)[level]), across)
				}
				row[x] = mix(blend(below-1), blend(below), down) * (1 / float32(c.Bins-1))
			}
			write(y, row)
		}
	})
}

// mix rounds as the kernel does, so that both give the same bits.
func mix(a, b, t float32) float32 { return fma(t, b-a, a) }

func fma(a, b, c float32) float32 { return float32(float64(a)*float64(b) + float64(c)) }

// between returns the first tile whose centre lies past a position, and how far that is from the centre before.
func between(at, side int) (next int, part float32) {
	place := fma(float32(at), 1/float32(side), 0.5)
	return int(place), place - float32(int(place))
}

func (c CLAHE) level(v float32) int {
	if !(v > 0) {
		return 0
	}
	return int(math.RoundToEven(float64(min(v, 1)) * float64(c.Bins-1)))
}

// makeTable turns a histogram into each level's new one. What a bin has above the limit is spread over all.
func (c CLAHE) makeTable(counts []uint32) {
	var area, kept, soFar uint64
	for _, n := range counts {
		area += uint64(n)
	}
	limit, bins := max(area*c.Share>>32, 1), uint64(c.Bins)
	for _, n := range counts {
		kept += min(uint64(n), limit)
	}
	each, rest := (area-kept)/bins, (area-kept)%bins
	step := bins / max(rest, 1) // the rest goes to bins so far apart
	for level, n := range counts {
		soFar += min(uint64(n), limit) + each
		if counts[level] = uint32(level); area > 0 {
			sum := soFar + min(uint64(level)/step+1, rest)
			counts[level] = uint32(math.RoundToEven(float64(sum*(bins-1)) / float64(area)))
		}
	}
}
