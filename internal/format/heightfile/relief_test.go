package heightfile

import (
	"slices"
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

func TestShadowsAndRivers(t *testing.T) {
	heights, flow := slices.Repeat([]float32{0.5}, 64), make([]float32, 64)
	heights[0], flow[7] = 1, 1000
	img, err := DrawRelief(t.Context(), heights, flow, 8, ReliefStyle{Low: 0, High: 1, Span: 32, Hurst: 1, Shadows: true})
	if err != nil {
		t.Fatal(err)
	}
	if behind, aside := img.Pix[3*(3*8+3)+1], img.Pix[3*(3*8+5)+1]; behind > aside-20 {
		t.Errorf("the green is %d behind a peak, and %d beside its shadow", behind, aside)
	}
	if river := img.Pix[3*7:]; river[2] <= river[1] {
		t.Errorf("the river is %v, which is not blue", river[:3])
	}
}

func TestNormalConventions(t *testing.T) {
	for directX, want := range map[bool][]byte{false: {128, 204, 230, 0, 128, 128}, true: {128, 51, 230, 0, 128, 128}} {
		img, err := DrawNormals(t.Context(), []float32{0, 0.6, 0.8, 0.75, -1, 0, 0, 1e9}, 2, directX)
		if err != nil || !slices.Equal(img.Pix, want) {
			t.Errorf("got %v, %v, want %v", img, err, want)
		}
	}
}
