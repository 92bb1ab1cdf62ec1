package pnm

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// Encode writes the raw kind that options.Extension promises, or else the
// simplest that holds img.
func Encode(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) error {
	if options.Packing.Bits == 1 {
		return encodeBits(ctx, w, img.Shape, img.Pix, 1, options.Warn)
	}
	name := strings.ToUpper(strings.TrimPrefix(options.Extension, "."))
	img, err := codec.Convert(ctx, img, name, Channels(img.Shape, options.Extension), img.Depth, options.Warn)
	if err != nil {
		return err
	}
	if options.Extension == ".pbm" {
		if img.Depth == imageops.Uint8 {
			return encodeBits(ctx, w, img.Shape, img.Pix, 0xff, options.Warn)
		}
		return encodeBits(ctx, w, img.Shape, dtype.Cast[uint16](img.Pix), 0xffff, options.Warn)
	}
	header := headerFor(img.Shape, options.Packing.MaxValue, options.Extension == ".pam" || img.HasAlpha())
	return codec.WriteRows(ctx, w, header, img.RowBytes(), img.Height, func(y int, stored []byte) {
		if img.Depth == imageops.Uint8 {
			copy(stored, codec.Row(img, y))
			return
		}
		for i, v := range dtype.Cast[uint16](codec.Row(img, y)) {
			binary.BigEndian.PutUint16(stored[2*i:], v)
		}
	})
}

// Channels returns the channels that a file with this extension has for an image.
func Channels(shape imageops.Shape, extension string) int {
	switch {
	case extension == ".pbm", extension == ".pgm":
		return 1
	case extension == ".ppm":
		return 3
	case extension == ".pnm" && shape.HasAlpha():
		return shape.Channels - 1
	}
	return shape.Channels
}

func headerFor(shape imageops.Shape, maxval int, pam bool) []byte {
	maxval, kind := cmp.Or(maxval, 1<<(8*shape.Depth.Size())-1), rawGrey
	if pam {
		tuple := [...]string{"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"}[shape.Channels-1]
		return fmt.Appendf(nil, "P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s\nENDHDR\n", shape.Width, shape.Height, shape.Channels, maxval, tuple)
	}
	if shape.Channels == 3 {
		kind = rawRGB
	}
	return fmt.Appendf(nil, "P%c\n%d %d\n%d\n", kind, shape.Width, shape.Height, maxval)
}

func encodeBits[T uint8 | uint16](ctx context.Context, w io.Writer, shape imageops.Shape, samples []T, white T, warn func(string)) error {
	anyGrey := false
	header := fmt.Appendf(nil, "P%c\n%d %d\n", rawBits, shape.Width, shape.Height)
	err := codec.WriteRows(ctx, w, header, (shape.Width+7)/8, shape.Height, func(y int, stored []byte) {
		clear(stored)
		for x, v := range samples[y*shape.Width:][:shape.Width] {
			anyGrey = anyGrey || v != 0 && v != white
			if v <= white/2 {
				stored[x/8] |= 0x80 >> (x % 8)
			}
		}
	})
	if err == nil && anyGrey {
		warn("PBM has only black and white: each pixel is made the nearer of the two (PGM keeps grey)")
	}
	return err
}

// EncodeFloat writes a little-endian PFM. Integer samples become 0…1.
func EncodeFloat(ctx context.Context, w io.Writer, img *imageops.Image, options codec.Options) error {
	img, err := codec.Convert(ctx, img, "PFM", Channels(img.Shape, ".pnm"), imageops.Float32, options.Warn)
	if err != nil {
		return err
	}
	kind := floatGrey
	if img.Channels == 3 {
		kind = floatRGB
	}
	header := fmt.Appendf(nil, "P%c\n%d %d\n-1.0\n", kind, img.Width, img.Height)
	return codec.WriteRows(ctx, w, header, img.RowBytes(), img.Height, func(index int, stored []byte) {
		for i, word := range dtype.Cast[uint32](codec.Row(img, img.Height-1-index)) {
			binary.LittleEndian.PutUint32(stored[4*i:], word)
		}
	})
}
