package labs

import (
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/app/plot"
	"github.com/clkit-go/clkit/kernels"
)

var dotLab = lab.Lab{
	Name:    "dot",
	Title:   "The dot product",
	Summary: "sums on the host, in trees and by atomics; the rounding error of each",
	Files:   []string{"dot.cl"},
	Experiments: []lab.Experiment{
		{Name: "speed", Title: "Who adds the products?", Run: dotSpeed},
		{Name: "rounding", Title: "Rounding error by length", Run: dotRounding},
	},
	Starter: &lab.Starter{
		Kernel: "dot_tree", With: []string{"group_sum"}, Items: "n", Group: lab.Size{dotGroup},
		Contract: "Each work-group g writes sums[g], and those add up to the sum of a[i] * b[i] for i below n. " +
			"The host fetches and adds them, within the time. The products are small whole numbers, so the result " +
			"must be exact. tree has room for 1024 floats.",
	},
}

const (
	dotGroup = 256
	dotTree  = 1024 // leaves room for a student's larger group
)

// The methods.
const (
	dotOnHost       = "products, summed on the host"
	dotByTree       = "a tree in each group"
	dotByStride     = "many products each"
	dotByItemAtomic = "an atomic for each product"
	dotByAtomic     = "an atomic for each group"
	dotOnDevice     = "all on the device"
	dotTuned        = "tuned"
)

// dotProduct is the problem of bringing a · b to the host.
type dotProduct struct {
	*lab.Problem
	s                 *lab.Session
	a, b, sums, total *lab.Array[float32]
	n                 int
	fetched           []float32
	result            float32 // of the method that ran last
}

func newDotProduct(s *lab.Session, a, b []float32) *dotProduct {
	n := len(a)
	p := s.Problem(lab.Work{Bytes: 8 * n, At: lab.At(n)})
	return &dotProduct{
		Problem: p, s: s, n: n, fetched: make([]float32, n),
		a: lab.Input(p, a), b: lab.Input(p, b), sums: lab.Scratch[float32](p, n), total: lab.Scratch[float32](p, 1),
	}
}

// collect fetches the first numbers of an array, and adds them in a plain loop.
func (p *dotProduct) collect(array *lab.Array[float32], count int) (*cl.Event, error) {
	parts := p.fetched[:count]
	err := array.DownloadAt(p.s.Ctx, p.s.Queue, 0, parts)
	var sum float32
	for _, part := range parts {
		sum += part
	}
	p.result = sum
	return nil, err
}

// methods returns the variants, each of which leaves its answer in p.result.
func (p *dotProduct) methods() []lab.Variant {
	s, n, tree := p.s, p.n, lab.Local[float32](dotTree)
	few := min(n, 8*s.Info.ComputeUnits*dotGroup) // work-items that fill the device
	method := func(name, kernel string, items int, steps func(k *lab.Kernel) (*cl.Event, error)) lab.Variant {
		return lab.Variant{Name: name, Kernel: kernel, Items: lab.Size{items}, Group: lab.Size{dotGroup}, Steps: steps}
	}
	byGroups := func(k *lab.Kernel) (*cl.Event, error) {
		lab.Must(k.Launch(p.sums, p.a, p.b, n, tree))
		return p.collect(p.sums, k.Groups())
	}
	atomically := func(args ...any) func(k *lab.Kernel) (*cl.Event, error) {
		return func(k *lab.Kernel) (*cl.Event, error) {
			lab.Must(p.total.Fill(s.Queue, 0))
			lab.Must(k.Launch(args...))
			return p.collect(p.total, 1)
		}
	}
	program := s.Program()
	return []lab.Variant{
		method(dotOnHost, "dot_products", n, func(k *lab.Kernel) (*cl.Event, error) {
			lab.Must(k.Launch(p.sums, p.a, p.b, n))
			return p.collect(p.sums, n)
		}),
		method(dotByTree, "dot_tree", n, byGroups),
		method(dotByStride, "dot_strided", few, byGroups),
		method(dotByItemAtomic, "dot_atomic_items", n, atomically(p.total, p.a, p.b, n)),
		method(dotByAtomic, "dot_atomic_groups", few, atomically(p.total, p.a, p.b, n, tree)),
		method(dotOnDevice, "dot_strided", few, func(k *lab.Kernel) (*cl.Event, error) {
			lab.Must(k.Launch(p.sums, p.a, p.b, n, tree))
			lab.Must(s.Launch(program, "dot_finish", lab.Size{dotGroup}, lab.Size{dotGroup}, p.total, p.sums, k.Groups(), tree))
			return p.collect(p.total, 1)
		}),
		{Name: dotTuned, Library: []string{"kernels/reduce_common.cl", "kernels/reduce.cl"}, Run: func() (*cl.Event, error) {
			lab.Must(kernels.Dot(s.Ctx, s.Queue, p.total.Buffer, p.a.Buffer, p.b.Buffer))
			return p.collect(p.total, 1)
		}},
	}
}

