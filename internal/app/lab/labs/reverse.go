package labs

import (
	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/internal/array/arrays"
	"github.com/clkit-go/clkit/kernels"
)

var reverseLab = lab.Lab{
	Name:    "reverse",
	Title:   "Reversing chunks",
	Summary: "chunk reversal and pair swap, in global and in local memory",
	Files:   []string{"reverse.cl"},
	Experiments: []lab.Experiment{
		{Name: "chunks", Title: "Turning chunks of 16 round", Run: reverseChunks},
		{Name: "pairs", Title: "Swapping pairs of chunks", Run: reversePairs},
		{Name: "lengths", Title: "By the length of a chunk", Run: reverseLengths},
	},
	Starter: &lab.Starter{
		Kernel: "reverse_global", With: []string{"opposite"}, Items: "n", Group: lab.Size{reverseGroup},
		Contract: "dst is src with each chunk turned round, a short last one within itself. " +
			"chunk is a power of two from 4 to 256. The arrays do not overlap, and each starts at a multiple of 64 bytes.",
	},
}

const (
	reverseGroup = 256
	reverseChunk = 16
)

var reverseLibrary = []string{"kernels/reverse.cl"}

// reversal is the problem of turning chunks round, singly or in pairs.
type reversal struct {
	*lab.Problem
	s        *lab.Session
	dst, src *lab.Array[float32]
	n, chunk int
}

func newReversal(s *lab.Session, values []float32, chunk int, at lab.Parameter, form func(dst []float32) error) reversal {
	p, want := s.Problem(lab.Work{Bytes: 8 * len(values), At: at}), make([]float32, len(values))
	timeGoForm(s, p, func() error { return form(want) })
	return reversal{p, s, lab.Output(p, "dst", want), lab.Input(p, values), len(values), chunk}
}

func newChunkReversal(s *lab.Session, values []float32, chunk int, at lab.Parameter) reversal {
	return newReversal(s, values, chunk, at, func(dst []float32) error { return arrays.Reverse(s.Ctx, dst, values, chunk) })
}

// run measures a kernel whose work-items take so many elements each.
func (p reversal) run(name, kernel string, each int, tile ...any) *lab.Row {
	return p.Measure(lab.Variant{
		Name: name, Kernel: kernel, Items: lab.Size{(p.n + each - 1) / each}, Group: lab.Size{reverseGroup},
		Args: append(lab.Args{p.dst, p.src, p.n, p.chunk}, tile...),
	})
}

func (p reversal) byChunk() *lab.Row   { return p.run("a chunk each", "reverse_by_chunk", p.chunk) }
func (p reversal) byElement() *lab.Row { return p.run("an element each", "reverse_global", 1) }

func (p reversal) tuned() *lab.Row {
	return p.Measure(lab.Variant{Name: "tuned", Library: reverseLibrary, Run: func() (*cl.Event, error) {
		return kernels.Reverse(p.s.Ctx, p.s.Queue, p.dst.Buffer, p.src.Buffer, p.chunk)
	}})
}

// reverseValues ends, in the tiny case, with a chunk that has no partner and a short one.
func reverseValues(s *lab.Session, cpu, gpu int) []float32 {
	return s.Random(s.Fit(lab.Pick(s, 37*reverseChunk+5, 1<<20, cpu, gpu), 8))
}

func reverseChunks(s *lab.Session) {
	p := newChunkReversal(s, reverseValues(s, 1<<23, 1<<26), reverseChunk, lab.Parameter{})
	byChunk, byElement := p.byChunk(), p.byElement()
	local := p.run("local memory", "reverse_local", 1, lab.Local[float32](reverseGroup))
	vectors := p.run("four elements each", "reverse_vectors", 4)
	p.tuned()

	s.Bars("Bandwidth of each kernel", lab.Bandwidth)
	s.Expect(byElement, byChunk, "neighbouring work-items touch neighbouring addresses")
	concludeOnStaging(s, local, byElement)
	s.Expect(vectors, byElement, "each request brings four times the bytes")
	s.ConcludeBest()
}

// concludeOnStaging expects nothing, for local memory helps only a device that
// cannot join descending reads.
func concludeOnStaging(s *lab.Session, local, global *lab.Row) {
	if !local.OK() || !global.OK() {
		return
	}
	switch ratio, clear := lab.Compare(local, global); {
	case !clear:
		s.Conclude("Local memory makes no clear difference (%s with it, %s without): no element is used twice, so it has nothing to save.",
			lab.Time.Format(local.Get(lab.Time)), lab.Time.Format(global.Get(lab.Time)))
	case ratio > 1:
		s.Conclude("Local memory gains a factor of %.2f, which suggests that this device reads upwards better than downwards.", ratio)
	default:
		s.Conclude("With local memory the kernel takes %.2f times as long: no element is used twice, so nothing repays the extra copy and the barrier.", 1/ratio)
	}
}

func reversePairs(s *lab.Session) {
	values := reverseValues(s, 1<<23, 1<<26)
	p := newReversal(s, values, reverseChunk, lab.Parameter{}, func(dst []float32) error {
		return arrays.ReversePairs(s.Ctx, dst, values, reverseChunk)
	})
	global := p.run("global memory", "swap_global", 1)
	local := p.run("local memory", "swap_local", 1, lab.Local[float32](reverseGroup))
	tuned := p.Measure(lab.Variant{Name: "tuned", Library: reverseLibrary, Run: func() (*cl.Event, error) {
		return kernels.ReversePairs(s.Ctx, s.Queue, p.dst.Buffer, p.src.Buffer, p.chunk)
	}})

	s.Bars("Bandwidth of each kernel", lab.Bandwidth)
	concludeOnStaging(s, local, global)
	s.Expect(tuned, global, "it moves whole vectors, and does not divide for each element")
	s.ConcludeBest()
}

func reverseLengths(s *lab.Session) {
	s.Sweep("chunk", "")
	values := reverseValues(s, 1<<22, 1<<24)
	all := []int{4, 16, 64, 256}
	for _, chunk := range lab.Pick(s, []int{4, 256}, all, all, all) {
		p := newChunkReversal(s, values, chunk, lab.At(chunk))
		p.byChunk()
		p.byElement()
		p.tuned()
		s.Must(p.Close())
	}
	s.Lines("Bandwidth by the length of a chunk", lab.Bandwidth)
	rows := s.Rows("a chunk each")
	s.Expect(rows[0], rows[len(rows)-1], "with short chunks, neighbouring work-items still share cache lines")
	expectAtLargest(s, "an element each", "a chunk each", "its accesses are coalesced whatever the length")
}
