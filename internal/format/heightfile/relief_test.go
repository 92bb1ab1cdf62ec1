package heightfile

import (
	"testing"

	"github.com/clkit-go/clkit/imageops"
)

func draw(t *testing.T, heights []float32, width int) *imageops.Image {
	t.Helper()
	img, err := DrawRelief(t.Context(), heights, nil, width, ReliefStyle{Low: 0, High: 1, Span: 8, Hurst: 1})
	if err != nil {
		t.Fatal(err)
	}
	return img
}

func TestColoursAndLight(t *testing.T) {
	if sea := draw(t, []float32{-5}, 1).Pix; sea[2] <= sea[1] || sea[1] <= sea[0] {
		t.Errorf("the sea is %v, which is not blue", sea)
	}
	if snow := draw(t, []float32{5}, 1).Pix; min(snow[0], snow[1], snow[2]) < 240 {
		t.Errorf("the snow is %v, which is not white", snow)
	}
	ridge := draw(t, []float32{0.4, 0.5, 0.6, 0.5, 0.4}, 5).Pix
	if west, east := ridge[1*3+1], ridge[3*3+1]; west < east+30 {
		t.Errorf("a ridge's green is %d towards the sun and %d away from it", west, east)
	}
}

func TestLargeMapsAreThinned(t *testing.T) {
	for width, want := range map[int]int{MaxReliefSide: MaxReliefSide, MaxReliefSide + 1: 1025, 8193: MaxReliefSide} {
		if got := draw(t, make([]float32, 2*width), width).Width; got != want {
			t.Errorf("a map %d wide gives a picture %d wide, want %d", width, got, want)
		}
	}
}
