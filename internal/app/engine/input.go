package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// An Input is an open file, or standard input.
type Input struct {
	io.Reader
	io.Closer
	IsPipe bool // or anything else that is no regular file
}

// OpenInput opens path, or for "-" reads stdin.
func OpenInput(ctx context.Context, path string, stdin io.Reader) (in Input, err error) {
	in = Input{Reader: stdin, Closer: io.NopCloser(nil)}
	if path != work.StandardStream {
		// Opening a named pipe waits for its writer.
		file, err := work.Background(ctx, func() (*os.File, error) { return os.Open(path) })()
		if err != nil {
			return in, err
		}
		in.Reader, in.Closer = file, file
	}
	if in.Reader, err = interruptible(ctx, in.Reader); err != nil {
		return in, errors.Join(err, in.Close())
	}
	_, in.IsPipe = in.Reader.(*streamReader)
	return in, nil
}

// Direct returns a reader that spares a copy, but cannot be interrupted.
func (in Input) Direct() io.Reader {
	if pipe, ok := in.Reader.(*streamReader); ok {
		return pipe.stream
	}
	return in.Reader
}

// AdviseOnLimit names the flag that lifts the limit which a header has met, if it has.
func AdviseOnLimit(err error) error {
	if errors.Is(err, imageio.ErrLimit) && !errors.Is(err, hostmem.ErrTooLittle) {
		return fmt.Errorf("%w; --max-pixels sets the limit on a picture's pixels", err)
	}
	return err
}

// interruptible returns a reader that stops waiting once ctx is cancelled. A
// regular file never waits for long, and stays as it is so that it can seek.
func interruptible(ctx context.Context, r io.Reader) (io.Reader, error) {
	if file, ok := r.(*os.File); ok {
		info, err := file.Stat()
		if err != nil || info.Mode().IsRegular() {
			return r, err
		}
		if info.IsDir() {
			return nil, errors.New("this is a folder: add --out-dir DIR to filter its images")
		}
	}
	work.WidenPipe(r)
	return &streamReader{ctx, r, make([]byte, work.PipeBytes)}, nil
}

type streamReader struct {
	ctx    context.Context
	stream io.Reader
	buffer []byte
}

// Read uses a buffer of its own, which a read that was given up may still fill.
func (r *streamReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	data, err := work.Background(r.ctx, func() ([]byte, error) {
		n, err := r.stream.Read(r.buffer[:min(len(p), len(r.buffer))])
		return r.buffer[:n], err
	})()
	return copy(p, data), err
}

// LoadPicture reads a second picture from a file, which may be a pipe. Where stacks are volumes, it may be one.
func (s *Settings) LoadPicture(ctx context.Context, path string) (*imageops.Image, error) {
	if path == work.StandardStream {
		path = "./-" // standard input is for IN
	}
	in, err := OpenInput(ctx, path, nil)
	if err != nil {
		return nil, work.Naming(path, err)
	}
	defer in.Close()
	file, err := imageio.NewReader(in.Reader, s.Reading...)
	if err != nil {
		return nil, work.Naming(path, AdviseOnLimit(err))
	}
	decode := file.Decode
	if s.Volume && file.Pages() > 1 {
		volumes, err := s.Volumes(file)
		if len(volumes) > 1 {
			err = fmt.Errorf("%w: a second picture of %d channels or frames, where one volume is needed", imageio.ErrUnsupported, len(volumes))
		}
		if err != nil {
			return nil, work.Naming(path, err)
		}
		decode = volumes[0].Decode
	}
	img, err := decode(ctx)
	if err != nil && !s.Volume && file.Pages() > 1 {
		err = fmt.Errorf("%w; only --volume takes a stack as a second picture", err)
	}
	if err != nil {
		return nil, work.Naming(path, err)
	}
	return img, nil
}

// Volumes returns those of a file, with the spacing that the user gave. It refuses a file that has no slices.
func (s *Settings) Volumes(file *imageio.Reader) ([]imageio.Volume, error) {
	volumes, err := file.Volumes()
	switch {
	case err != nil:
		return nil, fmt.Errorf("--volume: %w", err)
	case file.Pages() == 1:
		return nil, work.WrongCall("--volume needs a stack of slices, and this is a single page: leave out --volume, or join the slices in one TIFF or .npy file")
	case !slices.ContainsFunc(volumes, func(v imageio.Volume) bool { return v.Shape.IsVolume() }):
		return nil, work.WrongCall("--volume needs a stack of slices, and the file says that its %d pages are channels or frames, which stay apart: "+
			"leave out --volume, or correct the file's axes", file.Pages())
	}
	for i := range volumes {
		shape := &volumes[i].Shape
		if !shape.IsVolume() {
			continue
		}
		shape.Spacing = cmp.Or(s.Spacing, shape.Spacing)
		if err := CheckSpacing(shape.Spacing); err != nil {
			return nil, fmt.Errorf("by the file's calibration, %w: give the right step with --spacing", err)
		}
	}
	return volumes, nil
}

// CheckSpacing refuses a step between slices that no volume can have. 0 is an unknown one.
func CheckSpacing(pixels float64) error {
	if (imageops.Shape{Width: 1, Height: 1, Slices: 2, Channels: 1, Depth: imageops.Uint8, Spacing: pixels}).Check() != nil {
		return fmt.Errorf("the slices are %g pixels apart, and must be from 0.001 to 1000", pixels)
	}
	return nil
}

// Blame puts the input's name before an error, unless that is about the device or one of the outputs.
func Blame(err error, in string, outputs ...string) error {
	about, hasPath := errors.AsType[*os.PathError](err)
	if err == nil || hasPath && slices.Contains(outputs, about.Path) || errors.As(err, new(DeviceError)) {
		return err
	}
	return work.Naming(work.StreamName(in, "standard input"), err)
}
