package bench

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/pipeline"
)

// Kind says what a case times.
type Kind string

// The kinds of case.
const (
	Chain    Kind = "chain"     // a chain
	Fusion   Kind = "fusion"    // a chain, beside the same with one pass a stage
	Frames   Kind = "frames"    // a chain from host memory and back, beside the transfers alone
	Array    Kind = "array"     // an operation of package kernels
	Terrain  Kind = "terrain"   // a heightmap
	Analysis Kind = "analysis"  // a chain on a mask or a volume, or a table of objects
	Geometry Kind = "geometry"  // a crop, flip, overlay or warp, beside a copy
	Stages   Kind = "stages"    // a long blur, a resize, a quarter turn or levels, beside a copy
	ND       Kind = "nd"        // an expression of package nd
	Call     Kind = "call"      // an addition so small that only the host's work counts
	Decode   Kind = "decode"    // a JPEG file from host memory into the device's
	Encode   Kind = "encode"    // and back
	Compile  Kind = "compile"   // a FirstRun in a new process with empty caches
	FirstRun Kind = "first-run" // from an open device to a chain's first result
)

// A Case is one thing to time.
type Case struct {
	Name  string `json:"name"`
	Kind  Kind   `json:"kind"`
	Chain string `json:"chain,omitempty"`
	Input Input  `json:"input,omitzero"`
	// Pipeline is Chain, parsed. It may be nil if the chain names no files.
	Pipeline *pipeline.Pipeline `json:"-"`
	// Workload is set by [Case.At], for those who run a peer on the same.
	Workload *WorkloadSpec `json:"-"`

	workload  func(dim int) WorkloadSpec // of an Array
	terrain   terrainCase                // of a Terrain
	analysis  analysisCase               // of an Analysis
	problem   func(*ndData) ndProblem    // of an ND
	firstOf   string                     // or else the ND case whose first call is timed, in a new process with empty caches
	pinned    bool                       // the memory of Frames
	files     int                        // in a round of a Decode
	throughND bool                       // a Call
	onHost    bool                       // whatever the device
}

// At returns the case with its workload filled in for a [Config.Dim].
func (c Case) At(dim int) Case {
	if c.workload != nil {
		c.Workload = new(c.workload(dim))
	}
	return c
}

// Groups describes the first parts of the cases' names.
var Groups = []struct{ Name, Help string }{
	{"chain", "Gaussian 5 × 5 or 7 × 7, Sobel and luminance, opaque and with varying alpha"},
	{"chains", "five everyday chains of 3 to 5 stages, at each depth and with branches"},
	{"gauss", "Gaussian 5 × 5 alone"},
	{"median", "medians from 3 × 3 to 51 × 51 at each depth, on noise and up to 15 on a picture"},
	{"frames", "1080p frames through the chain and back, from pinned and from Go's memory"},
	{"host", "gauss,sobel,lum in plain Go, whatever the device"},
	{"analysis", "labels, distances, measurements, volumes and discs; hard patterns; past a budget"},
	{"adaptive", "canny, bilateral and clahe on a picture"},
	{"geometry", "crops, flips, overlays and warps of RGB and RGBA, beside a copy"},
	{"jpeg", "a photo from its bytes into the device's memory, alone and among 32, and back"},
	{"stages", "wide Gaussians, resizes, quarter turns, normalize and equalize, beside a copy"},
	{"nd", "fused expressions and their first runs, top-k, products, FFTs, random numbers, k-means"},
	{"call", "one addition of 1,024 floats, through kernels and through nd"},
	{"transpose", "float32 at an even and an odd shape, beside a copy on the device"},
	{"add", "two float32 matrices, beside a copy"},
	{"reverse", "chunks of 16 with and without swapping pairs, and of 1000, beside a copy"},
	{"sum", "float32"},
	{"dot", "float32"},
	{"scan", "float32"},
	{"histogram", "256 bins of uint8 and of float32"},
	{"sort", "uint32 and float32 keys; on a CPU beside slices.Sort"},
	{"heat", "100 steps in two dimensions"},
	{"matmul", "float32, half and float64, and float32 at an odd shape"},
	{"terrain", "a side of 1025, also with its download, a large map and erosion; beside one core or a copy"},
	{"fusion", "ten chains, as planned and with one pass a stage"},
	{"compile", "the first compile of chains, with every cache empty"},
}

