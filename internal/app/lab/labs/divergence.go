package labs

import (
	"math"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
)

var divergenceLab = lab.Lab{
	Name: "divergence", Title: "Branches",
	Summary: "branches by work-item and by warp, and loops of uneven length",
	Files:   []string{"divergence.cl"},
	Experiments: []lab.Experiment{
		{Name: "runs", Title: "By work-item and by warp", Run: divergenceRuns},
		{Name: "regroup", Title: "Sorting the work", Run: divergenceRegroup},
		{Name: "loops", Title: "Loops of uneven length", Run: divergenceLoops},
	},
	Starter: &lab.Starter{
		Kernel: "branch", With: []string{"PATHS", "REPEAT", "stir"}, Group: lab.Size{256}, Items: "n",
		Contract: "dst[i] = stir(src[i], paths[i], rounds) for every i below n. Every path is below PATHS. Any work-item may compute any of them.",
	},
}

const (
	divergencePaths  = 8   // PATHS in divergence.cl
	divergenceValues = 512 // so few different ones that the host can tabulate the answers
)

var divergenceTaken = lab.Column{Name: "paths in a warp"}

// divergenceStir is stir in divergence.cl.
func divergenceStir(x, path uint32, rounds int) uint32 {
	for range rounds {
		switch path {
		case 0:
			x = (x^x>>15)*0x2c1b3c6d + 1
		case 1:
			x = (x^x<<7)*0x297a2d39 + 1
		case 2:
			x = (x*0x85ebca6b + 1) ^ x>>13
		case 3:
			x = (x*0xc2b2ae35 + 1) ^ x<<5
		case 4:
			x = (x^0x9e3779b9)*0x7feb352d + x>>11
		case 5:
			x = (x^0x7f4a7c15)*0x846ca68b + x<<9
		case 6:
			x = bits.RotateLeft32(x^0x165667b1, 13)*0x27d4eb2f + 1
		default:
			x = bits.RotateLeft32(x*0x9e3779b1+1, 17) ^ 0x61c88647
		}
	}
	return x
}

// branching is a problem whose paths can be dealt out in runs of any length.
type branching struct {
	*lab.Problem
	s               *lab.Session
	src, paths, dst *lab.Array[uint32]
	answers, want   []uint32
	rounds          int
}

func newBranching(s *lab.Session, n int) *branching {
	b := &branching{Problem: s.Problem(lab.Work{NoCeiling: true}), s: s, rounds: lab.Pick(s, 3, 256, 256, 256), want: make([]uint32, n)}
	b.answers = generate(s, divergenceValues*divergencePaths, func(i int) uint32 {
		return divergenceStir(uint32(i/divergencePaths), uint32(i%divergencePaths), b.rounds)
	})
	b.src = lab.Input(b.Problem, generate(s, n, func(i int) uint32 { return noiseAt(i) >> 8 % divergenceValues }))
	b.paths, b.dst = lab.Input(b.Problem, make([]uint32, n)), lab.Output(b.Problem, "dst", b.want)
	return b
}

// deal gives each run of neighbours a path at random.
func (b *branching) deal(run int) {
	regenerate(b.s, b.paths.Values, func(i int) uint32 { return noiseAt(i/run) % divergencePaths })
	regenerate(b.s, b.want, func(i int) uint32 { return b.answers[b.src.Values[i]*divergencePaths+b.paths.Values[i]] })
	b.s.Must(b.paths.Write(b.s.Ctx, b.s.Queue, b.paths.Values))
}

func (b *branching) args() lab.Args { return lab.Args{b.dst, b.src, b.paths, len(b.want), b.rounds} }

// pathsInWarp returns the mean number of paths that so many neighbours take.
func (b *branching) pathsInWarp(warp int) float64 {
	paths, warps := 0, 0
	for together := range slices.Chunk(b.paths.Values, warp) {
		var taken uint
		for _, path := range together {
			taken |= 1 << path
		}
		paths, warps = paths+bits.OnesCount(taken), warps+1
	}
	return float64(paths) / float64(warps)
}

// divergenceWarp returns how many of a kernel's work-items are taken to share an instruction.
func divergenceWarp(s *lab.Session, kernel string) int {
	multiple := max(lab.Must(s.Program().Kernel(kernel)).GroupMultiple, 1)
	if group := groupOf(s, kernel)[0]; group < multiple {
		s.Note("A warp is no wider than its work-group, so the table takes its width as %d.", group)
		return group
	}
	s.Note("The driver asks for work-groups in multiples of %d, which the table takes as the width of a warp.", multiple)
	return multiple
}

