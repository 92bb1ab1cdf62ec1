package host

import (
	"image"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

// pointRows returns a function that gives row y of every field. A field of one
// sample, such as a measured level, stands for that sample everywhere.
func pointRows(in []graph.Field) func(y int) [][]float32 {
	rows := make([][]float32, len(in))
	return func(y int) [][]float32 {
		for i, f := range in {
			if len(f.Pix) == len(in[0].Pix) {
				rows[i] = f.Row(y)
			} else if rows[i] == nil {
				rows[i] = slices.Repeat(f.Pix, in[0].Width)
			}
		}
		return rows
	}
}

// windowRows returns a function that gives the rows within radiusY of y, each
// extended by radiusX at both ends. They stay within y's slice.
func windowRows(f graph.Field, radiusX, radiusY int, rule border.Rule) func(y int) [][]float32 {
	var zeros []float32
	if rule == border.Zero {
		zeros = make([]float32, f.Width+2*radiusX)
	}
	rows := make([][]float32, 2*radiusY+1)
	extended := make([][]float32, len(rows))
	return func(y int) [][]float32 {
		f, y := f.Slice(y/f.Height), y%f.Height
		for k := range rows {
			switch from := rule.Index(y+k-radiusY, f.Height); {
			case from < 0:
				rows[k] = zeros
			case radiusX == 0:
				rows[k] = f.Row(from)
			default:
				extended[k] = extend(extended[k][:0], f.Row(from), radiusX, rule)
				rows[k] = extended[k]
			}
		}
		return rows
	}
}

// extend appends row to dst, with radius samples of border on both sides.
func extend(dst, row []float32, radius int, rule border.Rule) []float32 {
	appendOutside := func(start int) {
		for x := start; x < start+radius; x++ {
			if from := rule.Index(x, len(row)); from >= 0 {
				dst = append(dst, row[from])
			} else {
				dst = append(dst, 0)
			}
		}
	}
	appendOutside(-radius)
	dst = append(dst, row...)
	appendOutside(len(row))
	return dst
}

// span is the rows from top to just before bottom.
type span struct{ top, bottom int }

// allRows returns the rows of all of an image's slices.
func allRows(img *imageops.Image) span { return span{0, img.NumPixels() / img.Width} }

// load returns one channel of an image, as stages see it.
func (m *machine) load(c channel) (graph.Field, error) {
	f, err := m.loadRows(c, span{0, c.size.Y * max(c.image.Slices, 1)})
	f.Height = c.size.Y
	return f, err
}

// loadRows is load for some rows. Those outside the image wrap around.
func (m *machine) loadRows(c channel, rows span) (graph.Field, error) {
	img := c.image
	left := c.view.Shows(image.Rectangle{Max: c.size}).Min.X * img.Channels * img.Depth.Size()
	return m.env.Fill(c.size.X, rows.bottom-rows.top, func(y int, row []float32) {
		y = border.Wrap.Index(rows.top+y, c.size.Y*max(img.Slices, 1))
		y = y/c.size.Y*img.Height + c.view.At(image.Pt(0, y%c.size.Y)).Y
		if dtype.Load(row, img.Pix[y*img.RowBytes():][left:img.RowBytes()], typeOf(img, c.bits), c.index, img.Channels); c.view.Step.X < 0 {
			slices.Reverse(row)
		}
	})
}

// store writes samples to one channel of some rows of img.
func (m *machine) store(img *imageops.Image, channel int, rows span, plane []float32) error {
	return m.env.Rows(img.Width, rows.bottom-rows.top, func(from, to int) {
		values, stored := plane[from*img.Width:to*img.Width], img.Pix[(rows.top+from)*img.RowBytes():]
		dtype.Store(stored, values, typeOf(img, m.bits), channel, img.Channels)
	})
}

// typeOf returns the type as which an image is loaded and stored.
func typeOf(img *imageops.Image, bits bool) dtype.Type {
	if bits && img.Depth.Size() == 4 {
		return dtype.Float32
	}
	return dtype.ForImages[img.Depth]
}