func builtIn() []Case {
	return slices.Concat(chainCases(), medianCases(), hostMemoryCases(), analysisCases(), adaptiveCases(), geometryCases(), stagesCases(), decodeCases(), ndCases(), arrayCases(), []Case{
		{Name: "jpeg/encode", Kind: Encode},
		{Name: "call/kernels", Kind: Call},
		{Name: "call/nd", Kind: Call, throughND: true},
		{Name: "terrain/small", Kind: Terrain, terrain: terrainCase{small: true}},
		{Name: "terrain/download", Kind: Terrain, terrain: terrainCase{small: true, download: true}},
		{Name: "terrain/large", Kind: Terrain},
		{Name: "terrain/erode/time", Kind: Terrain, terrain: terrainCase{erode: true}},
		{Name: "terrain/erode/growth", Kind: Terrain, terrain: terrainCase{erode: true, growth: true}},
	}, plannerCases())
}

const mainChain = "gauss:sigma=1:radius=2,sobel,lum"

func imageCase(name string, kind Kind, chain, input string) Case {
	in, err := ParseInput(input)
	if err != nil {
		panic(err) // a mistake in a table below
	}
	return Case{Name: name, Kind: kind, Chain: chain, Input: in}
}

// chainCases are the chains that bench/reference.py defines for the peers: change both or neither.
func chainCases() (cases []Case) {
	for _, input := range []string{"rgba8/noise", "rgba8/alpha", "rgb8/noise"} {
		cases = append(cases, imageCase("chain/"+input, Chain, mainChain, input))
	}
	cases = append(cases, imageCase("chain/7x7/rgba8", Chain, "gauss,sobel,lum", "rgba8/noise"))
	for _, c := range [][3]string{
		{"microscope", "median:3,gauss:1,gain:1.5:-0.05", "grey16/noise"},
		{"tophat", "sub(erode:9,dilate:9),gain:2", "grey8/noise"},
		{"unsharp", "sharpen:1:0.8,gain:1.1:-0.05,gamma:1.2", "rgb8/noise"},
		{"bandpass", "gauss:1,sub(gauss:2),gain:4:0.5", "greyf/noise"},
		{"mask", "lum,gauss:1,sobel,threshold:0.5,dilate:3", "rgb8/noise"},
	} {
		cases = append(cases, imageCase("chains/"+c[0], Chain, c[1], c[2]))
	}
	for _, input := range []string{"rgba8/noise", "rgba8/alpha"} {
		cases = append(cases, imageCase("gauss/"+input, Chain, "gauss:sigma=1:radius=2", input))
	}
	return cases
}

func medianCases() (cases []Case) {
	add := func(size int, input string) {
		cases = append(cases, imageCase(fmt.Sprintf("median/%d/%s", size, input), Chain, fmt.Sprintf("median:%d", size), input))
	}
	for _, m := range []struct {
		size   int
		pixels []string
	}{
		{3, []string{"grey8", "rgb8", "rgba8"}},
		{5, []string{"grey8", "rgb8", "rgba8", "grey16", "greyf"}},
		{7, []string{"grey8"}},
		{15, []string{"grey8", "rgb8", "grey16", "greyf"}},
	} {
		for _, pixel := range m.pixels {
			noise := pixel + "/noise"
			if pixel == "rgba8" {
				noise = pixel + "/alpha" // all four channels vary, as the peers assume
			}
			add(m.size, noise)
			add(m.size, pixel+"/photo")
		}
	}
	for _, size := range []int{25, 51} {
		for _, input := range []string{"grey8/noise", "grey16/noise", "greyf/noise"} {
			add(size, input)
		}
	}
	return cases
}

// hostMemoryCases start and end in the host's memory.
func hostMemoryCases() []Case {
	pinned := imageCase("frames/pinned", Frames, mainChain, "rgba8/noise")
	host := imageCase("host/chain", Chain, "gauss,sobel,lum", "rgb8/photo") // the window of imaging.Blur
	pinned.pinned, host.onHost = true, true
	return []Case{pinned, imageCase("frames/go", Frames, mainChain, "rgba8/noise"), host}
}

