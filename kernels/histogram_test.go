package kernels_test

import (
	"math"
	"slices"
	"sort"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

func histogramWith[T kernels.Number](c passCase, values []T, bins int, low, high float64) []int64 {
	c.Helper()
	if c.host {
		counts := slices.Repeat([]int64{-1}, bins)
		must(c.T, arrays.Histogram(c.ctx, counts, values, low, high))
		return counts
	}
	return passOutput(c, bins, func(counts *cl.Buffer[int64]) (*cl.Event, error) {
		return kernels.Histogram(c.ctx, c.q, counts, passInput(c, values), low, high, c.options...)
	})
}

type histogramSpec struct {
	bins      int
	low, high float64
}

// histogramEdges is numpy.histogram_bin_edges.
func histogramEdges[T kernels.Number](s histogramSpec) []float64 {
	if s.low == s.high {
		s.low, s.high = s.low-0.5, s.high+0.5
	}
	edges := make([]float64, s.bins+1)
	for i := range edges {
		edges[i] = s.low + float64(float64(i)*((s.high-s.low)/float64(s.bins)))
		if (s.high-s.low)/float64(s.bins) == 0 { // numpy.linspace then divides first
			edges[i] = s.low + float64(float64(i)/float64(s.bins)*(s.high-s.low))
		}
	}
	edges[s.bins] = s.high
	if dtype.Of[T]() == dtype.Float32 && max(-s.low, s.high) <= math.MaxFloat32 {
		for i, edge := range edges {
			edges[i] = float64(float32(edge))
		}
	}
	return edges
}

// histogramValues lie on edges, next to them, between them, and anywhere at all.
func histogramValues[T kernels.Number](t *testing.T, n int, edges []float64) []T {
	values := noise[T](t, n) // NaNs among them
	for i, random := range noise[uint32](t, n+1)[:n] {
		k := int(random>>8) % len(edges)
		edge, side := edges[k], int(random%3)-1
		switch {
		case i%4 == 1:
			if dtype.Of[T]().IsFloat() && i%64 == 1 {
				values[i] = T(math.Inf(side))
			}
		case i%4 == 2:
			values[i] = T(edge + (edges[max(k-1, 0)]-edge)*float64(random%251)/251)
		case side == 0 || !dtype.Of[T]().IsFloat():
			values[i] = T(edge) + T(side)
		case dtype.Of[T]() == dtype.Float32:
			values[i] = T(math.Nextafter32(float32(edge), float32(math.Inf(side))))
		default:
			values[i] = T(math.Nextafter(edge, math.Inf(side)))
		}
	}
	return values
}

// histogramExpect compares with a search of the edges.
func histogramExpect[T kernels.Number](c passCase, values []T, s histogramSpec) {
	c.Helper()
	edges, want := histogramEdges[T](s), make([]int64, s.bins)
	for _, value := range values {
		if x := float64(value); x >= edges[0] && x <= edges[s.bins] {
			want[sort.Search(s.bins, func(i int) bool { return edges[i] > x })-1]++
		}
	}
	if err := arrays.Equal(histogramWith(c, values, s.bins, s.low, s.high), want); err != nil {
		c.Errorf("%d %T in %+v: %v", len(values), T(0), s, err)
	}
}

func histogramCheck[T kernels.Number](c passCase, n int, specs ...histogramSpec) {
	c.Helper()
	for _, s := range specs {
		if !passLacks[T](c) {
			histogramExpect(c, histogramValues[T](c.T, n, histogramEdges[T](s)), s)
		}
	}
}

var histogramSpecs = []histogramSpec{
	{1, 0, 1}, {256, 0, 256}, {256, -128, 128}, {10, 0.1, 0.7}, {7, 3.5, 250.25}, {1000, -1e-3, 3e9}, {3, 5, 5},
	{8192, -3, 1e4}, {100003, -1, 1}, // past local memory
	{50, 1e8, 1e8 + 16}, {9, 0x1p62, 0x1p62 + 5000}, // edges that round to the same value
	{64, -3e38, 3e38}, {5, -1e300, 1e300}, {11, -0x1p63, 0x1p63}, {4, 0, 1e-33}, // at and past the limits of types
	{4, 0.25, 0.75}, {4, -9e30, -8e30}, // no integer at all
}

func TestHistogramEdges(t *testing.T) {
	eachPassForm(t, cltest.Device(t), passForms, func(c passCase) {
		histogramCheck[float32](c, 20011, histogramSpecs...)
		histogramCheck[uint8](c, 40009, histogramSpecs...)
		if c.host || cltest.Full() {
			histogramCheck[int64](c, 20011, histogramSpecs...)
			histogramCheck[float64](c, 20011, histogramSpecs...)
		}
		if c.host {
			histogramCheck[int32](c, 20011, histogramSpecs...)
			histogramCheck[uint32](c, 20011, histogramSpecs...)
		}
	})
}

func TestHistogramComputedAndListedEdges(t *testing.T) {
	forms := []form{{name: "computed", settings: "schedule=gpu,histogram.compute_edges=1"}}
	if cltest.Full() {
		forms = append(forms, form{name: "listed", settings: "schedule=gpu,histogram.compute_edges=0"})
	}
	eachPassForm(t, cltest.Device(t), forms, func(c passCase) {
		if !cltest.Full() {
			histogramCheck[float32](c, 20011, histogramSpecs[:7]...) // one program serves these
			return
		}
		histogramCheck[float32](c, 20011, histogramSpecs...)
		histogramCheck[uint8](c, 40009, histogramSpecs...)
		histogramCheck[int64](c, 20011, histogramSpecs...)
		histogramCheck[float64](c, 20011, append(slices.Clip(histogramSpecs), histogramSpec{9, 0, 1e-323})...) // a step of 0
	})
}

func TestHistogramLengthsAndConstantData(t *testing.T) {
	eachPassForm(t, cltest.Device(t), passForms, func(c passCase) {
		for _, n := range passLengths {
			histogramCheck[float32](c, n, histogramSpec{256, 0, 1})
		}
		for _, bins := range []int{256, 70000} {
			histogramExpect(c, slices.Repeat([]float32{0.3}, 300007), histogramSpec{bins, 0, 1})
		}
		if cltest.Full() {
			histogramCheck[float32](c, 300007, histogramSpec{arrays.MaxBins, -1, 3})
		}
	})
}

func TestHistogramRefusesBadArguments(t *testing.T) {
	ctx, q := t.Context(), cltest.Device(t).Queue()
	counts, src := cltest.Guarded[int64](t, q, 4), cltest.Guarded[float32](t, q, 9)
	passRefuses(t, "queue is nil")(kernels.Histogram(ctx, nil, counts, src, 0, 1))
	passRefuses(t, "counts is nil")(kernels.Histogram(ctx, q, nil, src, 0, 1))
	passRefuses(t, "0 bins, and must be 1 to 16777216")(kernels.Histogram(ctx, q, cltest.Guarded[int64](t, q, 0), src, 0, 1))
	passRefuses(t, "overlap")(kernels.Histogram(ctx, q, counts, counts, 0, 1))
	passRefuses(t, "ends before it starts")(kernels.Histogram(ctx, q, counts, src, 1, 0))
	passRefuses(t, "not finite")(kernels.Histogram(ctx, q, counts, src, math.NaN(), 1))
	passRefuses(t, "not finite")(kernels.Histogram(ctx, q, counts, src, 0, math.Inf(1)))
	passRefuses(t, "width")(kernels.Histogram(ctx, q, counts, src, -1e308, 1e308))
}
