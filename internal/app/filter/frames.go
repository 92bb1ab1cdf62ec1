package filter

// This file takes an input frame by frame, where it is not to be read as one stack.

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"sync"

	"github.com/clkit-go/clkit/imageio"
	"github.com/clkit-go/clkit/imageops"
	"github.com/clkit-go/clkit/internal/app/batch"
	"github.com/clkit-go/clkit/internal/app/engine"
	"github.com/clkit-go/clkit/internal/app/stack"
	"github.com/clkit-go/clkit/internal/app/work"
	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/format/codec"
	"github.com/clkit-go/clkit/internal/format/codec/sniff"
)

// filter opens the input, and chooses between a stream and a file that is read as a whole.
func (t *Task) filter(ctx context.Context) error {
	in, err := engine.OpenInput(ctx, t.In, t.job.Stdin)
	if err != nil {
		return err
	}
	defer in.Close()
	if file, ok := in.Closer.(*os.File); ok {
		ctx = atomicfile.WhileReading(ctx, file)
	}
	if t.job.Raw != (imageops.Shape{}) {
		return t.filterRaw(ctx, in)
	}
	t.byFrame = t.job.Stream
	if in.IsPipe {
		var format imageio.Format
		in.Reader, format = peekFormat(in.Reader)
		if t.byFrame = t.byFrame || t.flowsUnasked(format); t.byFrame {
			return t.filterPipe(ctx, in.Reader, format)
		}
	}
	file, err := imageio.NewReader(in.Reader, t.job.Reading...)
	switch {
	case err != nil:
		return engine.AdviseOnLimit(err)
	case t.byFrame && t.writesInRow(file.Format()):
		return t.filterFrames(ctx, func(yield func(*imageio.Reader, error) bool) { yield(file, nil) })
	}
	return t.filterFile(ctx, file)
}

// flowsUnasked reports whether a pipe with this format goes frame by frame without --stream.
// PNM is a stack, but need not wait for its end unless the chain takes levels from all its pages.
func (t *Task) flowsUnasked(format imageio.Format) bool {
	switch {
	case t.job.LevelsShared || t.job.Volume:
		return false
	case format == imageio.PNM:
		return t.writesInRow(format) && (t.job.LevelsByPage || !t.job.Chain.Measures())
	}
	return format == imageio.PNG || format == imageio.JPEG
}

// peekFormat returns a reader of all that pipe has, and the format with which it begins, or 0.
func peekFormat(pipe io.Reader) (io.Reader, imageio.Format) {
	buffered := bufio.NewReader(pipe)
	start, _ := buffered.Peek(sniff.Length) // reading meets the same error
	name, _ := sniff.Format(codec.NewSource(bytes.NewReader(start)))
	format, _ := imageio.ParseFormat(name)
	return buffered, format
}

// outputFormat is the format that the output has, for an input in that one.
func (t *Task) outputFormat(input imageio.Format) imageio.Format {
	if format, err := imageio.ParseFormat(t.Extension); err == nil {
		return format
	} else if input.CanWrite() {
		return input
	}
	return imageio.PNG
}

// writesInRow reports whether each frame can be written without knowing the others.
// Arrays follow one another only where they were asked for as they come.
func (t *Task) writesInRow(input imageio.Format) bool {
	format := t.outputFormat(input)
	if format == imageio.NPY {
		if !t.job.Stream || t.Out != work.StandardStream && !atomicfile.InPlace(t.Out) {
			return false
		}
	} else if !stack.HoldsRow(format) {
		return false
	}
	return t.job.Project == stack.None && t.job.Steps == ""
}

