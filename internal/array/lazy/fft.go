package lazy

import (
	"context"
	"slices"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/array/fft"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// FFT returns the Fourier transform along the axes, or along the last if there are none. Its
// input is cast to complex64.
func (a Array) FFT(axes ...int) Array {
	return a.Cast(dtype.Complex64).fourier("fft", dtype.Complex64, fft.Job{Axes: axes})
}

// IFFT is the inverse of [Array.FFT].
func (a Array) IFFT(axes ...int) Array {
	return a.Cast(dtype.Complex64).fourier("ifft", dtype.Complex64, fft.Job{Axes: axes, Inverse: true})
}

// RFFT is [Array.FFT] of real numbers, without the negative frequencies of the last of the axes.
func (a Array) RFFT(axes ...int) Array {
	return a.Cast(dtype.Float32).fourier("rfft", dtype.Complex64, fft.Job{Axes: axes})
}

// IRFFT is the inverse of [Array.RFFT], for a signal with n samples along the last of the axes.
func (a Array) IRFFT(n int, axes ...int) Array {
	if a.node != nil && n < 1 {
		return Refuse("irfft", "a signal of %d samples has no spectrum, of shape %s or any other", n, Spell(a.Shape()))
	}
	return a.Cast(dtype.Complex64).fourier("irfft", dtype.Float32, fft.Job{Axes: axes, Inverse: true, Real: n})
}

// fourier completes a job that has its axes as the user gave them.
func (a Array) fourier(name string, result dtype.Type, job fft.Job) Array {
	if job.Axes = slices.Clone(job.Axes); len(job.Axes) == 0 {
		job.Axes = []int{-1}
	}
	if _, err := a.axisSet(name, job.Axes); err != nil {
		return Failed(err)
	}
	job.Shape = a.Shape()
	for i, axis := range job.Axes {
		if job.Axes[i] = fromEnd(axis, a.Rank()); job.Shape[job.Axes[i]] == 0 {
			return Refuse(name, "axis %d of shape %s is empty", axis, Spell(job.Shape))
		}
	}
	shape, last, on := slices.Clone(job.Shape), job.Axes[len(job.Axes)-1], a.node.on
	if a.Type() == dtype.Float32 {
		job.Real, shape[last] = shape[last], shape[last]/2+1
	} else if job.Real > 0 {
		shape[last] = job.Real
	}
	return Call(on, Operation{
		Name: name, Inputs: []Array{a}, Outputs: []Output{{result, shape}},
		Go: func(ctx context.Context, in, out []Data) error {
			return on.tables.InGo(ctx, Slice[float32](out[0]), Slice[float32](in[0]), job)
		},
		Device: func(ctx context.Context, q *cl.Queue, in, out []Data) error {
			_, err := on.tables.Enqueue(ctx, q, out[0].Buffer, in[0].Buffer, job)
			return err
		},
	})[0]
}
