package labs

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
	"github.com/clkit-go/clkit/kernels"
)

var sortLab = lab.Lab{
	Name:    "sort",
	Title:   "Sorting",
	Summary: "odd-even transposition, bitonic and radix: the algorithm counts before the kernel",
	Files:   []string{"sort_networks.cl", "sort_radix.cl"},
	Experiments: []lab.Experiment{
		{Name: "blocks", Title: "A block for each work-group", Run: sortBlocks},
		{Name: "lengths", Title: "The whole array, by length", Run: sortLengths},
	},
	Starter: &lab.Starter{
		Kernel: "odd_even_block", With: []string{"order_local", "fetch_block", "store_block"},
		Items: "256 × blocks", Group: lab.Size{sortGroup},
		Contract: "dst is src with each block of `length` keys in ascending order, a short last one too. length is a " +
			"power of two up to 512, and block has room for that many. While GROUP_X × PER_ITEM_X is 256, " +
			"there is one work-group for each block.",
	},
}

const (
	sortGroup = 256

	// These two are also in sort_radix.cl.
	sortDigitBits = 4
	sortRun       = 32
)

// The methods.
const (
	sortOddEvenGroup    = "odd-even, one group"
	sortOddEvenLaunches = "odd-even, across launches"
	sortBitonicGlobal   = "bitonic, global memory"
	sortBitonicLocal    = "bitonic, local memory"
	sortRadix           = "radix"
	sortTuned           = "tuned"
)

var sortRate = lab.Column{Name: "rate", Unit: "Mkeys/s"}

// sorting is the problem of putting keys in order, within blocks or as a whole.
type sorting struct {
	*lab.Problem
	s        *lab.Session
	dst, src *lab.Array[uint32]
	n        int
}

func newSorting(s *lab.Session, n, block int, at lab.Parameter) sorting {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	keys, want := make([]uint32, n), make([]uint32, n)
	for i := range keys {
		keys[i] = random.Uint32()
	}
	p := s.Problem(lab.Work{Bytes: 8 * n, At: at})
	p.Go(func() {
		copy(want, keys)
		for part := range slices.Chunk(want, block) {
			slices.Sort(part)
		}
	})
	return sorting{p, s, lab.Output(p, "dst", want), lab.Input(p, keys), n}
}

// sortBlock is the length of the blocks that are sorted in local memory.
func sortBlock(s *lab.Session) int { return lab.Pick(s, 32, 512, 512, 512) }

// blockItems covers the keys with a work-group for each block.
func (p sorting) blockItems(length int) lab.Size {
	return lab.Size{(p.n + length - 1) / length * sortGroup}
}

func (p sorting) inBlocks(name, kernel string, length int) lab.Variant {
	return lab.Variant{
		Name: name, Kernel: kernel, Items: p.blockItems(length), Group: lab.Size{sortGroup},
		Args: lab.Args{p.dst, p.src, p.n, length, lab.Local[uint32](length)},
	}
}

// launch queues one of the lab's kernels, over whole work-groups.
func (p sorting) launch(program *cl.Program, kernel string, items int, args ...any) *cl.Event {
	return lab.Must(p.s.Launch(program, kernel, lab.Size{items}, lab.Size{sortGroup}, args...))
}

// inLaunches is a variant that queues several of the lab's kernels, and returns the last.
func (p sorting) inLaunches(name string, queue func(program *cl.Program) *cl.Event) lab.Variant {
	program := p.s.Program()
	return lab.Variant{Name: name, Run: func() (*cl.Event, error) { return queue(program), nil }}
}

// inOneGroup takes no Kernel, so that a student's, which is promised short blocks, is not run on it.
func (p sorting) inOneGroup(program *cl.Program) *cl.Event {
	return p.launch(program, "odd_even_block", sortGroup, p.dst, p.src, p.n, p.n, lab.Local[uint32](p.n))
}

func (p sorting) oddEven(program *cl.Program) *cl.Event {
	last := lab.Must(cl.Copy(p.s.Queue, p.dst.Buffer, p.src.Buffer))
	for turn := range p.n {
		p.s.Must(p.s.Ctx.Err())
		last = p.launch(program, "odd_even_round", p.n/2, p.dst, p.n, turn)
	}
	return last
}

// padded is the length of the bitonic network: the next power of two.
func (p sorting) padded() int { return 1 << bits.Len(uint(p.n-1)) }

func (p sorting) bitonicGlobal(program *cl.Program) *cl.Event {
	last := lab.Must(cl.Copy(p.s.Queue, p.dst.Buffer, p.src.Buffer))
	for run := 2; run <= p.padded(); run *= 2 {
		for gap := run / 2; gap > 0; gap /= 2 {
			last = p.launch(program, "bitonic_round", p.padded()/2, p.dst, p.n, run, gap)
		}
	}
	return last
}

