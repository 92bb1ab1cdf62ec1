package schedule

import (
	"slices"
	"strconv"
	"strings"
)

// An Operation is a family of kernels whose settings are tuned together.
type Operation struct {
	Name, Help string
	Weight     int         // its share of a search's time
	Kernels    []string    // patterns for its files, from the module's root
	GPU, CPU   []Parameter // by schedule, the most important first
}

// A Parameter is a setting that a search may change. Settings that trade
// accuracy, or that exist for tests, are not among them.
type Parameter struct {
	Name   string
	Values []int  // the most promising first; a default that never varies is left out
	Only   string // if set, it affects only the cases whose names begin with this
}

func try(name string, values ...int) Parameter { return Parameter{Name: name, Values: values} }

func (p Parameter) only(cases string) Parameter {
	p.Only = cases
	return p
}

// Operations is all that can be tuned, the most important first. Stored winners
// hold no other names or values than these.
var Operations = []Operation{
	{
		Name: "chain", Help: "fused chains of point and window stages", Weight: 5,
		Kernels: []string{"internal/chain/fuse/*.cl"},
		GPU: []Parameter{
			try("fused.groups", 16, 48, 24, 96, 8), try("fused.items", 256, 128, 64), try("fused.columns", 4, 2),
			try("fused.interior", 0, 4), try("fused.unroll", 4), try("fused.ahead", 3, 1, 4),
			try("fused.bytes", 32, 8), try("fused.registers", 128, 224),
		},
		CPU: []Parameter{try("fused.blocks", 8, 64, 2), try("fused.strip", 1024, 256, 2048, 128)},
	},
	{
		Name: "median", Help: "median, erode and dilate", Weight: 4,
		Kernels: []string{"internal/chain/rank/rankcl/*.cl"},
		GPU: []Parameter{
			try("median.group", 64, 256), try("median.rows", 8, 4, 16).only("network"),
			try("median.strip", 64, 256, 1024).only("large"), try("median.unroll", 0, 1).only("network"),
			try("median.sums", 0, 1, 2, 3).only("network"), try("median.sliders", 16).only("large"),
			try("median.wave", 18, 72).only("large/float"), try("median.sorters", 128).only("large/float"),
		},
		CPU: []Parameter{
			try("median.block", 512, 2048, 256).only("network"), try("median.rows", 16, 8, 32).only("network"),
			try("median.calls", 0, 1).only("network"),
		},
	},
	{
		Name: "matmul", Help: "matrix products", Weight: 3,
		Kernels: []string{"kernels/matmul*.cl"},
		GPU: []Parameter{
			try("matmul.item_rows", 8, 4, 16).only("float"), try("matmul.item_cols", 4, 16).only("float"),
			try("matmul.group_y", 8, 16, 4).only("float"), try("matmul.group_x", 8, 32).only("float"),
			try("matmul.step", 16, 4).only("float"), try("matmul.stages", 3, 4, 2, 5),
			try("matmul.warps", 4, 8, 2).only("half"), try("matmul.band", 8, 32, 4),
		},
		CPU: []Parameter{try("matmul.block_rows", 96, 384, 48), try("matmul.block_cols", 256, 1024, 128)},
	},
	{
		Name: "transpose", Help: "transposition", Weight: 1,
		Kernels: []string{"kernels/transpose*.cl"},
		GPU: []Parameter{
			try("transpose.rows", 32, 128), try("transpose.cols", 32, 128), try("transpose.group", 128, 512, 64),
			try("transpose.band", 4, 16), try("transpose.sector_bytes", 64, 128), try("transpose.vector_bytes", 8, 4),
		},
		CPU: []Parameter{try("transpose.block_rows", 64, 1024, 128, 512), try("transpose.block_cols", 32, 128, 256, 16)},
	},
	{
		Name: "sort", Help: "radix sort", Weight: 2,
		Kernels: []string{"kernels/sort*.cl"},
		GPU:     []Parameter{try("sort.rows", 16, 12, 24, 32, 8, 20), try("sort.group", 128, 512), try("sort.batch", 1, 2, 4, 8)},
		CPU:     []Parameter{try("sort.line_bytes", 128, 32, 256), try("sort.stretches", 8, 32, 128)},
	},
	{
		Name: "heat", Help: "the heat equation in two dimensions", Weight: 2,
		Kernels: []string{"kernels/heat*.cl"},
		GPU: []Parameter{
			try("heat.depth", 4, 6, 8, 12, 10), try("heat.groups_per_unit", 2, 4, 8, 16), try("heat.group", 64, 256),
			try("heat.unroll", 2, 4), try("heat.ahead", 1, 4),
		},
		CPU: []Parameter{try("heat.ring_depth", 12, 4, 15), try("heat.ring_width", 768, 192, 256), try("heat.ring_rows", 256, 64, 512)},
	},
	{
		Name: "reduce", Help: "sum, dot, min and max", Weight: 1,
		Kernels: []string{"kernels/reduce*.cl"},
		GPU:     []Parameter{try("reduce.groups", 16, 96, 8), try("reduce.group", 128, 512, 64), try("reduce.vectors", 2, 8, 1)},
		CPU:     []Parameter{try("reduce.stretch", 1<<18, 1<<14)},
	},
	{
		Name: "scan", Help: "prefix sums", Weight: 1,
		Kernels: []string{"kernels/scan*.cl", "kernels/reduce_common.cl"},
		GPU:     []Parameter{try("scan.group", 128, 512, 64), try("scan.vectors", 8, 4, 2, 1), try("scan.sweep", 0)},
		CPU:     []Parameter{try("scan.blocks", 8, 4)},
	},
	{
		Name: "histogram", Help: "histograms of arrays", Weight: 1,
		Kernels: []string{"kernels/histogram*.cl", "kernels/reduce_common.cl"},
		GPU: []Parameter{
			try("histogram.groups", 4, 12, 24, 2), try("histogram.group", 512, 256, 128),
			try("histogram.counters", 4096, 2048), try("histogram.vectors", 2, 8),
		},
		CPU: []Parameter{try("histogram.groups", 1, 16), try("histogram.counters", 16384, 4096)},
	},
	{
		Name: "terrain", Help: "heightmaps", Weight: 1,
		Kernels: []string{"terrain/*.cl"},
		GPU: []Parameter{
			try("terrain.group", 256, 64), try("terrain.cols", 64, 256), try("terrain.rows", 64, 32, 16),
			try("terrain.run", 4, 2), try("terrain.coarse_run", 1, 4), try("terrain.levels", 3, 5),
		},
		CPU: []Parameter{try("terrain.block_cols", 512, 2048, 256), try("terrain.block_rows", 64, 16), try("terrain.levels", 3, 5)},
	},
	{
		Name: "add", Help: "add, and every other element-wise map", Weight: 1,
		Kernels: []string{"kernels/map*.cl"},
		GPU:     []Parameter{try("map.group", 128, 512, 64)},
		CPU:     []Parameter{try("map.stream_bytes", 1<<22, 1<<26, 1<<30), try("map.block_bytes", 1<<16, 1<<20)},
	},
	{
		Name: "reverse", Help: "reversal of chunks", Weight: 1,
		Kernels: []string{"kernels/reverse*.cl", "kernels/map_vectors.cl"},
		GPU:     []Parameter{try("reverse.group", 256, 64), try("reverse.packets", 4, 1, 8)},
		CPU:     []Parameter{try("reverse.stream_bytes", 1<<22, 1<<26, 1<<30), try("reverse.block", 1<<16, 1<<12)},
	},
}

