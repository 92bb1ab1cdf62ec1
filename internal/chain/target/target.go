// Package target describes where image kernels will run, and has the OpenCL C
// that all of them start with: the type real, borders, and reading and writing
// pixels of any format.
package target

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/base/arith"
	"github.com/clkit-go/clkit/internal/base/border"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/compute/kerneltext"
	"github.com/clkit-go/clkit/internal/compute/launch"
	"github.com/clkit-go/clkit/internal/compute/schedule"
)

// Target is a device and the schedule chosen for it. The planner adds a chain's Border, and each pass's Bits.
type Target struct {
	Device   *cl.Device // nil in a target that is only planned for
	Info     cl.Info
	Limits   launch.Limits // the device's, or less once it has refused a kernel
	Kind     schedule.Kind
	Settings schedule.Settings
	Border   border.Rule
	Bits     bool // kernels load and store the bits of 32-bit integers, and do not convert them
	PTX      int  // as [cl.Device.InlinePTX] gives it
}

var (
	operation = schedule.Register(schedule.Operation{Name: "image", Help: "every image kernel"})

	limitGroup = operation.Declare(schedule.Setting{Name: "limit.group", Help: "pretends that work-groups can be no larger",
		Varies: "the device's", Min: 1})
	limitBuffer = operation.Declare(schedule.Setting{Name: "limit.buffer", Help: "pretends that buffers can have no more bytes, which forces bands",
		Varies: "the device's"})
	sharedMemory = operation.Declare(schedule.Setting{Name: "memory.shared", Help: "0 makes a CPU device copy images as a GPU does",
		Default: 1, Max: 1})
	pixelsPTX = operation.Declare(schedule.Setting{Name: "pixels.ptx", Help: "NVIDIA: 0 turns off the inline PTX that converts samples",
		Default: 1, Max: 1})
	denormalLevels = operation.Declare(schedule.Setting{Name: "pixels.denormal", Help: "GPU: 1 lets a blur read levels as denormal floats, which the device must not flush to zero",
		Varies: "1 on NVIDIA's cards", Max: 1})
)

// What the GPU schedules need of a device. The CPU schedules need nothing.
const (
	leastGroupSize   = 32
	leastLocalMemory = 16 << 10
)

// New chooses the schedule for dev.
func New(ctx context.Context, dev *cl.Device, within launch.Limits, settings schedule.Settings) Target {
	ptx := 0
	if settings.Kind(dev.Info().Kind == cl.CPU) == schedule.GPU {
		ptx = dev.InlinePTX(ctx)
	}
	t := Describe(dev.Info(), ptx, within, settings)
	t.Device = dev
	return t
}

// Describe is [New] for a device that need not exist. Chains can be planned and
// their source generated for such a target, but not compiled.
func Describe(info cl.Info, ptx int, within launch.Limits, settings schedule.Settings) Target {
	within.Items = min(within.Items, settings.GetOr(limitGroup, within.Items))
	t := Target{Info: info, Limits: within, Settings: settings, PTX: ptx}
	t.Kind = settings.Kind(t.Info.Kind == cl.CPU)
	if within.Width() < leastGroupSize || t.Info.LocalMemory < leastLocalMemory {
		t.Kind = schedule.CPU
	}
	return t
}

// GroupSize returns wanted, a power of two, halved until the device can run a
// group that wide.
func (t Target) GroupSize(wanted int) int { return launch.UpTo(wanted, 1).Within(t.Limits).X }

// LargestBuffer returns the most bytes that one image on the device may have.
func (t Target) LargestBuffer() int {
	return min(int(t.Info.MaxBuffer), t.Settings.GetOr(limitBuffer, int(t.Info.MaxBuffer)))
}

// SharesMemory reports whether kernels can work on Go's memory in place.
func (t Target) SharesMemory() bool {
	return t.Info.Kind == cl.CPU && t.Info.UnifiedMemory && t.Settings.On(sharedMemory)
}

// Format returns the name in common.cl by which kernels load and store samples of a depth.
func (t Target) Format(depth imageops.Depth) string {
	if t.Bits && depth.Size() == 4 {
		depth = imageops.Float32
	}
	return formatName(depth)
}

func formatName(depth imageops.Depth) string {
	return "FORMAT_" + strings.ToUpper(dtype.ForImages[depth].String())
}

// FormatNumber returns the format of a depth, for a kernel that takes it as an argument.
func FormatNumber(depth imageops.Depth) int { return depth.Size()<<4 | int(depth) }

// formats defines the name of each format as its number.
func formats() (defines string) {
	for depth := imageops.Uint8; depth.Size() > 0; depth++ {
		defines += fmt.Sprintf("#define %s %#x\n", formatName(depth), FormatNumber(depth))
	}
	return defines
}

// LevelScale returns the factor that brings what an unscaled raster gives to its meaning.
// It may exceed 2¹²⁵, and so suits only weights of at most 1.
func (t Target) LevelScale(depth imageops.Depth) float64 {
	scale := 1 / float64(dtype.ForImages[depth].FullScale())
	if scale != 1 && t.hasDenormalLevels() {
		return math.Ldexp(scale, 125+8*depth.Size())
	}
	return scale
}

// NVIDIA's cards multiply denormals at full speed.
func (t Target) hasDenormalLevels() bool {
	return t.Kind == schedule.GPU && t.Settings.GetOr(denormalLevels, arith.OneIf(t.hasPTX())) == 1
}

func (t Target) hasPTX() bool { return t.Kind == schedule.GPU && t.PTX > 0 && t.Settings.On(pixelsPTX) }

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
	return fmt.Sprintf("#define HAS_PTX %d\n#define DENORMAL_LEVELS %d\n%s\n%s\n%s\n%s\n",
		arith.OneIf(t.hasPTX()), arith.OneIf(t.hasDenormalLevels()), kerneltext.Dialect, t.Border.Source(), formats()+commonSource, pixels)
}
