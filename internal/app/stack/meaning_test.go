package stack_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

// process returns the file that a job writes for a chain, and the warnings.
func process(t *testing.T, file []byte, chain string, job stack.Job) (_ []byte, warnings string) {
	t.Helper()
	job.In, job.Pipeline, job.Warn = open(t, file), parse(t, chain), func(message string) { warnings += message }
	job.Runner = job.Pipeline.OnHost()
	var out bytes.Buffer
	_, err := stack.Process(t.Context(), &out, job)
	codectest.Must(t, err)
	return out.Bytes(), warnings
}

func field(t *testing.T, file []byte, tag ifd.Tag) ifd.Entry {
	t.Helper()
	d, _, err := ifd.Embedded(file)
	codectest.Must(t, err)
	return d.Entry(tag)
}

// heights returns a map of 4×2 cells of 100 m, the first of which has no data.
func heights[T int16 | float32](t *testing.T, pages int) []byte {
	img, err := imageops.FromSamples([]T{-9999, 100, 100, 100, 100, 100, 100, 100}, 4, 2, 1)
	codectest.Must(t, err)
	img.NoData = imageops.NoDataValue(-9999)
	place := ifd.Tree{ifd.Doubles(33550, 30, 30, 0), ifd.Doubles(33922, 0, 0, 0, 500, 4000, 0)}
	return write(t, imageio.Metadata{GeoTIFF: place.Block(binary.BigEndian)}, slices.Repeat([]*imageops.Image{img}, pages))
}

func TestAHeightMapKeepsItsPlaceAndItsGaps(t *testing.T) {
	dem, tiff := heights[int16](t, 1), stack.Job{Format: imageio.TIFF}
	if blurred, warnings := process(t, dem, "gauss", tiff); !bytes.Equal(blurred, dem) || warnings != "" {
		t.Errorf("a blur changes a flat map, with the warnings %q", warnings)
	}
	turned, _ := process(t, dem, "resize:2:2,rotate:180", tiff)
	if got, want := field(t, turned, 34264).Numbers(8), []float64{-60, 0, 0, 620, 0, 30, 0, 3940}; !slices.Equal(got, want) {
		t.Errorf("the matrix is %v, want %v", got, want)
	}
	stripped, _ := process(t, dem, "gauss", stack.Job{Format: imageio.TIFF, Strip: true})
	if field(t, stripped, 33922).Count() > 0 || field(t, stripped, 42113).Text() != "-9999" {
		t.Error("--strip must drop the place and keep the no-data value")
	}
	array, warnings := process(t, heights[float32](t, 2), "median", stack.Job{Format: imageio.NPY})
	if gap := math.Float32frombits(binary.LittleEndian.Uint32(array[len(array)-32:])); !math.IsNaN(float64(gap)) || !strings.Contains(warnings, "place on the map") {
		t.Errorf("in an array of pages the gap is %v, and the warnings are %q", gap, warnings)
	}
}

func TestASlideKeepsItsScale(t *testing.T) {
	page := codectest.Noise(imageops.Shape{Width: 64, Height: 48, Channels: 3, Depth: imageops.Uint8})
	slide := write(t, imageio.Metadata{Description: "Aperio Image Library v0\n64x48|AppMag = 20|MPP = 0.5"}, []*imageops.Image{page})
	for chain, want := range map[string]string{
		"resize:32": "32x24|AppMag = 10|MPP = 1", "rotate:90": "48x64|AppMag = 20|MPP = 0.5", "resize:32:48": "32x48",
	} {
		out, _ := process(t, slide, chain, stack.Job{Format: imageio.TIFF})
		if got := field(t, out, 270).Text(); got != "Aperio Image Library v0\n"+want {
			t.Errorf("%s: the description is %q, want %q", chain, got, want)
		}
	}
}

func TestACompositeKeepsItsExtras(t *testing.T) {
	const tagSizes, tagItems = 50838, 50839
	items := "IJIJinfo\x00\x00\x00\x01labl\x00\x00\x00\x04luts\x00\x00\x00\x02" + "\x00i" + "\x00a\x00b\x00a\x00b" + strings.Repeat("c", 768) + strings.Repeat("m", 768)
	extras := ifd.Tree{
		ifd.Integers(tagSizes, ifd.Long, 28, 2, 2, 2, 2, 2, 768, 768), {Tag: tagItems, Type: ifd.Byte, Data: []byte(items)}, ifd.Integers(297, ifd.Short, 0, 4),
	}
	m := imageio.Metadata{Description: "ImageJ=1\nimages=4\nchannels=2\nslices=2\nmode=composite\n", ImageJ: extras.Block(binary.BigEndian)}
	file := write(t, m, rows(t, []uint8{1}, []uint8{2}, []uint8{3}, []uint8{4}))
	for _, c := range []struct {
		job  stack.Job
		want []float64 // the sizes of the header, Info, the labels and the tables
	}{
		{stack.Job{Format: imageio.TIFF}, []float64{28, 2, 2, 2, 2, 2, 768, 768}},
		{stack.Job{Format: imageio.TIFF, Project: stack.Max}, []float64{28, 2, 2, 2, 768, 768}},
		{stack.Job{Format: imageio.TIFF, Strip: true}, []float64{12, 768, 768}},
	} {
		out, _ := process(t, file, "gauss", c.job)
		if got := field(t, out, tagSizes).Numbers(9); !slices.Equal(got, c.want) || !strings.Contains(field(t, out, 270).Text(), "channels=2") {
			t.Errorf("the items have the sizes %v, want %v; the description is %q", got, c.want, field(t, out, 270).Text())
		}
	}
}

func TestACropKeepsItsPlace(t *testing.T) {
	dem, tiff := heights[int16](t, 1), stack.Job{Format: imageio.TIFF}
	for chain, want := range map[string][2]float64{"crop:1:1": {530, 3970}, "pad:2": {440, 4060}, "cover:1:1": {500, 4000}, "cover:2:2": {530, 4000}, "shift:0.5:-1": {485, 3970}} {
		moved, _ := process(t, dem, chain, tiff)
		if got := [2]float64(field(t, moved, 33922).Numbers(6)[3:]); got != want {
			t.Errorf("after %s the corner is at %v, want %v", chain, got, want)
		}
	}
	tiff.In, tiff.Pipeline = open(t, dem), parse(t, "warp:1 0 0/0 1 0/0.01 0 1")
	tiff.Runner = tiff.Pipeline.OnHost()
	if _, err := stack.Process(t.Context(), io.Discard, tiff); !errors.Is(err, imageio.ErrUnsupported) || !strings.Contains(err.Error(), "perspective") {
		t.Errorf("a map in perspective: got %v", err)
	}
}

func TestResolutionFollowsAWarp(t *testing.T) {
	scan := write(t, imageio.Metadata{XResolution: 300, YResolution: 300, Unit: imageio.Inch}, rows(t, []uint8{1, 2, 3, 4}))
	for chain, want := range map[string]float64{"crop:1,flip": 300, "fit:2": 150, "warp:2 0 0/0 2 0": 600, "warp:1 0.5 0/0 1 0": 0, "warp:1 0 0/0 1 0/0.01 0 1": 0} {
		out, warnings := process(t, scan, chain, stack.Job{Format: imageio.TIFF})
		if m := open(t, out).Metadata(); want > 0 && m.XResolution != want || want == 0 && m.Unit != imageio.NoUnit || strings.Contains(warnings, "resolution is dropped") != (want == 0) {
			t.Errorf("after %s the resolution is %v, with the warnings %q; want %v", chain, m.XResolution, warnings, want)
		}
	}
}
