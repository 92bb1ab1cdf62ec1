package rank_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/chain/rank"
)

func isNaN(v float32) bool { return math.IsNaN(float64(v)) }

func same(a, b float32) bool { return a == b || isNaN(a) && isNaN(b) }

// byDefinition sorts the window around sample i.
func byDefinition(src []float32, width, height, i int, w rank.Window, rule border.Rule) float32 {
	var window []float32
	wide, tall, deep := w.Extent()
	for k := range wide * tall * deep {
		dx, dy, dz := k%wide-wide/2, k/wide%tall-tall/2, k/wide/tall-deep/2
		x, y, z := rule.Index(i%width+dx, width), rule.Index(i/width%height+dy, height), rule.Index(i/width/height+dz, len(src)/width/height)
		switch {
		case w.IsRound() && dx*dx+dy*dy+dz*dz > w.Size/2*(w.Size/2):
		case x|y|z < 0:
			window = append(window, 0)
		default:
			window = append(window, src[(z*height+y)*width+x])
		}
	}
	slices.SortFunc(window, func(a, b float32) int { return cmp.Compare(-b, -a) }) // NaN last
	return window[[...]int{rank.Median: len(window) / 2, rank.Erode: 0, rank.Dilate: len(window) - 1}[w.Op]]
}

func TestOtherFootprintsAgainstTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, w := range []rank.Window{
		{Op: rank.Median, Size: 3, Footprint: rank.Cube}, {Op: rank.Median, Size: 7, Footprint: rank.Cube}, {Op: rank.Median, Size: rank.MaxCubeMedian, Footprint: rank.Cube},
		{Op: rank.Erode, Size: 1, Footprint: rank.Disc}, {Op: rank.Erode, Size: 3, Footprint: rank.Disc}, {Op: rank.Dilate, Size: 11, Footprint: rank.Disc}, {Op: rank.Erode, Size: 71, Footprint: rank.Disc},
		{Op: rank.Dilate, Size: 3, Footprint: rank.Ball}, {Op: rank.Erode, Size: 11, Footprint: rank.Ball}, {Op: rank.Dilate, Size: 61, Footprint: rank.Square}, {Op: rank.Erode, Size: 61, Footprint: rank.Column},
	} {
		for _, shape := range [][3]int{{1, 1, 1}, {3, 2, 4}, {23, 21, 22}, {150, 145, 1}} {
			if w.Size == rank.MaxCubeMedian && shape[0] > 100 {
				continue
			}
			for rule := border.Clamp; rule <= border.Zero; rule++ {
				src := make([]float32, shape[0]*shape[1]*shape[2])
				for i := range src {
					src[i] = random.Float32() + float32(w.Op%2*2-1) // so that a border of zeros shows
				}
				dst := make([]float32, len(src))
				if err := rank.Filter(t.Context(), dst, src, 0, shape[0], shape[1], w, rule); err != nil {
					t.Fatal(err)
				}
				for range 24 {
					i := random.IntN(len(src))
					if want := byDefinition(src, shape[0], shape[1], i, w, rule); dst[i] != want {
						t.Fatalf("%v, %v, on %v: sample %d is %v, want %v", w, rule, shape, i, dst[i], want)
					}
				}
			}
		}
	}
}

func TestFilterAgainstTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	odd := []uint32{0x7fc00000, 0xffc00000, 0xff800001, 0xffffffff, 0x7f800000, 0xff800000, 1, 0x80000001, 0, 0x80000000}
	fills := []func() float32{
		func() float32 { return float32(random.NormFloat64()) },
		func() float32 { return float32(random.IntN(3)) },
		func() float32 { return math.Float32frombits(odd[random.IntN(len(odd))]) },
	}
	trial := 0
	for _, size := range []int{1, 3, 5, 7, 15, 51} {
		for _, shape := range [][2]int{{1, 1}, {2, 3}, {1, 40}, {13, 1}, {96, 5}, {97, 98}, {7, 193}} {
			for op := rank.Median; op <= rank.Dilate; op++ {
				for rule := border.Clamp; rule <= border.Zero; rule++ {
					width, height := shape[0], shape[1]
					src, dst := make([]float32, width*height), slices.Repeat([]float32{12345}, width*height)
					trial++
					for i := range src {
						src[i] = fills[trial/2%len(fills)]()
					}
					if err := rank.Filter(t.Context(), dst, src, 0, width, height, rank.Window{Op: op, Size: size}, rule); err != nil {
						t.Fatal(err)
					}
					if slices.Contains(dst, 12345) {
						t.Fatalf("%v:%d on %v: a result is missing", op, size, shape)
					}
					// Sorting every large window would take minutes. Count back from the last.
					for i := len(src) - 1; i >= 0; i -= 1 + random.IntN(1+len(src)*size*size/30_000) {
						if want := byDefinition(src, width, height, i, rank.Window{Op: op, Size: size}, rule); !same(dst[i], want) {
							t.Fatalf("%v:%d, %v, on %v: (%d, %d) is %v, want %v", op, size, rule, shape, i%width, i/width, dst[i], want)
						}
					}
				}
			}
		}
	}
}

func TestFilterOnKnownValues(t *testing.T) {
	nan, inf := math.Float32frombits(0xffc00000), float32(math.Inf(1))
	src := []float32{5, nan, 1, inf, -2}
	for op, want := range map[rank.Op][]float32{
		rank.Median: {5, 5, inf, 1, -2},
		rank.Erode:  {5, 1, 1, -2, -2},
		rank.Dilate: {nan, nan, nan, inf, inf},
	} {
		got := make([]float32, len(src))
		if err := rank.Filter(t.Context(), got, src, 0, len(src), 1, rank.Window{Op: op, Size: 3}, border.Clamp); err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(got, want, same) {
			t.Errorf("%v: got %v, want %v", op, got, want)
		}
	}
}

func TestFilterRefuses(t *testing.T) {
	dst, src := make([]float32, 6), make([]float32, 6)
	for want, err := range map[string]error{
		"the size is 4":  rank.Filter(t.Context(), dst, src, 0, 3, 2, rank.Window{Op: rank.Median, Size: 4}, border.Clamp),
		"from 1 to 301":  rank.Filter(t.Context(), dst, src, 0, 3, 2, rank.Window{Op: rank.Erode, Size: 303}, border.Clamp),
		"unknown rank":   rank.Filter(t.Context(), dst, src, 0, 3, 2, rank.Window{Op: 7, Size: 3}, border.Clamp),
		"unknown border": rank.Filter(t.Context(), dst, src, 0, 3, 2, rank.Window{Op: rank.Median, Size: 3}, 9),
		"do not fit 4×2": rank.Filter(t.Context(), dst, src, 0, 4, 2, rank.Window{Op: rank.Median, Size: 3}, border.Clamp),
		"do not fit 0×2": rank.Filter(t.Context(), dst, src, 0, 0, 2, rank.Window{Op: rank.Median, Size: 3}, border.Clamp),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := rank.Filter(ctx, dst, src, 0, 3, 2, rank.Window{Op: rank.Median, Size: 3}, border.Clamp); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
}
