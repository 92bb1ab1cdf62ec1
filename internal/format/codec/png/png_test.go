package png

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
)

func rawChunk(name string, body ...byte) []byte {
	var out bytes.Buffer
	(&chunkWriter{w: &out}).write(name, body)
	return out.Bytes()
}

func header(width, height uint32, bits, colorType byte) []byte {
	size := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, width), height)
	return rawChunk("IHDR", append(size, bits, colorType, 0, 0, 0)...)
}

// data returns an IDAT chunk of unfiltered rows.
func data(rows ...string) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	for _, row := range rows {
		_, _ = w.Write([]byte("\x00" + row))
	}
	_ = w.Close()
	return rawChunk("IDAT", out.Bytes()...)
}

func build(chunks ...[]byte) []byte {
	return slices.Concat([]byte(Signature), slices.Concat(chunks...), rawChunk("IEND"))
}

func encode(t *testing.T, img *imageops.Image) []byte {
	t.Helper()
	return encodeWith(t, img, codec.Options{})
}

func TestReadsTheFilesChannelsAndDepth(t *testing.T) {
	palette := rawChunk("PLTE", 1, 2, 3, 4, 5, 6)
	for name, c := range map[string]struct {
		file []byte
		want *imageops.Image
	}{
		"2-bit grey":        {build(header(4, 1, 2, typeGrey), data("\x1b")), codectest.Row[uint8](t, 1, 0, 85, 170, 255)},
		"grey with a key":   {build(header(2, 1, 8, typeGrey), rawChunk("tRNS", 0, 7), data("\x07\x08")), codectest.Row[uint8](t, 2, 7, 0, 8, 255)},
		"16-bit with a key": {build(header(2, 1, 16, typeGrey), rawChunk("tRNS", 1, 2), data("\x01\x02\x02\x01")), codectest.Row[uint16](t, 2, 0x102, 0, 0x201, 65535)},
		"RGB with a key":    {build(header(1, 1, 8, typeRGB), rawChunk("tRNS", 0, 1, 0, 2, 0, 3), data("\x01\x02\x03")), codectest.Row[uint8](t, 4, 1, 2, 3, 0)},
		"palette":           {build(header(2, 1, 1, typePalette), palette, data("\x80")), codectest.Row[uint8](t, 3, 4, 5, 6, 1, 2, 3)},
		"palette, alpha":    {build(header(2, 1, 1, typePalette), palette, rawChunk("tRNS", 0), data("\x80")), codectest.Row[uint8](t, 4, 4, 5, 6, 255, 1, 2, 3, 0)},
		"palette, opaque":   {build(header(1, 1, 1, typePalette), palette, rawChunk("tRNS", 255), data("\x00")), codectest.Row[uint8](t, 4, 1, 2, 3, 255)},
		"one frame":         {build(header(1, 1, 8, typeGrey), rawChunk("acTL", 0, 0, 0, 1), rawChunk("fcTL"), data("\x09")), codectest.Row[uint8](t, 1, 9)},
	} {
		t.Run(name, func(t *testing.T) { codectest.Reads(t, Open, c.file, c.want) })
	}
}

func TestOrientationBeforeOrAfterThePixels(t *testing.T) {
	head, exif, pixels := header(3, 2, 8, typeGrey), rawChunk("eXIf", codectest.Exif(6)...), data("abc", "def")
	want, err := imageops.FromSamples([]byte("daebfc"), 2, 3, 1)
	codectest.Must(t, err)
	codectest.Reads(t, Open, build(head, exif, pixels), want)
	codectest.Reads(t, Open, build(head, pixels, exif), want)
}

