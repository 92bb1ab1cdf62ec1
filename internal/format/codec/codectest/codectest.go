// Package codectest draws the pictures, and makes the checks, that the tests of
// all the codecs share.
package codectest

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"image/color"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
)

// An Opener is a codec's Open.
type Opener func(*codec.Source) (codec.File, error)

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Shapes returns a shape of this size for each number of channels at each of the depths.
func Shapes(width, height int, depths ...imageops.Depth) (shapes []imageops.Shape) {
	for _, depth := range depths {
		for channels := 1; channels <= 4; channels++ {
			shapes = append(shapes, imageops.Shape{Width: width, Height: height, Channels: channels, Depth: depth})
		}
	}
	return shapes
}

// Noise returns an image of random bytes, the same on every call.
func Noise(shape imageops.Shape) *imageops.Image {
	img := &imageops.Image{Shape: shape, Pix: make([]byte, shape.NumBytes())}
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix)
	return img
}

// Row returns an image that is one row of these samples.
func Row[T imageops.Sample](t testing.TB, channels int, samples ...T) *imageops.Image {
	t.Helper()
	img, err := imageops.FromSamples(samples, len(samples)/channels, 1, channels)
	Must(t, err)
	return img
}

// Exif returns an Exif block that holds only an orientation.
func Exif(orientation uint16) []byte {
	block := []byte("MM\x00*\x00\x00\x00\x08" + "\x00\x01" + "\x01\x12\x00\x03\x00\x00\x00\x01")
	return append(binary.BigEndian.AppendUint16(block, orientation), make([]byte, 2+4)...)
}

// Page returns the first page of a file.
func Page(open Opener, file []byte) (codec.Page, error) {
	opened, err := open(codec.NewSource(bytes.NewReader(file)))
	if err != nil {
		return codec.Page{}, err
	}
	return opened.Page(0)
}

// Decode returns the upright picture of a file's first page. It decodes over
// noise, so that a sample that is never written shows.
func Decode(t testing.TB, open Opener, file []byte) (*imageops.Image, error) {
	t.Helper()
	page, err := Page(open, file)
	if err != nil {
		return nil, err
	}
	Must(t, page.Shape.Check())
	img := &imageops.Image{Shape: page.Orientation.Shape(page.Shape), Pix: make([]byte, page.Shape.NumBytes())}
	_, _ = rand.NewChaCha8([32]byte{1}).Read(img.Pix)
	if err := page.DecodeUpright(context.Background(), img); err != nil {
		return nil, err
	}
	if page.Metadata.Packing.Palette != nil {
		checkIndices(t, page, img)
	}
	return img, nil
}

// checkIndices fails the test unless a page's indices and palette show the same picture as its colours.
func checkIndices(t testing.TB, page codec.Page, want *imageops.Image) {
	t.Helper()
	page.Decode, page.Shape.Channels = page.DecodeIndices, 1
	indices := Noise(page.Orientation.Shape(page.Shape))
	Must(t, page.DecodeUpright(context.Background(), indices))
	colors := page.Metadata.Packing.Colors()
	for i, index := range indices.Pix {
		c := color.NRGBA{A: 0xff}
		if int(index) < len(colors) {
			c = colors[index]
		}
		if got := want.Pix[i*want.Channels:][:want.Channels]; !bytes.HasPrefix([]byte{c.R, c.G, c.B, c.A}, got) && (c.A > 0 || got[len(got)-1] > 0) {
			t.Fatalf("pixel %d is %v, and its index %d stands for %v", i, got, index, c)
		}
	}
}

// Upright returns a stored picture as its orientation shows it.
func Upright(t testing.TB, stored *imageops.Image, orientation codec.Orientation) *imageops.Image {
	t.Helper()
	page := codec.Page{Shape: stored.Shape, Orientation: orientation, Decode: func(_ context.Context, dst *imageops.Image) error {
		copy(dst.Pix, stored.Pix)
		return nil
	}}
	img := &imageops.Image{Shape: orientation.Shape(stored.Shape), Pix: make([]byte, len(stored.Pix))}
	Must(t, page.DecodeUpright(t.Context(), img))
	return img
}

// Equal fails the test unless the images are the same to the bit.
func Equal(t testing.TB, got, want *imageops.Image) {
	t.Helper()
	if got.Shape != want.Shape {
		t.Fatalf("got %v, want %v", got.Shape, want.Shape)
	}
	for i, v := range got.Pix {
		if v != want.Pix[i] {
			t.Fatalf("%v: byte %d of row %d is %d, want %d", got.Shape, i%got.RowBytes(), i/got.RowBytes(), v, want.Pix[i])
		}
	}
}

// Reads fails the test unless file decodes to want.
func Reads(t testing.TB, open Opener, file []byte, want *imageops.Image) {
	t.Helper()
	got, err := Decode(t, open, file)
	Must(t, err)
	Equal(t, got, want)
}

// Refuses fails the test unless file gets an error of this kind that mentions
// cause, before much memory is spent on it.
func Refuses(t testing.TB, open Opener, file []byte, kind error, cause string) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Decode(t, open, file)
	runtime.ReadMemStats(&after)
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want %q with %q", err, kind, cause)
	}
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 16<<20 {
		t.Errorf("refusing %d bytes for %q took %d MB", len(file), cause, spent>>20)
	}
}

// Typed reports whether err is of exactly one of the codecs' kinds.
func Typed(err error) bool {
	kinds := 0
	for _, kind := range []error{codec.ErrCorrupt, codec.ErrUnsupported, codec.ErrLimit} {
		if errors.Is(err, kind) {
			kinds++
		}
	}
	return kinds == 1
}

// Fuzz requires that any bytes give an image of the promised shape, or a typed error.
func Fuzz(f *testing.F, open Opener, seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if page, err := Page(open, file); err == nil && page.Shape.NumBytes() > 1<<22 {
			return // a small file may rightly hold a large picture, which only slows the search
		}
		if _, err := Decode(t, open, file); err != nil && !Typed(err) {
			t.Fatalf("the error has no kind: %v", err)
		}
	})
}
