package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// A need is something that may have to be installed.
type need int

const (
	loader need = iota
	anyDriver
	linker
	nvidiaDriver
	amdDriver
	intelDriver
)

// A system is an operating system, and how things are installed on it.
type system struct {
	name   string
	advice map[need]string
}

const gpuOrPoCL = "install your GPU's driver, or for the CPU: "

// otherLinux also fills the gaps in a family's advice.
var otherLinux = map[need]string{
	loader:       "install your distribution's OpenCL loader, often called ocl-icd",
	anyDriver:    "install your GPU's OpenCL driver, or PoCL for the CPU",
	linker:       "install binutils",
	nvidiaDriver: "install NVIDIA's driver with its OpenCL library, " + nvidiaLibrary,
	amdDriver:    "install ROCm's OpenCL runtime, or Mesa's rusticl and set RUSTICL_ENABLE=radeonsi",
	intelDriver:  "install Intel's compute runtime",
}

// families go by the names in /etc/os-release, or by runtime.GOOS.
var families = map[string]map[need]string{
	"debian": {
		loader:       "sudo apt install ocl-icd-libopencl1",
		anyDriver:    gpuOrPoCL + "sudo apt install pocl-opencl-icd",
		linker:       "sudo apt install binutils",
		nvidiaDriver: "with non-free enabled: sudo apt install nvidia-driver nvidia-opencl-icd",
		amdDriver:    "sudo apt install mesa-opencl-icd, and set RUSTICL_ENABLE=radeonsi; or install ROCm",
		intelDriver:  "sudo apt install intel-opencl-icd",
	},
	"ubuntu": {nvidiaDriver: "sudo ubuntu-drivers install"},
	"fedora": {
		loader:       "sudo dnf install ocl-icd",
		anyDriver:    gpuOrPoCL + "sudo dnf install pocl",
		linker:       "sudo dnf install binutils",
		nvidiaDriver: "with RPM Fusion enabled: sudo dnf install akmod-nvidia xorg-x11-drv-nvidia-cuda",
		amdDriver:    "sudo dnf install rocm-opencl",
		intelDriver:  "sudo dnf install intel-compute-runtime",
	},
	"arch": {
		loader:       "sudo pacman -S ocl-icd",
		anyDriver:    gpuOrPoCL + "sudo pacman -S pocl",
		linker:       "sudo pacman -S binutils",
		nvidiaDriver: "sudo pacman -S nvidia-open opencl-nvidia",
		amdDriver:    "sudo pacman -S rocm-opencl-runtime",
		intelDriver:  "sudo pacman -S intel-compute-runtime",
	},
	"suse": {
		loader:      "sudo zypper install libOpenCL1",
		anyDriver:   gpuOrPoCL + "sudo zypper install pocl",
		linker:      "sudo zypper install binutils",
		intelDriver: "sudo zypper install intel-opencl",
	},
	"darwin": {
		loader:    "OpenCL is part of macOS: update or reinstall the system",
		anyDriver: "OpenCL is part of macOS, but a virtual machine may have no device; --device host does without",
	},
	"windows": {
		loader:    "install the graphics driver from NVIDIA, AMD or Intel, which brings OpenCL.dll",
		anyDriver: "install the graphics driver from NVIDIA, AMD or Intel; or for the CPU, Intel's CPU Runtime for OpenCL",
	},
}

func (s system) advise(n need) string { return cmp.Or(s.advice[n], otherLinux[n]) }

// CacheAdvice says what to do about an error of package cl that blames the driver's
// own cache, for which there is nothing to install. For any other it is empty.
func CacheAdvice(cause string) string {
	const variable = "POCL_CACHE_DIR"
	if !strings.Contains(cause, variable) {
		return ""
	}
	return "set " + variable + " to a folder that can be written and has room, which the installed PoCL needs"
}

// identify takes a distribution's own advice over that of those it is like.
func (m Machine) identify() system {
	if m.OS != "linux" {
		return system{name: strings.NewReplacer("darwin", "macOS", "windows", "Windows").Replace(m.OS), advice: families[m.OS]}
	}
	release := map[string]string{}
	for line := range strings.Lines(cmp.Or(read(m.path("/etc/os-release")), read(m.path("/usr/lib/os-release")))) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		release[name] = strings.Trim(value, `"'`)
	}
	s := system{name: cmp.Or(release["PRETTY_NAME"], "Linux"), advice: map[need]string{}}
	for _, family := range slices.Backward(strings.Fields(release["ID"] + " " + release["ID_LIKE"])) {
		maps.Copy(s.advice, families[family])
	}
	return s
}
