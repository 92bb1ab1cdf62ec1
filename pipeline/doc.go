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
// [Decode] makes one from a file.
//
// [Runner.Objects] and [Runner.RunObjects] take the result as labels, and measure each object.
//
// Package imageops has the stages and their arithmetic. Every device, and the
// Go form, agree within one level for 8- and 16-bit output and within 1e-5 for
// floats; [Pipeline.Verify] checks that.
//
// # What is compiled
//
// An image's size, levels, and numbers that leave every window as it is are
// kernel arguments. Another program is needed only for other stages, window
// sizes, dir or filter, channels, depths or border, and for opaque against
// varying alpha. [Runner.Prepare] compiles both of those forms, so a program that
// filters one image starts sooner without it. A runner keeps the plans for the
// 16 latest shapes, and for hundreds if they are small.
//
// [Upload] and [DeviceImage.Write] notice an opaque image, which then takes
// kernels that skip the work on alpha. So do Apply and ApplyInto, except on a
// discrete GPU, which filters alpha faster than the host can read it. An image
// whose [Buffer] you have taken never counts as opaque.
//
// # Streams and large images
//
// Each call of Apply or ApplyInto has a queue of its own, so one's upload
// overlaps another's kernels and a third's download. Four calls of a runner use
// the device at once, and the others wait. A queue in which a command has failed
// is replaced.
//
// An image runs in bands if it is larger than the device's largest buffer, or
// than three quarters of its memory or its budget. The result is the same, and
// the images between passes are then allocated on the host.
//
// A volume is an image whose shape has several slices, and runs in slabs in the same way. With
// [Runner.ApplyStream], the host need not hold it either.
//
// [Runner.Measure] keeps only histograms. It ranges over the images once for each
// measuring stage, and twice for a normalize of floats, which most stages give.
//
// # Errors
//
// A mistake in a chain's text is a [*SyntaxError], and a wrong sample that Verify
// finds is a [*MismatchError]. Other errors wrap [imageops.ErrShape],
// [imageops.ErrHostMemory] or one of package cl's. A build error in a stage of
// your own gives its line as NAME.cl:LINE. Its source shares a program with
// clkit's, so give its helper functions names of their own, such as NAME_step.
package pipeline
