package work

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/clkit-go/clkit/internal/base/atomicfile"
	"github.com/clkit-go/clkit/internal/base/hostmem"
)

// StandardStream stands for standard input or output in place of a file's name.
const StandardStream = "-"

// PipeBytes is the most that Linux lets any user's pipe hold.
const PipeBytes = 1 << 20

// StreamName returns what a message calls path, which is stream if it is "-".
func StreamName(path, stream string) string {
	if path == StandardStream {
		return stream
	}
	return path
}

// WriteWhole gives a file, or standard output, all that produce writes or nothing.
// What goes to standard output is kept in memory until it is whole.
func WriteWhole(ctx context.Context, stdout io.Writer, path string, produce func(io.Writer) error) error {
	if path != StandardStream {
		return atomicfile.Write(ctx, path, produce)
	}
	whole, err := Hold(produce)
	if err != nil {
		return err
	}
	return Send(ctx, stdout, whole)
}

// Hold keeps in memory all that produce writes.
func Hold(produce func(io.Writer) error) (io.Reader, error) {
	var whole pieces
	err := produceInto(&whole, produce)
	return io.MultiReader(whole.kept...), err
}

// pieces keeps what is written to it. Unlike one buffer, it never copies itself to grow.
type pieces struct {
	kept      []io.Reader
	unchecked int // bytes kept since the host's memory was last asked about
}

func produceInto(w io.Writer, produce func(io.Writer) error) error {
	buffered := bufio.NewWriterSize(w, 64<<10)
	return cmp.Or(produce(buffered), buffered.Flush())
}

func (p *pieces) Write(data []byte) (int, error) {
	const step = 32 << 20
	if p.unchecked += len(data); p.unchecked > step {
		if err := hostmem.Check(float64(len(data) + step)); err != nil {
			return 0, fmt.Errorf("standard output is held until it is whole: %w; name a file instead", err)
		}
		p.unchecked = 0
	}
	p.kept = append(p.kept, bytes.NewReader(bytes.Clone(data)))
	return len(data), nil
}

// Spool is [WriteWhole] for standard output that may be larger than memory, and so waits in a temporary file.
func Spool(ctx context.Context, stdout io.Writer, produce func(io.Writer) error) error {
	file, remove, err := Temporary(ctx)
	if err != nil {
		return err
	}
	defer remove()
	if err := produceInto(file, produce); err != nil {
		return err
	}
	return Send(ctx, stdout, io.NewSectionReader(file, 0, math.MaxInt64))
}

// Temporary returns a file that lasts until remove is called, or ctx ends.
func Temporary(ctx context.Context) (file *os.File, remove func(), err error) {
	if file, err = os.CreateTemp("", "clkit-*.tmp"); err != nil {
		return nil, nil, err
	}
	// The name goes now, in case the process is killed. Windows cannot do that.
	_ = os.Remove(file.Name())
	discard := func() { _, _ = file.Close(), os.Remove(file.Name()) }
	forget := context.AfterFunc(ctx, discard)
	return file, func() { forget(); discard() }, nil
}

// Send copies to a writer, and gives up once ctx is cancelled, since a pipe may never be read.
func Send(ctx context.Context, stdout io.Writer, whole io.Reader) error {
	_, err := Background(ctx, func() (int64, error) { return io.Copy(stdout, whole) })()
	return err
}
