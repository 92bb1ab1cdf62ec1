package cl

// A window is an OpenCL sub-buffer. Where the driver cannot safely make or free
// one while its root is in use, making takes turns with enqueuing. The root then
// keeps each until it is freed itself, and hands it out again for the same region.

import "github.com/clkit-go/clkit/internal/opencl/driver"

type region struct{ offset, size int }

// openWindow returns a handle on a part of a root.
func (b *block) openWindow(offset, size int) (driver.Handle, error) {
	if b.dev.windows == nil {
		return b.createWindow(offset, size)
	}
	b.dev.windows.Lock()
	defer b.dev.windows.Unlock()
	b.mu.Lock()
	defer b.mu.Unlock()
	if handle, found := b.kept[region{offset, size}]; found {
		return handle, nil
	}
	handle, err := b.createWindow(offset, size)
	if err != nil {
		return 0, err
	}
	if b.kept == nil {
		b.kept = map[region]driver.Handle{}
	}
	b.kept[region{offset, size}] = handle
	return handle, nil
}

func (b *block) createWindow(offset, size int) (driver.Handle, error) {
	handle, err := b.dev.api.CreateSubBuffer(b.handle, offset, size)
	if err == nil {
		b.loan.hold()
	}
	return handle, err
}

// enqueueBetweenWindows enqueues while nobody makes a window, as the driver itself
// may for a command.
func (d *Device) enqueueBetweenWindows(enqueue enqueuer, command driver.Command) (driver.Handle, error) {
	if d.windows != nil {
		d.windows.Lock()
		defer d.windows.Unlock()
	}
	return enqueue(command)
}

// keepsWindows reports whether b is unfit for a pool, where they would pile up.
func (b *block) keepsWindows() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.kept) > 0
}

// releaseHandles lets go of what a block that is being freed has from the driver.
func (b *block) releaseHandles() {
	if b.root != b && b.dev.windows != nil {
		return
	}
	for _, handle := range b.kept {
		b.releaseHandle(handle)
	}
	b.releaseHandle(b.handle)
}

func (b *block) releaseHandle(handle driver.Handle) {
	if b.dev.api.ReleaseMemory(handle) {
		b.root.loan.release()
	}
}
