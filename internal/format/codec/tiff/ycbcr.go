package tiff

import (
	"io"
	"math"

	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/internal/format/codec/jpeg"
)

// chroma describes YCbCr samples. They are stored in cells: the lumas of
// width×height pixels, and then the one Cb and Cr that they share.
type chroma struct {
	width, height int
	weights       [3]float64      // of red, green and blue in luma
	levels        [3][256]float64 // what each stored Y, Cb and Cr stands for
}

func (p *page) readChroma(d *ifd.Directory) error {
	if p.compression.code == compressionJPEG && p.samplesInPlane() == 3 {
		p.photometric, p.jpegColors = colorsRGB, jpeg.FromYCbCr // the stream has its own subsampling
		return nil
	}
	c := &chroma{width: 2, height: 2, weights: [3]float64{0.299, 0.587, 0.114}}
	if cell := d.FirstUints(tagSubsampling, 2); len(cell) == 2 {
		c.width, c.height = int(min(cell[0], 5)), int(min(cell[1], 5))
	}
	ranges := [6]float64{0, 255, 128, 255, 128, 255} // the codes for none and for all of each
	copy(c.weights[:], d.Entry(tagLumaWeights).Numbers(3))
	copy(ranges[:], d.Entry(tagReferenceLevels).Numbers(6))
	for i, full := range [3]float64{255, 127, 127} {
		if ranges[2*i] == ranges[2*i+1] || c.weights[1] <= 0 {
			return codec.Corrupt("the TIFF file's YCbCr has the ranges %v and the weights %v", ranges, c.weights)
		}
		for v := range c.levels[i] {
			c.levels[i][v] = (float64(v) - ranges[2*i]) * full / (ranges[2*i+1] - ranges[2*i])
		}
	}
	switch p.chroma = c; {
	case min(c.width, c.height) < 1 || max(c.width, c.height) > 4:
		return codec.Corrupt("the TIFF file's YCbCr subsampling is not between 1 and 4")
	case p.subsampled() && (p.samplesInPlane() != 3 || p.predictor != predictorNone):
		return codec.Unsupported("subsampled YCbCr TIFF with planes, alpha or a predictor")
	}
	return nil
}

func (p *page) subsampled() bool { return p.chroma != nil && p.chroma.width*p.chroma.height > 1 }

// bytesFor returns the size of the cells that cover so many pixels.
func (c *chroma) bytesFor(width, height int) int {
	return (width + c.width - 1) / c.width * ((height + c.height - 1) / c.height) * (c.width*c.height + 2)
}

// toRGB converts pixels in place.
func (c *chroma) toRGB(pixels []byte, channels int) {
	for ; len(pixels) > 0; pixels = pixels[channels:] {
		luma := c.levels[0][pixels[0]]
		red := luma + c.levels[2][pixels[2]]*(2-2*c.weights[0])
		blue := luma + c.levels[1][pixels[1]]*(2-2*c.weights[2])
		green := (luma - c.weights[0]*red - c.weights[2]*blue) / c.weights[1]
		for i, v := range [3]float64{red, green, blue} {
			pixels[i] = byte(math.Round(min(max(v, 0), 255)))
		}
	}
}

// A cellReader turns cells into rows of whole pixels. Like libtiff it repeats
// the chroma over a cell, and does not interpolate.
type cellReader struct {
	r                   io.Reader
	chroma              *chroma
	cells, row, pending []byte
	y                   int
}

func newCellReader(r io.Reader, c *chroma, width int) *cellReader {
	return &cellReader{r: r, chroma: c, cells: make([]byte, c.bytesFor(width, 1)), row: make([]byte, 3*width)}
}

func (r *cellReader) Read(dst []byte) (int, error) {
	if c := r.chroma; len(r.pending) == 0 {
		if r.y == 0 {
			if _, err := io.ReadFull(r.r, r.cells); err != nil {
				return 0, err
			}
		}
		lumas := c.width * c.height
		for x := range len(r.row) / 3 {
			cell := r.cells[x/c.width*(lumas+2):]
			r.row[3*x], r.row[3*x+1], r.row[3*x+2] = cell[r.y*c.width+x%c.width], cell[lumas], cell[lumas+1]
		}
		r.pending, r.y = r.row, (r.y+1)%c.height
	}
	n := copy(dst, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}
