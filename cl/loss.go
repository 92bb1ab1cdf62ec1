package cl

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/clkit-go/clkit/internal/base/clock"
	"github.com/clkit-go/clkit/internal/opencl/driver"
)

const (
	// A probe that has no answer after this long says nothing: the device may be busy.
	probePatience = 250 * time.Millisecond
	// A lost device's driver may never return, so Close waits only this long for it.
	closePatience = 500 * time.Millisecond
)

// loss is whether a device has been lost, and the means to find out.
type loss struct {
	once  sync.Once
	found chan struct{} // closed after err is set
	err   error

	// The probe's queue is made with the device. Made on demand, it could fail
	// for the very lack of memory that is to be told from a loss.
	mu    sync.Mutex
	queue driver.Handle // 0 once the device is closed
}

// Err returns nil while the device can be used. Otherwise the error is
// [ErrDeviceLost] or [ErrClosed]. It asks the driver nothing: a loss is known
// once a call has run into it.
func (d *Device) Err() error {
	if err := d.enter("check device"); err != nil {
		return err
	}
	d.gate.leave()
	return nil
}

func (d *Device) isLost() bool {
	select {
	case <-d.loss.found:
		return true
	default:
		return false
	}
}

// failed is the function of that name for a call on the device, whose failure
// may show that the device is lost.
func (d *Device) failed(op string, err error) error {
	err = failed(op, err)
	if cause, ok := errors.AsType[*DriverError](err); ok && d.provesLoss(cause) {
		cause.lost = true
		d.loss.once.Do(func() {
			d.loss.err = fmt.Errorf("%w, since %s", ErrDeviceLost, cause.describe())
			close(d.loss.found)
			d.ledger.End(d.loss.err)
		})
	}
	return err
}

func (d *Device) provesLoss(cause *DriverError) bool {
	switch status := driver.Status(cause.Status); {
	case d.isLost(), isFatal(status):
		return true
	case cause.Function == "", isAmbiguous(status):
		return d.probeFails()
	}
	return false
}

// isFatal: this package passes no invalid context or queue, so they have died.
func isFatal(status driver.Status) bool {
	return status == driver.DeviceNotAvailable || status == driver.InvalidContext ||
		status == driver.InvalidQueue || status == driver.IllegalAccess
}

// isAmbiguous: drivers give these for a passing lack, and also for a dead context.
func isAmbiguous(status driver.Status) bool {
	return status == driver.OutOfResources || status == driver.AllocationFailure ||
		status == driver.OutOfHostMemory || status == driver.EarlierCommandFailed
}

// probeFails reports whether the device cannot even run a marker, which needs none
// of its memory. Only a lack of the host's memory excuses that.
func (d *Device) probeFails() bool {
	d.loss.mu.Lock()
	defer d.loss.mu.Unlock()
	if d.loss.queue == 0 {
		return false
	}
	status := d.runMarker(d.loss.queue)
	return status < 0 && status != driver.OutOfHostMemory
}

// outwaitDriver returns when the driver has got round to a marker in the spare queue.
func (d *Device) outwaitDriver() { _ = d.probeFails() } // the next call will find a loss

// runMarker returns a marker's status, or that of the call that failed.
func (d *Device) runMarker(queue driver.Handle) driver.Status {
	marker, err := driver.Command{API: d.api, Queue: queue}.Marker()
	if err != nil {
		return driver.StatusOf(err)
	}
	defer d.api.ReleaseEvent(marker)
	err = d.api.Flush(queue)
	for start := clock.Now(); err == nil; time.Sleep(time.Millisecond) {
		var status driver.Status
		if status, err = d.api.EventStatus(marker); err == nil && (status <= 0 || clock.Since(start) > probePatience) {
			return status
		}
	}
	return driver.StatusOf(err)
}

func (d *Device) releaseProbe() {
	d.loss.mu.Lock()
	defer d.loss.mu.Unlock()
	d.api.ReleaseQueue(d.loss.queue)
	d.loss.queue = 0
}

// closeUnlessStuck runs closing to its end, unless the device is lost and its
// driver hangs. Then closing goes on alone, and what it has not freed stays alive.
func (d *Device) closeUnlessStuck(closing func()) {
	done := make(chan struct{})
	go func() {
		closing()
		close(done)
	}()
	select {
	case <-done:
	case <-d.loss.found:
		select {
		case <-done:
		case <-time.After(closePatience):
		}
	}
}
