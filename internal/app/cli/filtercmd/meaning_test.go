package filtercmd

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
)

func TestGapsStayGaps(t *testing.T) {
	t.Chdir(t.TempDir())
	heights := codectest.Row[int16](t, 1, 100, -9999, 100)
	heights.NoData = imageops.NoDataValue(-9999)
	save(t, "dem.tif", heights, imageio.Metadata{})
	saveRow[int16](t, "top.tif", 130, 130, 130)
	gap := float32(math.NaN())

	mustFilter(t, "--chain gauss dem.tif blurred.tif")
	holds(t, "blurred.tif", heights)
	mustFilter(t, "--chain gauss dem.tif blurred.npy")
	holds(t, "blurred.npy", codectest.Row(t, 1, 100, gap, 100))
	mustFilter(t, "--chain gauss --depth int16 dem.tif stored.npy")
	holds(t, "stored.npy", codectest.Row[int16](t, 1, 100, -9999, 100))
	mustFilter(t, "--chain sub(file:dem.tif) top.tif trees.npy")
	holds(t, "trees.npy", codectest.Row(t, 1, 30, gap, 30))
}

func TestImageJColoursSpanTheDisplayRange(t *testing.T) {
	t.Chdir(t.TempDir())
	red := make([]int, 768)
	for i := range 256 {
		red[i] = i << 8
	}
	extras := ifd.Tree{ifd.Integers(320, ifd.Short, red...)}.Block(binary.BigEndian)
	counts := codectest.Row[uint16](t, 1, 20, 20, 100, 100)
	save(t, "cells.tif", counts, imageio.Metadata{Description: "ImageJ=1\nmin=0\nmax=100\n", ImageJ: extras})

	mustFilter(t, "--chain median cells.tif look.bmp")
	holds(t, "look.bmp", codectest.Row[uint8](t, 3, 51, 0, 0, 51, 0, 0, 255, 0, 0, 255, 0, 0))
	mustFilter(t, "--chain median --depth 16 cells.tif values.png")
	holds(t, "values.png", counts)
}

func TestMasksLabelsAndDistancesLoseTheInputsLook(t *testing.T) {
	t.Chdir(t.TempDir())
	inverted := ifd.Tree{ifd.Integers(262, ifd.Short, 0)}.Block(binary.BigEndian)
	save(t, "cells.tif", codectest.Row[uint16](t, 1, 90, 20, 100, 100, 100, 20), imageio.Metadata{
		Description: "ImageJ=1\nunit=um\nmin=0\nmax=100\ncf=0\nc0=1\nc1=2\nvunit=K\n", XResolution: 2, YResolution: 2, ImageJ: inverted,
	})
	if report := mustFilter(t, "--chain otsu cells.tif mask.png"); !slices.Equal(report.Levels, []engine.Level{{Stage: "otsu", Level: 20}}) {
		t.Errorf("the levels are %v, want 20", report.Levels)
	}
	holds(t, "mask.png", codectest.Row[uint8](t, 1, 255, 0, 255, 255, 255, 0))
	if report := mustFilter(t, "--chain otsu,label cells.tif labels.png"); report.Output.Depth != "8" {
		t.Errorf("the report has %v", report.Output)
	}
	holds(t, "labels.png", codectest.Row[uint8](t, 1, 1, 0, 2, 2, 2, 0))
	mustFilter(t, "--chain otsu,distance cells.tif distance.npy")
	holds(t, "distance.npy", codectest.Row[float32](t, 1, 1, 0, 1, 2, 1, 0))

	mustFilter(t, "--chain otsu,label cells.tif labels.tif")
	file, err := os.ReadFile("labels.tif")
	codectest.Must(t, err)
	labels, err := imageio.NewReader(bytes.NewReader(file))
	codectest.Must(t, err)
	if m := labels.Metadata(); m.Description != "ImageJ=1\nunit=um\n" || m.XResolution != 2 || m.ImageJ != nil {
		t.Errorf("the labels have %+v", m)
	}
	refused(t, "--chain otsu,label cells.tif labels.jpg", imageops.ErrRange, "TIFF")
	refused(t, "--chain otsu,distance cells.tif distance.png", imageops.ErrRange, "normalize")
	refused(t, "--chain distance mask.png distance.png", imageops.ErrRange, "normalize")
	mustFilter(t, "--chain otsu,distance,gain:0.4 cells.tif distance.png")
	mustFilter(t, "--chain otsu,distance,clamp cells.tif distance.png")
}

func TestEachDyeOfAPageGetsItsOwnMask(t *testing.T) {
	t.Chdir(t.TempDir())
	dyes := codectest.Row[uint16](t, 2, 1, 900, 5, 700)
	dyes.NoAlpha = true
	save(t, "dyes.tif", dyes, imageio.Metadata{NoAlpha: true})
	mustFilter(t, "--chain otsu dyes.tif masks.tif")
	masks := codectest.Row[uint8](t, 2, 0, 255, 255, 0)
	masks.NoAlpha = true
	holds(t, "masks.tif", masks)
}

func TestLargeLabelsAreNotRoundedIntoAMask(t *testing.T) {
	t.Chdir(t.TempDir())
	saveRow[uint32](t, "labels.tif", 4e9+1, 4e9+2, 0)
	refused(t, "--chain rotate:180,expand labels.tif out.tif", imageops.ErrRange, "rounded")
	mustFilter(t, "--chain expand:0,rotate:180,expand labels.tif out.tif")
	holds(t, "out.tif", codectest.Row[uint32](t, 1, 4e9+2, 4e9+2, 4e9+1))
}

func TestNoDistanceIsTheNoDataValue(t *testing.T) {
	t.Chdir(t.TempDir())
	scene := codectest.Row[uint8](t, 1, 0, 10, 200, 200)
	scene.NoData = imageops.NoDataValue(0)
	save(t, "scene.tif", scene, imageio.Metadata{})
	mustFilter(t, "--chain otsu,distance scene.tif out.tif")
	want := codectest.Row[float32](t, 1, -1, 0, 1, 2)
	want.NoData = imageops.NoDataValue(-1)
	holds(t, "out.tif", want)
}

func TestImageJChannelsStayGrey(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "logo.png", codectest.Row[uint8](t, 3, 255, 0, 0), imageio.Metadata{})
	var file bytes.Buffer
	page := codectest.Row[uint8](t, 1, 10, 20)
	pages, err := imageio.NewStackWriter(&file, []imageops.Shape{page.Shape, page.Shape}, imageio.WithMetadata(imageio.Metadata{Description: "ImageJ=1\nimages=2\nchannels=2\nmode=composite\n"}))
	codectest.Must(t, err)
	for range 2 {
		codectest.Must(t, pages.Add(t.Context(), page))
	}
	codectest.Must(t, pages.Close())
	codectest.Must(t, os.WriteFile("cells.tif", file.Bytes(), 0o666))

	refused(t, "--chain over(file:logo.png) cells.tif out.tif", imageio.ErrUnsupported, "lum")
	mustFilter(t, "--chain over(file:logo.png,lum) cells.tif out.tif")
}