func TestRefusals(t *testing.T) {
	head, pixels := header(1, 1, 8, typeGrey), data("a")
	flipped := build(head, pixels)
	flipped[len(flipped)-14] ^= 1
	codectest.Refuses(t, Open, flipped, codec.ErrCorrupt, "checksum")
	codectest.Refuses(t, Open, build(pixels, head), codec.ErrCorrupt, "IHDR")
	codectest.Refuses(t, Open, build(head), codec.ErrCorrupt, "no pixel data")
	codectest.Refuses(t, Open, build(header(1, 1, 4, typeRGB), pixels), codec.ErrCorrupt, "4 bits")
	codectest.Refuses(t, Open, build(header(0, 1, 8, typeGrey), pixels), codec.ErrCorrupt, "0×1")
	codectest.Refuses(t, Open, build(header(1<<14, 1<<15, 16, typeRGBA), pixels), codec.ErrCorrupt, "cannot hold")
	codectest.Refuses(t, Open, build(header(1<<14, 1<<15, 8, typeRGB), []byte("\x7f\x00\x00\x00IDAT")), codec.ErrCorrupt, "truncated")
	codectest.Refuses(t, Open, build(header(1<<15, 1<<15+1, 8, typeGrey), pixels), codec.ErrLimit, "limit")
	codectest.Refuses(t, Open, build(head, rawChunk("acTL", 0, 0, 0, 2), rawChunk("fcTL"), pixels), codec.ErrUnsupported, "animated PNG (2 frames)")
	codectest.Refuses(t, Open, build(head, rawChunk("acTL", 0, 0, 0, 1), pixels, rawChunk("fcTL")), codec.ErrUnsupported, "animated")
	codectest.Refuses(t, Open, build(head, rawChunk("NEWS"), pixels), codec.ErrUnsupported, "NEWS")
}

func TestRoundTrips(t *testing.T) {
	for _, size := range [][2]int{{1, 1}, {1, 9}, {37, 23}} {
		for _, shape := range codectest.Shapes(size[0], size[1], imageops.Uint8, imageops.Uint16) {
			t.Run(shape.String(), func(t *testing.T) {
				img := codectest.Noise(shape)
				file := encode(t, img)
				codectest.Reads(t, Open, file, img)
				agrees(t, file)
			})
		}
	}
}

func TestOpaqueAlphaIsKept(t *testing.T) {
	img := codectest.Row[uint8](t, 4, 1, 2, 3, 255)
	codectest.Reads(t, Open, encode(t, img), img)
}

// image/png tests the stream's blocks and its checksum.
func TestBandsMakeOneStream(t *testing.T) {
	for _, shape := range []imageops.Shape{
		{Width: 1001, Height: 900, Channels: 3, Depth: imageops.Uint16},
		{Width: 5*bandBytes - 3, Height: 2, Channels: 1, Depth: imageops.Uint8}, // a row is longer than a chunk
	} {
		img := codectest.Noise(shape)
		clear(img.Pix[len(img.Pix)*5/8:]) // so that the bands choose different levels
		file := encode(t, img)
		codectest.Reads(t, Open, file, img)
		_, err := png.Decode(bytes.NewReader(file))
		codectest.Must(t, err)
	}
}

func TestFilesAreSmall(t *testing.T) {
	const side = 700
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		level func(x, y int) int
		most  float64 // of the size of the samples
	}{
		"flat":     {func(_, _ int) int { return 200 }, 0.005},
		"gradient": {func(x, y int) int { return (x + y) / 6 }, 0.02},
		"squares":  {func(x, y int) int { return (x/20 + y/20) % 2 * 255 }, 0.02},
		"grainy":   {func(x, y int) int { return (x+y)/6 + random.IntN(8) }, 0.5}, // 3 bits of noise, and the filter adds some
	} {
		img := codectest.Noise(imageops.Shape{Width: side, Height: side, Channels: 3, Depth: imageops.Uint8})
		for i := range img.Pix {
			img.Pix[i] = byte(c.level(i/3%side, i/3/side))
		}
		file := encode(t, img)
		codectest.Reads(t, Open, file, img)
		if ratio := float64(len(file)) / float64(len(img.Pix)); ratio > c.most {
			t.Errorf("%s: the file is %.4f of the samples' size, want at most %v", name, ratio, c.most)
		}
	}
}

func FuzzOpen(f *testing.F) {
	codectest.Fuzz(f, Open,
		build(header(3, 2, 8, typeGrey), rawChunk("tRNS", 0, 7), data("abc", "def"), rawChunk("eXIf", codectest.Exif(6)...)),
		build(header(2, 1, 1, typePalette), rawChunk("PLTE", 1, 2, 3), rawChunk("acTL", 0, 0, 0, 1), rawChunk("fcTL"), data("\x80")))
}
