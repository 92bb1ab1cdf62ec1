package userkernel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/clkit-go/clkit/cl"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/dtype"
	"github.com/clkit-go/clkit/internal/base/hostmem"
	"github.com/clkit-go/clkit/internal/opencl/trace"
)

const describeBuffer = "an array or image file, random:N, zeros:N, ones:N, range:N, or numbers with commas between"

// A buffer is what a pointer or an image starts with, as the user knows it.
type buffer struct {
	array
	channels int // unless 0, each group of this many numbers takes four on the device
}

// onDevice returns the bytes that the kernel gets.
func (b buffer) onDevice() ([]byte, error) {
	if b.channels == 0 {
		return b.data, nil
	}
	wide, err := b.spread(b.channels)
	return wide.data, err
}

// result returns the bytes that the kernel left, in the buffer's shape.
func (b buffer) result(data []byte) array {
	if b.channels != 0 {
		data = gather(data, b.scalar.Size(), b.channels)
	}
	return array{scalar: b.scalar, shape: b.shape, data: data, record: b.record, columns: b.columns, isImage: b.isImage}
}

// fileError is the fault of a file, not of the call that names it.
type fileError struct{ error }

func (e fileError) Unwrap() error { return e.error }

// isNoFaultOfCall tells a bad file, or a lack of memory, from a value that does not suit.
func isNoFaultOfCall(err error) bool {
	return errors.As(err, new(fileError)) || errors.Is(err, hostmem.ErrTooLittle)
}

// parseBuffer makes the memory for a pointer, or a struct that is passed by value.
func (c *call) parseBuffer(ctx context.Context, param int, text string) (b buffer, err error) {
	p, e := c.Kernel.Params[param], c.Elements[param]
	named, rest, isNamed := cutType(text)
	switch {
	case !isNamed:
		return c.parseElements(ctx, param, text, e)
	case !e.isBytes() && named.Scalar != e.Scalar:
		return b, fmt.Errorf("its numbers are %s: only void, a union, a struct or an image takes another type", e.Scalar.OpenCL())
	case !e.isBytes():
		return c.parseElements(ctx, param, rest, e)
	}
	if b, err = c.parseElements(ctx, param, rest, named); err != nil || p.Space == cl.PrivateSpace && e.Opaque != "" {
		return b, err
	}
	data, err := b.onDevice()
	return b, cmp.Or(err, checkWhole(array{scalar: b.scalar, shape: b.shape, data: data}, e))
}

func (c *call) parseElements(ctx context.Context, param int, text string, e element) (b buffer, err error) {
	p, global := c.Kernel.Params[param], c.global
	if p.Space == cl.PrivateSpace {
		global = Sides{1}
	}
	word, size, _ := strings.Cut(text, ":")
	if _, isGenerated := generators[word]; isGenerated {
		if b.array, err = generate(word, size, e, global, p.Name, c.job.Seed); err != nil || e.Struct != nil {
			return b, err
		}
		if e.Opaque != "" {
			c.job.Warn(fmt.Sprintf("%s is %d bytes, since %s has no one type of number; to choose one, write --arg %[1]s=float:zeros:N or the like", p.Name, len(b.data), e.Opaque))
		}
		return c.asPointer(b, e, text)
	}
	wanted := wish{scalar: e.Scalar, takesOne: c.Elements[param].isBytes(), isStruct: e.Struct != nil}
	if e.isBytes() {
		wanted.scalar = dtype.Float64
	}
	switch b.array, err = c.readArray(ctx, text, wanted); {
	case err != nil:
		return b, err
	case e.Struct != nil:
		return c.asStructBuffer(b.array, e, param, text)
	case e.Opaque != "":
		return c.asBytes(b.array, e, param, text)
	}
	if b.array, err = c.convert(b.array, e, text, p.Name); err != nil {
		return b, err
	}
	return c.asPointer(b, e, text)
}