func divergenceRuns(s *lab.Session) {
	s.Sweep("run length", "")
	n := lab.Pick(s, 256, 1<<13, 1<<16, 1<<22)
	b, program := newBranching(s, n), s.Program()
	warp, launch := divergenceWarp(s, "branch"), rangeOf(s, "branch", n)
	for run := 1; run <= usualGroup; run *= 2 {
		b.deal(run)
		// This is about the data and not the kernel, so a student's takes no part.
		row := b.Measure(lab.Variant{Name: "branch", At: lab.At(run), Run: func() (*cl.Event, error) {
			return program.Launch(s.Queue, "branch", launch, b.args()...)
		}})
		row.Set(divergenceTaken, b.pathsInWarp(warp))
	}
	s.Lines("Time, by how many neighbours take the same path", lab.Time)

	rows := s.Rows()
	shortest, longest := rows[0], rows[len(rows)-1]
	s.Expect(longest, shortest, "a warp whose work-items agree runs one path, and not all that any of them takes")
	// Half a warp's width costs nearly double, so this margin is clear of both that and the noise.
	const level = 1.3
	if ratio, clear := lab.Compare(longest, shortest); clear && ratio > level && groupOf(s, "branch")[0] > 1 {
		from := slices.IndexFunc(rows, func(row *lab.Row) bool { return row.Get(lab.Time) <= level*longest.Get(lab.Time) })
		s.Conclude("The time levels off from runs of %g on. If divergence is the cause, that many work-items share an instruction; the table's figure is %d.",
			rows[from].At.Value, warp)
	}
}

func divergenceRegroup(s *lab.Session) {
	n := lab.Pick(s, 301, 1<<13, 1<<16, 1<<22)
	b := newBranching(s, n)
	b.deal(1)
	b.Go(func() {
		for i, x := range b.src.Values {
			b.want[i] = divergenceStir(x, b.paths.Values[i], b.rounds)
		}
	})
	measure := func(name, kernel string, more ...any) *lab.Row {
		return b.Measure(lab.Variant{Name: name, Kernel: kernel, Items: lab.Size{n}, Group: groupOf(s, kernel), Args: append(b.args(), more...)})
	}
	plain := measure("as they come", "branch")
	sorted := measure("sorted in each group", "regroup", lab.Local[uint32](usualGroup))

	s.Bars("Time with a path chosen at random for each value", lab.Time, deviceRows(s)...)
	s.Expect(sorted, plain, "most warps are left with one or two paths")
	s.ConcludeBest()
}

func divergenceLoops(s *lab.Session) {
	n, longest := lab.Pick(s, 256, 1<<13, 1<<16, 1<<22), lab.Pick(s, 16, 1024, 1024, 1024)
	answers := generate(s, longest+1, func(x int) uint32 { return divergenceStir(uint32(x), 0, x) })
	// A few long loops and many short ones, as among the pixels of a fractal.
	lengths := generate(s, n, func(rank int) uint32 { return uint32(float64(longest) * math.Pow(1-float64(rank)/float64(n), 8)) })
	busy := lab.Column{Name: "lanes at work", Unit: "%"}
	warp := divergenceWarp(s, "uneven")

	measure := func(name string, lengths []uint32) *lab.Row {
		p := s.Problem(lab.Work{NoCeiling: true})
		defer p.Close()
		want := generate(s, n, func(i int) uint32 { return answers[lengths[i]] })
		row := p.Measure(lab.Variant{
			Name: name, Kernel: "uneven", Items: lab.Size{n}, Group: groupOf(s, "uneven"),
			Args: lab.Args{lab.Output(p, "dst", want), lab.Input(p, lengths)},
		})
		row.Set(busy, 100*divergenceBusy(lengths, warp))
		return row
	}
	mixed := measure("long and short mixed", generate(s, n, func(i int) uint32 { return lengths[scatter(i, n)] }))
	sorted := measure("sorted by length", lengths)

	s.Bars("Time for the same loops in two orders", lab.Time)
	s.Expect(sorted, mixed, "no work-item waits long for the others in its warp")
	if ratio, _ := lab.Compare(sorted, mixed); ratio > 0 {
		s.Conclude("If warps of %d always wait for their longest loop, the ratio of the times should be %.1f. It is %.1f.",
			warp, sorted.Get(busy)/mixed.Get(busy), ratio)
	}
}

// divergenceBusy returns the share of a warp's turns in which a work-item has work.
func divergenceBusy(lengths []uint32, warp int) float64 {
	var useful, spent int
	for together := range slices.Chunk(lengths, warp) {
		spent += len(together) * int(slices.Max(together))
		for _, length := range together {
			useful += int(length)
		}
	}
	return float64(useful) / float64(spent)
}
