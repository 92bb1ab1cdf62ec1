// Package pipeline runs chains of image stages, fused into a few kernels, on
// an OpenCL device or in plain Go.
//
//	p, err := pipeline.Parse("gauss,sobel,lum")
//	run, err := p.On(dev) // or p.OnHost()
//	defer run.Close()
//	edges, err := run.Apply(ctx, photo)
//
// A [Pipeline] is an immutable description. A [Runner] binds it to a device: for
// each shape of input it cuts the chain into passes and generates one kernel a
// pass. Sizes and most parameters are arguments of those kernels, so a program is
// compiled once and then found in the device's cache.
//
// [Runner.Apply] takes and returns images in host memory, of any size: one that
// is too large for the device runs in bands. [Runner.ApplyInto] reuses the
// caller's memory, for streams of frames. [Runner.Run] works on a
// [DeviceImage], whose result can feed another pipeline or your own kernel.
//
// Package imageops has the stages and their arithmetic. Every device, and the
// Go form, agree within one level for 8- and 16-bit output and within 1e-5 for
// floats; [Pipeline.Verify] checks that.
package pipeline
