package webp

import (
	"bytes"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

var (
	lossy  = codectest.Chunk("VP8 ", []byte(codectest.BlackAndWhiteVP8))
	opaque = codectest.Noise(imageops.Shape{Width: 5, Height: 3, Channels: 3, Depth: imageops.Uint8})
	veiled = codectest.Noise(imageops.Shape{Width: 5, Height: 3, Channels: 4, Depth: imageops.Uint8})
)

func frame(chunks []byte) []byte {
	return codectest.Chunk("ANMF", make([]byte, frameHeaderBytes), chunks)
}

func TestLosslessHasAlphaOnlyIfTheFileSaysSo(t *testing.T) {
	for _, img := range []*imageops.Image{opaque, veiled} {
		picture := codectest.Lossless(img)
		codectest.Reads(t, Open, codectest.WebP(picture), img)
		codectest.Reads(t, Open, codectest.WebP(codectest.Canvas(0, 5, 3), codectest.Chunk("odd!", []byte{1}), picture), img)
		codectest.Reads(t, Open, codectest.WebP(codectest.Canvas(2, 5, 3), frame(picture)), img)
	}
}

func TestLossyWithAlpha(t *testing.T) {
	alpha := codectest.Noise(imageops.Shape{Width: 32, Height: 16, Channels: 1, Depth: imageops.Uint8}).Pix
	pixels := func(alpha []byte) (rgba []byte) {
		for i, a := range alpha {
			grey := byte(i % 32 / 16 * 255)
			rgba = append(rgba, grey, grey, grey, a)
		}
		return rgba
	}
	for _, flags := range []byte{alphaFlag, 0} {
		file := codectest.WebP(codectest.Canvas(flags, 32, 16), codectest.Chunk("ALPH", []byte{0}, alpha), lossy)
		codectest.Reads(t, Open, file, codectest.Rows(t, 16, 4, pixels(alpha)...))
	}
	promisedOnly := codectest.WebP(codectest.Canvas(alphaFlag, 32, 16), lossy)
	codectest.Reads(t, Open, promisedOnly, codectest.Rows(t, 16, 4, pixels(bytes.Repeat([]byte{255}, len(alpha)))...))
}

func TestMetadata(t *testing.T) {
	for _, prefix := range []string{"", "Exif\x00\x00"} {
		page, err := codectest.Page(Open, codectest.WebP(codectest.Canvas(0x28, 32, 16), codectest.Chunk("ICCP", []byte("profile")),
			lossy, codectest.Chunk("EXIF", []byte(prefix), codectest.Exif(8))))
		codectest.Must(t, err)
		if string(page.Metadata.ICC) != "profile" || !bytes.Equal(page.Metadata.Exif, codectest.Exif(8)) || page.Orientation != 8 {
			t.Errorf("got %+v with the orientation %d", page.Metadata, page.Orientation)
		}
	}
}

func TestRefusals(t *testing.T) {
	huge := slices.Concat([]byte(codectest.BlackAndWhiteVP8[:6]), []byte{0xff, 0x3f, 0xff, 0x3f}, []byte(codectest.BlackAndWhiteVP8[10:]))
	for _, c := range []struct {
		kind   error
		cause  string
		chunks [][]byte
	}{
		{codec.ErrUnsupported, "animated WebP of 3 frames", [][]byte{codectest.Canvas(2, 32, 16), frame(lossy), frame(lossy), frame(lossy)}},
		{codec.ErrUnsupported, "does not fill", [][]byte{codectest.Canvas(2, 64, 16), frame(lossy)}},
		{codec.ErrLimit, "limit", [][]byte{codectest.Canvas(0, 40000, 25000), lossy}},
		{codec.ErrCorrupt, "canvas is 33×16", [][]byte{codectest.Canvas(0, 33, 16), lossy}},
		{codec.ErrCorrupt, "cannot hold 16383×16383", [][]byte{codectest.Chunk("VP8 ", huge)}},
		{codec.ErrCorrupt, "no picture", [][]byte{codectest.Canvas(0, 1, 1)}},
		{codec.ErrCorrupt, "past the end", [][]byte{lossy[:20]}},
		{codec.ErrCorrupt, "key frame", [][]byte{codectest.Chunk("VP8 ", make([]byte, 20))}},
		{codec.ErrCorrupt, "signature", [][]byte{codectest.Chunk("VP8L", make([]byte, 20))}},
		{codec.ErrCorrupt, "damaged", [][]byte{codectest.Chunk("VP8L", codectest.Lossless(opaque)[8:170])}},
	} {
		codectest.Refuses(t, Open, codectest.WebP(c.chunks...), c.kind, c.cause)
	}
	codectest.RefusesEveryCut(t, Open, codectest.WebP(lossy))
}

func FuzzOpen(f *testing.F) {
	codectest.Fuzz(f, Open, codectest.WebP(lossy), codectest.WebP(codectest.Lossless(veiled)),
		codectest.WebP(codectest.Canvas(0x1a, 32, 16), frame(slices.Concat(codectest.Chunk("ALPH", []byte{12}, make([]byte, 512)), lossy)),
			codectest.Chunk("EXIF", codectest.Exif(6))))
}
