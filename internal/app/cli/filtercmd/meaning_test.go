package filtercmd

import (
	"encoding/binary"
	"math"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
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