// plannerCases time what fusion gains, and what compiling costs.
func plannerCases() (cases []Case) {
	for _, c := range [][3]string{
		{"outline", "gauss,sobel,lum,median", "rgb8/photo"},
		{"sharpen", "gauss:2,sharpen", "rgba8/noise"},
		{"tone", "gain:1.2,gamma:2.2,invert,lum", "rgb8/photo"},
		{"boxes", "box:5,box:5,box:5", "grey8/noise"},
		{"gradient", "median,gauss,sobel", "grey16/photo"},
		{"tophat", "dilate:5,erode:5,sub()", "grey8/photo"},
		{"painted", "gauss,sobel,lum,mul(scatter,median:5)", "rgb8/photo"},
		{"bandpass", "gauss:1,sub(gauss:4),gain:4:offset=0.5", "greyf/photo"},
		{"thumbnail", "resize:scale=0.5,sharpen,lum", "rgba8/alpha"},
		{"stretch", "conv:0 -1 0/-1 5 -1/0 -1 0,gauss,normalize", "rgb8/photo"},
	} {
		cases = append(cases, imageCase("fusion/"+c[0], Fusion, c[1], c[2]))
	}

	for _, c := range [][3]string{
		{"main", "gauss,sobel,lum", "rgba8/alpha"},
		{"outline", "gauss,sobel,lum,median", "rgb8/photo"},
		{"painted", "gauss,sobel,lum,mul(scatter,median:5)", "rgb8/photo"},
		{"neon", "gauss,sobel,lum,mul(scatter,median:5),gain:2", "rgb8/photo"},
		{"paint", "paint", "rgb8/photo"},
		{"edges", "edges", "rgb8/photo"},
		{"denoise", "denoise", "rgb8/photo"},
		{"median7", "median:7", "rgb8/photo"},
		{"median15", "median:15", "greyf/photo"},
		{"median51", "median:51", "grey16/photo"},
		{"gauss100", "gauss:100", "rgb8/photo"},
		{"geometry", "resize:scale=0.5:filter=lanczos,rotate:30", "rgba8/alpha"},
		{"levels", "normalize,equalize", "grey16/photo"},
	} {
		cases = append(cases, imageCase("compile/"+c[0], Compile, c[1], c[2]))
	}
	return cases
}

// arrayCases sizes every array by one number. The comments are for 16384.
func arrayCases() (cases []Case) {
	type shape func(dim int) (rows, cols int)
	var (
		even    shape = func(dim int) (int, int) { return dim, dim }
		odd     shape = func(dim int) (int, int) { return max(dim-3, 1), dim + 27 } // two primes
		half    shape = func(dim int) (int, int) { return even(max(dim/2, 1)) }
		halfOdd shape = func(dim int) (int, int) { return odd(dim / 2) }
		vector  shape = func(dim int) (int, int) { return 0, dim * dim }         // 2²⁸
		bytes   shape = func(dim int) (int, int) { return 0, 4 * dim * dim }     // 2³⁰
		keys    shape = func(dim int) (int, int) { return 0, max(dim*dim/4, 1) } // 2²⁶
	)
	add := func(name string, shape shape, s WorkloadSpec) {
		s.Op, s.Type = prefixes(name)[0], cmp.Or(s.Type, dtype.Float32)
		cases = append(cases, Case{Name: name, Kind: Array, workload: func(dim int) WorkloadSpec {
			sized := s
			sized.Rows, sized.Cols = shape(dim)
			return sized
		}})
	}
	add("transpose/even", even, WorkloadSpec{})
	add("transpose/odd", odd, WorkloadSpec{})
	add("add/float32", even, WorkloadSpec{})
	add("reverse/16", vector, WorkloadSpec{Chunk: 16})
	add("reverse/pairs", vector, WorkloadSpec{Chunk: 16, SwapPairs: true})
	add("reverse/1000", vector, WorkloadSpec{Chunk: 1000})
	add("sum/float32", vector, WorkloadSpec{})
	add("dot/float32", vector, WorkloadSpec{})
	add("scan/float32", vector, WorkloadSpec{})
	add("histogram/uint8", bytes, WorkloadSpec{Type: dtype.Uint8, Bins: 256, High: 256, HasRange: true})
	add("histogram/float32", vector, WorkloadSpec{Bins: 256, High: 1, HasRange: true})
	add("sort/uint32", keys, WorkloadSpec{Type: dtype.Uint32})
	add("sort/float32", keys, WorkloadSpec{})
	add("heat/2d", half, WorkloadSpec{Steps: 100, Alpha: 0.2})
	add("matmul/float32", half, WorkloadSpec{})
	add("matmul/half", half, WorkloadSpec{Type: dtype.Half})
	add("matmul/float64", half, WorkloadSpec{Type: dtype.Float64})
	add("matmul/odd", halfOdd, WorkloadSpec{})
	return cases
}

// prefixes returns "a", "a/b" and "a/b/c" for "a/b/c".
func prefixes(name string) (all []string) {
	parts := strings.Split(name, "/")
	for i := range parts {
		all = append(all, strings.Join(parts[:i+1], "/"))
	}
	return all
}

// AllArrays is the name that selects every case of the kind [Array].
const AllArrays = "arrays"

// Select returns the built-in cases whose names begin with the pattern's parts.
func Select(pattern string) []Case {
	return slices.DeleteFunc(builtIn(), func(c Case) bool {
		if pattern == AllArrays {
			return c.Kind != Array
		}
		return !slices.ContainsFunc(prefixes(c.Name), func(prefix string) bool {
			matches, err := path.Match(pattern, prefix)
			return matches && err == nil
		})
	})
}

// Names returns every name without a wildcard that selects something.
func Names() (names []string) {
	names = []string{AllArrays}
	for _, c := range builtIn() {
		names = append(names, prefixes(c.Name)...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
