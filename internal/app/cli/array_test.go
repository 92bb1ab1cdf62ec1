package cli

import (
	"bytes"
	"context"
	"image"
	"image/gif"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/format/arrayfile"
	"github.com/clkit-go/clkit/internal/testing/cltest"
)

func TestADeviceWithoutFloat64(t *testing.T) {
	for _, c := range []struct {
		job           arrayJob
		as            arrayfile.Type
		usable, fails bool
	}{
		{as: arrayfile.Float64},
		{as: arrayfile.Float64, job: arrayJob{deviceNamed: true}, fails: true},
		{as: arrayfile.Float64, job: arrayJob{arrayCommand: arrayCommand{elements: anyType}}, usable: true},
		{as: arrayfile.Float32, usable: true},
	} {
		con := &console{stderr: io.Discard}
		usable, err := con.canCompute(&c.job, cl.Info{Name: "Small"}, c.as)
		if warned := len(con.warnings) > 0; usable != c.usable || (err != nil) != c.fails || warned != (!c.usable && !c.fails) {
			t.Errorf("%+v: got %v, %v and warnings %q", c, usable, err, con.warnings)
		}
	}
}

func TestVerifyCatchesAWrongKernel(t *testing.T) {
	o := operation[int32, int32]{
		job: &arrayJob{verify: true}, shape: []int{2},
		goForm: func(_ context.Context, dst []int32) error { dst[0], dst[1] = 7, 8; return nil },
		kernel: func(ctx context.Context, q *cl.Queue, dst *cl.Buffer[int32], _ []*cl.Buffer[int32]) (*cl.Event, error) {
			return nil, dst.Write(ctx, q, []int32{7, 7})
		},
	}
	if _, err := o.run(t.Context(), device{cl: cltest.Device(t)}); err == nil || !strings.Contains(err.Error(), "element 1 is 7") {
		t.Errorf("got %v", err)
	}
}

func TestHeatIsAnimatedOnOneScale(t *testing.T) {
	const steps, alpha = 77, 0.01
	var file bytes.Buffer
	args := strings.Fields("heat - - --format gif --steps 77 --alpha 0.01 --device host")
	if status := Main(args, strings.NewReader("0;1\n"), &file, io.Discard); status != exitOK {
		t.Fatalf("status %d", status)
	}
	movie, err := gif.DecodeAll(&file)
	if err != nil || len(movie.Image) != heatFrames+1 {
		t.Fatalf("got %v, or not %d frames", err, heatFrames+1)
	}
	// Two cells meet in the middle, and each step takes 2 alpha off their difference.
	for frame, difference := range map[int]float64{0: 1, heatFrames: math.Pow(1-2*alpha, steps)} {
		want := uint8(math.Round((1 + difference) / 2 * (heatLevels - 1)))
		if got := movie.Image[frame].ColorIndexAt(1, stripHeight-1); got != want {
			t.Errorf("frame %d: the warm cell has level %d, want %d", frame, got, want)
		}
	}
}

func TestPaintTakesAnyValue(t *testing.T) {
	values := []float64{-math.MaxFloat64, math.MaxFloat64, 0, math.Inf(-1), math.Inf(1), math.NaN()}
	img := paint(values, image.Rect(0, 0, 3, 2), finiteSpan(values))
	if want := []uint8{0, 254, 127, 0, 254, 255}; !bytes.Equal(img.Pix, want) {
		t.Errorf("got levels %v, want %v", img.Pix, want)
	}
}
