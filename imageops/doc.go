// Package imageops has the [Image] type and the stages that filter it.
//
// A [Stage] only describes a step. Package pipeline chains stages and runs
// them, on an OpenCL device or in Go:
//
//	p, err := pipeline.New(imageops.Gaussian(1), imageops.Sobel(), imageops.Luminance())
//
// # Arithmetic
//
// Unsigned 8- and 16-bit samples mean 0…1, and all others what is stored. Signed and
// 32-bit integers keep their type through stages that move, select or average, and are
// floats after any other. A chain that only moves or selects is exact. Otherwise it
// computes in float32 and does not clamp between stages; it clamps and rounds
// once, for integer output. Each stage extends its own input by the [Border]
// rule. Alpha is straight. Blurs, [Resize] and [Rotate] weight colour by alpha,
// rank stages treat alpha as one more channel, [Scatter] moves whole pixels, and
// every other stage leaves alpha as it is.
//
// # Objects and volumes
//
// A mask is any image, with all but 0 as foreground. [Label], [Split] and [VoronoiOtsu] number
// its objects, and their result's [Shape] has Labels set. Only stages that move or select samples, and
// those made for labels, take such an image. A Shape with several Slices is a volume, in which
// windows, labels and distances reach along z.
//
// # Reading the source
//
// Each stage is a .go file with its declaration and its Go form, beside a .cl
// file with its arithmetic for devices. That arithmetic is written for the type
// real, which is float on a GPU and float16 on a CPU.
package imageops
