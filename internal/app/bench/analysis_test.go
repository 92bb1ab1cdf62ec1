package bench

import (
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

func loadAnalysis(t *testing.T, name string) *analysisBenchmark {
	t.Helper()
	config := Config{Width: 500, Height: 400}
	config.fillDefaults()
	b, err := newAnalysisBenchmark(t.Context(), config, Select("analysis/" + name)[0])
	must(t, err)
	return b.(*analysisBenchmark)
}

func TestHardPatternsHaveTheirObjects(t *testing.T) {
	for pattern, want := range map[string]uint32{"spiral": 1, "chequerboard": 500 * 400 / 2, "full": 1, "empty": 0, "pinhole": 1} {
		if got := slices.Max(dtype.Cast[uint32](loadAnalysis(t, "measure/"+pattern).in.Pix)); got != want {
			t.Errorf("%s has %d objects, want %d", pattern, got, want)
		}
	}
}

func TestVolumesFollowTheSizeOfImages(t *testing.T) {
	for _, c := range [][4]int{{8192, 8192, 1024, 256}, {4896, 3264, 512, 64}} {
		config := Config{Width: c[0], Height: c[1]}
		if got := config.analysisShape(Select("analysis/label/volume")[0]); got.Width != c[2] || got.Height != c[2] || got.Slices != c[3] {
			t.Errorf("%d×%d gives %v", c[0], c[1], got)
		}
	}
}

func TestAWrongAnalysisIsNotTimed(t *testing.T) {
	ctx := t.Context()
	for name, at := range map[string]int{"label/blobs": 3, "distance/volume": 3, "split/blobs": 3, "tophat/25": 2*500*400 - 1, "measure/full": 0} {
		b := loadAnalysis(t, name)
		runner := b.Pipeline.OnHost()
		got, err := b.fromHostMemory(ctx, runner)
		must(t, err)
		must(t, b.check(ctx, runner, got))
		if got.table != nil {
			b.intensity = &imageops.Image{Shape: b.intensity.Shape, Pix: slices.Clone(b.intensity.Pix)}
			b.intensity.Pix[at] ^= 1
		} else {
			got.image.Pix[at] ^= 0x41
		}
		if b.check(ctx, runner, got) == nil {
			t.Errorf("%s: a wrong result passed", name)
		}
	}
}
