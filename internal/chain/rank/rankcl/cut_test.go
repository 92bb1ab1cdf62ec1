package rankcl

import (
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/cltest"
)

// Each method once, in a program that the other tests compile too.
func TestLongFiltersAreCut(t *testing.T) {
	dev := cltest.Cutting(t, 50)
	for _, text := range []string{
		"gpu median:3:8:4:zero", "gpu median:15:16:1:zero", "gpu median:51:8:1:zero local=32768", "gpu median:17:i32:1:zero",
		"cpu median:3:8:3", "cpu median:17:i16:1:zero",
	} {
		if strings.HasPrefix(text, "gpu") || cltest.TakesCPUForms(dev) {
			t.Run(text, func(t *testing.T) {
				k := kernelFor(t, dev, text)
				cltest.CheckCuts(t, func(scale int) { checkSizes(t, k, [][2]int{{150, 101 * scale}}) })
			})
		}
	}
}
