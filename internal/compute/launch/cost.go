package launch

import (
	"math"
	"strings"
	"time"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
)

// Cost is a rough count of some work. It should err on the high side, and may do so by
// a factor of two or three.
type Cost struct {
	// Ops counts arithmetic, comparisons, and accesses to local memory or the cache. A
	// multiply-add is two. Count [Float64Ops] for one on doubles.
	Ops float64
	// Bytes is what is read from global memory and written to it. A scattered access
	// moves a whole [Line].
	Bytes float64
}

const (
	// Float64Ops is the cost of one operation on doubles, which most GPUs do slowly.
	Float64Ops = 8
	// Line is the bytes of a cache line.
	Line = 64
)

// Each returns the cost of n elements that each take so many operations and bytes.
func Each(n, ops, bytes int) Cost { return Cost{float64(ops), float64(bytes)}.Times(n) }

// Times returns the cost of doing the work n times.
func (c Cost) Times(n int) Cost { return Cost{c.Ops * float64(n), c.Bytes * float64(n)} }

// longest is how long a launch may take. Windows resets a GPU that has spent two seconds
// in one, and until it ends the screen stands still and the work cannot be cancelled.
const longest = 500 * time.Millisecond

// slowGPU is what a small integrated GPU does in a second. No device is taken for slower.
var slowGPU = Cost{Ops: 20e9, Bytes: 10e9}

// pace returns what a device does in a second, at the least: a sixteenth of its peak
// arithmetic, and a byte for every 8 operations of that. OpenCL does not say how many
// lanes a compute unit has, so one of an unknown maker is taken to have Intel's eight.
func pace(info cl.Info) Cost {
	perCycle := 1.0
	switch vendor := info.Vendor; {
	case info.Kind == cl.Emulator || info.LaunchLimit != 0:
		return slowGPU
	case info.Kind == cl.CPU:
		perCycle = 4 // nothing resets a CPU, so it need not be so far below its peak
	case strings.HasPrefix(vendor, "NVIDIA"), strings.HasPrefix(vendor, "Apple"):
		perCycle = 16
	case strings.HasPrefix(vendor, "AMD"), strings.HasPrefix(vendor, "Advanced Micro"):
		perCycle = 8
	}
	ops := perCycle * float64(info.ComputeUnits) * float64(info.ClockMHz) * 1e6
	return Cost{max(ops, slowGPU.Ops), max(ops/8, slowGPU.Bytes)}
}

// Share returns how many of n equal pieces of work go into one launch, if all of them
// together have that cost. It is n where there is no need to cut, and never less than 1.
func Share(info cl.Info, n int, cost Cost) int {
	p, allowed := pace(info), longest
	if info.LaunchLimit != 0 {
		allowed = info.LaunchLimit
	}
	launches := (cost.Ops/p.Ops + cost.Bytes/p.Bytes) / allowed.Seconds()
	if launches <= 1 || n <= 1 {
		return max(n, 1)
	}
	most := max(int(math.Floor(float64(n)/launches)), 1)
	return arith.CeilDiv(n, arith.CeilDiv(n, most)) // the same number of launches, all alike
}