// readArray reads a file, or a list of numbers as the wanted type.
func (c *call) readArray(ctx context.Context, text string, wanted wish) (array, error) {
	list, isList, err := parseList(text, wanted.scalar)
	if isList && (wanted.takesOne || list.len() > 1) {
		return list, err
	}
	if _, missing := os.Stat(text); missing != nil && text != work.StandardStream && (isList || filepath.Ext(text) == "") {
		return array{}, errors.New("it takes " + describeBuffer)
	}
	defer trace.Span(ctx, "read "+text)()
	a, err := c.job.readFile(ctx, text, wanted)
	if err != nil {
		return array{}, fileError{err}
	}
	return a, nil
}

// convert gives a file's numbers the parameter's type, and warns if that rounds them.
func (c *call) convert(a array, e element, path, name string) (array, error) {
	if a.record != nil && len(a.columns) != e.Lanes && len(a.columns) != e.Stored {
		return a, fmt.Errorf("its records are %s, and an element of %s has %d", describeColumns(a.columns), name, e.Lanes)
	}
	converted, rounded, err := a.as(e.Scalar)
	// Decimals and levels have no exact form in binary either way.
	if rounded && (a.origin == fromNPY || a.origin == fromRecords || a.origin == fromPicture && a.scalar.FullScale() == 1) {
		c.job.Warn(fmt.Sprintf("%s holds %s, and is rounded to %s for %s", path, cmp.Or(a.scalar.OpenCL(), "records"), e.Scalar.OpenCL(), name))
	}
	return converted, err
}

// asPointer settles how an array's numbers fall into a pointer's elements.
func (c *call) asPointer(b buffer, e element, text string) (buffer, error) {
	if b.origin == fromPicture {
		// Grey may also be meant as four pixels to a vector; the global size tells.
		channels, itemAPixel := b.array.channels(), b.shape[0]*b.shape[1] <= c.global.items()
		if e.Lanes == 4 && (channels > 1 || itemAPixel) || e.Lanes == 3 && e.Stored == 4 && channels == 1 {
			b.channels = channels
			return b, nil
		}
		if e.Lanes == 1 && channels > 1 && b.shape[0]*b.shape[1] == c.global.items() {
			c.job.Warn(fmt.Sprintf("%s has %d channels, which follow each other in the buffer: sample c of a pixel is at (y*%d + x)*%[2]d + c", text, channels, b.shape[1]))
		}
	}
	if e.Stored > e.Lanes && b.lastSide() != e.Stored { // unless the file has the unused lane too
		b.channels = e.Lanes
	}
	if b.len()%cmp.Or(b.channels, e.Stored) != 0 {
		return b, fmt.Errorf("its %d numbers do not make whole elements of %d", b.len(), e.Lanes)
	}
	return b, nil
}

// parseExpected reads what a buffer should hold, and says how close it must come.
func (c *call) parseExpected(ctx context.Context, param int, text string) (want array, tolerance Tolerance, err error) {
	b := c.buffers[param]
	wanted := wish{scalar: b.scalar, takesOne: true}
	if c.arguments[param].Image.Depth > 0 {
		wanted.dimensions = 3
	}
	if b.record != nil {
		wanted.scalar, wanted.isStruct = dtype.Float64, true
	}
	if want, err = c.readArray(ctx, text, wanted); err != nil {
		return want, tolerance, err
	}
	tolerance = usualTolerance(b.scalar)
	switch {
	case b.record != nil && want.origin != fromPicture:
		want, err = c.fillStructs(want, b.record, text)
	case !b.scalar.IsFloat():
	case want.origin == fromPicture && !want.scalar.IsFloat():
		tolerance.absolute = 0.5 / float64(want.scalar.FullScale()) // the picture is rounded to levels
		want, _, err = want.as(dtype.Float64)
	case want.origin == fromText: // whose digits stand for the nearest value of the type
		if nearest, _, unfit := want.as(b.scalar); unfit == nil {
			want = nearest
		}
	}
	if c.job.Tolerance != nil {
		tolerance = *c.job.Tolerance
	}
	return want, tolerance, err
}