func (p sorting) bitonicLocal(program *cl.Program) *cl.Event {
	length := min(sortBlock(p.s), p.padded())
	items, block := p.blockItems(length)[0], lab.Local[uint32](length)
	last := p.launch(program, "bitonic_block", items, p.dst, p.src, p.n, length, block)
	for run := 2 * length; run <= p.padded(); run *= 2 {
		for gap := run / 2; gap >= length; gap /= 2 {
			p.launch(program, "bitonic_round", p.padded()/2, p.dst, p.n, run, gap)
		}
		last = p.launch(program, "bitonic_finish", items, p.dst, p.n, length, run, block)
	}
	return last
}

func (p sorting) radix() lab.Variant {
	s, runs := p.s, (p.n+sortRun-1)/sortRun
	spare, counts := lab.Scratch[uint32](p.Problem, p.n), lab.Scratch[uint32](p.Problem, runs<<sortDigitBits)
	return p.inLaunches(sortRadix, func(program *cl.Program) (last *cl.Event) {
		src := p.src
		for pass := range 32 / sortDigitBits { // an even number, so the last writes dst
			dst, shift := [2]*lab.Array[uint32]{spare, p.dst}[pass%2], pass*sortDigitBits
			p.launch(program, "radix_count", runs, counts, src, p.n, runs, shift)
			lab.Must(kernels.Scan(s.Ctx, s.Queue, counts.Buffer, counts.Buffer))
			last, src = p.launch(program, "radix_scatter", runs, dst, src, p.n, runs, shift, counts), dst
		}
		return last
	})
}

func (p sorting) tuned() lab.Variant {
	files := bySchedule(p.s, "kernels/sort_cpu.cl", "kernels/sort_gpu.cl", "kernels/sort.cl")
	return lab.Variant{Name: sortTuned, Library: files, Run: func() (*cl.Event, error) {
		return kernels.Sort(p.s.Ctx, p.s.Queue, p.dst.Buffer, p.src.Buffer)
	}}
}

func (p sorting) setRates(rows []*lab.Row) {
	for _, row := range rows {
		row.Set(sortRate, float64(p.n)/row.Get(lab.Time)/1e6)
	}
}

func sortBlocks(s *lab.Session) {
	length := sortBlock(s)
	p := newSorting(s, s.Fit(lab.Pick(s, 75, 1<<15, 1<<18, 1<<22), 8), length, lab.Parameter{})
	oddEven := p.Measure(p.inBlocks("odd-even", "odd_even_block", length))
	bitonic := p.Measure(p.inBlocks("bitonic", "bitonic_block", length))
	p.setRates(s.Rows())

	merges := bits.Len(uint(length)) - 1
	s.Note("There are %d keys, in blocks of %d.", p.n, length)
	s.Bars("Keys sorted in a second", sortRate)
	s.Expect(bitonic, oddEven, fmt.Sprintf("it takes %d rounds in place of %d", merges*(merges+1)/2, length))
	s.ConcludeBest()
}

func sortLengths(s *lab.Session) {
	spareEmulator(s)
	s.Sweep("keys", "")
	longest, n := s.Fit(lab.Pick(s, 75, 1<<18, 1<<22, 1<<24), 16), 0
	for next := min(256, longest); next <= longest; next *= 4 {
		n = next
		p := newSorting(s, n, n, lab.At(n))
		if 4*int64(n) < s.Info.LocalMemory {
			measureIfQuick(s, p.Problem, n, 2, p.inLaunches(sortOddEvenGroup, p.inOneGroup))
		} else {
			leaveOut(s, sortOddEvenGroup, lab.At(n), "the keys do not fit in local memory")
		}
		measureIfQuick(s, p.Problem, n, 2, p.inLaunches(sortOddEvenLaunches, p.oddEven))
		measureIfQuick(s, p.Problem, n, 1.2, p.inLaunches(sortBitonicGlobal, p.bitonicGlobal))
		measureIfQuick(s, p.Problem, n, 1.2, p.inLaunches(sortBitonicLocal, p.bitonicLocal))
		measureIfQuick(s, p.Problem, n, 1, p.radix())
		p.Measure(p.tuned())
		p.setRates(rowsAt(s, n))
		s.Must(p.Close())
	}

	s.Note("Bandwidth counts one read and one write of each key, which is the least that a sort could move.")
	s.Lines("Time by length", lab.Time)
	s.Lines("Keys sorted in a second, by length", sortRate)
	expectAtLargest(s, sortOddEvenGroup, sortOddEvenLaunches, "a barrier costs less than a launch")
	expectAtLargest(s, sortBitonicGlobal, sortOddEvenLaunches, "its rounds grow with the logarithm of the length, squared, and not with the length")
	expectAtLargest(s, sortBitonicLocal, sortBitonicGlobal, "its short rounds need neither global memory nor a launch")
	expectAtLargest(s, sortRadix, sortBitonicGlobal, "it takes eight passes whatever the length")
	expectAtLargest(s, sortTuned, sortRadix, "it takes four passes, and writes its keys in runs")
	s.ConcludeCrossover(sortTuned, lab.WithTransfers)
	s.ConcludeBest(rowsAt(s, n)...)
}
