package png

import (
	"context"
	"io"
	"sync"
)

const (
	blockBytes = 128 << 10
	// blocksAhead is a few milliseconds of work, so that neither side stops when the other loses its core.
	blocksAhead = 16
)

var blocks = sync.Pool{New: func() any { return new([blockBytes]byte) }}

// A readAhead reads a source on a goroutine of its own, ahead of its caller.
type readAhead struct {
	filled chan []byte
	err    error // why there is no more, once filled is closed
	cancel context.CancelFunc

	onBlock     func([]byte) // sees each block on the caller's goroutine, unless nil
	block, rest []byte
}

// startReading starts on source. The caller must call stop.
func startReading(ctx context.Context, source io.Reader) *readAhead {
	ctx, cancel := context.WithCancel(ctx)
	r := &readAhead{filled: make(chan []byte, blocksAhead), cancel: cancel}
	go func() {
		defer close(r.filled)
		for r.err = ctx.Err(); r.err == nil; {
			block, n := blocks.Get().(*[blockBytes]byte), 0
			for n < blockBytes && r.err == nil {
				var more int
				more, r.err = source.Read(block[n:])
				n += more
			}
			r.filled <- block[:n]
			if err := ctx.Err(); err != nil {
				r.err = err
			}
		}
	}()
	return r
}

func (r *readAhead) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		if !r.next() {
			return 0, r.err
		}
		if r.onBlock != nil {
			r.onBlock(r.block)
		}
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// next exchanges the present block for the next one, if there is one.
func (r *readAhead) next() (ok bool) {
	if r.block != nil {
		blocks.Put((*[blockBytes]byte)(r.block[:blockBytes]))
	}
	r.block, ok = <-r.filled
	r.rest = r.block
	return ok
}

// stop returns once the source is no longer in use.
func (r *readAhead) stop() {
	r.cancel()
	for r.next() {
	}
}
