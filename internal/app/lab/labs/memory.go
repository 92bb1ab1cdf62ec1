package labs

import (
	"errors"
	"math/big"
	"math/bits"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/lab"
)

var memoryLab = lab.Lab{
	Name: "memory", Title: "The kinds of memory",
	Summary: "global, constant, local, private and image memory; strides; samplers, as pictures",
	Files:   []string{"memory_lookup.cl", "memory_stride.cl", "memory_sampler.cl"},
	Experiments: []lab.Experiment{
		{Name: "spaces", Title: "One table in each kind of memory", Run: memorySpaces},
		{Name: "strides", Title: "Strides", Run: memoryStrides},
		{Name: "samplers", Title: "Address modes and filtering", Run: memorySamplers},
	},
	Starter: &lab.Starter{
		Kernel: "from_global", With: []string{"ENTRIES", "NEXT"}, Group: lab.Size{256}, Items: "n",
		Contract: "For every i below n, dst[i] is the sum of table[keys[i]], table[NEXT(keys[i])] and so on, " +
			"`lookups` entries in all. The entries are small whole numbers, so any order of adding is exact.",
	},
}

const (
	memoryEntries = 64 // ENTRIES in memory_lookup.cl
	memoryWarp    = 32
)

func memorySpaces(s *lab.Session) {
	s.Sweep("different entries", "")
	table := memoryPrimes()
	image := memoryTableImage(s, table)
	same := memoryLookups(s, table, image, 1)
	between := []int{2, 4, 8, 16}
	for _, different := range lab.Pick(s, between[1:2], between, between, between) {
		memoryLookups(s, table, image, different)
	}
	apart := memoryLookups(s, table, image, memoryWarp)

	s.Lines("Time, by how many different entries 32 neighbours read at once", lab.Time, deviceRows(s)...)
	s.Expect(same["constant"], apart["constant"], "constant memory serves a warp one address at a time")
	s.Expect(apart["local"], apart["constant"], "the banks of local memory serve different addresses side by side")
	s.Expect(apart["local"], apart["private"], "a private array with a computed index lies in memory, once for every work-item")
	s.ConcludeBest(slices.DeleteFunc(s.Rows(), func(row *lab.Row) bool { return row.At != lab.At(memoryWarp) })...)
}

// memoryPrimes returns the table, which memory_lookup.cl also has written out.
func memoryPrimes() (primes []float32) {
	for n := int64(2); len(primes) < memoryEntries; n++ {
		if big.NewInt(n).ProbablyPrime(0) {
			primes = append(primes, float32(n))
		}
	}
	return primes
}

// memoryTableImage returns nil where the device cannot hold the table as an image.
func memoryTableImage(s *lab.Session, table []float32) *cl.Image[float32] {
	image, err := cl.NewImage[float32](s.Ctx, s.Device, len(table), 1, 1)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	s.Must(err)
	s.Defer(image)
	s.Must(image.Write(s.Ctx, s.Queue, table))
	return image
}

// memoryLookups measures each space, with so many different keys among neighbours.
func memoryLookups(s *lab.Session, table []float32, image *cl.Image[float32], different int) map[string]*lab.Row {
	n, lookups := lab.Pick(s, 301, 1<<13, 1<<16, 1<<20), lab.Pick(s, 5, 250, 250, 250)
	p := s.Problem(lab.Work{Flops: n * lookups, At: lab.At(different), NoCeiling: true})
	defer p.Close()
	keys := lab.Input(p, generate(s, n, func(i int) uint32 { return (noiseAt(i/256) + uint32(i%different)) % memoryEntries }))
	sumAt := func(i int) (sum float32) {
		at := keys.Values[i]
		for range lookups {
			sum += table[at]
			at = (5*at + 1) % memoryEntries
		}
		return sum
	}
	want := generate(s, n, sumAt)
	if different == memoryWarp { // Go's time does not depend on the keys
		p.Go(func() {
			for i := range want {
				want[i] = sumAt(i)
			}
		})
	}
	dst, buffer := lab.Output(p, "dst", want), lab.Input(p, table)

	rows := map[string]*lab.Row{}
	measure := func(name, kernel, lacks string, table ...any) {
		rows[name] = p.Measure(lab.Variant{
			Name: name, Kernel: kernel, Lacks: lacks, Items: lab.Size{n}, Group: groupOf(s, kernel),
			Args: append(lab.Args{dst, keys, n, lookups}, table...),
		})
	}
	measure("global", "from_global", "", buffer)
	measure("constant", "from_constant", "")
	measure("local", "from_local", "", buffer)
	measure("private", "from_private", "", buffer)
	measure("image", "from_image", lacking("images with one channel of floats", image != nil), image)
	return rows
}

func memoryStrides(s *lab.Session) {
	s.Sweep("stride", "")
	n := s.Fit(lab.Pick(s, 1<<9, 1<<20, 1<<23, 1<<26), 8)
	p := s.Problem(lab.Work{Bytes: 8 * n})
	src := lab.Input(p, generate(s, n, noiseAt))
	dst := lab.Output(p, "dst", src.Values)
	rows := map[int]*lab.Row{}
	for stride := 1; stride <= 32; stride *= 2 {
		rows[stride] = p.Measure(lab.Variant{
			Name: "strided copy", At: lab.At(stride), Kernel: "strided", Items: lab.Size{n}, Group: groupOf(s, "strided"),
			Args: lab.Args{dst, src, stride, bits.TrailingZeros(uint(n))},
		})
	}
	s.Lines("Useful bandwidth by stride, in words", lab.Bandwidth)
	s.Expect(rows[1], rows[2], "at a stride of 2, half of every block is moved for nothing")
	s.Expect(rows[1], rows[32], "at a stride of 32, every word costs a whole block")
}
