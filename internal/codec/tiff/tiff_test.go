package tiff

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"golang.org/x/image/tiff"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec"
	"github.com/clkit-go/clkit/internal/codec/codectest"
)

var allDepths = []imageops.Depth{imageops.Uint8, imageops.Uint16, imageops.Float32}

func classic(pages ...testPage) []byte { return build(binary.BigEndian, false, pages...) }

func TestEveryLayout(t *testing.T) {
	for _, shape := range codectest.Shapes(7, 5, allDepths...) {
		img := codectest.Noise(shape)
		for choices := range 16 {
			l := layout{order: binary.LittleEndian, big: choices&1 != 0, tiled: choices&2 != 0, planar: choices&4 != 0}
			if choices&8 != 0 {
				l.order = binary.BigEndian
			}
			for _, pair := range [][2]uint32{
				{compressionNone, 1}, {compressionPackBits, 1}, {compressionLZW, 1}, {compressionLZW, 2},
				{compressionDeflate, 2}, {compressionDeflate, 3}, {compressionZstd, 2},
			} {
				if l.compression, l.predictor = pair[0], pair[1]; l.predictor != predictorFloat || shape.Depth == imageops.Float32 {
					t.Run(fmt.Sprint(shape, l), func(t *testing.T) { codectest.Reads(t, Open, l.store(t, img), img) })
				}
			}
		}
	}
}

type example struct {
	page testPage
	want *imageops.Image
}

// examples returns a big-endian page for each kind of sample and colour.
func examples(t testing.TB) map[string]example {
	signed, float := tags{tagSampleFormat: {formatSigned}}, tags{tagSampleFormat: {formatFloat}}
	white, two := tags{tagPhotometric: {whiteIsZero}}, tags{tagSamplesPerPixel: {2}}
	associated, inks := two.with(tags{tagExtraSamples: {alphaAssociated}}), tags{tagPhotometric: {colorsCMYK}, tagSamplesPerPixel: {4}}
	// A row of 2 "white" and 3 "black" pixels (001 0111 10), a last pixel "white" (1), and the block's end.
	fax, faxRow := tags{tagCompression: {compressionGroup4}}, "\x2f\x40\x04\x00\x40"
	doubles := compress(t, compressionDeflate, []byte("\x3f\xf0\x00\x00\x00\x00\x00\x00\x00\x10\x00\x00\x00\x00\x00\x00"))
	return map[string]example{
		"1 bit":             {oneRow(3, 1, nil, "\xa0"), codectest.Row[uint8](t, 1, 255, 0, 255)},
		"lowest bit first":  {oneRow(3, 1, tags{tagFillOrder: {2}}, "\x03"), codectest.Row[uint8](t, 1, 255, 255, 0)},
		"3 bits":            {oneRow(3, 3, nil, "\x33\x80"), codectest.Row[uint8](t, 1, 36, 146, 255)},
		"12 bits, unscaled": {oneRow(2, 12, nil, "\xab\xcf\xff"), codectest.Row[uint16](t, 1, 0xabc, 0xfff)},
		"signed 8 bits":     {oneRow(2, 8, signed, "\x80\x7f"), codectest.Row[float32](t, 1, -128, 127)},
		"signed 16 bits":    {oneRow(1, 16, signed, "\xfe\x00"), codectest.Row[float32](t, 1, -512)},
		"signed 32 bits":    {oneRow(1, 32, signed, "\xff\xff\xff\xfd"), codectest.Row[float32](t, 1, -3)},
		"unsigned 32 bits":  {oneRow(1, 32, nil, "\x80\x00\x00\x00"), codectest.Row[float32](t, 1, 1<<31)},
		"64-bit floats":     {oneRow(2, 64, float.with(tags{tagCompression: {8}, tagPredictor: {2}}), string(doubles)), codectest.Row[float32](t, 1, 1, 2)},
		"white is zero":     {oneRow(2, 4, white, "\x0e"), codectest.Row[uint8](t, 1, 255, 17)},
		"white with alpha":  {oneRow(1, 16, white.with(two), "\x00\x01\x00\x02"), codectest.Row[uint16](t, 2, 65534, 2)},
		"associated":        {oneRow(2, 8, associated, "\x11\x33\x00\x00"), codectest.Row[uint8](t, 2, 85, 51, 0, 0)},
		"associated floats": {oneRow(1, 32, associated.with(float), "\x3e\x80\x00\x00\x3f\x00\x00\x00"), codectest.Row[float32](t, 2, 0.5, 0.5)},
		"untagged alpha":    {oneRow(1, 8, tags{tagPhotometric: {colorsRGB}, tagSamplesPerPixel: {4}}, "abcd"), codectest.Row[uint8](t, 4, 'a', 'b', 'c', 'd')},
		"CMYK":              {oneRow(1, 8, inks, "\xff\x00\xaa\x33"), codectest.Row[uint8](t, 3, 0, 204, 68)},
		"CMYK with alpha":   {oneRow(1, 8, inks.with(tags{tagSamplesPerPixel: {5}}), "\xff\x00\x00\x00\x07"), codectest.Row[uint8](t, 4, 0, 255, 255, 7)},
		"palette":           {oneRow(2, 1, tags{tagPhotometric: {paletted}, tagColorMap: {0x101, 0x202, 0x300, 0x400, 0x505, 0xffff}}, "\x80"), codectest.Row[uint8](t, 3, 2, 4, 255, 1, 3, 5)},
		"8-bit palette":     {oneRow(1, 1, tags{tagPhotometric: {paletted}, tagColorMap: {1, 2, 3, 4, 5, 6}}, "\x80"), codectest.Row[uint8](t, 3, 2, 4, 6)},
		"runs":              {oneRow(4, 8, tags{tagCompression: {compressionPackBits}}, "\xfea\x80\x00b"), codectest.Row[uint8](t, 1, 'a', 'a', 'a', 'b')},
		"fax, white zero":   {oneRow(6, 1, fax.with(white), faxRow), codectest.Row[uint8](t, 1, 255, 255, 0, 0, 0, 255)},
		"fax, black zero":   {oneRow(6, 1, fax, faxRow), codectest.Row[uint8](t, 1, 0, 0, 255, 255, 255, 0)},
		"no byte counts":    {oneRow(2, 8, tags{tagStripByteCounts: nil}, "ab"), codectest.Row[uint8](t, 1, 'a', 'b')},
		"idle predictor":    {oneRow(2, 8, tags{tagPredictor: {2}}, "ab"), codectest.Row[uint8](t, 1, 'a', 'b')},
		"orientation 6":     {oneRow(1, 16, tags{tagHeight: {2}, 274: {6}}, "\x01\x02\x03\x04"), codectest.Row[uint16](t, 1, 0x304, 0x102)},
	}
}

