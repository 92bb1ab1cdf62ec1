package tiff

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

var allDepths = []imageops.Depth{imageops.Uint8, imageops.Uint16, imageops.Float32, imageops.Int16, imageops.Int32, imageops.Uint32}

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
	luma := tags{tagPhotometric: {colorsYCbCr}, tagSamplesPerPixel: {3}}
	return map[string]example{
		"16-bit floats":     {oneRow(2, 16, float, "\x3c\x00\xb8\x00"), codectest.Row[float32](t, 1, 1, -0.5)},
		"signed 64 bits":    {oneRow(1, 64, signed, "\xff\xff\xff\xff\xff\xff\xff\xfd"), codectest.Row[int32](t, 1, -3)},
		"unsigned 64 bits":  {oneRow(1, 64, nil, "\x00\x00\x00\x00\x80\x00\x00\x01"), codectest.Row[uint32](t, 1, 1<<31+1)},
		"large int64":       {oneRow(1, 64, signed, "\x00\x00\x00\x00\x80\x00\x00\x01"), codectest.Row[uint32](t, 1, 1<<31+1)},
		"three greys":       {oneRow(1, 8, tags{tagSamplesPerPixel: {3}, tagExtraSamples: {0, 0}}, "abc"), codectest.Row[uint8](t, 3, 'a', 'b', 'c')},
		"palette, alpha":    {oneRow(2, 1, two.with(tags{tagPhotometric: {paletted}, tagColorMap: {1, 2, 3, 4, 5, 6}}), "\x90"), codectest.Row[uint8](t, 4, 2, 4, 6, 0, 1, 3, 5, 255)},
		"YCbCr":             {oneRow(3, 8, luma, "ab..\x80\x80\x4c...\x55\xff"), codectest.Row[uint8](t, 3, 'a', 'a', 'a', 'b', 'b', 'b', 254, 0, 0)},
		"YCbCr, two rows":   {oneRow(1, 8, luma.with(tags{tagHeight: {2}, 274: {5}}), "a.b.\x80\x80"), codectest.Row[uint8](t, 3, 'a', 'a', 'a', 'b', 'b', 'b')},
		"video levels":      {oneRow(2, 8, luma.with(tags{tagSubsampling: {2, 1}, tagReferenceLevels: {16, 235, 128, 240, 128, 240}}), "\x10\xeb\x80\x80"), codectest.Row[uint8](t, 3, 0, 0, 0, 255, 255, 255)},
		"old-style LZW":     {oneRow(2, 8, tags{tagCompression: {compressionLZW}}, "\x00\xc3\x88\x09\x08"), codectest.Row[uint8](t, 1, 'a', 'b')},
		"long byte count":   {oneRow(2, 8, tags{tagStripByteCounts: {1 << 20}}, "ab"), codectest.Row[uint8](t, 1, 'a', 'b')},
		"planar CMYK":       {testPage{oneRow(1, 8, inks.with(tags{tagPlanar: {2}}), "").tags, [][]byte{{0xff}, {0}, {0xaa}, {0x33}}}, codectest.Row[uint8](t, 3, 0, 204, 68)},
		"1 bit":             {oneRow(3, 1, nil, "\xa0"), codectest.Row[uint8](t, 1, 255, 0, 255)},
		"lowest bit first":  {oneRow(3, 1, tags{tagFillOrder: {2}}, "\x03"), codectest.Row[uint8](t, 1, 255, 255, 0)},
		"3 bits":            {oneRow(3, 3, nil, "\x33\x80"), codectest.Row[uint8](t, 1, 36, 146, 255)},
		"12 bits, unscaled": {oneRow(2, 12, nil, "\xab\xcf\xff"), codectest.Row[uint16](t, 1, 0xabc, 0xfff)},
		"signed 8 bits":     {oneRow(2, 8, signed, "\x80\x7f"), codectest.Row[int16](t, 1, -128, 127)},
		"signed 16 bits":    {oneRow(1, 16, signed, "\xfe\x00"), codectest.Row[int16](t, 1, -512)},
		"signed 32 bits":    {oneRow(1, 32, signed, "\xff\xff\xff\xfd"), codectest.Row[int32](t, 1, -3)},
		"unsigned 32 bits":  {oneRow(1, 32, nil, "\x80\x00\x00\x00"), codectest.Row[uint32](t, 1, 1<<31)},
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

func TestWideSamplesNarrowAlikeOrAreRefused(t *testing.T) {
	const one, large, minusOne = "\x00\x00\x00\x00\x00\x00\x00\x01", "\x00\x00\x00\x00\xff\xff\xff\xff", "\xff\xff\xff\xff\xff\xff\xff\xff"
	signed := tags{tagSampleFormat: {formatSigned}}
	pages, err := readAll(t, classic(oneRow(1, 64, signed, one), oneRow(1, 64, signed, large)))
	codectest.Must(t, err)
	codectest.Equal(t, pages[0].img, codectest.Row[uint32](t, 1, 1))
	codectest.Equal(t, pages[1].img, codectest.Row[uint32](t, 1, 1<<32-1))
	for _, page := range []testPage{
		oneRow(2, 64, signed, large+minusOne), oneRow(1, 64, nil, minusOne),
		oneRow(1, 64, tags{tagSampleFormat: {formatFloat}}, "\x7f\x00\x00\x00\x00\x00\x00\x00"),
	} {
		codectest.Refuses(t, Open, classic(page), imageops.ErrRange, "cannot hold")
	}
}

func TestOrientationIsAppliedOnce(t *testing.T) {
	turned := oneRow(3, 8, tags{tagHeight: {2}, 274: {6}, 18246: {5}}, "abcdef")
	pages, err := readAll(t, classic(turned))
	codectest.Must(t, err)
	if img := pages[0].img; img.Width != 2 || string(img.Pix) != "daebfc" || pages[0].metadata.Exif == nil {
		t.Fatalf("got %v with %q and %+v", img.Shape, img.Pix, pages[0].metadata)
	}
	holds(t, writeStack(t, codec.Options{Metadata: pages[0].metadata}, pages[0].img), "daebfc")
}

func TestRefusals(t *testing.T) {
	refuses := func(kind error, cases map[string]tags) {
		for cause, more := range cases {
			codectest.Refuses(t, Open, classic(oneRow(2, 8, more, "\x00\x01cdefgh")), kind, cause)
		}
	}
	refuses(codec.ErrUnsupported, map[string]tags{
		"old-style JPEG":    {tagCompression: {6}},
		"4 bits":            {tagCompression: {compressionJPEG}, tagBitsPerSample: {4}},
		"Zeiss LSM":         {tagLSMInfo: {1}},
		"IPLab stack":       {tagIPLabPlanes: {2}},
		"subsampled YCbCr":  {tagPhotometric: {colorsYCbCr}, tagSamplesPerPixel: {3}, tagPlanar: {2}},
		"type 999":          {tagCompression: {999}},
		"predictor 3":       {tagCompression: {compressionLZW}, tagPredictor: {3}},
		"CIELAB":            {tagPhotometric: {8}},
		"24-bit float":      {tagBitsPerSample: {24}, tagSampleFormat: {formatFloat}},
		"complex":           {tagBitsPerSample: {64}, tagSampleFormat: {6}},
		"differ in depth":   {tagSamplesPerPixel: {2}, tagBitsPerSample: {8, 16}},
		"3 samples a pixel": {tagSamplesPerPixel: {3}, tagExtraSamples: {alphaStraight, 0}},
		"alpha in 9- to":    {tagSamplesPerPixel: {2}, tagBitsPerSample: {12}, tagExtraSamples: {alphaStraight}},
		"5 bands":           {tagSamplesPerPixel: {5}},
		"volume":            {tagImageDepth: {3}},
		"DNG":               {tagDNGVersion: {1}},
		"sparse":            {tagStripOffsets: {0}, tagStripByteCounts: {0}},
	})
	refuses(codec.ErrCorrupt, map[string]tags{
		"0×1":           {tagWidth: nil},
		"too few":       {tagWidth: {1 << 15}, tagHeight: {1 << 14}, tagCompression: {compressionZstd}},
		"truncated":     {tagWidth: {1 << 15}, tagHeight: {1 << 14}, tagStripByteCounts: {1 << 30}},
		"needs 3":       {tagHeight: {3}, tagRowsPerStrip: {1}},
		"tiles of":      {tagTileWidth: {1 << 31}, tagTileHeight: {16}},
		"palette":       {tagPhotometric: {paletted}},
		"(deflate)":     {tagCompression: {compressionDeflate}},
		"ends before":   {tagWidth: {100}, tagCompression: {compressionPackBits}},
		"(JPEG)":        {tagCompression: {compressionJPEG}},
		"subsampling":   {tagPhotometric: {colorsYCbCr}, tagSamplesPerPixel: {3}, tagSubsampling: {0, 1}},
		"RGB TIFF with": {tagPhotometric: {colorsRGB}},
	})
	refuses(codec.ErrLimit, map[string]tags{"limit": {tagWidth: {1<<32 - 1}, tagHeight: {1<<32 - 1}}})

	deflated := compress(t, compressionDeflate, []byte("ab"))
	deflated[len(deflated)-1]++
	codectest.Refuses(t, Open, classic(oneRow(2, 8, tags{tagCompression: {8}}, string(deflated))), codec.ErrCorrupt, "checksum")
}

// A cut anywhere but in padding or a resolution that stands for none is an error, never a picture or a shorter stack.
func TestTruncation(t *testing.T) {
	img := codectest.Noise(imageops.Shape{Width: 3, Height: 2, Channels: 2, Depth: imageops.Uint8})
	for _, file := range [][]byte{
		writeStack(t, codec.Options{}, img, img, img), writeStack(t, codec.Options{Compression: codec.Best}, img, img),
		oneDirectory("abcdef", ifd.Text(tagDescription, "ImageJ=1.54\nimages=3\n")),
	} {
		whole, err := readAll(t, file)
		codectest.Must(t, err)
		for n := range len(file) {
			pages, err := readAll(t, file[:n])
			const noResolution = "\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01" // 1/1 twice
			if saysNothing := len(file)-n < 32 && strings.HasSuffix(noResolution, strings.TrimRight(string(file[n:]), "\x00")); saysNothing && reflect.DeepEqual(pages, whole) {
				continue
			}
			if !errors.Is(err, codec.ErrCorrupt) {
				t.Fatalf("%d of %d bytes give %d pages and the error %v", n, len(file), len(pages), err)
			}
		}
	}
}

func TestCancelledDecoding(t *testing.T) {
	page, err := codectest.Page(Open, classic(oneRow(2, 8, nil, "ab")))
	codectest.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := page.Decode(ctx, codectest.Noise(page.Shape)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestNoSpareCopy(t *testing.T) {
	img := codectest.Noise(imageops.Shape{Width: 1024, Height: 1024, Channels: 4, Depth: imageops.Uint16})
	page, err := codectest.Page(Open, writeStack(t, codec.Options{}, img))
	codectest.Must(t, err)
	dst := &imageops.Image{Shape: img.Shape, Pix: make([]byte, len(img.Pix))}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	codectest.Must(t, page.Decode(t.Context(), dst))
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent > uint64(len(img.Pix)/4) || !bytes.Equal(dst.Pix, img.Pix) {
		t.Errorf("decoding %d bytes allocated %d, or gave other samples", len(img.Pix), spent)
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
	for _, compression := range []codec.Compression{codec.Fast, codec.Best} {
		seeds = append(seeds, writeStack(f, codec.Options{Compression: compression, Metadata: fullMetadata()}, img, img))
	}
	for _, field := range runFields {
		seeds = append(seeds, oneDirectory("abcdef", field))
	}
	mask := oneRow(2, 1, tags{tagSubfileType: {subfileMask}, tagPhotometric: {maskOnly}}, "\x40")
	seeds = append(seeds,
		classic(oneRow(2, 16, described("ImageJ=1\ncf=0\nc0=-32768\nc1=1\n"), "abcd"), mask),
		classic(level("abcd", true, described("Aperio Image Library\n4x1|MPP = 1")), level("ab", true, nil)),
		oneDirectory("ab", ifd.Text(tagNoData, "97"), ifd.Integers(tagPhotometric, ifd.Short, paletted), ifd.Integers(tagColorMap, ifd.Byte, make([]int, 768)...)),
	)
	for _, seed := range append(seeds, classic(jpegPage(f, colorsYCbCr))) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		source := codec.NewSource(bytes.NewReader(file))
		source.MaxPixels = 1 << 16 // a small file may rightly hold a large picture, which only slows the search
		pages, err := readPages(t, source)
		if err != nil && !codectest.Typed(err) {
			t.Fatalf("the error has no kind: %v", err)
		}
		for _, page := range pages[:min(2, len(pages))] {
			page.metadata.Description = "" // it may count pages that are not written
			again, err := readAll(t, writeStack(t, codec.Options{Metadata: page.metadata, Warn: func(string) {}}, page.img))
			codectest.Must(t, err)
			codectest.Equal(t, again[0].img, page.img)
		}
	})
}
