package imageio_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

const tagPixelScale, tagTiePoints, tagMatrix, tagNoData = 33550, 33922, 34264, 42113

// drawnTIFF opens a file of 2×1 grey samples with these fields.
func drawnTIFF(t *testing.T, data string, more ...ifd.Entry) (*imageops.Image, imageio.Metadata) {
	t.Helper()
	const start = 4096
	head := append(ifd.Tree{
		ifd.Integers(256, ifd.Short, 2), ifd.Integers(257, ifd.Short, 1), ifd.Integers(258, ifd.Short, 4*len(data)), ifd.Integers(273, ifd.Long, start),
	}, more...).Block(binary.BigEndian)
	r, err := imageio.NewReader(bytes.NewReader(slices.Concat(head, make([]byte, start-len(head)), []byte(data))))
	codectest.Must(t, err)
	img, err := r.Decode(t.Context())
	codectest.Must(t, err)
	return img, r.Metadata()
}

// rewritten returns a file, the picture that it holds, and the warnings.
func rewritten(t *testing.T, img *imageops.Image, m imageio.Metadata, format imageio.Format) (_ []byte, _ *imageops.Image, warnings string) {
	t.Helper()
	var file bytes.Buffer
	codectest.Must(t, imageio.Encode(t.Context(), &file, img, format, imageio.WithMetadata(m), imageio.WithWarnings(func(message string) { warnings += message })))
	back, err := imageio.Decode(t.Context(), bytes.NewReader(file.Bytes()))
	codectest.Must(t, err)
	return file.Bytes(), back, warnings
}

func numbersIn(t *testing.T, file []byte, tag ifd.Tag) []float64 {
	t.Helper()
	d, _, err := ifd.Embedded(file)
	codectest.Must(t, err)
	return d.Entry(tag).Numbers(16)
}

func TestGeoreferencingIsTrueOrAbsent(t *testing.T) {
	scale, tie := ifd.Doubles(tagPixelScale, 30, 20, 0), ifd.Doubles(tagTiePoints, 0, 0, 0, 500, 4000, 0)
	img, m := drawnTIFF(t, "ab", scale, tie, ifd.Integers(274, ifd.Short, 6))
	m, err := m.Moved([2]float64{}, [2]float64{1, 0}, [2]float64{0, 1}, nil)
	codectest.Must(t, err)
	file, _, _ := rewritten(t, img, m, imageio.TIFF)
	if got, want := numbersIn(t, file, tagMatrix), []float64{0, 30, 0, 500, 20, 0, 0, 3980}; len(got) != 16 || !slices.Equal(got[:8], want) {
		t.Errorf("after the file's own turn the matrix is %v, want %v…", got, want)
	}

	_, m = drawnTIFF(t, "ab", scale, tie)
	small := codectest.Row[uint8](t, 1, 7)
	for name, img := range map[string]*imageops.Image{"resized": small, "mirrored": codectest.Row[uint8](t, 1, 'b', 'a')} {
		if file, _, warnings := rewritten(t, img, m, imageio.TIFF); len(numbersIn(t, file, tagTiePoints)) > 0 || !strings.Contains(warnings, "Metadata.Moved") {
			t.Errorf("a %s image keeps the old place; the warnings are %q", name, warnings)
		}
	}
	m, err = m.Moved([2]float64{}, [2]float64{2, 0}, [2]float64{0, 1}, nil)
	codectest.Must(t, err)
	if file, _, warnings := rewritten(t, small, m, imageio.TIFF); !slices.Equal(numbersIn(t, file, tagPixelScale), []float64{60, 20, 0}) || warnings != "" {
		t.Errorf("the scale is %v, and the warnings are %q", numbersIn(t, file, tagPixelScale), warnings)
	}
	if _, _, warnings := rewritten(t, small, m, imageio.PNG); !strings.Contains(warnings, "PNG cannot hold the place on the map") {
		t.Errorf("the warnings are %q", warnings)
	}
	if _, err := m.Moved([2]float64{}, [2]float64{}, [2]float64{}, nil); err == nil {
		t.Error("steps of zero are taken for a geometry")
	}
}

