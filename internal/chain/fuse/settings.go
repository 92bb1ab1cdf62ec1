package fuse

import (
	"embed"

	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

//go:embed *.cl
var kernelFiles embed.FS

func init() { kerneltext.Register("internal/chain/fuse", kernelFiles) }

var (
	operation = schedule.Register(schedule.Operation{
		Name: "chain", Help: "fused chains of point and window stages", Turn: 1, Weight: 5, Kernels: []string{"internal/chain/fuse/*.cl"},
	})

	groupsPerUnit = operation.Declare(schedule.Setting{Name: "fused.groups", Help: "GPU: work-groups for each compute unit",
		Default: 32, GPU: []int{16, 48, 24, 96, 8}})
	groupItems = operation.Declare(schedule.Setting{Name: "fused.items", Help: "GPU: work-items in a group",
		Varies: "128; 64 if the halo is narrow", Min: 32, GPU: []int{256, 128, 64}})
	mostColumns = operation.Declare(schedule.Setting{Name: "fused.columns", Help: "GPU: the most columns that a work-item owns",
		Default: 8, Max: 8, GPU: []int{4, 2}})
	interiorSteps = operation.Declare(schedule.Setting{Name: "fused.interior", Help: "GPU: steps in the body of the loop for groups away from the edges; 0 for no such loop",
		Varies: "2; 0 if the device is a CPU", Max: 16, GPU: []int{0, 4}})
	unrolledSteps = operation.Declare(schedule.Setting{Name: "fused.unroll", Help: "GPU: steps in the loop's body",
		Default: 2, Min: 1, Max: 16, GPU: []int{4}})
	rowsAhead = operation.Declare(schedule.Setting{Name: "fused.ahead", Help: "GPU: rows of each load that are prefetched",
		Default: 2, Min: 1, Max: 8, GPU: []int{3, 1, 4}})
	widestVector = operation.Declare(schedule.Setting{Name: "fused.vector", Help: "GPU: the most columns that move through local memory at once",
		Default: 4, Min: 1, Max: 4, GPU: []int{2, 1}})
	eagerSums = operation.Declare(schedule.Setting{Name: "fused.eager", Help: "NVIDIA: 0 lets the compiler put off the sums down the columns",
		Default: 1, Max: 1})
	mostBytes = operation.Declare(schedule.Setting{Name: "fused.bytes", Help: "GPU: the most bytes of a row that a work-item owns",
		Default: 16, GPU: []int{32, 8}})
	mostRegisters = operation.Declare(schedule.Setting{Name: "fused.registers", Help: "GPU: the estimate of registers past which columns are halved, and then the pass is cut",
		Default: 168, GPU: []int{128, 224}})
	registerCap = operation.Declare(schedule.Setting{Name: "fused.cap", Help: "NVIDIA: the most registers that the compiler may use; 0 for no cap",
		Varies: "128 or 168, by the estimate", Max: launch.MostRegisters})
	blocksPerUnit = operation.Declare(schedule.Setting{Name: "fused.blocks", Help: "CPU: blocks for each compute unit",
		Default: 24, CPU: []int{8, 64, 2}})
	widestStrip = operation.Declare(schedule.Setting{Name: "fused.strip", Help: "CPU: the most columns in a block",
		Varies: "512; 64 if the device is a GPU", Min: 1, CPU: []int{1024, 256, 2048, 128}})
	longestReach = operation.Declare(schedule.Setting{Name: "fused.radius", Help: "CPU: the longest reach of a pass",
		Default: 24})
	stripRows = operation.Declare(schedule.Setting{Name: "fused.rows", Help: "rows that a group or block takes",
		Varies: "from the groups or blocks", Min: 1})
	mostTaps = operation.Declare(schedule.Setting{Name: "fused.taps", Help: "the most samples that a pass's operations read for one pixel",
		Default: 500})
)
