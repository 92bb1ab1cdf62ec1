package cl

import "testing"

// PretendDirect makes libraries the drivers that are opened without a loader.
func PretendDirect(t *testing.T, name string, folders ...string) {
	usual := directDrivers
	t.Cleanup(func() { directDrivers = usual })
	directDrivers = func() []directDriver { return []directDriver{{name: name, folders: folders}} }
}

// LoaderStarted reports whether the system's loader has been asked for devices.
func LoaderStarted() bool {
	surveys.Lock()
	defer surveys.Unlock()
	_, started := surveys.byLibrary[""]
	return started
}

// LimitPrograms shrinks the cache in memory of a device that is not yet in use.
func (d *Device) LimitPrograms(n int) { d.programs.limit = n }

// LimitMemory shrinks the memory of a device that is not yet in use.
func (d *Device) LimitMemory(bytes int64) { d.info.GlobalMemory = bytes }

// Pending returns how many commands the queue still holds.
func (q *Queue) Pending() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.pending)
}

// ForgetDevices makes the next call ask the drivers for their devices again.
func ForgetDevices() {
	surveys.Lock()
	defer surveys.Unlock()
	clear(surveys.byLibrary)
}

// PretendDriver changes the driver's version on a device that is not yet in use.
func (d *Device) PretendDriver(version string) { d.info.Driver = version }

// MaxClosedSlices is how many closed slices a buffer gathers before it frees them.
const MaxClosedSlices = maxClosedWindows

// PassForNVIDIA has the device work around the faults of NVIDIA's driver.
func (d *Device) PassForNVIDIA() { d.info.Platform = "NVIDIA CUDA" }

// PassForDiscrete has a device that is not yet in use treat its memory as apart from the host's.
func (d *Device) PassForDiscrete() { d.info.UnifiedMemory, d.info.Kind = false, GPU }

// The size of a piece of a staged transfer, and the bytes after which transfers are staged.
const SlotSize, RingPayback = slotSize, ringPayback
