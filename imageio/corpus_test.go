package imageio_test

import (
	"bytes"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/format/codec/codectest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
)

// corpusFiles is how many files the public corpus has at least, besides its notes and licences.
const corpusFiles = 365

// rareKinds lists the valid files that are not read, each with the feature that the error must name.
var rareKinds = map[string]string{
	"gif/dispose_bgnd.gif":                 "animated GIF of 5 frames",
	"gif/iss634.gif":                       "animated GIF of 42 frames",
	"jpeg/sugarshack.mpo":                  "multi-picture",
	"jpeg/testimgari.jpg":                  "arithmetic",
	"jpeg/testorig12.jpg":                  "12-bit",
	"made/apng2.png":                       "animated",
	"npy/ecg.npy":                          "shape [1024]",
	"npy/stable-loc-scale-sample-data.npy": "records",
	"npy/win64python2.npy":                 "shape [2]",
	"webp/iss634.webp":                     "animated WebP of 42 frames",
}

// eachCorpusFile runs check on every file, with all its pages decoded or the error that stopped that.
func eachCorpusFile(t *testing.T, check func(t *testing.T, name, path string, pages []*imageops.Image, err error)) {
	folder := testenv.Corpus(t, ".")
	for name := range rareKinds {
		testenv.Corpus(t, name)
	}
	names, err := fs.Glob(os.DirFS(folder), "*/*")
	codectest.Must(t, err)
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, ".txt") })
	if len(names) < corpusFiles {
		t.Fatalf("the corpus in %s has %d files, want at least %d", folder, len(names), corpusFiles)
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			path := testenv.Corpus(t, name)
			data, err := os.ReadFile(path)
			codectest.Must(t, err)
			pages, err := decodePages(t, data)
			check(t, name, path, pages, err)
		})
	}
}

// decodePages reads a file as from a pipe, into memory that holds noise.
func decodePages(t *testing.T, file []byte) (pages []*imageops.Image, err error) {
	reader, err := imageio.NewReader(bytes.NewBuffer(file))
	if err != nil {
		return nil, err
	}
	for index := range reader.Pages() {
		page, err := reader.Page(index)
		if err != nil {
			return nil, err
		}
		pages = append(pages, codectest.Noise(page.Shape()))
		if err := page.DecodeInto(t.Context(), pages[index]); err != nil {
			return nil, err
		}
	}
	return pages, nil
}

func TestCorpusDecodesOrIsRefusedByName(t *testing.T) {
	eachCorpusFile(t, func(t *testing.T, name, _ string, _ []*imageops.Image, err error) {
		switch {
		case strings.HasPrefix(name, "pngsuite/x"):
			wantError(t, err, imageio.ErrCorrupt)
		case rareKinds[name] != "":
			wantError(t, err, imageio.ErrUnsupported, rareKinds[name])
		case err != nil:
			t.Error(err)
		}
	})
}

func TestCorpusDecodesAsTheReferencesDo(t *testing.T) {
	testenv.Corpus(t, ".")
	references := startReferences(t)
	eachCorpusFile(t, func(t *testing.T, _, path string, pages []*imageops.Image, _ error) {
		for index, img := range pages {
			references.agree(t, path, index, img, 0)
		}
	})
}

// Other programs stored these pictures in more than one way.
func TestCorpusTwinsAgree(t *testing.T) {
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
		first, err := imageio.Load(t.Context(), testenv.Corpus(t, c.first))
		codectest.Must(t, err)
		second, err := imageio.Load(t.Context(), testenv.Corpus(t, c.second))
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
