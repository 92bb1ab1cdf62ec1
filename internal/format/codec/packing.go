package codec

import (
	"fmt"
	"image/color"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/units"
)

// Packing says how a file stores samples more tightly than an image has them.
// Package imageio describes the fields.
type Packing struct {
	Palette      color.Palette
	Bits         int
	WhiteIsZero  bool
	Uncompressed bool
	MaxValue     int
}

// A Gap is the entry of a TIFF palette whose index is the no-data value. It is transparent.
type Gap struct{ color.NRGBA }

// IsZero reports whether samples are stored as an image has them.
func (p Packing) IsZero() bool { return p.Palette == nil && p.Bits == 0 && p.MaxValue == 0 }

// SampleBits returns the bits of a stored index or grey level.
func (p Packing) SampleBits() int {
	if p.Bits == 0 {
		return 8
	}
	return p.Bits
}

// Colors returns the palette with straight alpha.
func (p Packing) Colors() []color.NRGBA {
	colors := make([]color.NRGBA, len(p.Palette))
	for i, c := range p.Palette {
		if gap, ok := c.(Gap); ok {
			colors[i] = gap.NRGBA
		} else if c != nil {
			colors[i], _ = color.NRGBAModel.Convert(c).(color.NRGBA)
		}
	}
	return colors
}

// For returns what of p a format can hold, by its name and the extension that is asked for.
func (p Packing) For(format, extension string) Packing {
	if p.Palette != nil {
		return p.paletteFor(format)
	}
	onlyBits := format == "PNM" && (extension == "" || extension == ".pnm" || extension == ".pbm")
	switch {
	case format == "TIFF" && p.Bits > 0 && p.Bits < 8:
		return Packing{Bits: p.Bits, WhiteIsZero: p.WhiteIsZero, Uncompressed: p.Uncompressed}
	case format == "PNG" && slices.Contains([]int{1, 2, 4}, p.Bits),
		p.Bits == 1 && (onlyBits || format == "BMP" || format == "NPY"):
		return Packing{Bits: p.Bits}
	case format == "PNM" && extension != ".pbm" && p.MaxValue > 0 && p.MaxValue < 0xffff:
		return Packing{MaxValue: p.MaxValue}
	}
	return Packing{}
}

func (p Packing) paletteFor(format string) Packing {
	var invisible, partial int
	for i, c := range p.Colors() {
		if _, isGap := p.Palette[i].(Gap); isGap && format == "TIFF" {
			continue
		}
		if c.A == 0 {
			invisible++
		} else if c.A < 0xff {
			partial++
		}
	}
	held := map[string]bool{"PNG": true, "GIF": partial == 0 && invisible <= 1, "TIFF": partial+invisible == 0, "BMP": partial+invisible == 0}
	if !held[format] || len(p.Palette) == 0 || len(p.Palette) > 256 {
		return Packing{}
	}
	for _, bits := range []int{1, 2, 4} {
		if p.Bits > 0 && bits >= p.Bits && len(p.Palette) <= 1<<bits && (bits != 2 || format != "BMP") {
			return Packing{Palette: p.Palette, Bits: bits, Uncompressed: p.Uncompressed}
		}
	}
	return Packing{Palette: p.Palette}
}

// Pack returns the values that a file with this packing stores for img, one in each
// sample. It returns nil if they would not read back as img.
func (p Packing) Pack(img *imageops.Image) (*imageops.Image, error) {
	shape, top := img.Shape, p.MaxValue
	switch {
	case p.MaxValue > 0xff && img.Depth == imageops.Uint16:
	case p.IsZero(), p.MaxValue > 0xff, img.Depth != imageops.Uint8:
		return nil, nil
	case p.Palette != nil && img.Channels >= 3 && (img.Channels == 3 || img.HasAlpha()):
		shape.Channels, shape.NoData = 1, imageops.NoData{}
	case p.Palette != nil, p.Bits > 0 && img.Channels > 1:
		return nil, nil
	case p.Bits > 0:
		top = 1<<p.Bits - 1
		if mark, marked := shape.NoData.Value(); marked {
			stored := []byte{0}
			if !packLevels(stored, []byte{byte(mark)}, uint32(top), p.WhiteIsZero) {
				return nil, nil
			}
			shape.NoData = imageops.NoDataValue(float64(stored[0]))
		}
	}
	stored, err := NewImage(shape)
	var fits bool
	switch {
	case err != nil:
	case p.Palette != nil:
		fits = lookUpIndices(stored.Pix, img, p.Colors())
	case img.Depth == imageops.Uint16:
		fits = packCounts(dtype.Cast[uint16](stored.Pix), img, uint32(top))
	default:
		fits = packLevels(stored.Pix, img.Pix, uint32(top), p.WhiteIsZero)
	}
	if !fits {
		return nil, err
	}
	return stored, nil
}

