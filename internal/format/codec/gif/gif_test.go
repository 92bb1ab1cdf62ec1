package gif

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/gif"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

var palette = color.Palette{color.RGBA{1, 2, 3, 255}, color.RGBA{4, 5, 6, 255}, color.RGBA{7, 8, 9, 255}, color.RGBA{10, 11, 12, 255}}

// build returns a file with this frame, so many times, on a screen of this size.
func build(t testing.TB, screen image.Point, bounds image.Rectangle, frames int, indices ...byte) []byte {
	frame := &image.Paletted{Pix: indices, Stride: bounds.Dx(), Rect: bounds, Palette: palette}
	var file bytes.Buffer
	codectest.Must(t, gif.EncodeAll(&file, &gif.GIF{
		Image: slices.Repeat([]*image.Paletted{frame}, frames), Delay: make([]int, frames), Config: image.Config{Width: screen.X, Height: screen.Y},
	}))
	return file.Bytes()
}

// With no global table and no extension, the frame's descriptor follows the 13 bytes of the header.
const descriptorAt = 13

func patched(file []byte, at int, with string) []byte {
	return slices.Concat(file[:at], []byte(with), file[at+len(with):])
}

func TestInterlacedRows(t *testing.T) {
	file := build(t, image.Pt(1, 9), image.Rect(0, 0, 1, 9), 1, 0, 0, 1, 2, 2, 3, 3, 3, 3) // the number of each row's pass
	file[descriptorAt+9] |= 0x40
	var want []byte
	for _, pass := range []byte{0, 3, 2, 3, 1, 3, 2, 3, 0} {
		want = append(want, 3*pass+1, 3*pass+2, 3*pass+3)
	}
	codectest.Reads(t, Open, file, codectest.Rows(t, 9, 3, want...))
}

func TestTransparencyKeepsTheHiddenColour(t *testing.T) {
	file := build(t, image.Pt(2, 1), image.Rect(0, 0, 2, 1), 1, 0, 1)
	file = slices.Insert(file, descriptorAt, []byte("\x21\xfe\x02hi\x00"+"\x21\xf9\x04\x01\x00\x00\x01\x00")...)
	codectest.Reads(t, Open, file, codectest.Row[uint8](t, 4, 1, 2, 3, 255, 4, 5, 6, 0))
	codectest.RefusesEveryCut(t, Open, file)
}

func TestFrameAndScreenOfDifferentSizes(t *testing.T) {
	codectest.Reads(t, Open, build(t, image.Pt(2, 2), image.Rect(1, 1, 2, 2), 1, 2),
		codectest.Rows(t, 2, 4, append(make([]byte, 12), 7, 8, 9, 255)...))
	codectest.Reads(t, Open, patched(build(t, image.Pt(2, 1), image.Rect(0, 0, 2, 1), 1, 0, 1), 6, "\x00\x00"),
		codectest.Row[uint8](t, 3, 1, 2, 3, 4, 5, 6))
}

func TestRefusals(t *testing.T) {
	one := image.Rect(0, 0, 1, 1)
	file := build(t, one.Max, one, 1, 0)
	codectest.Refuses(t, Open, build(t, one.Max, one, 3, 0), codec.ErrUnsupported, "animated GIF of 3 frames")
	codectest.Refuses(t, Open, patched(file, 6, "\xff\xff\xff\xff"), codec.ErrLimit, "limit")
	codectest.Refuses(t, Open, patched(file, descriptorAt+1, "\xff\xff\xff\xff"), codec.ErrLimit, "limit")
	codectest.Refuses(t, Open, patched(file, descriptorAt+5, "\x00\x40\x00\x40"), codec.ErrCorrupt, "cannot hold 16384×16384")
	codectest.Refuses(t, Open, patched(file, descriptorAt+5, "\x09"), codec.ErrCorrupt, "too few")
	codectest.Refuses(t, Open, patched(file, descriptorAt, ";"), codec.ErrCorrupt, "no picture")
	codectest.Refuses(t, Open, patched(file, descriptorAt, "x"), codec.ErrCorrupt, "0x78")
	codectest.Refuses(t, Open, patched(file, 6, "\x00\x40\x00\x40"), codec.ErrCorrupt, "screen is 16384×16384")
	tall := &imageops.Image{Shape: imageops.Shape{Width: 1, Height: 65536, Channels: 1, Depth: imageops.Uint8}}
	if err := Encode(t.Context(), io.Discard, tall, codec.Options{}); !errors.Is(err, codec.ErrLimit) {
		t.Errorf("got %v, want ErrLimit", err)
	}
}

