package cl

// This file holds all that depends on who made a driver. No vendor's name is
// tested anywhere else.

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

func isNVIDIA(info Info) bool { return strings.HasPrefix(info.Platform, "NVIDIA") }

func isApple(info Info) bool { return info.Platform == "Apple" }

func isPoCL(info Info) bool { return info.Platform == "Portable Computing Language" }

// whyNoDevices: PoCL hides its device, without a word, if it cannot write its own cache.
func whyNoDevices(platformNames []string) string {
	for _, name := range platformNames {
		if isPoCL(Info{Platform: name}) {
			return "; PoCL offers none unless it can write to ~/.cache/pocl, or to the folder in POCL_CACHE_DIR"
		}
	}
	return ""
}

// isEmulator: Oclgrind claims to be every type of device at once.
func isEmulator(platformName string) bool { return platformName == "Oclgrind" }

// isSoftwareGPU: Mesa's llvmpipe claims to be a CPU or a GPU, by its version. As an
// emulator it is the last choice, and is given the kernels that are shaped for GPUs.
func isSoftwareGPU(info Info) bool { return strings.HasPrefix(info.Name, "llvmpipe") }

// copiesImagesWrongly: between an image and a buffer, the llvmpipe of Mesa 25.0
// puts pixels of more than one byte in the wrong places, and reports nothing.
func copiesImagesWrongly(info Info) bool { return isSoftwareGPU(info) }

// distrust says why a device must not be opened, or returns nil. The llvmpipe of
// Mesa 22.3 ends all of a work-item's loops after 65,535 turns between them, and
// reports nothing. That of 25.0 is the oldest that is known not to.
func distrust(info Info) error {
	const soundMesa = 25
	if !isSoftwareGPU(info) || majorVersion(info) >= soundMesa {
		return nil
	}
	return fmt.Errorf("%w can be trusted: %s of Mesa %s may cut long loops short, and so give wrong results; install PoCL, or Mesa %d or later",
		ErrNoDevice, info.Name, info.Driver, soundMesa)
}

// isThreadSafe: Oclgrind is not, although the specification demands it.
func isThreadSafe(platformName string) bool { return !isEmulator(platformName) }

// nickname is what people call a driver whose own names do not say so.
func nickname(info Info) string {
	if isPoCL(info) {
		return "pocl"
	}
	return ""
}

// spinsWhileWaiting: NVIDIA's blocking calls keep a core busy for as long as
// they last, so events are polled there. CLKIT_WAIT overrules the choice.
func spinsWhileWaiting(info Info) bool {
	switch os.Getenv("CLKIT_WAIT") {
	case "poll":
		return true
	case "block":
		return false
	}
	return isNVIDIA(info)
}

// compilesAgainForBinary: asked for a program's binary, PoCL first compiles
// every kernel in it, for a work-group size that no launch will use.
func compilesAgainForBinary(info Info) bool { return isPoCL(info) }

// hasRoomForBinary: PoCL takes 256 MiB to write any binary in, and crashes if a
// limit on the process's memory denies it that.
func hasRoomForBinary(info Info) bool { return !isPoCL(info) || hostmem.Check(300<<20) == nil }

// flagToAllocateNow: PoCL otherwise allocates a buffer at its first use, and aborts
// the process if that fails. On a CPU the flag changes nothing else.
func flagToAllocateNow(info Info) uintptr {
	if isPoCL(info) && info.Kind == CPU {
		return driver.MemAllocHostPtr
	}
	return 0
}

func majorVersion(info Info) int {
	major, _, _ := strings.Cut(info.Driver, ".")
	version, _ := strconv.Atoi(major)
	return version
}

// flagToSkipHeader: PoCL reads Clang's opencl-c.h twice for every program, unless
// the header's include guard is defined. Other drivers have no such flag.
func flagToSkipHeader(info Info) string {
	if isPoCL(info) && info.Kind == CPU && majorVersion(info) != 1 {
		return "-D_OPENCL_H_"
	}
	return ""
}

// hasExactKernelLimits: NVIDIA's figures for a kernel can be too cautious, so
// there the verdict on a work-group's size and local memory is left to the launch.
func hasExactKernelLimits(info Info) bool { return !isNVIDIA(info) }

// fillReach returns how many bytes into a buffer the driver can fill. Past 2³¹,
// NVIDIA's fill faults or hangs, and the context is lost; this keeps well clear.
// Apple's has written wrong values, and reported nothing.
func fillReach(info Info) int64 {
	switch {
	case isNVIDIA(info):
		return 1 << 30
	case isApple(info):
		return 0
	}
	return math.MaxInt64
}