func TestSamplesAndColors(t *testing.T) {
	for name, e := range examples(t) {
		t.Run(name, func(t *testing.T) { codectest.Reads(t, Open, classic(e.page), e.want) })
	}
}

func TestPages(t *testing.T) {
	page, thumbnail := oneRow(2, 8, nil, "ab"), oneRow(1, 8, tags{tagSubfileType: {subfileReduced}}, "c")
	want := codectest.Row[uint8](t, 1, 'a', 'b')
	codectest.Reads(t, Open, classic(page, thumbnail), want)
	codectest.Reads(t, Open, classic(thumbnail, page), want)
	codectest.Refuses(t, Open, classic(page, thumbnail, page), codec.ErrUnsupported, "several pages")
	stack := classic(page, page)
	codectest.Refuses(t, Open, stack[:len(stack)-20], codec.ErrCorrupt, "truncated")

	loop := classic(page)
	copy(loop[len(loop)-4:], loop[4:8])
	codectest.Reads(t, Open, loop, want)

	described := func(text string) []byte {
		var letters []uint32
		for _, letter := range text {
			letters = append(letters, uint32(letter))
		}
		return classic(oneRow(2, 8, tags{tagDescription: letters}, "ab"))
	}
	codectest.Reads(t, Open, described("ImageJ=1.54\nimages=1\n"), want)
	codectest.Refuses(t, Open, described("ImageJ=1.54\nimages=12\n"), codec.ErrUnsupported, "stack of 12")
}

