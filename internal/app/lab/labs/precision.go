package labs

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"

	"github.com/x448/float16"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
)

var precisionLab = lab.Lab{
	Name: "precision", Title: "Precision",
	Summary: "half, float, double and fast math: speed and error",
	Files:   []string{"precision_store.cl", "precision_series.cl", "precision_wave.cl"},
	Experiments: []lab.Experiment{
		{Name: "storage", Title: "When memory sets the pace", Run: precisionStorage},
		{Name: "arithmetic", Title: "When arithmetic sets the pace", Run: precisionArithmetic},
		{Name: "fast", Title: "Fast math", Run: precisionFast},
		{Name: "range", Title: "Fast math far from zero", Run: precisionRange},
	},
	Starter: &lab.Starter{
		Kernel: "sawtooth", Group: lab.Size{usualGroup}, Items: "n",
		Contract: fmt.Sprintf("For every i below n, dst[i] is the sum of sin(k * src[i]) / k for k from 1 to terms, to within %g. "+
			"src[i] is from 0 to 8, and terms is at most %d.", sawtoothTolerance, sawtoothTerms),
	},
}

var relativeError = lab.Column{Name: "largest relative error"}

// numberFormat is a floating-point type of OpenCL's, which Go holds in a T.
type numberFormat[T cl.Element] struct {
	name    string
	bytes   int
	epsilon float64 // the gap between 1 and the next number
	round   func(float64) T
	value   func(T) float64
}

var (
	halfFormat = numberFormat[uint16]{
		"half", 2, 0x1p-10,
		func(x float64) uint16 { return float16.Fromfloat32(float32(x)).Bits() },
		func(x uint16) float64 { return float64(float16.Frombits(x).Float32()) },
	}
	floatFormat = numberFormat[float32]{
		"float", 4, 0x1p-23,
		func(x float64) float32 { return float32(x) },
		func(x float32) float64 { return float64(x) },
	}
	doubleFormat = numberFormat[float64]{
		"double", 8, 0x1p-52,
		func(x float64) float64 { return x },
		func(x float64) float64 { return x },
	}
)

func precisionStorage(s *lab.Session) {
	n := s.Fit(lab.Pick(s, 1024, 1<<19, 1<<23, 1<<25), 16)
	half := precisionScale(s, halfFormat, n, "")
	float := precisionScale(s, floatFormat, n, "")
	double := precisionScale(s, doubleFormat, n, lacking("float64", s.Info.Float64))
	precisionReport(s, half, float, double, "it moves half the bytes", "it moves half the bytes")
}

func precisionScale[T cl.Element](s *lab.Session, format numberFormat[T], n int, lacks string) *lab.Row {
	const factor = 0.75 // as in precision_store.cl
	exact := func(i int) float64 { return 1 + float64(noiseAt(i))/(1<<32+1) }
	p := s.Problem(lab.Work{Bytes: 2 * format.bytes * n})
	defer p.Close()
	src := lab.Input(p, generate(s, n, func(i int) T { return format.round(exact(i)) }))
	dst := lab.Output(p, "dst", generate(s, n, func(i int) T { return format.round(factor * format.value(src.Values[i])) }))
	row := p.Measure(lab.Variant{
		Name: format.name, Kernel: "scale_" + format.name, Lacks: lacks,
		Items: lab.Size{n / 4}, Group: groupOf(s, "scale_float"), Args: lab.Args{dst, src},
	})
	row.Set(relativeError, largestOf(s, n, func(i int) float64 {
		// FMA does not round the product, so it can see a double's error too.
		return math.Abs(math.FMA(factor, exact(i), -format.value(dst.Values[i]))) / (factor * exact(i))
	}))
	return row
}

func precisionReport(s *lab.Session, half, float, double *lab.Row, halfGain, floatGain string) {
	s.Bars("Time for the same count of numbers", lab.Time)
	s.Bars("Largest relative error", relativeError)
	s.Expect(half, float, halfGain)
	s.Expect(float, double, floatGain)
	var digits []string
	for _, row := range []*lab.Row{half, float, double} {
		if worst := row.Get(relativeError); worst > 0 {
			digits = append(digits, fmt.Sprintf("%.1f in %s", -math.Log10(worst), row.Variant))
		}
	}
	if len(digits) > 0 {
		s.Conclude("Decimal digits that are right in the worst result: %s.", strings.Join(digits, ", "))
	}
}

