package driver

import (
	"unsafe"
)

// Flags of a mapping.
const (
	MapRead       = 1 << 0
	MapWrite      = 1 << 1
	MapInvalidate = 1 << 2
)

// Command says where a command goes and what it waits for. Each of its methods
// enqueues one, without blocking, and returns its event. The caller keeps host
// memory pinned until that event is complete.
type Command struct {
	API   *API
	Queue Handle
	After []Handle
	// NoEvent asks the driver for no event, so the handle is 0.
	NoEvent bool
}

// enqueue adds the arguments that all commands share: the queue in front, the
// wait list and the place for the event behind.
//
//go:uintptrescapes
func (c Command) enqueue(f function, args ...uintptr) (Handle, error) {
	var event *Handle
	if !c.NoEvent {
		event = new(Handle)
	}
	head := append(append(make([]uintptr, 0, 8), uintptr(c.Queue)), args...)
	err := c.API.ask(f, head, uintptr(len(c.After)), uintptr(c.waitList()), uintptr(unsafe.Pointer(event)))
	if event == nil {
		return 0, err
	}
	return *event, err
}

// waitList is nil for an empty list, as OpenCL demands.
func (c Command) waitList() unsafe.Pointer {
	if len(c.After) == 0 {
		return nil
	}
	return unsafe.Pointer(&c.After[0])
}

// Marker does nothing, after all that is before it.
func (c Command) Marker() (Handle, error) { return c.enqueue(clEnqueueMarkerWithWaitList) }

// Barrier holds back all that is after it.
func (c Command) Barrier() (Handle, error) { return c.enqueue(clEnqueueBarrierWithWaitList) }

// Kernel launches a kernel. A group of zeros leaves the size to the driver.
func (c Command) Kernel(kernel Handle, dimensions int, offset, global, group [3]int) (Handle, error) {
	sizes := [3][3]int{global, group, offset}
	groupSize, start := &sizes[1], &sizes[2]
	if offset == [3]int{} {
		start = nil
	}
	if group[0] == 0 {
		groupSize = nil
	}
	return c.enqueue(clEnqueueNDRangeKernel, uintptr(kernel), uintptr(dimensions), uintptr(unsafe.Pointer(start)),
		uintptr(unsafe.Pointer(&sizes[0])), uintptr(unsafe.Pointer(groupSize)))
}

// Read copies from a buffer to the host.
func (c Command) Read(buffer Handle, offset, size int, host unsafe.Pointer) (Handle, error) {
	return c.enqueue(clEnqueueReadBuffer, uintptr(buffer), 0, uintptr(offset), uintptr(size), uintptr(host))
}

// Write copies from the host to a buffer.
func (c Command) Write(buffer Handle, offset, size int, host unsafe.Pointer) (Handle, error) {
	return c.enqueue(clEnqueueWriteBuffer, uintptr(buffer), 0, uintptr(offset), uintptr(size), uintptr(host))
}

// Copy copies between buffers.
func (c Command) Copy(dst Handle, dstOffset int, src Handle, srcOffset, size int) (Handle, error) {
	return c.enqueue(clEnqueueCopyBuffer, uintptr(src), uintptr(dst), uintptr(srcOffset), uintptr(dstOffset), uintptr(size))
}

// Fill repeats a pattern through part of a buffer.
func (c Command) Fill(buffer Handle, offset, size int, pattern []byte) (Handle, error) {
	return c.enqueue(clEnqueueFillBuffer, uintptr(buffer), uintptr(unsafe.Pointer(&pattern[0])),
		uintptr(len(pattern)), uintptr(offset), uintptr(size))
}

// Map makes part of a buffer visible to the host, at the returned address,
// once the event is complete.
func (c Command) Map(buffer Handle, flags uintptr, offset, size int) (unsafe.Pointer, Handle, error) {
	var event Handle
	address, err := c.API.create(clEnqueueMapBuffer, uintptr(c.Queue), uintptr(buffer), 0, flags, uintptr(offset), uintptr(size),
		uintptr(len(c.After)), uintptr(c.waitList()), uintptr(unsafe.Pointer(&event)))
	return foreignPointer(uintptr(address)), event, err
}

// Unmap ends a mapping.
func (c Command) Unmap(buffer Handle, address unsafe.Pointer) (Handle, error) {
	return c.enqueue(clEnqueueUnmapMemObject, uintptr(buffer), uintptr(address))
}

// ReadImage copies a whole image to the host, with no gaps between rows.
func (c Command) ReadImage(image Handle, size ImageSize, host unsafe.Pointer) (Handle, error) {
	return c.transferImage(clEnqueueReadImage, image, size, host)
}

// WriteImage is the reverse of ReadImage.
func (c Command) WriteImage(image Handle, size ImageSize, host unsafe.Pointer) (Handle, error) {
	return c.transferImage(clEnqueueWriteImage, image, size, host)
}

func (c Command) transferImage(f function, image Handle, size ImageSize, host unsafe.Pointer) (Handle, error) {
	origin, region := [3]int{}, size.region()
	return c.enqueue(f, uintptr(image), 0, uintptr(unsafe.Pointer(&origin)), uintptr(unsafe.Pointer(&region)),
		0, 0, uintptr(host))
}

// ImageToBuffer copies a whole image into a buffer, from offset on.
func (c Command) ImageToBuffer(buffer Handle, offset int, image Handle, size ImageSize) (Handle, error) {
	origin, region := [3]int{}, size.region()
	return c.enqueue(clEnqueueCopyImageToBuffer, uintptr(image), uintptr(buffer),
		uintptr(unsafe.Pointer(&origin)), uintptr(unsafe.Pointer(&region)), uintptr(offset))
}

// BufferToImage is the reverse of ImageToBuffer.
func (c Command) BufferToImage(image Handle, size ImageSize, buffer Handle, offset int) (Handle, error) {
	origin, region := [3]int{}, size.region()
	return c.enqueue(clEnqueueCopyBufferToImage, uintptr(buffer), uintptr(image), uintptr(offset),
		uintptr(unsafe.Pointer(&origin)), uintptr(unsafe.Pointer(&region)))
}

// Flush sends a queue's commands to the device.
func (a *API) Flush(queue Handle) error { return a.do(clFlush, uintptr(queue)) }

// Finish blocks until a queue is empty.
func (a *API) Finish(queue Handle) error { return a.do(clFinish, uintptr(queue)) }

// Wait blocks until a command has ended.
func (a *API) Wait(event Handle) error {
	return a.do(clWaitForEvents, 1, uintptr(unsafe.Pointer(&event)))
}

// EventStatus is positive until the command ends, and then Success or the
// reason why it failed.
func (a *API) EventStatus(event Handle) (Status, error) {
	var status Status
	err := a.do(clGetEventInfo, uintptr(event), uintptr(eventExecutionStatus), unsafe.Sizeof(status), uintptr(unsafe.Pointer(&status)), 0)
	return status, err
}

// EventTimes returns when a finished command was queued, submitted, started and
// ended, on the device's clock, which should count nanoseconds.
func (a *API) EventTimes(event Handle) ([4]int64, error) {
	var times [4]int64
	for i := range times {
		err := a.do(clGetEventProfilingInfo, uintptr(event), uintptr(profilingQueued)+uintptr(i),
			unsafe.Sizeof(times[i]), uintptr(unsafe.Pointer(&times[i])), 0)
		if err != nil {
			return [4]int64{}, err
		}
	}
	return times, nil
}
