package units_test

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/chain/units"
)

func row[T imageops.Sample](t *testing.T, channels int, samples ...T) *imageops.Image {
	t.Helper()
	img, err := imageops.FromSamples(samples, len(samples)/channels, 1, channels)
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestASurveyLeavesOutWhatIsNoSample(t *testing.T) {
	img := row[float32](t, 2, -9999.9, 70, 0, 70, 2.5, 70, float32(math.NaN()), 70, -12, 70, float32(math.Inf(1)), 70)
	img.NoData = imageops.NoDataValue(-9999.9)
	if got, want := units.Of(img), (units.Survey{Count: 3, Low: -12, High: 2.5, Faintest: 2.5, Large: 1, Broken: 1, Zeros: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if img.NoAlpha = true; units.Of(img).High != 70 {
		t.Error("a second channel that is not alpha was left out")
	}
}

func TestWhatFloatsMean(t *testing.T) {
	for want, samples := range map[imageops.Units][]float32{imageops.Fraction: {0, 1, -8}, imageops.Counts: {0, 100, -9}, 0: {0, 1, 100}} {
		if got := units.Of(row(t, 1, samples...)).Units(); got != want {
			t.Errorf("%v are taken for %v, want %v", samples, got, want)
		}
	}
}

func TestDepthsThatHoldValues(t *testing.T) {
	s := units.Of(row(t, 1, append(slices.Repeat([]int32{7}, 200000), 40000)...))
	if s.Fits(imageops.Uint8) || s.Fits(imageops.Int16) || !s.Fits(imageops.Uint16) || s.Low != 7 {
		t.Errorf("the survey is %+v", s)
	}
	if !units.Of(row[uint8](t, 1, 0, 255, 255)).IsFlat() || units.Of(row[uint8](t, 1, 0, 0, 0, 9, 255)).IsFlat() {
		t.Error("saturation is misjudged")
	}
}
