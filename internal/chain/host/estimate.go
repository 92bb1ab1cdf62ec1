package host

import (
	"math"
	"slices"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/chain/graph"
)

const (
	// tolerance is how far two results may be apart, relative to the largest
	// magnitude on the way to them.
	tolerance = 1e-5
	// largeGain is how much float32's rounding may be magnified before it can
	// reach the tolerance, or a 16-bit level.
	largeGain = 48
	// faintWeight is the sum of weights below which, if some have cancelled, a
	// weighted mean counts as a division by almost 0.
	faintWeight = 0.5
)

// estimate is a plane of the Go form, with what another form may make of it.
type estimate struct {
	value graph.Field
	// low and high bound each sample. They are the value itself until a stage
	// that magnifies rounding is met: from there on they hold what an input off
	// by the tolerance would give.
	low, high graph.Field
	widened   bool
	// gain is how much rounding has been magnified since it arose or was last
	// allowed for. It is 0 while every form gives the same bits.
	gain float64
	// magnitude is the largest finite one in this plane and those before it.
	magnitude float64
	// cancelled says that weights of both signs went into the plane.
	cancelled bool
}

func estimateOf(f graph.Field) estimate {
	e := estimate{value: f, low: f, high: f}
	for _, v := range f.Pix {
		if size := math.Abs(float64(v)); size > e.magnitude && dtype.IsFinite(v) {
			e.magnitude = size
		}
	}
	return e
}

// estimate applies op to planes and to their bounds.
func (m *machine) estimate(op *graph.Op, in ...estimate) (estimate, error) {
	value, err := m.apply(op, pick(in, func(int) side { return middle })...)
	if err != nil {
		return estimate{}, err
	}
	out, rounding := estimateOf(value), op.Rounding
	gain := max(rounding.Gain, 1)
	if rounding.Averages && in[1].cancelled {
		isFaint := func(i int) bool { return in[1].value.Pix[i] < faintWeight }
		in, gain = []estimate{in[0].widen(isFaint), in[1].widen(isFaint)}, 1/faintWeight
	}
	for _, e := range in {
		out.magnitude = max(out.magnitude, e.magnitude)
		out.cancelled = out.cancelled || e.cancelled
		if rounding.Cancels {
			out.magnitude, out.cancelled, out.gain = max(out.magnitude, e.magnitude*gain), true, max(out.gain, gain)
		}
		if e.gain > 0 {
			out.gain = max(out.gain, e.gain*gain)
		}
	}
	if out.gain > largeGain {
		in, out.gain = slices.Clone(in), 1
		for i, e := range in {
			if e.gain > 0 || rounding.Cancels {
				in[i] = e.widen(func(int) bool { return true })
			}
		}
	}
	if !rounding.Exact {
		out.gain = max(out.gain, 1)
	}
	if !slices.ContainsFunc(in, func(e estimate) bool { return e.widened }) {
		return out, nil
	}
	out.low, out.high, out.widened = clone(value), clone(value), true
	if rounding.Spread != nil {
		return out, m.spread(rounding.Spread, in[0], out)
	}
	return out, m.tryCorners(op, in, out)
}

func clone(f graph.Field) graph.Field {
	f.Pix = slices.Clone(f.Pix)
	return f
}

// widen returns e with its bounds moved apart by the tolerance, at the chosen samples.
func (e estimate) widen(chosen func(i int) bool) estimate {
	e.low, e.high, e.widened = clone(e.low), clone(e.high), true
	margin := float32(tolerance * e.magnitude)
	for i := range e.value.Pix {
		if chosen(i) {
			e.low.Pix[i] -= margin
			e.high.Pix[i] += margin
		}
	}
	return e
}

// include widens sample i to hold v. An undefined result allows anything.
func (e estimate) include(i int, v float32) {
	switch {
	case math.IsNaN(float64(v)) != math.IsNaN(float64(e.value.Pix[i])):
		e.allowAll(i)
	case v < e.low.Pix[i]:
		e.low.Pix[i] = v
	case v > e.high.Pix[i]:
		e.high.Pix[i] = v
	}
}

func (e estimate) allowAll(i int) {
	e.low.Pix[i], e.high.Pix[i] = float32(math.Inf(-1)), float32(math.Inf(1))
}

type side int

const (
	low side = iota
	high
	middle
)

func pick(in []estimate, sideOf func(input int) side) []graph.Field {
	fields := make([]graph.Field, len(in))
	for i, e := range in {
		fields[i] = [...]graph.Field{e.low, e.high, e.value}[sideOf(i)]
	}
	return fields
}

// tryCorners bounds an op that is monotonic in each input, by running it with
// each input at either of its bounds.
func (m *machine) tryCorners(op *graph.Op, in []estimate, out estimate) error {
	for corner := range 1 << len(in) {
		result, err := m.apply(op, pick(in, func(i int) side { return side(corner >> i & 1) })...)
		if err != nil {
			return err
		}
		for i, v := range result.Pix {
			out.include(i, v)
		}
		m.release(result)
	}
	if op.Rounding.Pole == nil {
		return nil
	}
	lows, highs := make([]float32, len(in)), make([]float32, len(in))
	for i := range out.value.Pix {
		for k, e := range in {
			at := i % len(e.value.Pix) // a measured level is one sample
			lows[k], highs[k] = e.low.Pix[at], e.high.Pix[at]
		}
		if op.Rounding.Pole(lows, highs) {
			out.allowAll(i)
		}
	}
	return nil
}

// spread bounds an op that is not monotonic, by the most that the input's
// distance from its bounds can add up to.
func (m *machine) spread(spread *graph.Op, in, out estimate) error {
	distance := clone(in.value)
	for i, v := range in.value.Pix {
		distance.Pix[i] = 0
		if in.low.Pix[i] < in.high.Pix[i] {
			distance.Pix[i] = max(v-in.low.Pix[i], in.high.Pix[i]-v)
		}
	}
	margins, err := m.apply(spread, distance)
	if err != nil {
		return err
	}
	for i, margin := range margins.Pix {
		if dtype.IsFinite(margin) {
			out.low.Pix[i] -= margin
			out.high.Pix[i] += margin
		} else {
			out.allowAll(i)
		}
	}
	return nil
}