// geometricSum is 1 + x + x² + … to twice a float64's precision, as high + low.
type geometricSum struct{ x, high, low float64 }

// geometricSums has values of x from 1/2 to 31/32 that even a half holds exactly,
// so that every error is the arithmetic's.
func geometricSums(s *lab.Session, terms int) []geometricSum {
	return generate(s, 241, func(i int) geometricSum {
		x := float64(256+i) / 512
		factor, one, sum := big.NewFloat(x), big.NewFloat(1), new(big.Float).SetPrec(128)
		for range terms {
			sum.Add(sum.Mul(sum, factor), one)
		}
		high, _ := sum.Float64()
		low, _ := sum.Sub(sum, big.NewFloat(high)).Float64()
		return geometricSum{x, high, low}
	})
}

func precisionArithmetic(s *lab.Session) {
	terms := lab.Pick(s, 20, 1024, 1024, 1024)
	sums := geometricSums(s, terms)
	halves := precisionHalfProgram(s)
	half := precisionSeries(s, halfFormat, sums, terms, lab.Variant{Program: halves, Lacks: lacking("arithmetic with half", halves != nil)})
	float := precisionSeries(s, floatFormat, sums, terms, lab.Variant{})
	double := precisionSeries(s, doubleFormat, sums, terms, lab.Variant{Lacks: lacking("float64", s.Info.Float64)})
	precisionReport(s, half, float, double, "one instruction works on two halves", "a GPU has fewer units for doubles than for floats")
}

// precisionHalfProgram returns nil where half is only a format for storage. Devices
// that take PTX do not list the extension, but their compiler may have the type.
func precisionHalfProgram(s *lab.Session) *cl.Program {
	const file = "precision_series.cl"
	listed := s.Info.HasExtension("cl_khr_fp16")
	if !listed && s.Device.InlinePTX(s.Ctx) == 0 {
		return nil
	}
	source := string(lab.Must(sources.ReadFile(file)))
	program, err := s.Device.Build(s.Ctx, source, cl.WithFileName(file), lab.Define("HALF_ARITHMETIC", 1), cl.WithFlags("-w"))
	if refusal := new(*cl.BuildError); !listed && errors.As(err, refusal) {
		reason, _, _ := strings.Cut(strings.TrimSpace((*refusal).Log), "\n")
		s.Note("The compiler refused arithmetic with half: %s", reason)
		return nil
	}
	return lab.Must(program, err)
}

// precisionSeries measures one type's kernel. v says what is special about it.
func precisionSeries[T cl.Element](s *lab.Session, format numberFormat[T], sums []geometricSum, terms int, v lab.Variant) *lab.Row {
	n := lab.Pick(s, 512, 1<<12, 1<<15, 1<<21)
	p := s.Problem(lab.Work{Flops: 2 * (terms - 1) * n, NoCeiling: format.name != floatFormat.name})
	defer p.Close()
	src := lab.Input(p, generate(s, n, func(i int) T { return format.round(sums[i%len(sums)].x) }))
	dst := lab.Output(p, "dst", make([]T, n))
	errorAt := func(i int) float64 {
		sum := sums[i%len(sums)]
		return math.Abs(format.value(dst.Values[i])-sum.high-sum.low) / sum.high
	}
	dst.Check = func(got []T) error {
		for i := range got {
			// A step rounds twice, in any direction, and shrinks the error so far by the factor x.
			sum := sums[i%len(sums)]
			if bound := 2 * format.epsilon / (1 - sum.x - 3*format.epsilon); !(errorAt(i) <= bound) {
				return fmt.Errorf("dst[%d] is %v, and should be %v to within a share of %.2g", i, format.value(got[i]), sum.high, bound)
			}
		}
		return nil
	}
	v.Name, v.Kernel, v.Args = format.name, "series_"+format.name, lab.Args{dst, src, terms}
	v.Items, v.Group = lab.Size{n / 2}, groupOf(s, "series_float")
	row := p.Measure(v)
	row.Set(relativeError, largestOf(s, n, errorAt))
	return row
}