func TestNoDataInOtherFormats(t *testing.T) {
	heights, m := drawnTIFF(t, "\xd8\xf1\x00\x64", ifd.Integers(339, ifd.Short, 2), ifd.Text(tagNoData, "-9999"))
	floats := codectest.Row[float32](t, 1, -9999, 100)
	floats.NoData = heights.NoData
	gap := codectest.Row(t, 1, float32(math.NaN()), 100)
	for _, c := range []struct {
		format   imageio.Format
		in, want *imageops.Image
		warning  string
	}{
		{imageio.TIFF, heights, heights, ""},
		{imageio.PFM, heights, gap, ""},
		{imageio.NPY, floats, gap, ""},
		{imageio.NPY, heights, codectest.Row[int16](t, 1, -9999, 100), "they hold -9999"},
		{imageio.PNM, heights, codectest.Row[uint8](t, 1, 0, 100), "cells without data"},
	} {
		_, got, warnings := rewritten(t, c.in, m, c.format)
		if codectest.Equal(t, got, c.want); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%v: the warnings are %q", c.format, warnings)
		}
	}
	levels, m := drawnTIFF(t, "ab", ifd.Text(tagNoData, "98"))
	_, got, _ := rewritten(t, levels, m, imageio.PNG)
	codectest.Equal(t, got, codectest.Row[uint8](t, 2, 'a', 255, 'b', 0))
}

func TestAPaletteKeepsItsNoDataIndex(t *testing.T) {
	colours := ifd.Integers(320, ifd.Short, slices.Repeat([]int{0x1111, 0x2222, 0x3333, 0x4444}, 3*64)...)
	img, m := drawnTIFF(t, "\x01\x02", ifd.Integers(262, ifd.Short, 3), colours, ifd.Text(tagNoData, "2"))
	codectest.Equal(t, img, codectest.Row[uint8](t, 4, 0x22, 0x22, 0x22, 255, 0x33, 0x33, 0x33, 0))
	file, back, _ := rewritten(t, img, m, imageio.TIFF)
	d, _, err := ifd.Embedded(file)
	codectest.Must(t, err)
	if codectest.Equal(t, back, img); d.Entry(tagNoData).Text() != "2" {
		t.Errorf("the no-data value is %q", d.Entry(tagNoData).Text())
	}
}

func TestImageJTablesKeepValuesAndLook(t *testing.T) {
	description := ifd.Text(270, "ImageJ=1.54f\nmin=0.0\nmax=1500.0\n")
	img, m := drawnTIFF(t, "\x01\x2c\x00\x00", description, ifd.Integers(262, ifd.Short, 0))
	codectest.Equal(t, img, codectest.Row[uint16](t, 1, 300, 0))
	for _, m := range []imageio.Metadata{m, m.Stripped()} {
		file, back, _ := rewritten(t, img, m, imageio.TIFF)
		if codectest.Equal(t, back, img); !slices.Equal(numbersIn(t, file, 262), []float64{0}) {
			t.Error("the inverting table is lost")
		}
		_, back, _ = rewritten(t, img, m, imageio.PNG)
		codectest.Equal(t, back, codectest.Row[uint16](t, 1, 65235, 65535))
	}

	red := make([]int, 768)
	for i := range 256 {
		red[i] = i << 8
	}
	img, m = drawnTIFF(t, "\x01\x2c\x00\x00", description, ifd.Integers(320, ifd.Short, red...))
	file, back, _ := rewritten(t, img, m, imageio.TIFF)
	if codectest.Equal(t, back, img); len(numbersIn(t, file, 320)) == 0 {
		t.Error("the colour table is lost")
	}
	_, back, _ = rewritten(t, img, m, imageio.PNG)
	codectest.Equal(t, back, codectest.Row[uint8](t, 3, 51, 0, 0, 0, 0, 0))
}
