// Package atomicfile writes files that appear whole or not at all.
//
// The bytes go to a temporary file beside the destination, which takes the
// destination's name only once it is complete. On Linux it has no name until
// then, so even a kill leaves nothing. Symbolic links are followed.
// Devices and pipes cannot be replaced, so they are written in place.
package atomicfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
)

// Write gives path the bytes that produce writes, through a buffer. If produce
// fails or panics, or ctx is cancelled, a file at path stays as it was and no
// other is left. An existing file keeps its permissions, and a read-only one is
// refused. An error of the file system is an [*fs.PathError] that names path.
func Write(ctx context.Context, path string, produce func(io.Writer) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	to, err := locate(path)
	if err != nil {
		return about(path, err)
	}
	if to.inPlace {
		return writeInPlace(ctx, path, to, produce)
	}
	temporary, err := createBeside(to)
	if err != nil {
		return about(path, err)
	}
	// A process that is told to stop need not wait for produce to leave nothing behind.
	defer context.AfterFunc(ctx, temporary.discard)()
	renamed := false
	defer func() {
		if !renamed {
			temporary.discard()
		}
	}()
	if err = fill(ctx, path, temporary.File, produce); err == nil {
		err = about(path, temporary.finish())
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	closeIfInput(ctx, to.existing)
	err = os.Rename(temporary.name, to.path)
	if renamed = err == nil; renamed {
		return nil
	}
	return cmp.Or(ctx.Err(), about(path, err))
}

// Check returns the error that [Write] would meet before it wrote a byte, so that
// a command can fail ahead of its work. It changes nothing, and opens no device or pipe.
func Check(path string) error {
	to, err := locate(path)
	if err != nil || to.inPlace {
		return about(path, err)
	}
	temporary, err := createBeside(to)
	if err == nil {
		temporary.discard()
	}
	return about(path, err)
}

// InPlace reports whether path is a device, a pipe or an open descriptor, which [Write] does not replace.
func InPlace(path string) bool {
	to, err := locate(path)
	return err == nil && to.inPlace
}

func writeInPlace(ctx context.Context, path string, to destination, produce func(io.Writer) error) error {
	flags := os.O_WRONLY
	if to.existing.Mode().IsRegular() {
		flags |= os.O_APPEND // standard output, sent to a file by > or >>
	}
	file, err := openUnlessCancelled(ctx, path, flags)
	if err != nil {
		return about(path, err)
	}
	defer func() { _ = file.Close() }()
	// Closing wakes a write that waits on a full pipe.
	defer context.AfterFunc(ctx, func() { _ = file.Close() })()
	if err = fill(ctx, path, file, produce); err == nil {
		err = about(path, file.Close())
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// openUnlessCancelled exists because opening a named pipe waits for its reader.
func openUnlessCancelled(ctx context.Context, path string, flags int) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	opened := make(chan result)
	go func() {
		file, err := os.OpenFile(path, flags, 0)
		select {
		case opened <- result{file, err}:
		case <-ctx.Done():
			if err == nil {
				_ = file.Close()
			}
		}
	}()
	select {
	case r := <-opened:
		return r.file, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

func fill(ctx context.Context, path string, file *os.File, produce func(io.Writer) error) error {
	buffered := buffers.Get().(*bufio.Writer)
	buffered.Reset(writerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		n, err := file.Write(p)
		return n, about(path, err)
	}))
	if err := produce(buffered); err != nil {
		return err // work that was given up may still write to it
	}
	defer buffers.Put(buffered)
	return buffered.Flush() // also reports a failed write that produce ignored
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// about restates err for the path that the user gave, whichever file it names.
func about(path string, err error) error {
	if err == nil {
		return nil
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	} else if linkError, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkError.Err
	}
	return &fs.PathError{Op: "write", Path: path, Err: err}
}
