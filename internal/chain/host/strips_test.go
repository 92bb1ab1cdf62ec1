package host

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/build"
	"github.com/clkit-go/clkit/internal/chain/graph"
	"github.com/clkit-go/clkit/internal/testing/chaintest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setUp returns a chain's graph for an image of noise, that image, and one for the result.
func setUp(t *testing.T, text string, rule border.Rule, width, height, channels int) (root *graph.Node, in, out *imageops.Image) {
	t.Helper()
	shape := imageops.Shape{Width: width, Height: height, Channels: channels, Depth: imageops.Uint8}
	root = chaintest.Graph(t, text, build.Request{Input: shape, Border: rule}).Root
	in, err := imageops.NewImage(shape)
	check(t, err)
	_, _ = rand.NewChaCha8([32]byte{}).Read(in.Pix)
	out, err = imageops.NewImage(imageops.Shape{Width: root.Width, Height: root.Height, Channels: root.Channels, Depth: imageops.Float32})
	check(t, err)
	return root, in, out
}

func TestStripsGiveTheBitsOfWholePlanes(t *testing.T) {
	for _, chain := range []string{"gain:2", "gauss,sobel,lum", "median:5,sub(box:9,erode),sharpen", "gauss:9"} {
		for rule := border.Clamp; rule <= border.Zero; rule++ {
			root, in, want := setUp(t, chain, rule, 19, 43, 4)
			check(t, Run(t.Context(), root, want, in))
			for _, rows := range []int{1, 7, 42} {
				_, _, got := setUp(t, chain, rule, 19, 43, 4)
				p := lower(root, in)
				s, suit := stripsFor(p, got.Shape)
				if s.rows = rows; suit {
					t.Fatal("so small an image should be done whole")
				}
				if check(t, s.run(t.Context(), p, got)); !slices.Equal(got.Pix, want.Pix) {
					t.Errorf("%s, border %v: strips of %d rows differ", chain, rule, rows)
				}
			}
		}
	}
}

func TestOnlyLocalStagesTakeStrips(t *testing.T) {
	for chain, want := range map[string]bool{
		"gauss,median": true, "scatter": false, "mul(rotate:180)": false, "resize:scale=1": false, "normalize": false, "equalize": false,
	} {
		root, in, _ := setUp(t, chain, border.Clamp, 8, 8, 1)
		if _, suit := stripsFor(lower(root, in), imageops.Shape{Width: 1 << 16, Height: 1 << 20}); suit != want {
			t.Errorf("%s takes strips: %v", chain, suit)
		}
	}
}

func TestStripsAllocateLessThanAPlane(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	root, in, out := setUp(t, "gauss,sobel", border.Clamp, 512, 8192, 1)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	check(t, Run(t.Context(), root, out, in))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(out.Pix)) {
		t.Errorf("%d bytes were allocated, and a plane has %d", allocated, len(out.Pix))
	}
}

func TestPlanesThatCannotFitAreRefused(t *testing.T) {
	root, in, out := setUp(t, "scatter", border.Clamp, 8, 8, 1)
	if peak := lower(root, in).peakBytes(); peak != 2*8*8*4 {
		t.Errorf("the peak is %d bytes, and should be two planes", peak)
	}
	root.Width, root.Height = 1<<22, 1<<22
	if err := Run(t.Context(), root, out, in); err == nil || !strings.Contains(err.Error(), "too little memory") {
		t.Errorf("got %v", err)
	}
}
