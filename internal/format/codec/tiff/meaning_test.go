package tiff

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

func withNoData(img *imageops.Image, v float64) *imageops.Image {
	img.NoData = imageops.NoDataValue(v)
	return img
}

func TestNoDataIsRead(t *testing.T) {
	nan := float32(math.NaN())
	for _, c := range []struct {
		text               string
		bits, format, grey int
		data               string
		want               *imageops.Image
	}{
		{" -9999 ", 16, formatSigned, blackIsZero, "\xd8\xf1\x00\x01", withNoData(codectest.Row[int16](t, 1, -9999, 1), -9999)},
		{"-9999", 8, formatUnsigned, blackIsZero, "ab", codectest.Row[uint8](t, 1, 'a', 'b')},
		{"1", 4, formatUnsigned, whiteIsZero, "\x10", withNoData(codectest.Row[uint8](t, 1, 238, 255), 238)},
		{"-1.#QNAN", 32, formatFloat, blackIsZero, strings.Repeat("\x00", 8), withNoData(codectest.Row[float32](t, 1, 0, 0), math.NaN())},
		{"-3.40282357e+38", 32, formatFloat, blackIsZero, strings.Repeat("\x00", 8), withNoData(codectest.Row[float32](t, 1, 0, 0), -math.MaxFloat32)},
		{"-1.7976931348623157e+308", 64, formatFloat, blackIsZero, "\xff\xef\xff\xff\xff\xff\xff\xff" + strings.Repeat("\x00", 8), withNoData(codectest.Row(t, 1, nan, 0), math.NaN())},
		{"-9223372036854775808", 64, formatSigned, blackIsZero, "\x80" + strings.Repeat("\x00", 15), withNoData(codectest.Row[int32](t, 1, math.MinInt32, 0), math.MinInt32)},
	} {
		fields := ifd.Tree{
			ifd.Integers(tagWidth, ifd.Short, 2), ifd.Integers(tagHeight, ifd.Short, 1), ifd.Integers(tagBitsPerSample, ifd.Short, c.bits), ifd.Text(tagNoData, c.text),
			ifd.Integers(tagSampleFormat, ifd.Short, c.format), ifd.Integers(tagPhotometric, ifd.Short, c.grey), ifd.Integers(tagStripOffsets, ifd.Long, 256),
		}
		head := fields.Block(binary.BigEndian)
		codectest.Reads(t, Open, slices.Concat(head, make([]byte, 256-len(head)), []byte(c.data)), c.want)
		codectest.Reads(t, Open, writeStack(t, codec.Options{}, c.want), c.want)
	}
	codectest.Refuses(t, Open, oneDirectory("ab", ifd.Text(tagNoData, "sea")), codec.ErrCorrupt, `no-data value "sea"`)
}

func TestMasksOfHeightsBecomeNoData(t *testing.T) {
	signed := tags{tagSampleFormat: {formatSigned}}
	mask := oneRow(2, 1, tags{tagSubfileType: {subfileMask}, tagPhotometric: {maskOnly}}, "\x40")
	overview := oneRow(1, 16, signed.with(tags{tagSubfileType: {subfileReduced}}), "..")
	itsMask := oneRow(1, 1, tags{tagSubfileType: {subfileMask | subfileReduced}, tagPhotometric: {maskOnly}}, "\x00")
	codectest.Reads(t, Open, classic(oneRow(2, 16, signed, "\x00\x00\x00\x07"), mask, overview, itsMask), withNoData(codectest.Row[int16](t, 1, -32768, 7), -32768))
	codectest.Refuses(t, Open, classic(oneRow(2, 16, signed, "\x00\x00\x80\x00"), mask), codec.ErrUnsupported, "would mark its gaps")
}

func TestImageJValuesAreWhatImageJShows(t *testing.T) {
	const biased = "ImageJ=1.54\ncf=0\nc0=-32768.0\nc1=1.0\nvunit=Gray Value\nmin=32768\n"
	pages, err := readAll(t, classic(oneRow(2, 16, described(biased), "\x7c\x00\x80\x05")))
	codectest.Must(t, err)
	codectest.Equal(t, pages[0].img, codectest.Row[int16](t, 1, -1024, 5))
	if got := pages[0].metadata.Description; got != "ImageJ=1.54\nmin=32768\n" {
		t.Errorf("the description is %q", got)
	}
	inverted := described("ImageJ=1.54\n").with(tags{tagPhotometric: {whiteIsZero}, tagSampleFormat: {formatFloat}})
	codectest.Reads(t, Open, classic(oneRow(1, 32, inverted, "\x40\x00\x00\x00")), codectest.Row[float32](t, 1, 2))
}