// nanoseconds converts a profiling time. On its own chips, Apple's driver counts Mach
// ticks of 125/3 ns.
func nanoseconds(info Info, time int64) int64 {
	if isApple(info) && info.Vendor == "Apple" {
		return time * 125 / 3
	}
	return time
}

// sourcePlaceholder matches, with a line number, what compilers call the source
// text if they disregard a #line directive.
var sourcePlaceholder = regexp.MustCompile(`(?:<kernel>|<source>|<stdin>|<program source>|\binput\.cl):(\d+)`)

// directDriver is a vendor's library that is worth opening without a loader.
type directDriver struct {
	name       string
	folders    []string // where it may lie outside the system's search path
	companions []string // what it loads by name, which lies beside it
}

// directDrivers: containers often have NVIDIA's library but not the file that
// tells the loader of it. It is a variable for the tests' sake.
var directDrivers = func() []directDriver {
	// Whoever runs a program under the emulator does not want the real GPU.
	if runtime.GOOS != "linux" || strings.Contains(os.Getenv("LD_PRELOAD"), "oclgrind") {
		return nil
	}
	return []directDriver{{
		name:       "libnvidia-opencl.so.1",
		folders:    []string{"/usr/local/nvidia/lib64"},
		companions: []string{"libcuda.so.1", "libnvidia-ptxjitcompiler.so.1", "libnvidia-nvvm.so.4"},
	}}
}

func (d directDriver) platforms() ([]driver.Platform, error) {
	platforms, err := driver.Library(d.name)
	for _, folder := range d.folders {
		path := filepath.Join(folder, d.name)
		if _, missing := os.Stat(path); err == nil || missing != nil {
			continue
		}
		for _, companion := range d.companions {
			driver.Preload(filepath.Join(folder, companion))
		}
		platforms, err = driver.Library(path)
	}
	return platforms, err
}

//go:embed ptx_probe.cl
var ptxProbe string

// InlinePTX returns 0 where kernels cannot contain PTX, NVIDIA's assembly
// language. Elsewhere it returns the compute capability as 10 × major + minor:
// 90 for Hopper. The first call compiles a probe, and returns 0 if ctx ends
// before that does.
func (d *Device) InlinePTX(ctx context.Context) int {
	// Kernels with PTX count on NVIDIA's real limits, so a device made smaller has none.
	if !isNVIDIA(d.Info()) || d.limits.largestGroup() != 0 || d.limits.local != 0 || d.enter("probe") != nil {
		return 0
	}
	defer d.gate.leave()
	if known := d.ptx.Load(); known != nil {
		return *known
	}
	query := d.api.QueryDevice(d.handle)
	capability := 10*query.Uint(driver.DeviceCapabilityMajorNV) + query.Uint(driver.DeviceCapabilityMinorNV)
	if query.Err != nil {
		return 0
	}
	_, err := d.build(ctx, recipe{source: ptxProbe, file: "ptx_probe.cl", flags: "-w", internal: true})
	if _, refused := errors.AsType[*BuildError](err); refused {
		capability = 0
	} else if err != nil {
		return 0
	}
	d.ptx.Store(&capability)
	return capability
}

// silentRefusal matches a build log in which PoCL says only that it failed, after
// the line that gives the status.
var silentRefusal = regexp.MustCompile(`\AclBuildProgram: .*\nDevice .* failed to build the program\s*\z`)

// whyNotBuilt: PoCL compiles from files in its own cache, and gives no cause if it cannot write them.
func whyNotBuilt(log string) string {
	if silentRefusal.MatchString(log) {
		return "\nPoCL gives no cause, as when there is no room in ~/.cache/pocl, or in the folder in POCL_CACHE_DIR"
	}
	return ""
}

// freesWindowsInOrder reports whether the driver crashes on freeing a sub-buffer that has
// been used, while a newer one that overlaps it exists. NVIDIA's 580 does, in a single thread
// and with no command under way. Waiting for the newer one keeps memory, so others do not.
func freesWindowsInOrder(info Info) bool { return isNVIDIA(info) }

// failsForGood reports whether all commands after a failed one fail too, as on NVIDIA, where the
// whole context does. Elsewhere, a command without an event could fail unnoticed.
func failsForGood(info Info) bool { return isNVIDIA(info) }

// flushesSlowly: on NVIDIA a flush takes a third as long as a launch without an event.
func flushesSlowly(info Info) bool { return isNVIDIA(info) }
