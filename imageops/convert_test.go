package imageops_test

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"math/rand/v2"
	"testing"

	"github.com/clkit-go/clkit/imageops"
)

// hiddenType hides an image's type, so that FromImage has only At to go by.
type hiddenType struct{ image.Image }

// standardImage returns an image of the named type that is full of noise.
func standardImage(name string, r image.Rectangle) image.Image {
	noise := rand.NewChaCha8([32]byte{})
	filled := func(m image.Image, planes ...[]byte) image.Image {
		for _, plane := range planes {
			_, _ = noise.Read(plane)
		}
		return m
	}
	switch name {
	case "Gray":
		m := image.NewGray(r)
		return filled(m, m.Pix)
	case "Gray16":
		m := image.NewGray16(r)
		return filled(m, m.Pix)
	case "NRGBA":
		m := image.NewNRGBA(r)
		return filled(m, m.Pix)
	case "NRGBA64":
		m := image.NewNRGBA64(r)
		return filled(m, m.Pix)
	case "RGBA":
		m := image.NewRGBA(r)
		return filled(m, m.Pix)
	case "RGBA64":
		m := image.NewRGBA64(r)
		return filled(m, m.Pix)
	case "CMYK":
		m := image.NewCMYK(r)
		return filled(m, m.Pix)
	case "Paletted":
		m := image.NewPaletted(r, palette.Plan9)
		return filled(m, m.Pix)
	case "NYCbCrA":
		m := image.NewNYCbCrA(r, image.YCbCrSubsampleRatio420)
		return filled(m, m.Y, m.Cb, m.Cr, m.A)
	default:
		m := image.NewYCbCr(r, image.YCbCrSubsampleRatio(name[len(name)-1]-'0'))
		return filled(m, m.Y, m.Cb, m.Cr)
	}
}

func TestFromImageOfStandardTypes(t *testing.T) {
	type layout struct {
		channels int
		depth    imageops.Depth
		levels   int // that the typed path may differ by from At, which rounds in other places
	}
	layouts := map[string]layout{
		"Gray": {1, imageops.Uint8, 0}, "Gray16": {1, imageops.Uint16, 0},
		"NRGBA": {4, imageops.Uint8, 0}, "NRGBA64": {4, imageops.Uint16, 0},
		"RGBA": {4, imageops.Uint8, 0}, "RGBA64": {4, imageops.Uint16, 0},
		"CMYK": {3, imageops.Uint8, 1}, "Paletted": {3, imageops.Uint8, 0}, "NYCbCrA": {4, imageops.Uint8, 0},
	}
	for ratio := range 6 {
		layouts[fmt.Sprint("YCbCr", ratio)] = layout{3, imageops.Uint8, 0}
	}
	part := image.Rect(-3, 5, 298, 256) // odd corners, a stride, and rows enough for two cores
	for name, want := range layouts {
		t.Run(name, func(t *testing.T) {
			whole := standardImage(name, image.Rect(-8, 2, 305, 260))
			src := whole.(interface {
				SubImage(image.Rectangle) image.Image
			}).SubImage(part)
			typed, err := imageops.FromImage(src)
			if err != nil {
				t.Fatal(err)
			}
			plain, err := imageops.FromImage(hiddenType{src})
			if err != nil {
				t.Fatal(err)
			}
			shape := imageops.Shape{Width: part.Dx(), Height: part.Dy(), Channels: want.channels, Depth: want.depth}
			if typed.Shape != shape || plain.Shape != shape {
				t.Fatalf("got %v, and %v through At; want %v", typed.Shape, plain.Shape, shape)
			}
			for i, v := range typed.Pix {
				if difference := int(v) - int(plain.Pix[i]); max(difference, -difference) > want.levels {
					t.Fatalf("byte %d is %d, and %d through At", i, v, plain.Pix[i])
				}
			}
		})
	}
}