// ImageJ 1.53 ignores the predictor of deflated strips, and misreads some 16-bit colour however it is compressed.
func TestImageJCanReadWhatBestWrites(t *testing.T) {
	for _, shape := range codectest.Shapes(5, 3, allDepths...) {
		for pages := 1; pages <= 2; pages++ {
			warned, want := false, uint64(compressionDeflate)
			if shape.Depth.Size() == 2 && shape.Channels+pages >= 5 {
				want = compressionNone
			}
			options := codec.Options{Compression: codec.Best, Warn: func(string) { warned = true }}
			d, _, err := ifd.Embedded(writeStack(t, options, slices.Repeat([]*imageops.Image{codectest.Noise(shape)}, pages)...))
			codectest.Must(t, err)
			if got := d.Uint(tagCompression, 0); got != want || warned != (want == compressionNone) || d.Uint(tagPredictor, predictorNone) != predictorNone {
				t.Errorf("%d pages of %v have compression %d and predictor %d; warned: %v", pages, shape, got, d.Uint(tagPredictor, 0), warned)
			}
		}
	}
}

// level returns a page of one row, which is one tile if it is tiled.
func level(data string, tiled bool, more tags) testPage {
	if more = (tags{}).with(more); tiled {
		more[tagTileWidth], more[tagTileHeight] = []uint32{uint32(len(data))}, []uint32{1}
	}
	return oneRow(uint32(len(data)), 8, more, data)
}

func TestSlidesGiveTheirMainPicture(t *testing.T) {
	const main, secret = "abcdefgh", "Doe"
	scan, half, label := level(main, true, nil), level("half", true, nil), level("label", false, nil)
	first := func(text string) testPage { return level(main, true, described(text)) }
	image := func(id, name, width string) string {
		return `<Image ID="` + id + `" Name="` + name + `"><Pixels DimensionOrder="XYCZT" SizeX="` + width + `" SizeY="1" SizeC="1" SizeZ="1" SizeT="1"/></Image>`
	}
	const leica = `<scn xmlns="http://www.leica-microsystems.com/scn/2010/10/01">Doe<image /><image />`
	for name, c := range map[string]struct {
		pages   []testPage
		want    string
		microns float64
	}{
		"Aperio":    {[]testPage{first("Aperio Image Library v1\n8x1|Filename = Doe|MPP = 0.25"), level("thumbnai", false, nil), half, level("a large label", false, nil)}, main, 0.25},
		"Hamamatsu": {[]testPage{level(main, false, described(secret).with(tags{tagHamamatsu: {1}})), label}, main, 0},
		"Leica":     {[]testPage{level("macro", true, described(leica)), scan, half}, main, 0},
		"Philips":   {[]testPage{first(`"DPUfsImport" Doe "DICOM_PIXEL_SPACING">"0.001" "0.001" "DICOM_PIXEL_SPACING">"0.0005" "0.0005"`), half, label}, main, 0.5},
		"QPTIFF":    {[]testPage{first("<PerkinElmer-QPI-ImageDescription>Doe"), first(secret), label, half, half}, main + "|" + main, 0},
		"OME":       {[]testPage{first("<OME>" + image("0", secret, "8") + image("1", "label image", "5") + "</OME>"), label}, main, 0},
		"a pyramid": {[]testPage{scan, half, level("..", true, nil)}, main, 0},
		"pages":     {[]testPage{level(main, false, nil), level("half", false, nil)}, main + "|half", 0},
	} {
		t.Run(name, func(t *testing.T) {
			holds(t, classic(c.pages...), c.want)
			pages, err := readAll(t, classic(c.pages...))
			codectest.Must(t, err)
			for _, page := range pages {
				if m := page.metadata; strings.Contains(m.Description, secret) || strings.Contains(m.Description, "label") || c.microns > 0 && m.XResolution != 1e4/c.microns {
					t.Errorf("the metadata is %+v", m)
				}
			}
		})
	}
	codectest.Refuses(t, Open, classic(first(leica+"<image />"), scan), codec.ErrUnsupported, "Leica slide of 2 scanned regions")
	codectest.Refuses(t, Open, oneDirectory("ab", ifd.Text(tagXMP, "<iScan/>")), codec.ErrUnsupported, "Ventana")
}
