package faulttest_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/internal/compute/schedule"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/internal/testing/faulttest"
	"github.com/clkit-go/clkit/internal/testing/testenv"
	"github.com/clkit-go/clkit/pipeline"
)

func TestApplesRules(t *testing.T) {
	if os.Getenv("CLKIT_TEST_CHILD") == "" {
		if platform := cltest.Device(t).Info().Platform; platform != "Portable Computing Language" {
			t.Skipf("the stand-in is made of PoCL, not of %s", platform)
		}
		output, err := cltest.Rerun(t, "CLKIT_TEST_CHILD=1", "CLKIT_DEVICE=apple", "CLKIT_LIMITS=", "CLKIT_CACHE_DIR="+t.TempDir())
		if err != nil || !strings.Contains(string(output), "PASS") {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	faulttest.PretendApple(t)
	dev, ctx := cltest.Device(t), t.Context()
	q := dev.Queue()

	t.Run("the main job", func(t *testing.T) {
		ctx := schedule.With(ctx, "fused.interior=0") // which PoCL is slow to compile
		img, err := imageio.Load(ctx, testenv.Path("testdata/sample.png"))
		check(t, err)
		p, err := pipeline.Parse("gauss,sobel,lum")
		check(t, err)
		runner, err := p.On(dev)
		check(t, err)
		defer runner.Close()
		out, err := runner.Apply(ctx, img)
		check(t, err)
		check(t, p.Verify(ctx, img, out))
	})

	t.Run("fills", func(t *testing.T) {
		checkFill(t, q, int8(-3))
		checkFill(t, q, uint16(0x0102))
		checkFill(t, q, -0.1)
	})

	const spin = `kernel void spin(global uint *x) { for (int i = 0; i < TURNS; i++) *x = *x * *x + STEP; }`
	t.Run("a user's flags, and times", func(t *testing.T) {
		_, err := dev.Build(ctx, spin, cl.WithFlags("-DTURNS=1 -DSTEP=1 -g"))
		if _, refused := errors.AsType[*cl.BuildError](err); !refused {
			t.Errorf("the stand-in answered an option that it lacks with %v", err)
		}
		program, err := dev.Build(ctx, spin, cl.WithFlags("  -w   -DTURNS=1000000\t-I. "), cl.WithFlags(""), cl.WithFlags(" -D  STEP=3"))
		check(t, err)
		x, err := cl.Upload(ctx, q, []uint32{1})
		check(t, err)
		// The host's clock bounds the span between two launches from both sides.
		var ends, before, after [2]time.Duration
		start := time.Now()
		for i := range ends {
			time.Sleep(20 * time.Millisecond)
			before[i] = time.Since(start)
			launched, err := program.Launch(q, "spin", cl.Range1D(1), x)
			check(t, err)
			times, err := launched.Times(ctx)
			check(t, err)
			ends[i], after[i] = times.End, time.Since(start)
		}
		if span, least, most := ends[1]-ends[0], before[1]-after[0], after[1]-before[0]; span < least || span > most {
			t.Errorf("the device counted %v, and the host from %v to %v", span, least, most)
		}
	})
}

// checkFill fills a slice of a buffer, which must leave the rest alone.
func checkFill[T cl.Element](t *testing.T, q *cl.Queue, value T) {
	const offset, n = 4096, 300
	got := make([]T, offset+n+1)
	whole, err := cl.Upload(t.Context(), q, got)
	check(t, err)
	part, err := whole.Slice(offset, n)
	check(t, err)
	check(t, errorOf(part.Fill(q, value)))
	check(t, whole.Download(t.Context(), q, got))
	if want := slices.Concat(make([]T, offset), slices.Repeat([]T{value}, n), []T{0}); !slices.Equal(got, want) {
		t.Errorf("filled with the %T %v, the slice begins with %v and ends with %v", value, value, got[offset-1:offset+1], got[offset+n-1:])
	}
}
