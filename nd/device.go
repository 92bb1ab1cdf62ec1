package nd

import (
	"errors"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/lazy"
)

// A Device is where arrays lie and are computed: an OpenCL device, or plain Go.
type Device struct {
	lazy   *lazy.Device
	opened *cl.Device // by Open, and so closed by Close
}

// Open opens the device that a selector names, as [cl.Open] does. "host" is plain Go on all
// cores, and "" is the best device, or plain Go where there is none.
func Open(selector string) (*Device, error) {
	if selector == "host" {
		return On(nil), nil
	}
	dev, err := cl.Open(selector)
	if selector == "" && (errors.Is(err, cl.ErrNoOpenCL) || errors.Is(err, cl.ErrNoDevice)) {
		return On(nil), nil
	}
	if err != nil {
		return nil, err
	}
	return &Device{lazy.NewDevice(dev.Queue()), dev}, nil
}

// On returns a Device that works in a queue of yours, or in plain Go if q is nil.
func On(q *cl.Queue) *Device { return &Device{lazy: lazy.NewDevice(q)} }

// graph is nil for a nil Device, which makes arrays that are errors.
func (on *Device) graph() *lazy.Device {
	if on == nil {
		return nil
	}
	return on.lazy
}

// Queue returns the queue that all the device's work goes to, or nil in plain Go.
func (on *Device) Queue() *cl.Queue {
	if on.graph() == nil {
		return nil
	}
	return on.lazy.Queue()
}

// String returns the device's name, which is "host" for plain Go.
func (on *Device) String() string {
	if on.graph() == nil {
		return "<nil>"
	}
	return on.lazy.String()
}

// Close frees the device memory of all arrays, and closes the OpenCL device if [Open] opened it.
func (on *Device) Close() error {
	if on.graph() == nil {
		return nil
	}
	if on.lazy.Close(); on.opened != nil {
		return on.opened.Close()
	}
	return nil
}
