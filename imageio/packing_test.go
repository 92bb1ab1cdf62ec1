package imageio_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"io"
	"math/rand/v2"
	"reflect"
	"testing"

	"golang.org/x/image/tiff"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

// repack writes img with a packing, and opens the file.
func repack(t *testing.T, img image.Image, format imageio.Format, packing imageio.Packing, options ...imageio.WriteOption) (*imageio.Reader, []byte) {
	t.Helper()
	var file bytes.Buffer
	codectest.Must(t, imageio.Encode(t.Context(), &file, img, format, append(options, imageio.WithMetadata(imageio.Metadata{Packing: packing}))...))
	r, err := imageio.NewReader(bytes.NewReader(file.Bytes()))
	codectest.Must(t, err)
	return r, file.Bytes()
}

func decodesAs(t *testing.T, r *imageio.Reader, want image.Image) {
	t.Helper()
	got, err := r.Decode(t.Context())
	codectest.Must(t, err)
	pixels, err := imageops.FromImage(want)
	codectest.Must(t, err)
	codectest.Equal(t, got, pixels)
}

func TestAPaletteKeepsItsIndices(t *testing.T) {
	red, blue := color.NRGBA{R: 255, A: 255}, color.NRGBA{B: 255, A: 255}
	for _, format := range []imageio.Format{imageio.PNG, imageio.GIF, imageio.TIFF, imageio.BMP} {
		for _, last := range []color.NRGBA{{G: 9, A: 255}, {G: 9}} {
			for _, bits := range []int{0, 2} {
				img := &image.Paletted{Pix: []byte{0, 1, 2, 3, 2, 0}, Stride: 3, Rect: image.Rect(0, 0, 3, 2), Palette: color.Palette{red, blue, red, last}}
				packing := imageio.Packing{Palette: img.Palette, Bits: bits}
				r, _ := repack(t, img, format, packing, imageio.WithCompression(imageio.Best))
				decodesAs(t, r, img)
				got, err := r.DecodePaletted(t.Context())
				if last.A == 0 && (format == imageio.TIFF || format == imageio.BMP) {
					wantError(t, err, imageio.ErrUnsupported, "no palette")
					continue
				}
				if err != nil || !bytes.Equal(got.Pix, img.Pix) || !reflect.DeepEqual(got.Palette[:4], img.Palette) {
					t.Errorf("%v with %d bits gives %v (%v)", format, bits, got, err)
				}

				colours, err := imageops.FromImage(img)
				codectest.Must(t, err)
				r, _ = repack(t, colours, format, packing)
				if got, err := r.DecodePaletted(t.Context()); err != nil || !bytes.Equal(got.Pix, []byte{0, 1, 0, 3, 0, 0}) {
					t.Errorf("%v from colours gives %v (%v)", format, got, err)
				}
				colours.Pix[0]--
				if r, _ = repack(t, colours, format, packing); format != imageio.GIF {
					decodesAs(t, r, colours)
				}
			}
		}
	}
}

func TestFewBitsAndMaxvalAreKeptWhileTheSamplesFit(t *testing.T) {
	bilevel := codectest.Row[uint8](t, 1, 0, 255, 255, 0, 0, 0, 255, 0, 255)
	for _, c := range []struct {
		format  imageio.Format
		packing imageio.Packing
		img     *imageops.Image
		ending  string
	}{
		{imageio.PNG, imageio.Packing{Bits: 1}, bilevel, ""},
		{imageio.TIFF, imageio.Packing{Bits: 1}, bilevel, ""},
		{imageio.TIFF, imageio.Packing{Bits: 1, WhiteIsZero: true}, bilevel, ""},
		{imageio.TIFF, imageio.Packing{Bits: 1, Uncompressed: true}, bilevel, "\x62\x80"},
		{imageio.PNM, imageio.Packing{Bits: 1, WhiteIsZero: true}, bilevel, "P4\n9 1\n\x9d\x00"},
		{imageio.NPY, imageio.Packing{Bits: 1}, bilevel, "\x00\x01\x00\x01"},
		{imageio.PNG, imageio.Packing{Bits: 2}, codectest.Row[uint8](t, 1, 0, 85, 170), ""},
		{imageio.TIFF, imageio.Packing{Bits: 3}, codectest.Row[uint8](t, 1, 36, 146, 255), "\x33\x80"},
		{imageio.TIFF, imageio.Packing{Bits: 4, WhiteIsZero: true}, codectest.Row[uint8](t, 1, 255, 17), "\x0e"},
		{imageio.PNM, imageio.Packing{MaxValue: 100}, codectest.Row[uint8](t, 3, 3, 128, 255), "100\n\x01\x32\x64"},
		{imageio.PNM, imageio.Packing{MaxValue: 4095}, codectest.Row[uint16](t, 2, 4095, 65535), "\x0f\xff\x0f\xff"},
	} {
		t.Run(fmt.Sprint(c.format, c.packing), func(t *testing.T) {
			r, file := repack(t, c.img, c.format, c.packing)
			if decodesAs(t, r, c.img); !reflect.DeepEqual(r.Metadata().Packing, c.packing) || !bytes.HasSuffix(file, []byte(c.ending)) {
				t.Errorf("got %+v in %q", r.Metadata().Packing, file)
			}
			other := &imageops.Image{Shape: c.img.Shape, Pix: bytes.Repeat([]byte{0x81}, len(c.img.Pix))}
			r, _ = repack(t, other, c.format, c.packing)
			decodesAs(t, r, other)
		})
	}
}

