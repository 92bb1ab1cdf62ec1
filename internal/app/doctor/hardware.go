package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A maker makes GPUs.
type maker struct {
	name   string
	words  []string // one of which is in its devices' vendor or name, in lower case
	driver need
}

// makers go by their numbers on the PCI bus.
var makers = map[string]maker{
	"0x10de": {"NVIDIA", []string{"nvidia"}, nvidiaDriver},
	"0x1002": {"AMD", []string{"amd", "advanced micro devices"}, amdDriver},
	"0x8086": {"Intel", []string{"intel"}, intelDriver},
}

func (m maker) made(d Device) bool {
	text := strings.ToLower(d.Vendor + " " + d.Name)
	return d.Kind == "gpu" && slices.ContainsFunc(m.words, func(word string) bool { return strings.Contains(text, word) })
}

// checkHardware looks for GPUs that Linux sees and OpenCL does not.
func (e *examination) checkHardware() {
	const displayClass, acceleratorClass = "0x03", "0x12"
	bus, sawNVIDIA := e.path("/sys/bus/pci/devices"), false
	slots, _ := os.ReadDir(bus)
	for _, slot := range slots {
		dir := filepath.Join(bus, slot.Name())
		class := read(filepath.Join(dir, "class"))
		m, known := makers[read(filepath.Join(dir, "vendor"))]
		if known && (strings.HasPrefix(class, displayClass) || strings.HasPrefix(class, acceleratorClass) && m.driver == amdDriver) {
			module, _ := os.Readlink(filepath.Join(dir, "driver"))
			e.judgeGPU(m, slot.Name(), module)
			sawNVIDIA = sawNVIDIA || m.driver == nvidiaDriver
		}
	}
	// A container may be given a GPU and no view of the bus.
	if _, err := os.Stat(e.path("/dev/nvidiactl")); err == nil && !sawNVIDIA {
		e.judgeGPU(makers["0x10de"], "/dev/nvidiactl", "nvidia")
	}
	if _, err := os.Stat(e.path("/dev/dxg")); err == nil && !slices.ContainsFunc(e.listed, func(d Device) bool { return d.Kind == "gpu" }) {
		e.add(Note, "hardware", "run clkit's Windows build, which uses the Windows driver", "this is WSL, where most GPU drivers offer no OpenCL")
	}
}

// judgeGPU is given the link to the kernel's driver for the GPU, if it has one.
func (e *examination) judgeGPU(m maker, place, module string) {
	advice := e.system.advise(m.driver)
	switch {
	case slices.ContainsFunc(e.listed, m.made):
		e.add(OK, "hardware", "", "an %s GPU at %s, and an OpenCL driver for that make", m.name, place)
	case e.Getenv(libraryVariable) != "":
		e.add(Note, "hardware", "", "the %s GPU at %s is not among the devices of %s", m.name, place, libraryVariable)
	case module == "":
		e.add(Problem, "hardware", advice, "the %s GPU at %s has no driver in the kernel", m.name, place)
	case filepath.Base(module) == "vfio-pci":
		e.add(Note, "hardware", "", "the %s GPU at %s is set aside for a virtual machine", m.name, place)
	default:
		if m.driver == nvidiaDriver && e.inContainer() {
			advice = "start the container with --gpus all and NVIDIA_DRIVER_CAPABILITIES=compute,utility"
		} else if filepath.Base(module) == "nvidia" && e.findNVIDIA() != "" {
			advice = "see whether nvidia-smi works; after an update of the driver, restart the machine"
		}
		e.add(Problem, "hardware", advice, "the %s GPU at %s has the kernel's driver %s, but no OpenCL device", m.name, place, filepath.Base(module))
	}
}

func (m Machine) inContainer() bool {
	return slices.ContainsFunc([]string{"/.dockerenv", "/run/.containerenv"}, func(mark string) bool {
		_, err := os.Stat(m.path(mark))
		return err == nil
	})
}

// checkDeviceFiles finds GPUs that are hidden from this user alone.
func (e *examination) checkDeviceFiles() {
	var refused []string
	for _, pattern := range []string{"/dev/nvidiactl", "/dev/nvidia[0-9]*", "/dev/nvidia-uvm", "/dev/kfd", "/dev/dri/renderD*"} {
		paths, _ := filepath.Glob(e.path(pattern))
		for _, path := range paths {
			if errors.Is(e.Open(path), fs.ErrPermission) {
				refused = append(refused, path)
			}
		}
	}
	if len(refused) > 0 {
		e.add(Problem, "access", "join the group that ls -l shows, as with sudo usermod -aG render,video $USER, and log in again",
			"this user may not open %s", strings.Join(refused, ", "))
	}
}