// dotInFloat64 is the reference: its products are exact, and its sum has 29 bits to spare.
func dotInFloat64(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// dotLengths ends at the longest that fits.
func dotLengths(s *lab.Session, factor int) []int {
	longest := s.Fit(lab.Pick(s, 777, 1<<20, 1<<24, 1<<26), 12)
	var lengths []int
	for n := longest; n >= 256; n /= factor {
		lengths = append([]int{n}, lengths...)
	}
	return lengths
}

// dotWholeNumbers returns ±1 and ±3 at random. Their products' sums stay far below
// 2²⁴, so every order of addition is exact, and one lost product shows.
func dotWholeNumbers(s *lab.Session, n int) []float32 {
	values := s.Random(n)
	for i, v := range values {
		values[i] = float32(2*int(4*v) - 3)
	}
	return values
}

func dotSpeed(s *lab.Session) {
	s.Sweep("elements", "")
	lengths := dotLengths(s, lab.Pick(s, 16, 8, 16, 8))
	longest := lengths[len(lengths)-1]
	a, b := dotWholeNumbers(s, longest), dotWholeNumbers(s, longest)
	for _, n := range lengths {
		p := newDotProduct(s, a[:n], b[:n])
		var want float64
		p.Go(func() { want = dotInFloat64(a[:n], b[:n]) })
		for _, v := range p.methods() {
			v.HostClock, v.Check = true, func() error {
				if got := float64(p.result); got != want {
					return fmt.Errorf("the result is %v, and should be %v", got, want)
				}
				return nil
			}
			if v.Name == dotByItemAtomic {
				measureIfQuick(s, p.Problem, n, 2, v) // all may try again after each success
			} else {
				p.Measure(v)
			}
		}
		s.Must(p.Close())
	}

	s.Note("Times are by the host's clock, from the launch until the host has the sum. On short arrays they are all fixed cost.")
	s.Lines("Time by length", lab.Time)
	s.Bars(fmt.Sprintf("Bandwidth at %d elements", longest), lab.Bandwidth, rowsAt(s, longest)...)
	expectAtLargest(s, dotByTree, dotOnHost, "the host fetches and adds one number in 256")
	expectAtLargest(s, dotByStride, dotByTree, "most of its additions need neither local memory nor a barrier")
	expectAtLargest(s, dotByAtomic, dotByItemAtomic, "far fewer work-items compete for the one address")
	expectAtLargest(s, dotOnDevice, dotByAtomic, "no group has to try again")
	s.ConcludeBest(rowsAt(s, longest)...)
}

var dotError = lab.Column{Name: "relative error"}

// dotMostAtomics bounds the method with an atomic for each product, whose time
// grows as the square of the length on a GPU.
const dotMostAtomics = 1 << 12

func dotRounding(s *lab.Session) {
	s.Sweep("elements", "")
	lengths := dotLengths(s, lab.Pick(s, 16, 8, 4, 4))
	longest := lengths[len(lengths)-1]
	a, b := s.Random(longest), s.Random(longest)
	for _, n := range lengths {
		trials, squares := min(longest/n, 8), map[string]float64{}
		var names []string
		for first := 0; first < trials*n; first += n {
			names = dotTrial(s, a[first:][:n], b[first:][:n], squares)
		}
		for _, name := range names {
			row := s.Add(name, lab.At(n))
			row.Set(dotError, math.Sqrt(squares[name]/float64(trials)))
			if name == dotTuned {
				row.Origin = lab.Library
			}
		}
	}
	s.Note("To round the true sum to a float32 can itself cost 6e-8 of it, so differences below that are luck.")
	s.Lines("Error against float64, by length", dotError)
	dotConcludeOnErrors(s)
}

// dotTrial runs each method once, adds the square of its error to its total, and
// returns the names of those that ran.
func dotTrial(s *lab.Session, a, b []float32, squares map[string]float64) (names []string) {
	p, want := newDotProduct(s, a, b), dotInFloat64(a, b)
	defer p.Close()
	for _, v := range p.methods() {
		if v.Name == dotByItemAtomic && p.n > dotMostAtomics {
			leaveOut(s, v.Name, lab.At(p.n), "too many would compete for one address")
			continue
		}
		if !p.Once(v) {
			continue
		}
		// In any order, n positive terms are rounded at most n times on their way into the sum.
		relative := math.Abs(float64(p.result)-want) / want
		if math.IsNaN(relative) || relative > float64(p.n)*0x1p-24 {
			s.Fail("“%s” gives %v for %d elements, which no rounding of %v explains.", v.Name, p.result, p.n, want)
		}
		squares[v.Name] += relative * relative
		names = append(names, v.Name)
	}
	return names
}

func dotConcludeOnErrors(s *lab.Session) {
	for _, method := range []string{dotOnHost, dotByTree, dotOnDevice, dotTuned} {
		rows := s.Rows(method)
		if len(rows) < 2 {
			continue
		}
		first, last := rows[0], rows[len(rows)-1]
		trend := "does not grow tenfold"
		if growth := last.Get(dotError) / first.Get(dotError); growth >= 10 {
			trend = "grows " + plot.Number(growth) + " times"
		}
		s.Conclude("From %s to %s elements the error of “%s” %s. It ends at %s, which leaves about %.0f of float32's 7 digits.",
			plot.Number(first.At.Value), plot.Number(last.At.Value), method, trend, dotError.Format(last.Get(dotError)),
			min(math.Floor(-math.Log10(last.Get(dotError))), 7))
	}
}