func TestOMENamesOneBit(t *testing.T) {
	var file bytes.Buffer
	m := imageio.Metadata{Packing: imageio.Packing{Bits: 1}, Description: `<?xml version="1.0"?><OME><Image><Pixels DimensionOrder="XYCZT" ` +
		`Type="uint8" SizeX="1" SizeY="1" SizeC="1" SizeZ="1" SizeT="1"><TiffData/></Pixels></Image></OME>`}
	codectest.Must(t, imageio.Encode(t.Context(), &file, codectest.Row[uint8](t, 1, 255), imageio.TIFF, imageio.WithMetadata(m)))
	if !bytes.Contains(file.Bytes(), []byte(`Type="bit"`)) {
		t.Errorf("got %q", file.Bytes())
	}
}

func TestGroup4IsReadByAnotherDecoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, longest := range []int{1, 3, 20, 200, 6000} {
		img := image.NewGray(image.Rect(0, 0, 1+longest+random.IntN(70), 40))
		for at := 0; at < len(img.Pix); {
			run := bytes.Repeat([]byte{byte(255 * random.IntN(2))}, 1+random.IntN(longest))
			if above := at - img.Stride + random.IntN(9) - 4; above >= 0 && random.IntN(2) == 0 {
				run = img.Pix[above:min(above+len(run), len(img.Pix))]
			}
			at += copy(img.Pix[at:], run)
		}
		r, file := repack(t, img, imageio.TIFF, imageio.Packing{Bits: 1, WhiteIsZero: true})
		decodesAs(t, r, img)
		theirs, err := tiff.Decode(bytes.NewReader(file))
		codectest.Must(t, err)
		if decodesAs(t, r, theirs); longest >= 200 && len(file) > len(img.Pix)/8 {
			t.Errorf("%v takes %d bytes", img.Rect, len(file))
		}
	}
}

func TestIntegersKeepTheirValuesOrAreRefused(t *testing.T) {
	for _, c := range []struct {
		format    imageio.Format
		img, want *imageops.Image
	}{
		{imageio.PNG, codectest.Row[int32](t, 1, 0, 255), codectest.Row[uint8](t, 1, 0, 255)},
		{imageio.PNG, codectest.Row[int16](t, 1, 0, 256), codectest.Row[uint16](t, 1, 0, 256)},
		{imageio.PFM, codectest.Row[int16](t, 1, -1000, 3), codectest.Row[float32](t, 1, -1000, 3)},
		{imageio.TIFF, codectest.Row[uint32](t, 1, 1<<32-1), codectest.Row[uint32](t, 1, 1<<32-1)},
		{imageio.PNG, codectest.Row[int16](t, 1, -1, 5), nil},
		{imageio.PNM, codectest.Row[uint32](t, 1, 65536), nil},
		{imageio.JPEG, codectest.Row[int16](t, 1, 256), nil},
		{imageio.PFM, codectest.Row[int32](t, 1, 1<<24+1), nil},
		{imageio.PNG, codectest.Row[float32](t, 1, 100, 200), nil},
	} {
		if c.want == nil {
			wantError(t, imageio.Encode(t.Context(), io.Discard, c.img, c.format), imageops.ErrRange, "normalize", "clamp")
			continue
		}
		r, _ := repack(t, c.img, c.format, imageio.Packing{})
		decodesAs(t, r, c.want)
	}
}

func TestABandNeverBecomesTransparency(t *testing.T) {
	bands, flow := codectest.Row[uint8](t, 4, 40, 80, 120, 0), codectest.Row[uint8](t, 2, 1, 2)
	bands.NoAlpha, flow.NoAlpha = true, true
	r, file := repack(t, bands, imageio.TIFF, imageio.Packing{})
	if decodesAs(t, r, bands); r.Metadata().NoAlpha {
		t.Error("the colours came back as grey samples")
	}
	if img, err := imageio.Decode(t.Context(), bytes.NewReader(file), imageio.WithAlpha(true)); err != nil || !img.HasAlpha() {
		t.Errorf("WithAlpha gives %v (%v)", img, err)
	}
	warned := false
	r, _ = repack(t, bands, imageio.PNG, imageio.Packing{}, imageio.WithWarnings(func(string) { warned = true }))
	if decodesAs(t, r, codectest.Row[uint8](t, 3, 40, 80, 120)); !warned {
		t.Error("the band was left out in silence")
	}
	wantError(t, imageio.Encode(t.Context(), io.Discard, flow, imageio.PNG), imageio.ErrUnsupported, "without alpha")
}
