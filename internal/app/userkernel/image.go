package userkernel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/base/dtype"
)

// imageKinds has, for each way in which a kernel can see samples, the types that an
// image may store. The first loses nothing of what the kernel writes.
var imageKinds = map[dtype.Class]struct {
	functions string
	types     []dtype.Type
}{
	dtype.Float:    {"read_imagef or write_imagef", []dtype.Type{dtype.Float32, dtype.Uint8, dtype.Uint16, dtype.Int8, dtype.Int16}},
	dtype.Unsigned: {"read_imageui or write_imageui", []dtype.Type{dtype.Uint32, dtype.Uint8, dtype.Uint16}},
	dtype.Signed:   {"read_imagei or write_imagei", []dtype.Type{dtype.Int32, dtype.Int8, dtype.Int16}},
}

// parseImage makes an image of the kind that the kernel reads or writes. On the device it has four channels.
func (c *call) parseImage(ctx context.Context, param int, text string) (b buffer, spec cl.ImageSpec, err error) {
	p, use := c.Kernel.Params[param], c.Elements[param].Image
	dimensions := map[string]int{"image2d_t": 2, "image3d_t": 3}[use.Type]
	if dimensions == 0 {
		return b, spec, fmt.Errorf("%s is not supported: only image2d_t and image3d_t are", p.Type)
	}
	named, text, isNamed := cutType(text)
	word, size, _ := strings.Cut(text, ":")
	_, isGenerated := generators[word]
	if !isGenerated {
		if b.array, err = c.readArray(ctx, text, wish{scalar: dtype.Float64, dimensions: dimensions}); err != nil {
			return b, spec, err
		}
	}
	class := chooseClass(use.Classes, b.scalar.Class())
	kind := imageKinds[class]
	e := element{Scalar: kind.types[0], Lanes: 4, Stored: 4}
	switch {
	case isNamed && !slices.Contains(kind.types, named.Scalar):
		return b, spec, fmt.Errorf("the kernel uses %s, which is not for samples of %s", kind.functions, named.Scalar.OpenCL())
	case isNamed:
		e.Scalar = named.Scalar
	case class != dtype.Float && b.scalar.IsFloat() && b.origin != fromText:
		return b, spec, fmt.Errorf("the kernel uses %s, which is for integers, and the file holds %s", kind.functions, b.scalar.OpenCL())
	case class != dtype.Float && slices.Contains(kind.types, b.scalar),
		class == dtype.Float && b.origin == fromPicture && !b.scalar.IsCounts(): // the device scales its levels
		e.Scalar = b.scalar
	}
	if isGenerated {
		b.array, err = generate(word, size, e, c.global, p.Name, c.job.Seed)
	} else {
		b.array, err = c.convert(b.array, e, text, p.Name)
	}
	if err != nil {
		return b, spec, err
	}
	if b.channels = 1; len(b.shape) == dimensions+1 {
		b.channels = b.lastSide()
	} else if len(b.shape) != dimensions || isGenerated {
		b.channels = 0
	}
	if b.channels < 1 || b.channels > 4 {
		return b, spec, errors.New(map[int]string{
			2: "an image2d_t is height × width with up to 4 channels: give such a file, or a size as in zeros:640x480",
			3: "an image3d_t is depth × height × width with up to 4 channels: give such a file, or a size as in zeros:64x64x32",
		}[dimensions])
	}
	spec = cl.ImageSpec{Width: b.shape[dimensions-1], Height: b.shape[dimensions-2], Channels: 4, Integer: class != dtype.Float}
	if b.isImage, b.isScaled = true, !spec.Integer; dimensions == 3 {
		spec.Depth = b.shape[0]
	}
	return b, spec, nil
}

// chooseClass picks among the ways in which a kernel uses an image. It has several if it asks the image for its type.
func chooseClass(used []dtype.Class, ofFile dtype.Class) dtype.Class {
	switch {
	case len(used) == 0:
		return dtype.Float
	case slices.Contains(used, ofFile):
		return ofFile
	}
	return slices.Max(used)
}
