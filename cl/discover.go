package cl

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// candidate is a device that can be opened.
type candidate struct {
	info     Info
	limits   limits // already applied to info
	platform driver.Platform
	handle   driver.Handle
}

// survey is what one or more libraries offer.
type survey struct {
	devices   []candidate
	platforms []string // their names, whether they have devices or not
	err       error    // the first thing that went wrong
}

// surveys remembers each library's devices, so that indices stay as they are.
// Its lock also keeps two goroutines from starting a driver at the same time.
var surveys struct {
	sync.Mutex
	byLibrary map[string]survey
}

// Devices lists the usable OpenCL devices. If there are none, the error is
// [ErrNoOpenCL] or [ErrNoDevice].
func Devices() ([]Info, error) {
	devices, err := available(func([]candidate) bool { return false })
	if err != nil {
		return nil, failed("list devices", err)
	}
	infos := make([]Info, len(devices))
	for i, device := range devices {
		infos[i] = device.info
	}
	return infos, nil
}

func init() {
	driver.Listed = func(index int) (*driver.API, driver.Handle, bool) {
		found, err := find(strconv.Itoa(index))
		return found.platform.API, found.handle, err == nil
	}
}

// available returns what discover finds, within the limits that are forced.
func available(enough func([]candidate) bool) ([]candidate, error) {
	forced, err := parseLimits(os.Getenv(limitsVariable))
	if err != nil {
		return nil, err
	}
	found := discover(enough)
	if len(found.devices) == 0 {
		return nil, found.whyEmpty()
	}
	for i := range found.devices {
		device := &found.devices[i]
		device.info, device.limits = forced.device(device.info), forced
	}
	return found.devices, nil
}

// discover lists first the devices of the drivers that are opened directly.
// Unless those are enough, it adds the devices of the system's loader, which
// starts every installed driver. Either way a device has the same index.
func discover(enough func([]candidate) bool) survey {
	surveys.Lock()
	defer surveys.Unlock()
	var all survey
	switch library := os.Getenv("CLKIT_OPENCL_LIBRARY"); library {
	case "none":
		all.err = fmt.Errorf("CLKIT_OPENCL_LIBRARY is %q", library)
	case "":
		for _, direct := range directDrivers() {
			// Most machines have no such driver, which is no error.
			if found := surveyOnce(direct.name, direct.platforms); len(found.devices) > 0 {
				all.add(found)
			}
		}
		if !enough(all.devices) {
			all.add(surveyOnce("", driver.Loader))
		}
	default:
		all.add(surveyOnce(library, func() ([]driver.Platform, error) { return driver.Library(library) }))
	}
	return all
}

// add appends the devices of the platforms that are new to s.
func (s *survey) add(other survey) {
	known := s.devices
	for _, device := range other.devices {
		if !slices.ContainsFunc(known, device.samePlatform) {
			device.info.Index = len(s.devices)
			s.devices = append(s.devices, device)
		}
	}
	s.platforms = append(s.platforms, other.platforms...)
	s.err = cmp.Or(s.err, other.err)
}

// samePlatform also compares names, because a loader may have opened another
// copy of the driver, or wrapped its handles.
func (c candidate) samePlatform(other candidate) bool {
	return c.platform.Handle == other.platform.Handle ||
		c.info.Platform == other.info.Platform && c.info.Driver == other.info.Driver
}

// surveyOnce asks a library for its devices. One broken platform does not hide
// the others. An answer that is nothing but a failure is not remembered.
func surveyOnce(library string, open func() ([]driver.Platform, error)) survey {
	if found, ok := surveys.byLibrary[library]; ok {
		return found
	}
	defer driver.GuardSignals()()
	platforms, err := open()
	found := survey{err: err}
	for _, platform := range platforms {
		found.err = cmp.Or(found.err, found.addPlatform(platform))
	}
	if found.err == nil || len(found.devices) > 0 {
		if surveys.byLibrary == nil {
			surveys.byLibrary = map[string]survey{}
		}
		surveys.byLibrary[library] = found
	}
	return found
}

func (s *survey) addPlatform(platform driver.Platform) error {
	query := platform.Query()
	name := query.Text(driver.PlatformName)
	if query.Err != nil {
		return query.Err
	}
	s.platforms = append(s.platforms, name)
	if !isThreadSafe(name) {
		platform.API = platform.API.Serialized()
	}
	handles, firstErr := platform.Devices()
	for _, handle := range handles {
		info, usable, err := describe(platform.API, handle, name)
		if usable {
			s.devices = append(s.devices, candidate{info: info, platform: platform, handle: handle})
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

// whyEmpty explains a survey that found no device.
func (s *survey) whyEmpty() error {
	switch {
	case len(s.platforms) == 0 && s.err != nil:
		return fmt.Errorf("%w: %s", ErrNoOpenCL, s.err.Error())
	case len(s.platforms) == 0:
		return fmt.Errorf("%w: the OpenCL loader found no driver", ErrNoOpenCL)
	case s.err != nil:
		return fmt.Errorf("%w: %s", ErrNoDevice, s.err.Error())
	}
	return fmt.Errorf("%w: the installed platforms (%s) offer none%s", ErrNoDevice, strings.Join(s.platforms, ", "), whyNoDevices(s.platforms))
}

// find returns the device that a selector means.
func find(selector string) (candidate, error) {
	wanted := strings.ToLower(strings.TrimSpace(selector))
	devices, err := available(func(devices []candidate) bool {
		// Ties go to the lower index, so no later device could win.
		best, ok := choose(devices, wanted)
		return ok && (rank(best.info) == 0 || wanted == strconv.Itoa(best.info.Index))
	})
	if err != nil {
		return candidate{}, err
	}
	if best, ok := choose(devices, wanted); ok {
		return best, nil
	}
	var present []string
	for _, device := range devices {
		present = append(present, fmt.Sprintf("%d: %s (%v, %s)", device.info.Index, device.info.Name, device.info.Kind, device.info.Platform))
	}
	return candidate{}, fmt.Errorf("%w matches %q; present are %s", ErrNoDevice, selector, strings.Join(present, "; "))
}

// choose returns the best of the devices that match a lower-case selector.
func choose(devices []candidate, selector string) (best candidate, ok bool) {
	for _, device := range devices {
		if matches(device.info, selector) && (!ok || rank(device.info) < rank(best.info)) {
			best, ok = device, true
		}
	}
	return best, ok
}

func matches(info Info, selector string) bool {
	if index, err := strconv.Atoi(selector); err == nil {
		return index == info.Index
	}
	for kind := GPU; kind <= Emulator; kind++ {
		if selector == kind.String() {
			return info.Kind == kind
		}
	}
	return slices.ContainsFunc([]string{info.Name, info.Vendor, info.Platform, nickname(info)}, func(name string) bool {
		return strings.Contains(strings.ToLower(name), selector)
	})
}

// rank orders devices, the most wanted first.
func rank(info Info) int {
	if info.Kind == GPU && !info.UnifiedMemory {
		return 0
	}
	return int(info.Kind)
}