// Find returns the operation of that name.
func Find(name string) (Operation, bool) {
	i := slices.IndexFunc(Operations, func(op Operation) bool { return op.Name == name })
	if i < 0 {
		return Operation{}, false
	}
	return Operations[i], true
}

// Parameters returns those of a schedule.
func (op Operation) Parameters(kind Kind) []Parameter {
	if kind == CPU {
		return op.CPU
	}
	return op.GPU
}

// Default, as a parameter's value, leaves the choice to the kernel's launcher.
const Default = -1

// Change returns a candidate that is from with one value replaced. Candidates
// are spelled one way, in the table's order, so equal ones are equal strings.
func (op Operation) Change(kind Kind, from Settings, name string, to int) Settings {
	var entries []string
	for _, p := range op.Parameters(kind) {
		value := from.Int(p.Name, Default)
		if p.Name == name {
			value = to
		}
		if slices.Contains(p.Values, value) {
			entries = append(entries, p.Name+"="+strconv.Itoa(value))
		}
	}
	return Settings(strings.Join(entries, ","))
}

// isCandidate reports whether a search could have chosen the settings.
func (op Operation) isCandidate(kind Kind, settings Settings) bool {
	return (kind == GPU || kind == CPU) && op.Change(kind, settings, "", Default) == settings
}
