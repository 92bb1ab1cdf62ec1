package doctor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	libraryVariable = "CLKIT_OPENCL_LIBRARY"
	vendorsFolder   = "/etc/OpenCL/vendors"
	nvidiaLibrary   = "libnvidia-opencl.so.1"
)

// variables change which devices are found.
var variables = []struct{ name, effect string }{
	{libraryVariable, "clkit uses no other library"},
	{"OCL_ICD_VENDORS", "the loader looks for drivers there alone"},
	{"OPENCL_VENDOR_PATH", "the loader looks for drivers there alone"},
	{"OCL_ICD_FILENAMES", "Khronos's and CUDA's loaders add those drivers; ocl-icd may not"},
	{"CUDA_VISIBLE_DEVICES", "NVIDIA's driver hides every other GPU"},
	{"ROCR_VISIBLE_DEVICES", "AMD's driver hides every other GPU"},
	{"GPU_DEVICE_ORDINAL", "AMD's driver hides every other GPU"},
	{"POCL_DEVICES", "PoCL offers only those devices"},
	{"RUSTICL_ENABLE", "rusticl offers the devices of those Mesa drivers"},
}

func (e *examination) checkVariables() {
	for _, v := range variables {
		if value := e.Getenv(v.name); value != "" {
			e.add(Note, "variable", "", "%s=%s, so %s", v.name, value, v.effect)
		}
	}
}

func (e *examination) checkLoader(ctx context.Context) {
	switch answer := e.Ask(ctx, Request{Task: OpenLoader}); {
	case answer.Error == "":
		e.add(OK, "loader", "", "the system's OpenCL library opens")
	case e.findNVIDIA() != "":
		e.add(Note, "loader", e.system.advise(loader), "there is none; clkit needs it for every driver but NVIDIA's: %s", answer.Error)
	default:
		e.add(Problem, "loader", e.system.advise(loader), "the library that finds the drivers does not open: %s", answer.Error)
	}
}

// An installedDriver is a library that the loader is told of.
type installedDriver struct {
	source  string // the .icd file, variable or registry key that names it
	library string
	answer  Answer
}

// checkDrivers opens each driver alone. The loader would pass over a broken one
// in silence, or die with it.
func (e *examination) checkDrivers(ctx context.Context) {
	e.drivers = e.findDrivers()
	var group errgroup.Group
	group.SetLimit(4)
	for i, d := range e.drivers {
		group.Go(func() error {
			e.drivers[i].answer = e.Ask(ctx, Request{Task: List, Library: d.library})
			return nil
		})
	}
	_ = group.Wait() // failures are in the answers
	for _, d := range e.drivers {
		e.judge(d)
	}
	named := slices.ContainsFunc(e.drivers, func(d installedDriver) bool { return strings.Contains(d.library, "libnvidia-opencl") })
	if path := e.findNVIDIA(); path != "" && !named {
		e.add(Note, "driver", "for other programs: sudo mkdir -p "+vendorsFolder+" && echo "+nvidiaLibrary+" | sudo tee "+vendorsFolder+"/nvidia.icd",
			"%s has no .icd file; clkit opens it directly, but other programs will miss the GPU", path)
	}
}

func (e *examination) judge(d installedDriver) {
	name := d.source + " → " + d.library
	switch {
	case d.answer.Broke:
		e.add(Problem, "driver", "reinstall that driver, or remove "+d.source+": it can stop the others too", "%s %s", name, d.answer.Error)
	case len(d.answer.Devices) > 0:
		var names []string
		for _, device := range d.answer.Devices {
			names = append(names, device.Name)
		}
		e.add(OK, "driver", "", "%s offers %s", name, strings.Join(names, ", "))
	case !d.answer.Loaded:
		e.add(Problem, "driver", "reinstall that driver, or remove "+d.source, "%s does not load: %s", name, d.answer.Error)
	case strings.Contains(strings.ToLower(d.library), "rusticl") && e.Getenv("RUSTICL_ENABLE") == "":
		e.add(Note, "driver", "set RUSTICL_ENABLE to radeonsi (AMD), iris (Intel), nouveau (NVIDIA) or llvmpipe (software)",
			"%s offers no device until it is told which to use", name)
	default:
		e.add(Note, "driver", CacheAdvice(d.answer.Error), "%s loads, and offers no device", name)
	}
}

// findDrivers looks where the loaders do. macOS has its drivers built in.
func (e *examination) findDrivers() (drivers []installedDriver) {
	for _, library := range filepath.SplitList(e.Getenv("OCL_ICD_FILENAMES")) {
		if library != "" {
			drivers = append(drivers, installedDriver{source: "OCL_ICD_FILENAMES", library: library})
		}
	}
	if e.OS != "linux" {
		return append(drivers, registeredDrivers()...)
	}
	folder := cmp.Or(e.Getenv("OPENCL_VENDOR_PATH"), e.path(vendorsFolder))
	switch vendors := e.Getenv("OCL_ICD_VENDORS"); {
	case vendors == "":
	case strings.HasSuffix(vendors, ".icd"):
		if beside := filepath.Join(folder, vendors); read(beside) != "" {
			vendors = beside
		}
		return append(drivers, e.readICD(vendors)...)
	case strings.Contains(filepath.Base(vendors), ".so"):
		return append(drivers, installedDriver{source: "OCL_ICD_VENDORS", library: vendors})
	default:
		folder = vendors
	}
	entries, err := os.ReadDir(folder)
	entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) != ".icd" })
	if err != nil {
		e.add(Note, "driver", "", "the folder of .icd files cannot be read: %v", err)
	} else if len(entries) == 0 {
		e.add(Note, "driver", "", "%s has no .icd file to name a driver", folder)
	}
	for _, entry := range entries {
		drivers = append(drivers, e.readICD(filepath.Join(folder, entry.Name()))...)
	}
	return drivers
}

// readICD returns the driver whose library the file names, or none.
func (e *examination) readICD(path string) []installedDriver {
	library, _, _ := strings.Cut(read(path), "\n")
	if library = strings.TrimSpace(library); library == "" || strings.ContainsRune(library, 0) {
		e.add(Problem, "driver", "reinstall that driver, or remove the file", "%s cannot be read, or names no library", path)
		return nil
	}
	return []installedDriver{{source: path, library: library}}
}

// findNVIDIA returns the path of NVIDIA's library, if it lies in a usual place.
func (e *examination) findNVIDIA() string {
	if e.OS != "linux" {
		return ""
	}
	folders := filepath.SplitList(e.Getenv("LD_LIBRARY_PATH"))
	for _, folder := range []string{"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib", "/usr/local/nvidia/lib64"} {
		folders = append(folders, e.path(folder))
	}
	for _, folder := range folders {
		if _, err := os.Stat(filepath.Join(folder, nvidiaLibrary)); err == nil {
			return filepath.Join(folder, nvidiaLibrary)
		}
	}
	return ""
}
