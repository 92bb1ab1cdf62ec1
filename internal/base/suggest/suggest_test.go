package suggest_test

import (
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/base/suggest"
)

func TestNearest(t *testing.T) {
	names := []string{"gain", "gamma", "gauss", "median", "min", "sobel", "threshold"}
	for word, want := range map[string]string{
		"gaus": "gauss", "GUASS": "gauss", "gama": "gamma", "meidan": "median", "sobbel": "sobel",
		"thresh": "threshold", "treshhold": "threshold", "gaussblur": "gauss",
		"label": "", "mean": "", "grain2": "", "minus": "", "": "", "xyz": "", "transpose": "", "é": "", strings.Repeat("gauss", 100): "",
	} {
		if got := suggest.Nearest(word, names); got != want {
			t.Errorf("%.20q suggests %q, want %q", word, got, want)
		}
	}
}
