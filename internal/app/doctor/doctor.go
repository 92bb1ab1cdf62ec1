// Package doctor finds out whether OpenCL works on a machine, and what to do if not.
//
// It never calls a driver itself. A broken one can hang or crash its process, so
// every such question is a [Request] that a child process answers.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/internal/opencl/driver"
	"github.com/clkit-go/clkit/internal/opencl/progcache"
)

// Machine is all that the doctor looks at, so that a test can make one up.
type Machine struct {
	OS       string // as runtime.GOOS
	Root     string // the folder that stands for /; empty for the real one
	CacheDir string
	Getenv   func(name string) string
	LookPath func(program string) (string, error)
	Open     func(deviceFile string) error
	Ask      func(context.Context, Request) Answer
}

// ThisMachine returns the real machine, whose drivers are reached through child.
func ThisMachine(child Child) Machine {
	return Machine{
		OS: runtime.GOOS, CacheDir: progcache.Default().Dir, Getenv: os.Getenv, LookPath: exec.LookPath, Ask: child.Ask,
		Open: func(path string) error {
			file, err := os.OpenFile(path, os.O_RDWR, 0)
			if err != nil {
				return err
			}
			return file.Close()
		},
	}
}

func (m Machine) path(absolute string) string { return filepath.Join(m.Root, absolute) }

// read returns a small file's text, or nothing.
func read(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// Status says how much a finding matters.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Note    Status = "note"    // worth knowing, and perhaps as intended
	Problem Status = "problem" // something is broken or goes unused
)

// A Finding is one line of the report.
type Finding struct {
	Status Status `json:"status"`
	Topic  string `json:"topic"`
	Text   string `json:"text"`
	Advice string `json:"advice,omitempty"`
}

// Report is what [Examine] found.
type Report struct {
	Works    bool      `json:"works"`            // some device passed the test
	Device   string    `json:"device,omitempty"` // the one that commands would use, if it passed
	Devices  []Tested  `json:"devices"`
	Findings []Finding `json:"findings"`
}

// Tested is a device, and how the test kernel fared on it.
type Tested struct {
	Device
	Works bool   `json:"works"`
	Error string `json:"error,omitempty"`
}

// An examination is a report in the making.
type examination struct {
	Machine
	Report
	system  system
	drivers []installedDriver
	listed  []Device // whether they work or not
	show    func(Finding)
}

// Examine tests the device that selector names, or every device if it is empty.
// It passes each finding to show at once, since a driver may take its time.
func Examine(ctx context.Context, m Machine, selector string, show func(Finding)) (Report, error) {
	e := &examination{Machine: m, Report: Report{Devices: []Tested{}}, system: m.identify()}
	e.show = func(f Finding) {
		if ctx.Err() == nil { // else a child was killed, and nothing is wrong with its driver
			show(f)
		}
	}
	e.add(OK, "system", "", "%s", e.system.name)
	if !driver.BuiltIn {
		e.add(Problem, "build", "install the usual build, which on Linux needs glibc", "%v, so no driver can help", driver.ErrLeftOut)
		return e.Report, ctx.Err()
	}
	e.checkVariables()
	if e.Getenv(libraryVariable) == "" {
		e.checkLoader(ctx)
		e.checkDrivers(ctx)
	}
	e.checkDevices(ctx, selector)
	e.checkLinker()
	if e.OS == "linux" {
		e.checkHardware()
		e.checkDeviceFiles()
	}
	e.checkCache()
	return e.Report, ctx.Err()
}

func (e *examination) add(status Status, topic, advice, format string, args ...any) {
	f := Finding{Status: status, Topic: topic, Text: fmt.Sprintf(format, args...), Advice: advice}
	e.Findings = append(e.Findings, f)
	e.show(f)
}

