package scene

import (
	"image/png"
	"os"
	"testing"

	"github.com/clkit-go/clkit/internal/testing/testenv"
)

func TestSampleFileIsCurrent(t *testing.T) {
	file, err := os.Open(testenv.Path("testdata/sample.png"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	saved, err := png.Decode(file)
	if err != nil {
		t.Fatal(err)
	}
	drawn := Image()
	if saved.Bounds() != drawn.Bounds() {
		t.Fatalf("the file is %v, and the scene %v", saved.Bounds(), drawn.Bounds())
	}
	differing := 0
	for i := range Width * Height {
		if saved.At(i%Width, i/Width) != drawn.At(i%Width, i/Width) {
			differing++
		}
	}
	// A processor with fused multiply-adds may round a few pixels the other way.
	if differing > 50 {
		t.Errorf("%d pixels differ: run go generate ./internal/app/scene", differing)
	}
}