// lookUpIndices gives each pixel the first entry that has its colour.
func lookUpIndices(indices []byte, img *imageops.Image, colors []color.NRGBA) (found bool) {
	first := map[[4]byte]byte{}
	for i, c := range slices.Backward(colors) {
		first[[4]byte{c.R, c.G, c.B, c.A}] = byte(i)
	}
	for i := range indices {
		pixel := [4]byte{3: 0xff}
		copy(pixel[:], img.Pix[i*img.Channels:][:img.Channels])
		if indices[i], found = first[pixel]; !found {
			return false
		}
	}
	return true
}

// packLevels undoes the stretching of 0…top over 0…255.
func packLevels(stored, levels []byte, top uint32, inverted bool) bool {
	var values [256]byte
	var exact [256]bool
	for v := range top + 1 {
		level := (v*0xff + top/2) / top
		if values[level], exact[level] = byte(v), true; inverted {
			values[level] = byte(top - v)
		}
	}
	for i, level := range levels {
		if stored[i] = values[level]; !exact[level] {
			return false
		}
	}
	return true
}

// packCounts leaves 16-bit colours as they are. Only their alpha was stretched.
func packCounts(stored []uint16, img *imageops.Image, top uint32) bool {
	for i, v := range dtype.Cast[uint16](img.Pix) {
		stored[i] = v
		if img.HasAlpha() && i%img.Channels == img.Channels-1 {
			if stored[i] = uint16((uint32(v)*top + 0x7fff) / 0xffff); (uint32(stored[i])*0xffff+top/2)/top != uint32(v) {
				return false
			}
		} else if uint32(v) > top {
			return false
		}
	}
	return true
}

// PackRow puts values of 1 to 8 bits into dst without gaps, highest bit first.
func PackRow(dst, values []byte, bits int) {
	var window uint
	held := 0
	for _, v := range values {
		if window, held = window<<bits|uint(v), held+bits; held >= 8 {
			held -= 8
			dst[0], dst = byte(window>>held), dst[1:]
		}
	}
	if held > 0 {
		dst[0] = byte(window << (8 - held))
	}
}

// PackRows returns a grey picture of stored values with its rows packed, and each byte of them as a pixel.
func PackRows(values *imageops.Image, bits int) (*imageops.Image, error) {
	packed, err := NewImage(imageops.Shape{Width: (values.Width*bits + 7) / 8, Height: values.Height, Channels: 1, Depth: imageops.Uint8})
	for y := 0; y < values.Height && err == nil; y++ {
		PackRow(Row(packed, y), Row(values, y), bits)
	}
	return packed, err
}

// BlackAndWhite returns 8-bit grey that is white where img, put on white, means a half or more.
// It refuses counts that would all be white.
func BlackAndWhite(img *imageops.Image) (*imageops.Image, error) {
	out, err := NewImage(imageops.Shape{Width: img.Width, Height: img.Height, Channels: 1, Depth: imageops.Uint8})
	if err != nil {
		return nil, err
	}
	mark, marked := GapMark(img)
	for i := range out.Pix {
		if marked && Stored(img, i*img.Channels) == mark && Stored(img, (i+1)*img.Channels-1) == mark {
			continue // a cell without data is not part of a mask
		}
		p := loadPixel(img, i)
		if img.HasAlpha() && p[3] < 1 {
			p = onWhite(p)
		}
		if luminance(p) >= 0.5 {
			out.Pix[i] = 0xff
		}
	}
	if dtype.ForImages[img.Depth].FullScale() == 1 && !slices.Contains(out.Pix, 0) {
		if survey := units.Of(img); survey.Units() == imageops.Counts && survey.Low < survey.High {
			return nil, fmt.Errorf("%w: one bit, parted at a half, would be white for all values from %.10g to %.10g; "+
				"end the chain with threshold, with normalize to stretch them, or with clamp to cut them off at 0 and 1", imageops.ErrRange, survey.Low, survey.High)
		}
	}
	return out, nil
}