// checkDevices goes the way that other commands do: first to the device that they
// would choose, and then to the rest.
func (e *examination) checkDevices(ctx context.Context, selector string) {
	list := e.Ask(ctx, Request{Task: List})
	e.listed = list.Devices
	switch {
	case list.Broke:
		e.add(Problem, "device", e.adviceWithoutList(), "listing the devices %s", list.Error)
	case len(list.Devices) == 0:
		e.add(Problem, "device", cmp.Or(CacheAdvice(list.Error), e.adviceWithoutList()), "%s", list.Error)
		return
	}
	chosen := e.Ask(ctx, Request{Task: Test, Selector: selector})
	if len(chosen.Devices) > 0 {
		e.addTest(chosen.Devices[0], chosen, ", and commands would use it")
		if e.Works {
			e.Device = chosen.Devices[0].Name
		}
	} else if selector != "" || !list.Broke {
		e.add(Problem, "device", "", "opening the device that commands would use: %s", chosen.Error)
	}
	for _, device := range list.Devices {
		if selector == "" && !slices.Contains(chosen.Devices, device) {
			e.addTest(device, e.Ask(ctx, Request{Task: Test, Selector: device.Selector}), "")
		}
	}
	if i := slices.IndexFunc(e.Devices, func(t Tested) bool { return t.Works }); i >= 0 && e.Device == "" {
		e.add(Problem, "device", "set CLKIT_DEVICE="+e.Devices[i].Selector, "commands would choose a device that fails, though %s works", e.Devices[i].Name)
	}
}

func (e *examination) addTest(device Device, answer Answer, role string) {
	works := answer.Error == ""
	e.Devices, e.Works = append(e.Devices, Tested{device, works, answer.Error}), e.Works || works
	name := fmt.Sprintf("%s: %s (%s, %s)", device.Selector, device.Name, device.Kind, device.Platform)
	if works {
		e.add(OK, "device", "", "%s ran the test kernel%s", name, role)
	} else {
		e.add(Problem, "device", cmp.Or(CacheAdvice(answer.Error), "update or reinstall its driver"), "%s failed the test: %s", name, answer.Error)
	}
}

// adviceWithoutList prefers a driver that is there, and answers when asked alone.
func (e *examination) adviceWithoutList() string {
	if e.Getenv(libraryVariable) != "" {
		return "unset " + libraryVariable + ", or set it to an OpenCL library"
	}
	for _, d := range e.drivers {
		if len(d.answer.Devices) > 0 {
			return fmt.Sprintf("mend what is marked above, or set %s=%s to use that driver alone", libraryVariable, d.library)
		}
	}
	if slices.ContainsFunc(e.drivers, func(d installedDriver) bool { return d.answer.Broke }) {
		return "mend what is marked above, or " + e.system.advise(anyDriver)
	}
	return e.system.advise(anyDriver)
}

// checkLinker: PoCL runs ld to make a library of each kernel for the CPU.
func (e *examination) checkLinker() {
	isPoCL := func(d Device) bool { return d.Platform == "Portable Computing Language" }
	if e.OS != "linux" || !slices.ContainsFunc(e.listed, isPoCL) {
		return
	}
	// Its compiler also looks in places of its own, so the test has the last word.
	failed := slices.ContainsFunc(e.Devices, func(t Tested) bool { return isPoCL(t.Device) && !t.Works })
	if path, err := e.LookPath("ld"); err == nil {
		e.add(OK, "linker", "", "%s, which PoCL needs", path)
	} else if failed {
		e.add(Problem, "linker", e.system.advise(linker), "PoCL needs ld to finish a kernel, and there is none on the PATH")
	}
}

func (e *examination) checkCache() {
	const advice, cost = "set CLKIT_CACHE_DIR to a folder that you can write in", "so every run compiles its kernels again"
	if e.CacheDir == "" {
		e.add(Problem, "cache", advice, "this user has no cache folder, %s", cost)
	} else if err := tryWriting(e.CacheDir); err != nil {
		e.add(Problem, "cache", advice, "%s cannot be written, %s: %v", e.CacheDir, cost, err)
	} else if err := (progcache.Cache{Dir: e.CacheDir}).Check(); err != nil {
		e.add(Problem, "cache", "set CLKIT_CACHE_DIR to a folder of your own, with the mode 700", "%s is not trusted, %s: %v", e.CacheDir, cost, err)
	} else {
		e.add(OK, "cache", "", "compiled programs are kept in %s", e.CacheDir)
	}
}

// tryWriting makes the folder, as the first build would.
func tryWriting(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	trial, err := os.MkdirTemp(dir, "doctor")
	if err != nil {
		return err
	}
	return os.Remove(trial)
}
