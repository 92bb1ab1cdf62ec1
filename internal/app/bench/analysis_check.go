package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"

	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/parallel"
	"github.com/clkit-go/clkit/pipeline"
)

// The Go form would take minutes on a whole volume. So it judges a corner, and the
// whole result is held to what one quick pass over it can tell.

// An imageCheck returns an error if out cannot be the result for a mask.
type imageCheck func(ctx context.Context, mask, out *imageops.Image) error

func cornerSide(img *imageops.Image) int {
	if img.IsVolume() {
		return 64
	}
	return 384
}

// checkWindows compares a corner of the result of a chain of windows with the Go form's.
func checkWindows(ctx context.Context, p *pipeline.Pipeline, reach int, in, out *imageops.Image) error {
	runner, side := p.OnHost(), cornerSide(in)
	defer runner.Close()
	want, err := runner.Apply(ctx, lastCorner(in, side+reach))
	if err != nil {
		return err
	}
	want, got := lastCorner(want, side), lastCorner(out, side)
	if bytes.Equal(want.Pix, got.Pix) || got.Depth == imageops.Float32 && agree(ctx, want, got) {
		return nil
	}
	return errors.New("its last corner differs from the Go form's")
}

// checkOnCorner runs the chain on a corner of the input alone, and compares that with the Go form.
// intensity is nil unless objects are measured.
func checkOnCorner(ctx context.Context, runner *pipeline.Runner, in, intensity *imageops.Image) error {
	side := cornerSide(in)
	in = lastCorner(in, side)
	if intensity == nil {
		out, err := runner.Apply(ctx, in)
		if err != nil {
			return err
		}
		return runner.Verify(ctx, in, out)
	}
	intensity = lastCorner(intensity, side)
	got, labels, err := runner.ObjectsAndLabels(ctx, in, intensity)
	if err != nil {
		return err
	}
	if err := runner.Verify(ctx, in, labels); err != nil {
		return err
	}
	noStages, err := pipeline.New()
	if err != nil {
		return err
	}
	want, err := noStages.OnHost().Objects(ctx, labels, intensity)
	if err == nil && !sameObjects(got, want) {
		err = errors.New("the objects of a corner differ from the Go form's")
	}
	return err
}

func sameObjects(a, b *pipeline.Objects) bool {
	return reflect.DeepEqual(slices.Collect(a.All()), slices.Collect(b.All()))
}

// checkNeighbours asks fits about each pixel i and each j before it that shares a side with it, and about i and itself.
func checkNeighbours(ctx context.Context, s imageops.Shape, fits func(i, j int) bool) error {
	slice := s.Width * s.Height
	return checkInPieces(ctx, s.NumPixels(), func(from, to int) error {
		for i := from; i < to; {
			x, up, back := i%s.Width, min(i%slice/s.Width, 1)*s.Width, min(i/slice, 1)*slice
			for ; x < s.Width && i < to; x, i = x+1, i+1 {
				if !fits(i, i-min(x, 1)) || !fits(i, i-up) || back > 0 && !fits(i, i-back) {
					return fmt.Errorf("pixel %d does not fit the mask or its neighbours", i)
				}
			}
		}
		return nil
	})
}

// checkParts checks that labels cover the mask and no more, and are numbered by their first pixels.
func checkParts(_ context.Context, mask, out *imageops.Image) error {
	var last uint32
	for i, label := range dtype.Cast[uint32](out.Pix) {
		if label > last+1 || (label == 0) != (mask.Pix[i] == 0) {
			return fmt.Errorf("pixel %d has the label %d after %d labels, and is %d in the mask", i, label, last, mask.Pix[i])
		}
		last = max(last, label)
	}
	return nil
}

// checkComponents is [checkParts] for labels that never share a side.
func checkComponents(ctx context.Context, mask, out *imageops.Image) error {
	labels := dtype.Cast[uint32](out.Pix)
	return errors.Join(checkParts(ctx, mask, out), checkNeighbours(ctx, out.Shape, func(i, j int) bool {
		return labels[i] == labels[j] || labels[i] == 0 || labels[j] == 0
	}))
}

// checkDistances checks that they are 0 on the background alone, and change by at most 1 from a pixel to the next.
func checkDistances(ctx context.Context, mask, out *imageops.Image) error {
	d, isFull := dtype.Cast[float32](out.Pix), bytes.IndexByte(mask.Pix, 0) < 0
	return checkNeighbours(ctx, out.Shape, func(i, j int) bool {
		if isFull {
			return math.IsInf(float64(d[i]), 1)
		}
		step, most := d[i]-d[j], 1+1e-6*d[j]
		return (d[i] == 0) == (mask.Pix[i] == 0) && -most <= step && step <= most
	})
}

// checkTotals checks that a table has a row for each of the labels, which have no gaps,
// and that its pixels and its sums add up to theirs.
func checkTotals(ctx context.Context, table *pipeline.Objects, labelImage, intensity *imageops.Image) error {
	labels := dtype.Cast[uint32](labelImage.Pix)
	sample := func(i int) float64 { return float64(dtype.Cast[uint16](intensity.Pix)[i]) }
	if intensity.Depth == imageops.Float32 {
		sample = func(i int) float64 { return float64(dtype.Cast[float32](intensity.Pix)[i]) }
	}
	wantPixels, wantSum, err := addUp(ctx, len(labels), func(i int) (int, float64) {
		if labels[i] == 0 {
			return 0, 0
		}
		return 1, sample(i)
	})
	if err != nil {
		return err
	}
	pixels, sum, err := addUp(ctx, table.Len(), func(i int) (int, float64) {
		object := table.At(i)
		return object.Pixels, object.Intensities[0].Sum
	})
	if count := int(slices.Max(labels)); err == nil && (table.Len() != count || pixels != wantPixels || !(math.Abs(sum-wantSum) <= 1e-12*wantSum)) {
		err = fmt.Errorf("the table has %d objects of %d pixels that sum to %v, and should have %d of %d that sum to %v",
			table.Len(), pixels, sum, count, wantPixels, wantSum)
	}
	return err
}

// addUp adds the counts and the values of n terms, on all cores.
func addUp(ctx context.Context, n int, term func(i int) (int, float64)) (count int, sum float64, err error) {
	var lock sync.Mutex
	err = parallel.For(ctx, n, grain, func(from, to int) {
		partCount, partSum := 0, 0.0
		for i := from; i < to; i++ {
			c, v := term(i)
			partCount, partSum = partCount+c, partSum+v
		}
		lock.Lock()
		defer lock.Unlock()
		count, sum = count+partCount, sum+partSum
	})
	return count, sum, err
}