func TestUpTo256ColoursAreExact(t *testing.T) {
	img := codectest.Noise(imageops.Shape{Width: 16, Height: 16, Channels: 3, Depth: imageops.Uint8})
	codectest.Reads(t, Open, codectest.Writes(t, Encode, img, codec.Options{}), img)
	var ramp, want []byte
	for grey := range 256 {
		ramp, want = append(ramp, byte(grey)), append(want, byte(grey), byte(grey), byte(grey))
	}
	codectest.Reads(t, Open, codectest.Writes(t, Encode, codectest.Row(t, 1, ramp...), codec.Options{}), codectest.Row(t, 3, want...))
	codectest.Reads(t, Open, codectest.Writes(t, Encode, codectest.Row[uint16](t, 2, 0x909, 0x7f00, 0x909, 0x8100), codec.Options{}, "rounded", "partial"),
		codectest.Row[uint8](t, 4, 0, 0, 0, 0, 9, 9, 9, 255))
}

func TestDitheringKeepsLocalMeansAndTransparency(t *testing.T) {
	const side, block = 256, 8
	var pixels []byte
	for i := range side * side {
		x, y := i%side, i/side
		pixels = append(pixels, byte(x), byte(y), byte((x+y)/2), byte(min(x/block, 1)*255))
	}
	img := codectest.Rows(t, side, 4, pixels...)
	got, err := codectest.Decode(t, Open, codectest.Writes(t, Encode, img, codec.Options{}, "dithered"))
	codectest.Must(t, err)
	var sums [side / block][side / block][3]float64
	for i := range side * side {
		if got.Pix[4*i+3] != pixels[4*i+3] {
			t.Fatalf("pixel %d has the alpha %d", i, got.Pix[4*i+3])
		}
		for c := 0; c < 3 && pixels[4*i+3] != 0; c++ {
			sums[i/side/block][i%side/block][c] += float64(got.Pix[4*i+c]) - float64(pixels[4*i+c])
		}
	}
	// Entries lie 16 levels apart, so without dithering a block would be off by 4.
	// At the edges, colours lie beyond all of them.
	for _, row := range sums[2 : len(sums)-2] {
		for _, sum := range row[3 : len(row)-2] {
			if miss := max(math.Abs(sum[0]), math.Abs(sum[1]), math.Abs(sum[2])) / block / block; miss > 2 {
				t.Fatalf("a block's mean is off by %.2f levels", miss)
			}
		}
	}
}

func TestNearestEqualsTheFullSearch(t *testing.T) {
	colors := sampleColors(codectest.Noise(imageops.Shape{Width: 100, Height: 50, Channels: 3, Depth: imageops.Uint8}))
	palette := newNearest(fitPalette(colors, maxColors))
	distance := func(a, b rgb) (sum int) {
		for k := range a {
			sum += (int(a[k]) - int(b[k])) * (int(a[k]) - int(b[k]))
		}
		return sum
	}
	for _, c := range colors {
		want := slices.MinFunc(palette.colors, func(a, b rgb) int { return distance(a, c) - distance(b, c) })
		if got := palette.colors[palette.index(c)]; got != want {
			t.Fatalf("%v: got %v, want %v", c, got, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	codectest.Fuzz(f, Open, build(f, image.Pt(3, 3), image.Rect(1, 1, 3, 3), 1, 0, 1, 2, 3),
		codectest.Writes(f, Encode, codectest.Row[uint8](f, 2, 1, 0, 2, 255), codec.Options{}))
}
