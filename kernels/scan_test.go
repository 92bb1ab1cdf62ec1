package kernels_test

import (
	"math"
	"slices"
	"testing"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/internal/testing/cltest"
	"github.com/clkit-go/clkit/kernels"
)

func scanWith[T kernels.Number](c passCase, values []T, inPlace bool) []T {
	c.Helper()
	if c.host {
		got := make([]T, len(values))
		if inPlace {
			copy(got, values)
			values = got
		}
		must(c.T, arrays.Scan(c.ctx, got, values))
		return got
	}
	return passOutput(c, len(values), func(dst *cl.Buffer[T]) (*cl.Event, error) {
		if inPlace {
			must(c.T, dst.Write(c.ctx, c.q, values))
			return kernels.Scan(c.ctx, c.q, dst, dst, c.options...)
		}
		return kernels.Scan(c.ctx, c.q, dst, passInput(c, values), c.options...)
	})
}

// scanExpect compares with a plain loop, exactly.
func scanExpect[T kernels.Number](c passCase, values []T) {
	c.Helper()
	want, sum := make([]T, len(values)), T(0)
	for i, x := range values {
		sum += x
		want[i] = sum
	}
	for _, inPlace := range []bool{false, true} {
		if err := arrays.Equal(scanWith(c, values, inPlace), want); err != nil {
			c.Errorf("%d %T, in place %v: %v", len(values), sum, inPlace, err)
		}
	}
}

func scanCheck[T kernels.Number](c passCase, lengths []int) {
	for _, n := range lengths {
		if !passLacks[T](c) {
			scanExpect(c, passValues[T](c.T, n))
		}
	}
}

func TestScanAroundTileEdges(t *testing.T) {
	eachPassForm(t, cltest.Device(t), passForms, func(c passCase) {
		scanCheck[float32](c, passLengths)
		if c.host || c.name == cpuForm.name || cltest.Full() {
			scanCheck[uint8](c, passLengths)
		}
		if c.host || cltest.Full() {
			scanCheck[int64](c, passLengths)
		}
	})
}

func TestScanIsAccurateAndRepeats(t *testing.T) {
	inputs := passFractions(t, 1<<20)
	inputs["three levels of tiles"] = slices.Repeat([]float32{0.1}, 1<<24+9001)
	forms := passForms
	if cltest.Full() {
		forms = append(slices.Clip(forms), form{name: "one sweep", settings: "schedule=gpu,scan.sweep=1"},
			form{name: "two sweeps", settings: "schedule=gpu,scan.sweep=0"})
	}
	for name, values := range inputs {
		eachPassForm(t, cltest.Device(t), forms, func(c passCase) {
			got, want := scanWith(c, values, true), 0.0
			for i, x := range values {
				if want += float64(x); !(math.Abs(float64(got[i])-want) <= 1e-5*want) {
					c.Fatalf("%s: element %d is %v, and should be %v", name, i, got[i], want)
				}
			}
			if name == "random" {
				must(c.T, arrays.Equal(scanWith(c, values, true), got))
			}
		})
	}
}

// Small tiles make a tree of three levels. With no patience, every tile but the first is a leftover.
func TestScanInOneSweep(t *testing.T) {
	dev := cltest.Device(t)
	if dev.InlinePTX(t.Context()) < 70 && !dev.Info().HasExtension("cl_khr_int64_base_atomics") {
		t.Skip("needs 64-bit atomics")
	}
	const sweep, tile = "schedule=gpu,scan.sweep=1,scan.group=8,scan.vectors=2", 8 * 2 * 4
	forms := []form{
		{name: "patient", settings: sweep},
		{name: "hasty", settings: sweep + ",scan.patience=1"},
		{name: "no patience", settings: sweep + ",scan.patience=0"},
	}
	fractions := passFractions(t, 2100*tile+5)["random"]
	var first []float32
	eachPassForm(t, dev, forms, func(c passCase) {
		lengths := []int{tile + 1, 32 * tile, 32*tile + 1, 1024*tile + 1, len(fractions)}
		scanCheck[float32](c, lengths)
		if cltest.Full() {
			scanCheck[uint8](c, lengths)
			scanCheck[int64](c, lengths)
		}
		got := scanWith(c, fractions, true)
		if first == nil {
			first = got
		}
		must(c.T, arrays.Equal(got, first))
	})
}

func TestScanInOneSweepUnderOclgrind(t *testing.T) {
	cltest.Oclgrind(t, func(t *testing.T, dev *cl.Device) {
		const sweep = "schedule=gpu,scan.sweep=1,scan.group=3,scan.vectors=1"
		forms := []form{{name: "patient", settings: sweep}, {name: "no patience", settings: sweep + ",scan.patience=0"}}
		eachPassForm(t, dev, forms, func(c passCase) { scanCheck[float32](c, []int{34*12 + 5}) })
	})
}

func TestScanSpecialValues(t *testing.T) {
	inf := float32(math.Inf(1))
	eachPassForm(t, cltest.Device(t), passForms, func(c passCase) {
		for _, pair := range [][2]float32{{inf, 1}, {-inf, inf}, {1, float32(math.NaN())}} {
			values := passValues[float32](c.T, 140001)
			values[1029], values[70001] = pair[0], pair[1]
			scanExpect(c, values)
		}
	})
}

func TestScanMoreThan2To31Elements(t *testing.T) {
	b := passHuge(t, 1<<31+70001, 0)
	eachPassForm(t, b.Device(), passForms[1:], func(c passCase) {
		_, err := b.Fill(c.q, 3)
		must(c.T, err)
		// Whole tiles of one value add up to 0 in bytes, so each part starts with another.
		got, starts := make([]uint8, 40000), []int{0, 1 << 30, 1<<31 - 20000, b.Len() - 40000}
		for _, start := range starts {
			must(c.T, b.WriteAt(c.ctx, c.q, start, []uint8{4}))
		}
		_, err = kernels.Scan(c.ctx, c.q, b, b)
		must(c.T, err)
		for part, start := range starts {
			must(c.T, b.DownloadAt(c.ctx, c.q, start, got))
			for i, x := range got {
				if want := uint8(3*(start+i+1) + part + 1); x != want {
					c.Fatalf("element %d is %d, and should be %d", start+i, x, want)
				}
			}
		}
	})
}

func TestScanRefusesBadArguments(t *testing.T) {
	ctx, q := t.Context(), cltest.Device(t).Queue()
	whole := cltest.Guarded[int32](t, q, 3072)
	left, err := whole.Slice(0, 2048)
	must(t, err)
	defer left.Close()
	right, err := whole.Slice(1024, 2048)
	must(t, err)
	defer right.Close()
	passRefuses(t, "queue is nil")(kernels.Scan(ctx, nil, left, left))
	passRefuses(t, "src is nil")(kernels.Scan(ctx, q, left, nil))
	passRefuses(t, "dst has 3072 elements, and should have 2048")(kernels.Scan(ctx, q, whole, left))
	passRefuses(t, "overlaps")(kernels.Scan(ctx, q, left, right))
	passRefuses(t, "no local variant")(kernels.Scan(ctx, q, left, left, kernels.WithVariant(kernels.Local)))
}