func TestFromImageValues(t *testing.T) {
	one := image.Rect(7, 9, 8, 10)
	for name, c := range map[string]struct {
		src      image.Image
		channels int
		want     color.Color
	}{
		"16-bit grey":          {&image.Gray16{Pix: []byte{1, 2}, Stride: 2, Rect: one}, 1, color.Gray16{Y: 0x102}},
		"premultiplied":        {&image.RGBA{Pix: []byte{51, 17, 0, 51}, Stride: 4, Rect: one}, 4, color.NRGBA{255, 85, 0, 51}},
		"premultiplied 16-bit": {&image.RGBA64{Pix: []byte{0, 3, 0, 1, 0, 0, 0, 3}, Stride: 8, Rect: one}, 4, color.NRGBA64{65535, 21845, 0, 3}},
		"hidden colour":        {&image.NRGBA{Pix: []byte{255, 2, 3, 0}, Stride: 4, Rect: one}, 4, color.NRGBA{255, 2, 3, 0}},
		"hidden 16-bit colour": {&image.NRGBA64{Pix: []byte{1, 2, 3, 4, 5, 6, 0, 0}, Stride: 8, Rect: one}, 4, color.NRGBA64{0x102, 0x304, 0x506, 0}},
		"hidden in a palette":  {image.NewPaletted(one, color.Palette{color.NRGBA{9, 8, 7, 0}}), 4, color.NRGBA{9, 8, 7, 0}},
		"cyan ink":             {&image.CMYK{Pix: []byte{255, 0, 0, 0}, Stride: 4, Rect: one}, 3, color.NRGBA{0, 255, 255, 255}},
		"unknown model":        {&image.Alpha16{Pix: []byte{1, 2}, Stride: 2, Rect: one}, 4, color.NRGBA64{65535, 65535, 65535, 0x102}},
	} {
		img, err := imageops.FromImage(c.src)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := img.At(0, 0); got != c.want || img.Channels != c.channels {
			t.Errorf("%s: got %v in %d channels, want %v in %d", name, got, img.Channels, c.want, c.channels)
		}
	}
}

func TestFromImageCopiesAllButAnImage(t *testing.T) {
	src := &image.Gray{Pix: []byte{1, 2}, Stride: 2, Rect: image.Rect(0, 0, 2, 1)}
	img, err := imageops.FromImage(src)
	if err != nil {
		t.Fatal(err)
	}
	if src.Pix[0] = 9; !bytes.Equal(img.Pix, []byte{1, 2}) {
		t.Errorf("the image changed with its source, to %v", img.Pix)
	}
	if again, err := imageops.FromImage(img); again != img || err != nil {
		t.Errorf("an *Image came back as %p, %v; want %p", again, err, img)
	}
}

func TestFromImageRefuses(t *testing.T) {
	square := image.Rect(0, 0, 2, 2)
	shortChroma := image.NewYCbCr(square, image.YCbCrSubsampleRatio444)
	shortChroma.Cr = shortChroma.Cr[:3]
	for name, src := range map[string]image.Image{
		"nil":              nil,
		"nil RGBA":         (*image.RGBA)(nil),
		"nil Image":        (*imageops.Image)(nil),
		"zero Image":       &imageops.Image{},
		"empty":            image.NewGray(image.Rect(3, 3, 3, 9)),
		"endless":          image.White,
		"short Pix":        &image.Gray{Pix: make([]byte, 3), Stride: 2, Rect: square},
		"negative stride":  &image.Gray{Pix: make([]byte, 4), Stride: -2, Rect: square},
		"short chroma":     shortChroma,
		"past the palette": &image.Paletted{Pix: []byte{0, 0, 0, 1}, Stride: 2, Rect: square, Palette: color.Palette{color.Black}},
	} {
		if img, err := imageops.FromImage(src); img != nil || !errors.Is(err, imageops.ErrShape) {
			t.Errorf("%s: got the error %v, want ErrShape and no image", name, err)
		}
	}
}
