// Package target describes where image kernels will run, and has the OpenCL C
// that all of them start with: the type real, borders, and reading and writing
// pixels of any format.
package target

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// Target is a device, the schedule chosen for it, and a chain's border rule.
type Target struct {
	Device   *cl.Device // nil in a target that is only planned for
	Info     cl.Info
	Kind     schedule.Kind
	Settings schedule.Settings
	Border   border.Rule
	PTX      int // as [cl.Device.InlinePTX] gives it
}

// What the GPU schedules need of a device. The CPU schedules need nothing.
const (
	leastGroupSize   = 32
	leastLocalMemory = 16 << 10
)

// New chooses the schedule for dev.
func New(ctx context.Context, dev *cl.Device, settings schedule.Settings, rule border.Rule) Target {
	ptx := 0
	if settings.Kind(dev.Info().Kind == cl.CPU) == schedule.GPU {
		ptx = dev.InlinePTX(ctx)
	}
	t := Describe(dev.Info(), ptx, settings, rule)
	t.Device = dev
	return t
}

// Describe is [New] for a device that need not exist. Chains can be planned and
// their source generated for such a target, but not compiled.
func Describe(info cl.Info, ptx int, settings schedule.Settings, rule border.Rule) Target {
	t := Target{Info: info, Settings: settings, Border: rule, PTX: ptx}
	t.Kind = settings.Kind(t.Info.Kind == cl.CPU)
	if t.GroupSize(leastGroupSize) < leastGroupSize || t.Info.LocalMemory < leastLocalMemory {
		t.Kind = schedule.CPU
	}
	return t
}

// GroupSize returns wanted, a power of two, halved until the device can run a
// group that wide.
func (t Target) GroupSize(wanted int) int {
	limit := min(t.Info.MaxGroupSize, t.Info.MaxGroupShape[0], t.Settings.Int("limit.group", wanted))
	for wanted > max(limit, 1) {
		wanted /= 2
	}
	return wanted
}

// CPULanes is the number of floats in a real under the CPU schedule.
const CPULanes = 16

// Lanes returns the number of floats in a real.
func (t Target) Lanes() int {
	if t.Kind == schedule.CPU {
		return CPULanes
	}
	return 1
}

var (
	//go:embed common.cl
	commonSource string
	//go:embed pixels_gpu.cl
	gpuSource string
	//go:embed pixels_cpu.cl
	cpuSource string
)

// Prelude returns the OpenCL C that a kernel for this target starts with.
func (t Target) Prelude() string {
	pixels := gpuSource
	if t.Kind == schedule.CPU {
		pixels = cpuSource
	}
	hasPTX := t.Kind == schedule.GPU && t.PTX > 0 && t.Settings.Int("pixels.ptx", 1) > 0
	return fmt.Sprintf("#define HAS_PTX %d\n%s\n%s\n%s\n%s\n", arith.OneIf(hasPTX), kerneltext.Dialect, t.Border.Source(), commonSource, pixels)
}
