package imageio_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/codec/codectest"
)

// corpus returns the folder of public test files, which lies beside the checkout.
func corpus(t *testing.T) string {
	folder := filepath.Join("..", "..", "shared", "corpus")
	if _, err := os.Stat(folder); err != nil {
		t.Skip("no corpus:", err)
	}
	return folder
}

// refusedFeatures lists the valid PNG, JPEG and TIFF files that are not read,
// each with the feature that the error must name.
var refusedFeatures = map[string]string{
	"jpeg/sugarshack.mpo":                    "multi-picture",
	"jpeg/testimgari.jpg":                    "arithmetic",
	"jpeg/testorig12.jpg":                    "12-bit",
	"made/apng2.png":                         "animated",
	"made/prog_restart_420.jpg":              "restart markers",
	"made/prog_restart_422.jpg":              "restart markers",
	"made/samp_3x1.jpg":                      "sampling factors",
	"made/samp_mixed.jpg":                    "sampling factors",
	"made/vips_jpeg.tif":                     "JPEG compression",
	"tiff/_blobs_3d_fiji_skeleton.tif":       "several pages",
	"tiff/multipage.tif":                     "several pages",
	"tiff/multipage_rgb.tif":                 "several pages",
	"tiff/seq-1c-8b-multipage-adeefdcc.tiff": "several pages",
	"tiff/tiled-jpeg-ycbcr.tif":              "JPEG compression",
}

func TestCorpusDecodesOrIsRefusedByName(t *testing.T) {
	folder := corpus(t)
	files, err := filepath.Glob(filepath.Join(folder, "*", "*"))
	if err != nil || len(files) == 0 {
		t.Fatalf("the corpus is empty (%v)", err)
	}
	for _, file := range files {
		name := filepath.ToSlash(file[len(folder)+1:])
		t.Run(name, func(t *testing.T) {
			data, err := os.ReadFile(file)
			codectest.Must(t, err)
			reader, err := imageio.NewReader(bytes.NewBuffer(data))
			var img *imageops.Image
			if err == nil {
				img, err = reader.Decode(t.Context())
			}
			_, formatErr := imageio.FormatOf(name)
			switch {
			case strings.HasPrefix(name, "pngsuite/x"):
				wantError(t, err, imageio.ErrCorrupt)
			case refusedFeatures[name] != "":
				wantError(t, err, imageio.ErrUnsupported, refusedFeatures[name])
			case formatErr != nil:
				if !errors.Is(err, imageio.ErrUnsupported) || path.Ext(name) != ".txt" && strings.Contains(err.Error(), "no known") {
					t.Errorf("got %v, want a refusal that names the format", err)
				}
			case err != nil:
				t.Error(err)
			case img.Check() != nil || img.Shape != reader.Shape():
				t.Errorf("the header says %v, and the image is %v (%v)", reader.Shape(), img.Shape, img.Check())
			}
		})
	}
}

// Other programs stored these pictures in more than one way.
func TestCorpusTwinsAgree(t *testing.T) {
	folder := corpus(t)
	for _, c := range []struct {
		first, second string
		levels        float64 // of mean difference: 0 unless JPEG lost something different in each
	}{
		{"tiff/chessboard_GRAY_U16.tif", "tiff/chessboard_GRAY_U16B.tif", 0},
		{"tiff/issue_69_lzw.tiff", "tiff/issue_69_packbits.tiff", 0},
		{"made/planar_lzw.tif", "made/planar_none.tif", 0},
		{"made/orient6.png", "made/orient6.tif", 0},
		{"pngsuite/basn4a16.png", "pngsuite/basi4a16.png", 0},
		{"jpeg/video-001.q50.420.jpeg", "jpeg/video-001.q50.420.progressive.jpeg", 0},
		{"exif/Landscape_1.jpg", "exif/Landscape_7.jpg", 5},
		{"jpeg/video-001.jpeg", "jpeg/video-001.rgb.jpeg", 10},
	} {
		first, err := imageio.Load(filepath.Join(folder, c.first))
		codectest.Must(t, err)
		second, err := imageio.Load(filepath.Join(folder, c.second))
		codectest.Must(t, err)
		if first.Shape != second.Shape {
			t.Errorf("%s is %v, and %s is %v", c.first, first.Shape, c.second, second.Shape)
			continue
		}
		sum := 0.0
		for i, v := range first.Pix {
			sum += math.Abs(float64(v) - float64(second.Pix[i]))
		}
		if mean := sum / float64(len(first.Pix)); mean > c.levels {
			t.Errorf("%s and %s differ by %.3f levels on average, want at most %v", c.first, c.second, mean, c.levels)
		}
	}
}
