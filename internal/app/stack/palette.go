package stack

import (
	"cmp"
	"image"
	"image/color"
	"slices"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// A ranking numbers a palette's entries from dark to bright, so that a stage that
// chooses by rank sees the picture's own order. Entries of one colour stay apart.
type ranking struct {
	transparent bool // some entry is not opaque
	blanks      bool // zeros can enter, so rank 0 must be black or transparent

	gap int // the index that marks no data, or -1

	palette color.Palette
	added   bool       // the last entry is there only for the zeros
	indices [256]uint8 // by rank
}

// gapRank is the rank of the entry that marks no data.
const gapRank = 255

// newRanking returns nil if zeros can enter, and the palette has neither an entry nor room for them.
func newRanking(packing codec.Packing, blanks bool) *ranking {
	colors := packing.Colors()
	r := &ranking{
		transparent: slices.ContainsFunc(colors, func(c color.NRGBA) bool { return c.A < 0xff }), blanks: blanks,
		gap: slices.IndexFunc(packing.Palette, func(c color.Color) bool { _, isGap := c.(codec.Gap); return isGap }),
	}
	if blanks && len(colors) == 256 && !slices.ContainsFunc(colors, r.isBlank) {
		return nil
	}
	return r
}

// shape returns that of a picture's ranks.
func (r *ranking) shape(picture imageops.Shape) imageops.Shape {
	ranks := imageops.Shape{Width: picture.Width, Height: picture.Height, Channels: 1, Depth: imageops.Uint8}
	if r.gap >= 0 {
		ranks.NoData = imageops.NoDataValue(gapRank)
	}
	return ranks
}

func (r *ranking) blank() color.NRGBA {
	if r.transparent {
		return color.NRGBA{}
	}
	return color.NRGBA{A: 0xff}
}

func (r *ranking) isBlank(c color.NRGBA) bool { return c.A == 0 || c == r.blank() }

// toRanks fills dst with the rank of each pixel's entry.
func (r *ranking) toRanks(dst []byte, src *image.Paletted) {
	r.palette = src.Palette
	colors := codec.Packing{Palette: r.palette}.Colors()
	if r.added = r.blanks && len(colors) < 256 && !slices.ContainsFunc(colors, r.isBlank); r.added {
		r.palette, colors = append(r.palette, r.blank()), append(colors, r.blank())
	}
	brightness := func(c color.NRGBA) int { return (299*int(c.R) + 587*int(c.G) + 114*int(c.B)) * int(c.A) }
	var order []uint8
	for i := range colors {
		if i != r.gap {
			order = append(order, uint8(i))
		}
	}
	slices.SortStableFunc(order, func(a, b uint8) int {
		return cmp.Or(cmp.Compare(brightness(colors[a]), brightness(colors[b])), cmp.Compare(colors[a].A, colors[b].A))
	})
	var ranks [256]uint8
	for rank, index := range order {
		ranks[index], r.indices[rank] = uint8(rank), index
	}
	if r.gap >= 0 {
		ranks[r.gap], r.indices[gapRank] = gapRank, uint8(r.gap)
	}
	for i, index := range src.Pix {
		dst[i] = ranks[index]
	}
}

// toIndices is the way back.
func (r *ranking) toIndices(ranks *imageops.Image) *image.Paletted {
	img := image.NewPaletted(ranks.Bounds(), r.palette)
	for i, rank := range ranks.Pix {
		img.Pix[i] = r.indices[rank]
	}
	if r.added && !slices.Contains(ranks.Pix, 0) {
		img.Palette = r.palette[:len(r.palette)-1]
	}
	return img
}