// filterPipe streams if it can. But the header of a TIFF file or an array counts the
// pages, so for those the frames wait in a temporary file until the last has come.
func (t *Task) filterPipe(ctx context.Context, pipe io.Reader, format imageio.Format) error {
	if t.writesInRow(format) {
		return t.filterFrames(ctx, imageio.Frames(pipe, t.reading()...))
	}
	var (
		file   *imageio.Reader
		copied spool
	)
	defer copied.close()
	for frame, err := range imageio.Frames(io.TeeReader(pipe, &copied), t.reading()...) {
		switch output := t.outputFormat(format); {
		case err != nil:
			return engine.AdviseOnLimit(err)
		case file == nil:
			file = frame
		case t.job.Steps != "":
			return work.WrongCall("--steps is for one picture, and this is a stream of several")
		case t.job.Project == stack.None && output != imageio.TIFF && output != imageio.NPY:
			return fmt.Errorf("%w: several frames as %v, which is written with one picture: write PNG or TIFF, or flatten them with --project max|mean", imageio.ErrUnsupported, output)
		case copied.file == nil:
			if err := copied.moveToDisk(ctx); err != nil {
				return err
			}
		}
	}
	if copied.file != nil {
		// A TIFF that is the last frame may have parts that were not read yet.
		all, err := copied.finish(pipe)
		if err == nil {
			file, err = imageio.NewReader(all, t.reading()...)
		}
		if err != nil {
			return err
		}
	}
	return t.filterFile(ctx, file)
}

// filterFrames decodes, filters and encodes several pictures at a time.
func (t *Task) filterFrames(ctx context.Context, frames iter.Seq2[*imageio.Reader, error]) error {
	frame := t.forFrame(0)
	return t.flow(ctx, batch.Workers(), func(ctx context.Context) iter.Seq2[step, error] {
		return func(yield func(step, error) bool) {
			for page, err := range pagesOf(frames) {
				if err != nil {
					yield(nil, engine.AdviseOnLimit(err))
					return
				}
				do := frame.encoding(page)
				if frame.frame == 0 { // it settles the format and the units for all
					_ = do(ctx, func(*Task, io.Reader) {})
				}
				if frame = frame.forFrame(frame.frame + 1); !yield(do, nil) {
					return
				}
			}
		}
	})
}

// encoding returns the step that filters a page. It does the work once, however often it is called.
func (t *Task) encoding(page *imageio.Reader) step {
	var (
		once    sync.Once
		encoded io.Reader
		err     error
	)
	t.divert = func(produce func(io.Writer) error) (err error) {
		encoded, err = work.Hold(produce)
		return err
	}
	return func(ctx context.Context, emit func(*Task, io.Reader)) error {
		if once.Do(func() { err = t.inFrame(t.filterFile(ctx, page)) }); err == nil {
			emit(t, encoded)
		}
		return err
	}
}

// pagesOf gives the pages of each frame in turn.
func pagesOf(frames iter.Seq2[*imageio.Reader, error]) iter.Seq2[*imageio.Reader, error] {
	return func(yield func(*imageio.Reader, error) bool) {
		for frame, err := range frames {
			if err != nil {
				yield(nil, err)
				return
			}
			for index := range frame.Pages() {
				if !yield(frame.Page(index)) {
					return
				}
			}
		}
	}
}

// A spool keeps what is written to it, in memory until it is moved to a temporary file.
type spool struct {
	memory bytes.Buffer
	file   *os.File
	remove func()
}

func (s *spool) Write(p []byte) (int, error) {
	if s.file != nil {
		return s.file.Write(p)
	}
	return s.memory.Write(p)
}

func (s *spool) moveToDisk(ctx context.Context) (err error) {
	if s.file, s.remove, err = work.Temporary(ctx); err == nil {
		_, err = s.memory.WriteTo(s.file)
	}
	s.memory = bytes.Buffer{}
	return err
}

// finish adds the rest, and returns a reader of the whole.
func (s *spool) finish(rest io.Reader) (io.Reader, error) {
	if _, err := io.Copy(s.file, rest); err != nil {
		return nil, err
	}
	_, err := s.file.Seek(0, io.SeekStart)
	return s.file, err
}

func (s *spool) close() {
	if s.file != nil {
		s.remove()
	}
}
