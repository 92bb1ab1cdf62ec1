package cl

import (
	"sync/atomic"

	"github.com/clkit-go/clkit/internal/opencl/driver"
)

// Addressing says what a sampler reads outside an image.
type Addressing int

// The address modes, each with what it makes of a row abcd.
const (
	ClampToEdge    Addressing = iota // aa|abcd|dd
	ClampToZero                      // 00|abcd|00; alpha is 1 if the image has none
	Repeat                           // cd|abcd|ab; needs normalised coordinates
	MirroredRepeat                   // ba|abcd|dc; needs normalised coordinates
	Unchecked                        // the kernel promises to stay inside
)

// Filter says how a sampler reads between the centres of pixels.
type Filter int

// The filters.
const (
	Nearest Filter = iota // the pixel that the point lies in
	Linear                // a blend of four pixels; a GPU's weights may have only 8 bits
)

// Sampling is the settings of a [Sampler].
type Sampling struct {
	Addressing Addressing
	Filter     Filter
	// Normalized makes coordinates run from 0 to 1 across the image. Otherwise
	// they count pixels, and the first pixel's centre is at (0.5, 0.5).
	Normalized bool
}

// Sampler is a sampler_t: a way to read an [Image].
type Sampler struct {
	dev        *Device
	handle     driver.Handle
	filter     Filter
	references references
	closed     atomic.Bool
}

// NewSampler makes a sampler.
func NewSampler(dev *Device, sampling Sampling) (*Sampler, error) {
	const op = "create sampler"
	if err := dev.enter(op); err != nil {
		return nil, err
	}
	defer dev.gate.leave()
	addressing := map[Addressing]uintptr{
		ClampToEdge: driver.AddressingClampToEdge, ClampToZero: driver.AddressingClamp,
		Repeat: driver.AddressingRepeat, MirroredRepeat: driver.AddressingMirroredRepeat,
		Unchecked: driver.AddressingNone,
	}[sampling.Addressing]
	filter := map[Filter]uintptr{Nearest: driver.FilterNearest, Linear: driver.FilterLinear}[sampling.Filter]
	if addressing == 0 || filter == 0 {
		return nil, badArgument(op, "the address mode %d or the filter %d is unknown", sampling.Addressing, sampling.Filter)
	}
	if (sampling.Addressing == Repeat || sampling.Addressing == MirroredRepeat) && !sampling.Normalized {
		return nil, badArgument(op, "the repeating address modes need normalised coordinates")
	}
	if err := dev.checkImages(op); err != nil {
		return nil, err
	}
	handle, err := dev.api.CreateSampler(dev.context, sampling.Normalized, addressing, filter)
	if err != nil {
		return nil, dev.failed(op, err)
	}
	s := &Sampler{dev: dev, handle: handle, filter: sampling.Filter}
	dev.own(s)
	return s, nil
}

// Close frees the sampler. Commands that are already queued are not harmed.
func (s *Sampler) Close() error {
	if s == nil || s.dev == nil {
		return badArgument("close sampler", "the sampler is nil")
	}
	if !s.closed.Swap(true) && s.dev.gate.enter() {
		defer s.dev.gate.leave()
		releaseSamplers([]*Sampler{s})
	}
	return nil
}

func (s *Sampler) acquire(op string, dev *Device) error {
	switch {
	case s == nil || s.dev == nil:
		return badArgument(op, "the sampler is nil")
	case s.dev != dev:
		return badArgument(op, "the sampler belongs to another device")
	case s.closed.Load() || !s.references.hold():
		return closedError(op, "sampler")
	}
	return nil
}

func releaseSamplers(samplers []*Sampler) {
	for _, s := range samplers {
		if s.references.drop() {
			s.dev.dispose(s)
		}
	}
}

func (s *Sampler) free() { s.dev.api.ReleaseSampler(s.handle) }
