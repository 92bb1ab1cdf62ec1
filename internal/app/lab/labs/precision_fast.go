package labs

import (
	"fmt"
	"math"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
)

const (
	sawtoothTerms = 64
	// What OpenCL's bounds come to: 6.5 units in the last place for each term, which
	// is 3.7e-6 in all, and 64 roundings of a sum below 2, which is 3.8e-6.
	sawtoothTolerance = 1e-5
	// Fast math has no bound. This one only tells an inexact sawtooth from something else.
	sawtoothLikeness = 0.05
)

var absoluteError = lab.Column{Name: "largest error"}

// sineForm is a way to build and call the sawtooth.
type sineForm struct {
	name, kernel string
	program      *cl.Program
	bounded      bool // OpenCL promises an accuracy
}

func sineForms(s *lab.Session) []sineForm {
	relaxed := s.Build([]string{"precision_wave.cl"}, cl.WithFlags("-cl-fast-relaxed-math"))
	return []sineForm{
		{"sin", "sawtooth", s.Program(), true},
		{"sin, built for fast math", "sawtooth", relaxed, false},
		{"native_sin", "sawtooth_native", s.Program(), false},
	}
}

// errorWithin returns the largest difference, and an error if it passes the limit or is NaN.
func errorWithin(s *lab.Session, got []float32, exact []float64, limit float64) (worst float64, err error) {
	errorAt := func(i int) float64 { return math.Abs(float64(got[i]) - exact[i]) }
	for i := range got {
		if !(errorAt(i) <= limit) {
			return 0, fmt.Errorf("dst[%d] is %v, and should be %.9g to within %g", i, got[i], exact[i], limit)
		}
	}
	return largestOf(s, len(got), errorAt), nil
}

func precisionFast(s *lab.Session) {
	n, terms := lab.Pick(s, 301, 1<<12, 1<<16, 1<<20), lab.Pick(s, 4, sawtoothTerms, sawtoothTerms, sawtoothTerms)
	p := s.Problem(lab.Work{NoCeiling: true})
	// With 18 bits in x, k×x is exact.
	src := lab.Input(p, generate(s, n, func(i int) float32 { return float32(noiseAt(i)>>14) / (1 << 15) }))
	exact := make([]float64, n)
	p.Go(func() {
		for i, x := range src.Values {
			exact[i] = 0
			for k := 1.0; k <= float64(terms); k++ {
				exact[i] += math.Sin(k*float64(x)) / k
			}
		}
	})
	dst := lab.Output(p, "dst", make([]float32, n))

	var rows []*lab.Row
	for _, form := range sineForms(s) {
		limit := sawtoothLikeness
		if form.bounded {
			limit = sawtoothTolerance
		}
		var found []float64 // a student's kernel is checked first, and its row is added last
		before := len(s.Rows())
		row := p.Measure(lab.Variant{
			Name: form.name, Kernel: form.kernel, Program: form.program, Rough: !form.bounded,
			Items: lab.Size{n}, Group: groupOf(s, form.kernel), Args: lab.Args{dst, src, n, terms},
			Check: func() error {
				worst, err := errorWithin(s, dst.Values, exact, limit)
				found = append(found, worst)
				return err
			},
		})
		if len(found) > 0 {
			s.Rows()[len(s.Rows())-1].Set(absoluteError, found[0])
			s.Rows()[before].Set(absoluteError, found[len(found)-1])
		}
		rows = append(rows, row)
	}

	onDevice := deviceRows(s)
	s.Bars("Time of each form", lab.Time, onDevice...)
	s.Bars("Largest error of each form", absoluteError, onDevice...)
	standard, relaxed, native := rows[0], rows[1], rows[2]
	s.Expect(native, standard, "a GPU has an instruction for a rough sine")
	s.Expect(relaxed, standard, "the flag lets the compiler take the rough functions")
	if standard.OK() && native.OK() {
		s.Conclude("The largest error is %.2g with sin, and %.2g with native_sin.", standard.Get(absoluteError), native.Get(absoluteError))
	}
	s.ConcludeBest()
}

func precisionRange(s *lab.Session) {
	s.Sweep("largest x", "")
	n, forms := lab.Pick(s, 256, 1<<12, 1<<16, 1<<20), sineForms(s)
	for reach := 1.0; reach <= 1e6; reach *= lab.Pick(s, 1e6, 10, 10, 10) {
		p := s.Problem(lab.Work{At: lab.At(reach), NoCeiling: true})
		src := lab.Input(p, generate(s, n, func(i int) float32 { return float32(reach * float64(noiseAt(i)) / (1 << 32)) }))
		exact := generate(s, n, func(i int) float64 { return math.Sin(float64(src.Values[i])) })
		dst := lab.Output(p, "dst", make([]float32, n))
		for _, form := range forms {
			limit, worst := math.Inf(1), 0.0 // any number will do, but not NaN
			if form.bounded {
				limit = 6.5 * floatFormat.epsilon
			}
			group := groupOf(s, form.kernel)
			row := p.Measure(lab.Variant{
				Name: form.name, Rough: !form.bounded,
				// One term is a plain sine. A student's kernel need not cope with this range.
				Run: func() (*cl.Event, error) {
					return s.Launch(form.program, form.kernel, lab.Size{n}, group, dst, src, n, 1)
				},
				Check: func() (err error) {
					worst, err = errorWithin(s, dst.Values, exact, limit)
					return err
				},
			})
			row.Set(absoluteError, worst)
		}
		s.Must(p.Close())
	}
	s.Lines("Largest error of one sine, for x from 0 up to a limit", absoluteError)
	for _, form := range forms {
		rows := s.Rows(form.name)
		if near, far := rows[0], rows[len(rows)-1]; near.OK() && far.OK() {
			s.Conclude("“%s” errs by at most %.2g for x up to %.0f, and by %.2g for x up to %.0f.",
				form.name, near.Get(absoluteError), near.At.Value, far.Get(absoluteError), far.At.Value)
		}
	}
}
