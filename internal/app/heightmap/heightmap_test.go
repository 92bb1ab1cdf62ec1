package heightmap

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/ifd"
	"github.com/clkit-go/clkit/terrain"
)

func TestVerifySeesOneBit(t *testing.T) {
	land, err := terrain.New(2, terrain.WithSeed(7))
	if err != nil {
		t.Fatal(err)
	}
	heights := make([]float32, 5*5)
	if err := land.GenerateOnHost(t.Context(), heights); err != nil {
		t.Fatal(err)
	}
	heights[8] = math.Nextafter32(heights[8], 9)
	job := Job{Land: land, Width: 5, Height: 5}
	if _, err := job.Verify(t.Context(), Maps{Heights: heights}); err == nil || !strings.Contains(err.Error(), "the point 3,1") {
		t.Errorf("got %v", err)
	}
}

func TestTooLarge(t *testing.T) {
	job := Job{Width: 32769, Height: 32769}
	err := job.CheckMemory(&cl.Info{MaxBuffer: 1 << 30, GlobalMemory: 4 << 30}, false, true)
	if !errors.Is(err, cl.ErrOutOfMemory) || !strings.Contains(err.Error(), "4097 MiB") {
		t.Errorf("on a small device: %v", err)
	}
	job = Job{Width: 1 << 22, Height: 1 << 22}
	if err := job.CheckMemory(nil, false, true); err == nil || !strings.Contains(err.Error(), "GiB") {
		t.Errorf("on the host: %v", err)
	}
}

func TestErosionIsWeighed(t *testing.T) {
	job, device := Job{Width: 4097, Height: 4097, Erodes: true}, cl.Info{MaxBuffer: 128 << 20, GlobalMemory: 256 << 20}
	if err := job.CheckMemory(&device, false, true); !errors.Is(err, cl.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}

func TestGeoTIFFKeepsItsPlaceAndItsGaps(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	const pixelScale, keys = 33550, 34735
	place := ifd.Tree{ifd.Doubles(pixelScale, 30, 30, 0), ifd.Integers(keys, ifd.Short, 1, 1, 0, 2, 1024, 0, 1, 1, 3076, 0, 1, 9001)}.Block(binary.LittleEndian)
	img, err := imageops.FromSamples([]int16{-20, 700, -9999, 3000}, 2, 2, 1)
	check(err)
	img.NoData = imageops.NoDataValue(-9999)
	path := filepath.Join(t.TempDir(), "dem.tif")
	check(imageio.Save(t.Context(), path, img, imageio.WithMetadata(imageio.Metadata{GeoTIFF: place})))

	for _, depth := range []string{"int16", "float", "int32", "float"} { // each turn reads the file of the one before
		source, err := Read(t.Context(), path, nil, 0, 0)
		check(err)
		spacing, _ := source.Spacing()
		if got := fmt.Sprint(source.Heights, source.Gaps, spacing); got != "[-20 700 NaN 3000] 1 30" || source.noData != img.NoData {
			t.Fatalf("read %s, with the mark %v", got, source.noData)
		}
		saver := Saver{Job: &Job{Width: 2, Height: 2, Source: source}, Warn: func(message string) { t.Error(message) }}
		_, err = saver.SaveHeights(t.Context(), File{path, "tiff", depth}, source.Heights, [2]float64{})
		check(err)
	}
}

func TestLevelsTellGapsFromTheLowestLand(t *testing.T) {
	heights := []float32{-5, float32(math.NaN()), 0, 5}
	saver := Saver{Job: &Job{Width: 2, Height: 2, Source: &Source{Gaps: 1}}, Warn: func(string) {}}
	for _, format := range []string{"png", "tiff"} {
		file := File{filepath.Join(t.TempDir(), "map"), format, "16"}
		for want, save := range map[string]func() error{
			"[1 NaN 32768 65535]": func() error {
				_, err := saver.SaveHeights(t.Context(), file, heights, [2]float64{-5, 5})
				return err
			},
			"[0 NaN 32768 65534]": func() error {
				return saver.SaveFlow(t.Context(), file, Maps{Heights: heights, Flow: []float32{1, 1, 2, 4}})
			},
		} {
			if err := save(); err != nil {
				t.Fatal(err)
			}
			if source, err := Read(t.Context(), file.Path, nil, 0, 0); err != nil || fmt.Sprint(source.Heights) != want {
				t.Errorf("%s: got %v, %v, want %s", format, source, err, want)
			}
		}
	}
}

func TestSpacingIsInTheUnitOfTheStoredHeights(t *testing.T) {
	const decimetres = `<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.1</Item></GDALMetadata>`
	for rows, want := range map[float64]float64{30: 300, 60: 0} {
		place := ifd.Tree{ifd.Doubles(33550, 30, rows, 0), ifd.Integers(34735, ifd.Short, 1, 1, 0, 2, 1024, 0, 1, 1, 3076, 0, 1, 9001)}
		source := Source{metadata: imageio.Metadata{GeoTIFF: place.Block(binary.LittleEndian), GDAL: decimetres}}
		if got, _ := source.Spacing(); got != want {
			t.Errorf("cells of 30 × %v m: got %v, want %v", rows, got, want)
		}
	}
}