func TestRefusals(t *testing.T) {
	refuses := func(kind error, cases map[string]tags) {
		for cause, more := range cases {
			codectest.Refuses(t, Open, classic(oneRow(2, 8, more, "\x00\x01cdefgh")), kind, cause)
		}
	}
	refuses(codec.ErrUnsupported, map[string]tags{
		"JPEG compression":  {tagCompression: {7}},
		"type 999":          {tagCompression: {999}},
		"old-style LZW":     {tagCompression: {compressionLZW}},
		"predictor 3":       {tagCompression: {compressionLZW}, tagPredictor: {3}},
		"CIELAB":            {tagPhotometric: {8}},
		"16-bit float":      {tagBitsPerSample: {16}, tagSampleFormat: {formatFloat}},
		"64-bit unsigned":   {tagBitsPerSample: {64}},
		"differ in depth":   {tagSamplesPerPixel: {2}, tagBitsPerSample: {8, 16}},
		"3 samples a pixel": {tagSamplesPerPixel: {3}},
		"alpha in signed":   {tagSamplesPerPixel: {2}, tagBitsPerSample: {12}},
		"volume":            {tagImageDepth: {3}},
		"DNG":               {tagDNGVersion: {1}},
		"sparse":            {tagStripOffsets: {0}, tagStripByteCounts: {0}},
	})
	refuses(codec.ErrCorrupt, map[string]tags{
		"0×1":           {tagWidth: nil},
		"too few":       {tagWidth: {1 << 15}, tagHeight: {1 << 15}, tagCompression: {compressionZstd}},
		"truncated":     {tagWidth: {1 << 15}, tagHeight: {1 << 15}, tagStripByteCounts: {1 << 30}},
		"needs 3":       {tagHeight: {3}, tagRowsPerStrip: {1}},
		"tiles of":      {tagTileWidth: {1 << 31}, tagTileHeight: {16}},
		"palette":       {tagPhotometric: {paletted}},
		"(deflate)":     {tagCompression: {compressionDeflate}},
		"ends before":   {tagWidth: {100}, tagCompression: {compressionPackBits}},
		"RGB TIFF with": {tagPhotometric: {colorsRGB}},
	})
	refuses(codec.ErrLimit, map[string]tags{"limit": {tagWidth: {1<<32 - 1}, tagHeight: {1<<32 - 1}}})

	deflated := compress(t, compressionDeflate, []byte("ab"))
	deflated[len(deflated)-1]++
	codectest.Refuses(t, Open, classic(oneRow(2, 8, tags{tagCompression: {8}}, string(deflated))), codec.ErrCorrupt, "checksum")
}

func TestRoundTrips(t *testing.T) {
	for _, shape := range slices.Concat(codectest.Shapes(1, 1, allDepths...), codectest.Shapes(601, 443, allDepths...)) {
		t.Run(shape.String(), func(t *testing.T) {
			img := codectest.Noise(shape)
			var file bytes.Buffer
			codectest.Must(t, Encode(t.Context(), &file, img, codec.Options{}))
			codectest.Reads(t, Open, file.Bytes(), img)
			if shape.Channels == 2 || shape.Depth == imageops.Float32 {
				return // x/image/tiff reads neither; the reader above is tested on files it did not write
			}
			other, err := tiff.Decode(&file)
			codectest.Must(t, err)
			for i := 0; i < shape.Width*shape.Height; i += 7 {
				x, y := i%shape.Width, i/shape.Width
				if got, want := img.ColorModel().Convert(other.At(x, y)), img.At(x, y); got != want {
					t.Fatalf("x/image/tiff reads %v at (%d, %d), want %v", got, x, y, want)
				}
			}
		})
	}
}

func FuzzOpen(f *testing.F) {
	var seeds [][]byte
	for _, e := range examples(f) {
		seeds = append(seeds, classic(e.page))
	}
	img := codectest.Noise(imageops.Shape{Width: 5, Height: 2, Channels: 2, Depth: imageops.Float32})
	for _, compression := range []uint32{compressionLZW, compressionZstd} {
		seeds = append(seeds, layout{binary.LittleEndian, true, true, true, compression, predictorFloat}.store(f, img))
	}
	codectest.Fuzz(f, Open, seeds...)
}
